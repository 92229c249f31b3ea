"""Decide a formula at every width by reasoning about integers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from foldproof.rewrites.widths.modulus import SHIFTS, ModulusScript
from foldproof.rewrites.widths.open_terms import count
from foldproof.rewrites.widths.positions import PositionScript
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.semantics.terms import Term
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.integer_rungs import Integers, Lemmas
from foldproof.validator.solvers.ladder import in_turns

CHECKABLE = (256, MAX_WIDTH)
"""A solver may answer with any width. It is asked again for one within each of these limits."""


class _Open(Integers):
    """A model cannot be checked while the widths are open. Only its widths are kept."""

    widths: dict[int, int] | None = None

    def checked(self, symbols: Sequence[Term], values: Sequence[int]) -> Answer | None:
        assert isinstance(self._script, ModulusScript)
        self.widths = dict(zip(self._script.sizes, values, strict=True))
        return None


class _OpenLemmas(Lemmas):
    """It can only prove, so it stops once its rival has found a model of the same encoding."""

    def __init__(self, formula: Term, budget: Budget, rival: _Open) -> None:
        super().__init__(formula, budget, ModulusScript)
        self._rival = rival

    def attempt(self, seconds: float) -> Answer | None:
        self.spent |= self._rival.spent
        return None if self.spent else super().attempt(seconds)

    def checked(self, symbols: Sequence[Term], values: Sequence[int]) -> Answer | None:
        return None


def satisfying_widths(formula: Term, budget: Budget) -> dict[int, int] | None:
    """None if no widths satisfy the formula. Otherwise some at which it may be satisfiable."""
    found = _widths(formula, budget)
    for limit in CHECKABLE:
        if found and max(found.values()) > limit:
            with suppress(OutOfBudget):
                if narrower := _widths(formula & t.all_of(t.sle(count(width), limit) for width in found), budget):
                    return narrower
    return found


def _widths(formula: Term, budget: Budget) -> dict[int, int] | None:
    nonlinear, ladders = [], []
    for case in _cases(formula):
        nonlinear.append(_Open(case, budget, ModulusScript))
        has_shifts = any(term.op in SHIFTS for term in t.subterms([case]))
        by_position = [_Open(case, budget, PositionScript)] if has_shifts else []
        ladders.append([*by_position, nonlinear[-1], _OpenLemmas(case, budget, nonlinear[-1])])
    if in_turns(ladders, budget).status == "unsat":
        return None
    for rung in nonlinear:
        if rung.widths is not None:
            return rung.widths
    raise OutOfBudget("out of time")


def _cases(formula: Term) -> Iterator[Term]:
    """One for each alternative of the formula's last choice, which is the way in which refinement fails."""
    facts = t.conjuncts(formula)
    choices = [fact for fact in facts if len(t.conjuncts(~fact)) > 1]
    if not choices:
        yield formula
        return
    choice = max(choices, key=lambda fact: fact.id)
    for denial in t.conjuncts(~choice):
        yield t.all_of(fact for fact in facts if fact is not choice) & ~denial
