"""Decides whether a formula can be true, by the cheapest means that will."""

import time
from collections.abc import Iterable, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Term
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.normalise import cases
from foldproof.validator.solvers.rungs import (
    Abstraction,
    BitVectors,
    Rung,
    Search,
    best_of,
    is_costly,
)
from foldproof.validator.solvers.smtlib import outside_folds
from foldproof.validator.solvers.testing import Tester

__all__ = ["Answer", "Budget", "decide"]

FIRST_SLICE = 0.05
GROWTH = 3
_CHEAPEST_FIRST = ("normalisation", "cutting", "abstraction", "bitwuzla", "z3", "integers")


def decide(formula: Term, budget: Budget) -> Answer:
    """An exact model makes the formula true. This returns soon after the deadline, whatever a solver does."""
    if formula.value is not None:
        return Answer("sat", "same term", Model()) if formula.value else Answer("unsat", "same term")
    answer = best_of(formula, Tester(formula).first()) or _solve(formula, budget)
    return answer


def _solve(formula: Term, budget: Budget) -> Answer:
    hard, easy = [], []
    for case in cases(formula):
        (hard if any(map(is_costly, outside_folds([case]))) else easy).append(case)
    hard[:0] = [t.any_of(easy)] if easy else []
    return _in_turns([_rungs(case, budget) for case in hard], budget)


def _rungs(case: Term, budget: Budget) -> list[Rung]:
    terms = outside_folds([case])
    rungs: list[Rung] = [BitVectors(case, budget), Search(case, budget)]
    if any(map(is_costly, terms)):
        rungs = [Abstraction(case, budget), *rungs[::-1]]
    from foldproof.validator.solvers.integer_rungs import Integers

    rungs.insert(2, Integers(case, budget))
    return rungs


def _in_turns(ladders: Sequence[Sequence[Rung]], budget: Budget) -> Answer:
    """Each rung of each open case gets a slice of time in turn, and the slices grow."""
    methods, seconds = ["normalisation"], FIRST_SLICE
    while ladders:
        unsettled = []
        for rungs in ladders:
            answer = _first_answer(rungs, seconds, budget)
            if answer is None:
                unsettled.append(rungs)
            elif answer.status == "sat":
                return answer
            else:
                methods.append(answer.method)
        ladders, seconds = unsettled, seconds * GROWTH
        if ladders and (time.monotonic() >= budget.deadline or all(rung.spent for rungs in ladders for rung in rungs)):
            troubles = [rung.trouble for rungs in ladders for rung in rungs if rung.trouble]
            return Answer("unknown", "none", reason=troubles[0] if troubles else "out of time")
    return Answer("unsat", max(methods, key=_CHEAPEST_FIRST.index))


def _first_answer(rungs: Iterable[Rung], seconds: float, budget: Budget) -> Answer | None:
    for rung in rungs:
        if not rung.spent and time.monotonic() < budget.deadline and (answer := rung.attempt(seconds)):
            return answer
    return None
