"""Decides whether a formula can be true, by the cheapest means that will."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Term, floats
from foldproof.semantics.terms.traverse import outside_folds
from foldproof.validator.solvers import process
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.normalise import cases, goal_and_premises, normalise
from foldproof.validator.solvers.rungs import (
    Abstraction,
    BitVectors,
    Rung,
    Search,
    best_of,
    is_costly,
    is_hard_arithmetic,
)
from foldproof.validator.solvers.testing import Tester
from foldproof.validator.solvers.turns import FIRST_SLICE, Turns, in_turns

__all__ = ["Answer", "Budget", "decide", "in_turns"]

MOST_SPLITS = 3
LARGE = 100
"""Past this many terms, a formula is cut where its sides agree."""
WINDOW_SECONDS = 1.5
INDEX_SECONDS = 1.0
MOST_INTEGER_TERMS = 3000
MOST_LEMMA_TERMS = 500
WIDEST_INTEGER = 1024
MOST_PROOFS = 16

_proofs: dict[tuple[Term, Budget], Answer] = {}
"""A function often asks the same question at both index widths."""


def decide(formula: Term, budget: Budget) -> Answer:
    """An exact model makes the formula true. This returns soon after the deadline, whatever a solver does."""
    if formula.value is not None:
        return Answer("sat", "same term", Model()) if formula.value else Answer("unsat", "same term")
    if (answer := _proofs.get((formula, budget))) is None:
        answer = _climb(formula, budget)
    if answer.status == "unsat":
        if len(_proofs) == MOST_PROOFS:
            _proofs.clear()
        _proofs[formula, budget] = answer
    return answer


def _climb(formula: Term, budget: Budget) -> Answer:
    tester = Tester(formula)
    answer = best_of(formula, tester.first())
    if answer is None and _is_about_indices(tester.terms):
        answer = _as_indices(formula, budget)
    if answer is None:
        answer = _cut_and_solve(formula, budget) if len(tester.terms) > LARGE else _solve(formula, budget)
    return _cross_checked(formula, answer, budget) if budget.cross_check and answer.status == "unsat" else answer


def _fits_integers(terms: list[Term]) -> bool:
    return len(terms) <= MOST_INTEGER_TERMS and max(term.width for term in terms) <= WIDEST_INTEGER


def _is_about_bits(term: Term) -> bool:
    """Whether an operator loses most of its meaning as integers."""
    if term.op in ("and", "or", "xor", "shl", "lshr", "ashr"):
        return term.width > 1 and term.args[1].value is None
    return term.op in floats.COSTLY or term.op in floats.CHEAP


def _is_about_indices(terms: list[Term]) -> bool:
    """Whether the formula holds elements of shaped values or of memory, and a fair amount of index arithmetic."""
    data: set[Term] = set()
    orders = 0
    for term in terms:
        if term.op in ("apply", "fold") or not data.isdisjoint(term.args):
            data.add(term)
        else:
            orders += term.op in ("ult", "slt") or is_hard_arithmetic(term)
    return bool(data) and orders >= 8 and _fits_integers(terms)


def _as_indices(formula: Term, budget: Budget) -> Answer | None:
    """The cases of such a formula share most of their reasoning, which is mostly linear: try it whole, as integers."""
    from foldproof.validator.solvers.integer_rungs import Integers

    formula = normalise(formula)
    if formula is t.FALSE:
        return Answer("unsat", "normalisation")
    return BitVectors(formula, budget).attempt(FIRST_SLICE) or Integers(formula, budget).attempt(INDEX_SECONDS)


def _status_of_part(budget: Budget, part: Term) -> str:
    deadline = min(budget.deadline, time.monotonic() + WINDOW_SECONDS)
    if part.value is not None or next(Tester(part).first(), None):
        return "unsat" if part is t.FALSE else "sat"
    return _solve(part, replace(budget, deadline=deadline)).status


def _cut_and_solve(formula: Term, budget: Budget) -> Answer:
    from foldproof.validator.solvers.cutting import merge_equal_values

    deadline = (time.monotonic() + budget.deadline) / 2
    merged = merge_equal_values(formula, partial(_status_of_part, budget), deadline)
    answer = _solve(merged, budget, cut=True)
    return replace(answer, method="cutting") if merged is not formula and answer.method == "normalisation" else answer


class _Window(Rung):
    """The top of the goal alone, and more of it each time."""

    method = "cutting"
    _size = 8

    def attempt(self, seconds: float) -> Answer | None:
        from foldproof.validator.solvers.cutting import Windows

        goal, premises = goal_and_premises(self.formula)
        windows, end, most = Windows(premises), time.monotonic() + seconds, len(outside_folds([goal])) // 2
        while not self.spent:
            status = _status_of_part(self.budget, windows.around(goal, self._size))
            if status == "unsat":
                return Answer("unsat", self.method)
            self._size *= 2
            self.spent = status == "unknown" or self._size > most
            if time.monotonic() > end:
                break
        return None


class _Split(Rung):
    """A case for each way that some choices go. Each is normalised anew, which often removes the costly operators."""

    method = "normalisation"

    def __init__(self, formula: Term, budget: Budget, conditions: list[Term]) -> None:
        super().__init__(formula, budget)
        parts = [formula]
        for condition in conditions:
            parts = [normalise(part & way) for part in parts for way in (condition, ~condition)]
            parts = [part for part in dict.fromkeys(parts) if part is not t.FALSE]
        self._turns = Turns([_rungs(part, budget) for part in parts], budget)

    def attempt(self, seconds: float) -> Answer | None:
        answer = self._turns.round(max(FIRST_SLICE, seconds / max(self._turns.rungs_left, 1)), 2 * seconds)
        self.spent = self._turns.spent
        return answer


def _conditions_to_split(terms: list[Term]) -> list[Term]:
    """The first few conditions that choose what a product or a quotient is given."""
    below = outside_folds([arg for term in terms if is_hard_arithmetic(term) for arg in term.args])
    return list(dict.fromkeys(term.args[0] for term in below if term.op == "ite"))[:MOST_SPLITS]


def _solve(formula: Term, budget: Budget, *, cut: bool = False) -> Answer:
    """Cases with nothing costly in them are solved together."""
    hard: list[Term] = []
    easy: list[Term] = []
    for case in cases(formula):
        terms = outside_folds([case])
        (hard if len(terms) > LARGE or any(map(is_costly, terms)) else easy).append(case)
    together = [t.any_of(easy)] if easy else []
    return in_turns([_rungs(case, budget, cut=cut, split=True) for case in together + hard], budget)


def _rungs(case: Term, budget: Budget, *, cut: bool = False, split: bool = False) -> Iterator[Rung]:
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
        if arithmetic:
            yield Abstraction(case, budget)
    if (arithmetic or _is_about_indices(terms) or not any(map(_is_about_bits, terms))) and _fits_integers(terms):
        from foldproof.validator.solvers.integer_rungs import Integers, Lemmas

        if len(terms) <= MOST_LEMMA_TERMS and any(is_hard_arithmetic(x) and x.args[1].value is None for x in terms):
            yield Lemmas(case, budget)
        yield Integers(case, budget)
    if split and len(terms) <= MOST_LEMMA_TERMS and (conditions := _conditions_to_split(terms)):
        yield _Split(case, budget, conditions)


def _cross_checked(formula: Term, proof: Answer, budget: Budget) -> Answer:
    """Put the formula, as it was given, to a solver that had no part in the proof."""
    from foldproof.validator.solvers.integer_rungs import Integers, SecondOpinion

    budget = replace(budget, deadline=(time.monotonic() + budget.deadline) / 2)  # Leave time for other questions.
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
