"""The order in which the ways to decide a formula with folds are tried."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import FALSE, Model, Table, Term, bounds, fold
from foldproof.validator.reductions.proving import Prover
from foldproof.validator.reductions.trials import exact_value, variations
from foldproof.validator.reductions.unrolling import MOST_STEPS, Unroller
from foldproof.validator.solvers.ladder import Answer, Budget, decide

FEW_STEPS = 24
SHORT_RUNS = (2, 4, 64)
"""The counts to which long or unbounded folds are held while a model is sought."""
MOST_LEADS = 4
MOST_POINTS = 2048
_DIFFER = "the reductions were not shown to be equal, and no run shows a difference"


def settle(formula: Term, budget: Budget) -> Answer:
    formula = _with_equal_inputs_merged(formula)
    if formula is FALSE:
        return Answer("unsat", "normalisation")
    if answer := _by_enumeration(formula, budget):
        return answer
    steps = Unroller().steps([formula])
    if steps <= FEW_STEPS:
        return decide(Unroller().unrolled([formula])[0], budget)
    prover = Prover(part(budget, 0.6 if steps <= MOST_STEPS else 0.85))
    answer = prover.decide(formula)
    if answer.status == "unsat":
        return answer
    found = _by_running(formula, prover.leads, part(budget, 0.5))
    if found is not None:
        return Answer("sat", "testing", found)
    unroller = Unroller(None if steps <= MOST_STEPS else SHORT_RUNS[0])
    if answer.status == "sat" or steps <= MOST_STEPS:
        if unroller.steps([formula]) <= MOST_STEPS:
            (unrolled,) = unroller.unrolled([formula])
            answer = decide(unrolled & unroller.assumed, budget)
            if answer.status == "sat" or unroller.assumed is t.TRUE:
                return answer
        return Answer("unknown", "reductions", reason=_DIFFER)
    return answer


def part(budget: Budget, share: float) -> Budget:
    now = time.monotonic()
    return replace(budget, deadline=now + share * (budget.deadline - now))


def _with_equal_inputs_merged(formula: Term) -> Term:
    """Within folds too, give one name to variables that the formula says are equal."""
    kept = []
    while True:
        for fact in t.conjuncts(formula):
            if fact.op == "eq" and all(arg.op in ("var", "const") for arg in fact.args):
                older, newer = sorted(fact.args, key=lambda arg: (arg.value is None, arg.id))
                kept.append(fact)
                (formula,) = t.substitute([formula], {newer: older})
                break
        else:
            return t.all_of([formula, *kept])


def _by_enumeration(formula: Term, budget: Budget) -> Answer | None:
    """On concrete inputs, all that is left open is a few indices."""
    limits = {fact.args[0]: fact.args[1].value for fact in t.conjuncts(formula) if fact.op == "ult"}
    variables = t.symbols([formula])
    sizes = [limits.get(variable) or MOST_POINTS + 1 for variable in variables]
    if prod(sizes) > MOST_POINTS or any(variable.args for variable in variables):
        return None
    with fold.until(budget.deadline):
        for point in product(*map(range, sizes)):
            model = Model({variable.data: Table(default=n) for variable, n in zip(variables, point, strict=True)})
            if model.value(formula):
                return Answer("sat", "testing", model)
    return Answer("unsat", "testing")


def _by_running(formula: Term, leads: Sequence[Term], budget: Budget) -> Model | None:
    """A model on which nothing that matters is rounded is the better one."""
    rounded = None
    try:
        with fold.until(budget.deadline):
            for start in _starts(formula, leads, replace(budget, cross_check=False, keep=None)):
                for model in variations(formula, start):
                    value = exact_value(formula, model)
                    if value:
                        return model
                    if value is None and rounded is None and model.value(formula):
                        rounded = model
    except OutOfBudget:
        pass
    return rounded


def _starts(formula: Term, leads: Sequence[Term], budget: Budget) -> Iterator[Model]:
    """Models of what stood in the way of a proof, in which the folds are short."""
    counts = {term.args[0] for term in t.subterms([formula]) if term.op == "fold" and not term.args[0].free >> 1}
    open_counts = [count for count in counts if bounds.unsigned(count)[1] > MOST_STEPS and count.value is None]
    for lead in [*leads[:-1][-MOST_LEADS:], *leads[-1:]]:
        for limit in SHORT_RUNS[1:]:
            short = t.all_of(t.ule(count, limit) for count in open_counts)
            model = decide(lead & short, part(budget, 0.3)).model
            if model is not None:
                yield model
                break
        if time.monotonic() > budget.deadline:
            return
