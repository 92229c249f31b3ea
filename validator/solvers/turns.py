"""Sharing time between rungs, so that one that will not finish does not starve the next."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator

from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.rungs import Rung

FIRST_SLICE = 0.03
GROWTH = 2.5
"""A solver starts afresh in each slice, so slices grow, and grow faster when few rungs are left to share the time."""


class _Case:
    def __init__(self, rungs: Iterable[Rung]) -> None:
        self.untried: Iterator[Rung] | None = iter(rungs)
        self.rungs: list[Rung] = []

    def climb(self) -> Iterator[Rung]:
        """The rungs that are worth a slice. Each is made when it is first reached."""
        yield from (rung for rung in self.rungs if not rung.spent)
        for rung in self.untried or ():
            self.rungs.append(rung)
            yield rung
        self.untried = None


class Turns:
    """Decides whether any of some cases has a model, each by its own rungs."""

    def __init__(self, ladders: Iterable[Iterable[Rung]], budget: Budget) -> None:
        self._open = deque(map(_Case, ladders))
        self._budget = budget
        self._method = "normalisation"

    @property
    def rungs_left(self) -> int:
        return sum(not rung.spent for case in self._open for rung in case.rungs)

    @property
    def most_rivals(self) -> int:
        """How many rungs still share the time of one case, at most."""
        return max(sum(not rung.spent for rung in case.rungs) for case in self._open)

    @property
    def spent(self) -> bool:
        return not self.rungs_left and not any(case.untried for case in self._open)

    @property
    def trouble(self) -> str:
        return next((rung.trouble for case in self._open for rung in case.rungs if rung.trouble), "")

    def round(self, seconds: float, in_all: float = math.inf) -> Answer | None:
        """Give each rung of each open case a slice. No further case is started after `in_all` seconds."""
        end = time.monotonic() + in_all
        for _ in range(len(self._open)):
            case = self._open.popleft()
            answer = self._first_answer(case, seconds)
            if answer is None:
                self._open.append(case)
            elif answer.status == "sat":
                return answer
            elif self._method != "integers":
                self._method = answer.method
            if time.monotonic() > end:
                break
        return None if self._open else Answer("unsat", self._method)

    def _first_answer(self, case: _Case, seconds: float) -> Answer | None:
        for rung in case.climb():
            if time.monotonic() >= self._budget.deadline:
                break
            if answer := rung.attempt(seconds * rung.share):
                return answer
        return None


def in_turns(ladders: Iterable[Iterable[Rung]], budget: Budget) -> Answer:
    turns, seconds = Turns(ladders, budget), FIRST_SLICE
    while not (answer := turns.round(seconds)):
        if turns.spent or time.monotonic() >= budget.deadline:
            return Answer("unknown", "none", reason=turns.trouble or "out of time")
        seconds *= GROWTH if turns.most_rivals > 2 else GROWTH**2
    return answer
