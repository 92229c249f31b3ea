"""A deadline for work that happens lazily, far from whoever holds the budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from foldproof.semantics.errors import OutOfBudget

_deadline = ContextVar("deadline", default=float("inf"))


@contextmanager
def until(deadline: float) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def check() -> None:
    if time.monotonic() > _deadline.get():
        raise OutOfBudget("out of time while executing the program")
