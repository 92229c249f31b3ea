"""More ways to settle a pair whose source has float reductions in no fixed order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.floating import INEXACT
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import make
from foldproof.semantics.terms.traverse import rebuild
from foldproof.validator.fastmath.align import Alignment
from foldproof.validator.reductions import has_folds
from foldproof.validator.reductions.combiners import UNORDERED
from foldproof.validator.reductions.proving import Prover, part
from foldproof.validator.reductions.trials import runs
from foldproof.validator.reductions.unrolling import MOST_STEPS, Unroller
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import Problem
from foldproof.validator.refinement.search import search
from foldproof.validator.result import Result

ASSUMPTION = "a float reduction in no fixed order was regrouped"
Pose = Callable[[Callable[[Sequence[Term]], list[Term]]], Problem]
"""From a change to all the terms of a problem, to the changed problem."""


def judge(pair: Pair, execution: Execution, target: Sequence[Term], pose: Pose) -> Result | None:
    """`target` holds the target's terms. Gives None unless it finds a counterexample or a proof."""
    plain = pose(Alignment(target, execution.world.check_time).dropped)
    if not execution.source.run.opaque and not execution.target.run.opaque:
        result = _exact_difference(pair, execution, plain)
        if result:
            return result
    for problem in _regrouped(execution, target, pose, plain) if has_folds(plain.goal) else ():
        answer = search(problem, part(pair.budget, 0.7))
        if answer.status == "unsat":
            result = finding.holds(pair, execution, problem, answer)
            result.assumptions.append(ASSUMPTION)
            return result
    return None


def _regrouped(execution: Execution, target: Sequence[Term], pose: Pose, plain: Problem) -> Iterator[Problem]:
    unroller, check_time = Unroller(), execution.world.check_time
    if unroller.steps([plain.goal]) <= MOST_STEPS and unroller.steps(target) <= MOST_STEPS:
        alignment = Alignment(unroller.unrolled(target), check_time)
        yield pose(lambda terms: alignment.rewritten(unroller.unrolled(terms)))
    yield pose(lambda terms: Alignment(target, check_time).dropped(_marked(terms, target)))


def _marked(roots: Sequence[Term], target: Sequence[Term]) -> list[Term]:
    """Tell apart the relaxed operators in the steps of folds that only the source has."""
    done = {term: term for term in t.subterms(target)}
    for term in t.subterms(roots, lambda term: term not in done):
        if term not in done:
            args = tuple(done[arg] for arg in term.args)
            in_step = term.op == "frelaxed" and term.free >> 1
            done[term] = make(UNORDERED, args, term.width, term.data) if in_step else rebuild(term, args)
    return [done[root] for root in roots]


def _exact_difference(pair: Pair, execution: Execution, problem: Problem) -> Result | None:
    """What other elements of a result do to floats has no bearing on one that differs without any rounding."""
    budget = replace(part(pair.budget, 0.35), cross_check=False, keep=None)
    formula = problem.formula() & t.all_of(problem.costly_premises)
    prover = Prover(part(budget, 0.6))
    prover.decide(problem.formula())
    for model, exact in runs(formula, prover.leads, list(execution.world.sizes), budget):
        if exact:
            result = finding.refutation(pair, model, "testing", settled=[INEXACT])
            if result.verdict == "refuted":
                return result
    return None
