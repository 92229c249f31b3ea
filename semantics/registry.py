"""The table from an op's name to its meaning, and the decorators that fill it."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import lift
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Scalar, Shaped

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

Semantics = Callable[..., Any]
"""Takes the run, the op and a value for each operand. Gives a value, a sequence of values, or None."""
F = TypeVar("F", bound=Semantics)

SEMANTICS: dict[str, Semantics] = {}
YIELDS: set[str] = set()
"""Terminators that only hand their operands to the enclosing op."""
FORWARDS: set[str] = set()
"""Ops that may pass a tensor along without looking at it, so that an invalid one does not poison all their results."""

_DIALECTS = os.path.join(os.path.dirname(__file__), "dialects")


def op(*names: str, forwards: bool = False) -> Callable[[F], F]:
    """Give ops a meaning on whole values."""

    def register(function: F) -> F:
        SEMANTICS.update(dict.fromkeys(names, function))
        if forwards:
            FORWARDS.update(names)
        return function

    return register


def elementwise(*names: str) -> Callable[[F], F]:
    """Give ops a meaning on `Scalar`s. On vectors and tensors it applies to each element."""

    def register(function: F) -> F:
        op(*names)(on_elements(function))
        return function

    return register


def strict(*names: str) -> Callable[[F], F]:
    """Give ops an elementwise meaning on bits, for when a poison operand makes every result poison.

    The function takes and gives `Term`s, and calls `run.poison_if` for any other cause of poison.
    """

    def register(function: F) -> F:
        op(*names)(on_elements(on_bits(function)))
        return function

    return register


def terminator(*names: str) -> None:
    YIELDS.update(names)


def on_elements(function: Semantics) -> Semantics:
    def meaning(run: Run, op: Op, *values: Any) -> Any:
        for value in values:
            if isinstance(value, Shaped):
                return lift(run, values, lambda *elements: function(run, op, *elements))
            if not isinstance(value, Scalar):
                raise Unsupported(f"{op.name} on a value of type {op.operands[values.index(value)].type}")
        return function(run, op, *values)

    return meaning


def on_bits(function: Semantics) -> Semantics:
    def meaning(run: Run, op: Op, *values: Scalar) -> Scalar | list[Scalar]:
        outer, run.poison = run.poison, FALSE
        bits = function(run, op, *[value.bits for value in values])
        poison, run.poison = run.poison, outer
        for value in values:
            poison |= value.poison
        return Scalar(bits, poison) if isinstance(bits, Term) else [Scalar(part, poison) for part in bits]

    return meaning


@cache
def _modules(dialect: str) -> list[str]:
    """The modules of a built-in dialect that are still to be imported, with those on integers last."""
    folder = os.path.join(_DIALECTS, dialect)
    if not dialect.isidentifier() or not os.path.isdir(folder):
        return []
    names = [name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0] != "_"]
    return sorted(names, key=lambda name: (name == "integers", name))


def load(dialect: str, enough: Callable[[], bool] = bool) -> None:
    """Import a built-in dialect's modules, one at a time until there is enough."""
    pending = _modules(dialect)
    while pending and not enough():
        importlib.import_module(f"foldproof.semantics.dialects.{dialect}.{pending.pop()}")


def find(name: str) -> Semantics | None:
    load(name.partition(".")[0], lambda: name in SEMANTICS or name in YIELDS)
    return SEMANTICS.get(name)


def has(name: str) -> bool:
    return find(name) is not None or name in YIELDS


def supported() -> list[str]:
    """The name of every op that has a meaning."""
    for dialect in os.listdir(_DIALECTS):
        load(dialect)
    return sorted(SEMANTICS.keys() | YIELDS)
