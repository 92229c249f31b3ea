"""The order in which the ways to decide a formula with folds are tried."""

import time
from itertools import product
from math import prod

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Table, Term, clock
from foldproof.validator.reductions.proving import Prover
from foldproof.validator.reductions.trials import some_run
from foldproof.validator.reductions.unrolling import MOST_STEPS, Unroller
from foldproof.validator.solvers.ladder import Answer, Budget, decide

FEW_STEPS = 24
SHORT_RUN = 2
"""The count to which unbounded folds are held while a solver looks for a model."""
MOST_POINTS = 2048
_DIFFER = "the reductions were not shown to be equal, and no run shows a difference"


def settle(formula: Term, budget: Budget) -> Answer:
    if answer := _by_enumeration(formula, budget):
        return answer
    steps = Unroller().steps([formula])
    if steps <= FEW_STEPS:
        return decide(Unroller().unrolled([formula])[0], budget)
    prover = Prover(budget.part(0.6 if steps <= MOST_STEPS else 0.85))
    answer = prover.decide(formula)
    if answer.status == "unsat":
        return answer
    if model := some_run(formula, prover.leads, budget.part(0.5 if steps <= MOST_STEPS else 0.8)):
        return Answer("sat", "testing", model)
    unroller = Unroller(None if steps <= MOST_STEPS else SHORT_RUN)
    if unroller.steps([formula]) <= MOST_STEPS and time.monotonic() < budget.deadline:
        spelled = decide(unroller.unrolled([formula])[0] & unroller.assumed, budget.part(0.5))
        if spelled.status == "sat" or (spelled.status == "unsat" and unroller.assumed is t.TRUE):
            return spelled
    return Answer("unknown", "reductions", reason=_DIFFER) if answer.status == "sat" else answer


def _by_enumeration(formula: Term, budget: Budget) -> Answer | None:
    """On concrete inputs, all that is left open is a few indices."""
    limits = {fact.args[0]: fact.args[1].value for fact in t.conjuncts(formula) if fact.op == "ult"}
    variables = t.symbols([formula])
    sizes = [limits.get(variable) or MOST_POINTS + 1 for variable in variables]
    if prod(sizes) > MOST_POINTS or any(variable.args for variable in variables):
        return None
    with clock.until(budget.deadline):
        for point in product(*map(range, sizes)):
            model = Model({variable.data: Table(default=n) for variable, n in zip(variables, point, strict=True)})
            if model.value(formula):
                return Answer("sat", "testing", model)
    return Answer("unsat", "testing")
