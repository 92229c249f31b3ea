"""Decide a formula at every width by reasoning about integers."""

from __future__ import annotations

import time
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

FIRST_SLICE = 0.1
GROWTH = 2.5
CHECKABLE = (256, MAX_WIDTH)
"""A solver may answer with any width. It is asked again for one within each of these limits."""


class _Open(Integers):
    """A model cannot be checked while the widths are open. Only its widths are kept."""

    widths: dict[int, int] | None = None

    def checked(self, symbols: Sequence[Term], values: Sequence[int]) -> Answer | None:
        assert isinstance(self._script, ModulusScript)
        self.widths = dict(zip(self._script.sizes, values, strict=True))
        return None


class _OpenLemmas(_Open, Lemmas):
    pass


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
    for case in _cases(formula):
        exact = _Open(case, budget, ModulusScript)
        rungs = [exact, _OpenLemmas(case, budget, ModulusScript)]
        if any(term.op in SHIFTS for term in t.subterms([case])):
            rungs.insert(0, _Open(case, budget, PositionScript))
        seconds = FIRST_SLICE
        while not any(rung.attempt(seconds) for rung in rungs if not rung.spent):
            rungs[-1].spent |= exact.spent
            if all(rung.spent for rung in rungs) or time.monotonic() > budget.deadline:
                if exact.widths is None:
                    raise OutOfBudget("out of time")
                return exact.widths
            seconds *= GROWTH
    return None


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
