"""More ways to settle a pair whose source has float reductions in no fixed order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.floating import INEXACT
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import make
from foldproof.semantics.terms.traverse import rebuild
from foldproof.validator.fastmath.align import Alignment
from foldproof.validator.reductions import has_folds
from foldproof.validator.reductions.combiners import UNORDERED
from foldproof.validator.reductions.proving import Prover
from foldproof.validator.reductions.trials import exact_runs
from foldproof.validator.reductions.unrolling import MOST_STEPS, Unroller
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import Problem
from foldproof.validator.result import Result
from foldproof.validator.solvers.ladder import Answer

ASSUMPTION = "float reductions in no fixed order were regrouped, or fused with their products"
Pose = Callable[[Callable[[Sequence[Term]], list[Term]]], Problem]
"""From a change to all the terms of a problem, to the changed problem."""


def judge(pair: Pair, execution: Execution, target: Sequence[Term], pose: Pose) -> Result | None:
    """`target` holds the target's terms. Gives None unless it finds a proof or a counterexample."""
    alignment = Alignment(target, execution.world.check_time)
    plain, prover = pose(alignment.dropped), Prover(pair.budget.part(0.8))
    marked = pose(lambda terms: alignment.dropped(_marked(terms, target)))
    for problem in [plain] if marked.goal is plain.goal else [plain, marked]:
        if (answer := prover.decide(problem.formula())).status == "unsat":
            return _proved(pair, execution, problem, answer, regrouped=problem is not plain)
    is_opaque = execution.source.run.opaque or execution.target.run.opaque
    if not is_opaque and (result := _exact_difference(pair, execution, plain, prover.leads)):
        return result
    for problem in _rewritten(execution, target, pose, plain) if has_folds(plain.goal) else ():
        if (answer := Prover(pair.budget.part(0.3)).decide(problem.formula())).status == "unsat":
            return _proved(pair, execution, problem, answer, regrouped=True)
    return None


def _proved(pair: Pair, execution: Execution, problem: Problem, answer: Answer, *, regrouped: bool) -> Result:
    result = finding.holds(pair, execution, problem, answer)
    result.assumptions += [ASSUMPTION] * regrouped
    return result


def _rewritten(execution: Execution, target: Sequence[Term], pose: Pose, plain: Problem) -> Iterator[Problem]:
    """With the source rewritten as its flags permit: within each step, and then across the steps of short folds."""
    unroller, check_time = Unroller(), execution.world.check_time
    problem = pose(Alignment(target, check_time).rewritten)
    if problem.goal is not plain.goal:
        yield problem
    if unroller.steps([plain.goal]) <= MOST_STEPS and unroller.steps(target) <= MOST_STEPS:
        alignment = Alignment(unroller.unrolled(target), check_time)
        yield pose(lambda terms: alignment.rewritten(unroller.unrolled(terms)))


def _marked(roots: Sequence[Term], target: Sequence[Term]) -> list[Term]:
    """Tell apart the relaxed operators in the steps of folds that only the source has."""
    done = {term: term for term in t.subterms(target) if not term.free >> 1}
    for term in t.subterms(roots, lambda term: term not in done):
        if term not in done:
            args = tuple(done[arg] for arg in term.args)
            in_step = term.op == "frelaxed" and term.free >> 1
            done[term] = make(UNORDERED, args, term.width, term.data) if in_step else rebuild(term, args)
    return [done[root] for root in roots]


def _exact_difference(pair: Pair, execution: Execution, problem: Problem, leads: Sequence[Term]) -> Result | None:
    """What other elements of a result do to floats has no bearing on one that differs without any rounding."""
    costly = t.all_of(problem.costly_premises)
    formula, leads = problem.formula() & costly, [lead & costly for lead in leads]
    rounds_constants = any(doubt.why == INEXACT for doubt in execution.source.run.doubts)
    for model in exact_runs(formula, leads, list(execution.world.sizes), pair.budget.part(0.5)):
        result = finding.refutation(pair, model, "testing", settled=[INEXACT])
        # Rounded constants leave no trace in the formula, but have no bearing on where poison goes.
        if result.counterexample and (result.counterexample.kind == "poison" or not rounds_constants):
            return result
    return None
