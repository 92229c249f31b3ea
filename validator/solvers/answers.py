"""What a query may spend, and what comes of it."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from foldproof.semantics.terms import Model


@dataclass(frozen=True)
class Budget:
    deadline: float
    """On the clock of `time.monotonic`."""
    cross_check: bool = False
    keep: Path | None = None
    """A folder in which to save each query."""

    def part(self, share: float) -> "Budget":
        """A share of the time that is left."""
        now = time.monotonic()
        return replace(self, deadline=now + share * (self.deadline - now))


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "unknown"]
    method: str
    model: Model | None = None
    reason: str = ""
    """Why the status is `unknown`, or why a cross-check did not confirm `unsat`."""
    exact: bool = True
    """False if the model rests on a guess at the value of a fold or a math function."""
