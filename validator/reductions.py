"""Deciding formulas that hold reductions."""

from foldproof.semantics.terms import Term
from foldproof.validator.solvers.ladder import Answer, Budget, decide


def decide_with_reductions(formula: Term, budget: Budget) -> Answer:
    return decide(formula, budget)
