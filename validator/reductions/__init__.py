"""Deciding formulas that hold reductions. To the solvers, a fold is an unknown value."""

from foldproof.semantics.terms import Term
from foldproof.semantics.terms.traverse import outside_folds
from foldproof.validator.solvers.ladder import Answer, Budget, decide


def has_folds(formula: Term) -> bool:
    return any(term.op == "fold" for term in outside_folds([formula]))


def decide_with_reductions(formula: Term, budget: Budget) -> Answer:
    if not has_folds(formula):
        return decide(formula, budget)
    from foldproof.validator.reductions.deciding import settle

    return settle(formula, budget)
