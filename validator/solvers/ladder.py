"""Decides whether a formula can be true, by the cheapest means that will."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Term, floats
from foldproof.validator.solvers import process
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.normalise import cases, goal_and_premises
from foldproof.validator.solvers.rungs import (
    Abstraction,
    BitVectors,
    Rung,
    Search,
    best_of,
    is_costly,
    is_hard_arithmetic,
)
from foldproof.validator.solvers.smtlib import outside_folds
from foldproof.validator.solvers.testing import Tester

__all__ = ["Answer", "Budget", "decide", "in_turns"]

FIRST_SLICE = 0.03
GROWTH = 2.5
"""A solver starts afresh in each slice, so slices grow, and grow faster when few rungs are left to share the time."""
LARGE = 150
"""Past this many terms, a formula is cut where its sides agree."""
WINDOW_SECONDS = 0.5
MOST_INTEGER_TERMS = 3000
MOST_LEMMA_TERMS = 500
WIDEST_INTEGER = 1024


def decide(formula: Term, budget: Budget) -> Answer:
    """An exact model makes the formula true. This returns soon after the deadline, whatever a solver does."""
    if formula.value is not None:
        return Answer("sat", "same term", Model()) if formula.value else Answer("unsat", "same term")
    tester = Tester(formula)
    answer = best_of(formula, tester.first())
    if answer is None:
        answer = _cut_and_solve(formula, budget) if len(tester.terms) > LARGE else _solve(formula, budget)
    return _cross_checked(formula, answer, budget) if budget.cross_check and answer.status == "unsat" else answer


def _refutes(budget: Budget, part: Term) -> bool:
    """Whether a small part of a formula is quickly shown to have no model."""
    if part.value is not None or next(Tester(part).first(), None):
        return part is t.FALSE
    deadline = min(budget.deadline, time.monotonic() + WINDOW_SECONDS)
    return _solve(part, replace(budget, deadline=deadline)).status == "unsat"


def _cut_and_solve(formula: Term, budget: Budget) -> Answer:
    from foldproof.validator.solvers.cutting import merge_equal_values

    deadline = (time.monotonic() + budget.deadline) / 2
    merged = merge_equal_values(formula, partial(_refutes, budget), deadline)
    answer = _solve(merged, budget, cut=True)
    return replace(answer, method="cutting") if merged is not formula and answer.method == "normalisation" else answer


class _Window(Rung):
    """The top of the goal alone, and more of it each time."""

    method = "cutting"
    _size = 8

    def attempt(self, seconds: float) -> Answer | None:
        from foldproof.validator.solvers.cutting import Windows

        goal, premises = goal_and_premises(self.formula)
        windows, end = Windows(premises), time.monotonic() + seconds
        while not self.spent:
            if _refutes(self.budget, windows.around(goal, self._size)):
                return Answer("unsat", self.method)
            self._size *= 3
            self.spent = 3 * self._size > len(outside_folds([goal]))
            if time.monotonic() > end:
                break
        return None


def _solve(formula: Term, budget: Budget, *, cut: bool = False) -> Answer:
    """Cases with nothing costly in them are solved together."""
    hard: list[Term] = []
    easy: list[Term] = []
    for case in cases(formula):
        terms = outside_folds([case])
        (hard if len(terms) > LARGE or any(map(is_costly, terms)) else easy).append(case)
    together = [t.any_of(easy)] if easy else []
    return in_turns([_rungs(case, budget, cut) for case in together + hard], budget)


def _rungs(case: Term, budget: Budget, cut: bool) -> Iterator[Rung]:
    """In the order that suits the case. Most questions never get past the first, so the rest are made on demand."""
    terms = outside_folds([case])
    arithmetic = any(map(is_hard_arithmetic, terms))
    if cut and len(terms) > LARGE:
        yield _Window(case, budget)
    if any(term.op in floats.COSTLY for term in terms):
        yield Abstraction(case, budget)
        yield Search(case, budget)
        yield BitVectors(case, budget)
    else:
        yield BitVectors(case, budget)
        yield Search(case, budget)
    if len(terms) <= MOST_INTEGER_TERMS and max(term.width for term in terms) <= WIDEST_INTEGER:
        from foldproof.validator.solvers.integer_rungs import Integers, Lemmas

        yield Integers(case, budget)
        if arithmetic and len(terms) <= MOST_LEMMA_TERMS:
            yield Lemmas(case, budget)
    if arithmetic and not any(term.op in floats.COSTLY for term in terms):
        yield Abstraction(case, budget)


def in_turns(ladders: Iterable[Iterable[Rung]], budget: Budget) -> Answer:
    """Whether any of some cases has a model. Each rung of each case gets a slice of time in turn, and the slices grow."""
    hardest, seconds, troubles = "normalisation", FIRST_SLICE, []
    while True:
        unsettled = []
        for rungs in ladders:
            answer, tried = _first_answer(rungs, seconds, budget)
            if answer is None:
                unsettled.append([rung for rung in tried if not rung.spent])
                troubles += [rung.trouble for rung in tried if rung.trouble]
            elif answer.status == "sat":
                return answer
            elif hardest != "integers":
                hardest = answer.method
        if not unsettled:
            return Answer("unsat", hardest)
        if time.monotonic() >= budget.deadline or not any(unsettled):
            return Answer("unknown", "none", reason=troubles[0] if troubles else "out of time")
        ladders = unsettled
        seconds *= GROWTH if sum(map(len, unsettled)) > 2 else GROWTH**2


def _first_answer(rungs: Iterable[Rung], seconds: float, budget: Budget) -> tuple[Answer | None, list[Rung]]:
    tried: list[Rung] = []
    for rung in rungs:
        if time.monotonic() >= budget.deadline:
            break
        tried.append(rung)
        if answer := rung.attempt(seconds * rung.share):
            return answer, tried
    return None, tried


def _cross_checked(formula: Term, proof: Answer, budget: Budget) -> Answer:
    """Put the formula, as it was given, to a solver that had no part in the proof."""
    from foldproof.validator.solvers.integer_rungs import Integers, SecondOpinion

    by_z3 = proof.method in ("z3", "integers") or not process.installed("bitwuzla")
    rungs: list[Rung] = []
    if not by_z3:
        rungs += [BitVectors(formula, budget, "z3"), Integers(formula, budget)]
    elif process.installed("bitwuzla"):
        rungs.append(BitVectors(formula, budget, "bitwuzla"))
    if process.installed("cvc5"):
        rungs.append(SecondOpinion(formula, budget))
    second = in_turns([rungs], budget)
    solver = "z3" if second.method == "integers" else second.method
    if second.status == "unsat":
        return replace(proof, method=f"{proof.method}, confirmed by {solver}")
    if second.status == "sat" and second.exact:
        return Answer("unknown", proof.method, reason=f"the cross-check failed: {solver} disagrees with {proof.method}")
    return replace(
        proof, method=f"{proof.method}, not confirmed", reason="no second solver confirmed the proof in time"
    )
