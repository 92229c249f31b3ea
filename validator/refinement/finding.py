"""From one execution of a pair to a verdict on it."""

from __future__ import annotations

import time
from collections.abc import Container
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Model
from foldproof.semantics.values import Scalar
from foldproof.validator.refinement import approximations
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import Problem, pose
from foldproof.validator.refinement.replay import NotConfirmed, replay
from foldproof.validator.refinement.search import ask, search
from foldproof.validator.refinement.shrink import simpler
from foldproof.validator.result import Result
from foldproof.validator.solvers.ladder import Answer

VACUITY_SECONDS = 1.0


def judge(pair: Pair, execution: Execution, problem: Problem | None = None) -> Result:
    problem = problem or pose(execution)
    answer = search(problem, pair.budget)
    if answer.status == "unsat":
        return holds(pair, execution, problem, answer)
    if answer.model is None:
        return undecided(execution, answer.reason or "out of time")
    model = answer.model
    if execution.source.run.opaque or execution.target.run.opaque:
        doubts = [doubt.holds for side in (execution.source, execution.target) for doubt in side.run.doubts]
        problem = problem.given(~t.any_of(doubts))
        if (answer := search(problem, pair.budget)).model is None:
            return undecided(execution, "")
    if (wide := approximations.widely_differing(problem)) is not None:
        problem = wide
        if (answer := search(problem, pair.budget)).model is None:
            return Result("", "unknown", approximations.ONLY_SLIGHTLY)
    model = answer.model or model
    small = simpler(problem, execution.world, answer, pair.budget) if pair.options.explain else model
    result = refutation(pair, small, answer.method)
    if result.verdict != "refuted" and small is not model:
        result = refutation(pair, model, answer.method)
    return result if result.verdict == "refuted" else undecided(execution, result.reason)


def refutation(pair: Pair, model: Model, method: str, settled: Container[str] = ()) -> Result:
    """`refuted` if the model replays as a counterexample, and `unknown` if not."""
    try:
        reason, counterexample = replay(pair, model, settled)
    except NotConfirmed as why:
        return Result("", "unknown", str(why), method=method)
    return Result("", "refuted", reason, method=method, counterexample=counterexample)


def undecided(execution: Execution, reason: str) -> Result:
    ours, theirs = execution.source.run.opaque, execution.target.run.opaque
    if names := sorted(ours.keys() ^ theirs.keys()) or list(ours):
        return Result("", "unsupported", f"the op {names[0]} has no semantics here")
    return Result("", "unknown", reason)


def holds(pair: Pair, execution: Execution, problem: Problem, answer: Answer) -> Result:
    """The verdict when no input fails: `proved`, unless that is so only up to a bound, or for want of any input."""
    world, source, target = execution.world, execution.source.run, execution.target.run
    if world.objection:
        return Result("", "unknown", world.objection)
    deadline = min(pair.budget.deadline, time.monotonic() + VACUITY_SECONDS)
    brief = replace(pair.budget, deadline=deadline, cross_check=False, keep=None)
    result = Result("", "proved", answer.reason, method=answer.method, assumptions=list(world.assumptions))
    bounds = dict(world.bounds)
    cut_off = source.cut_off | target.cut_off
    if cut_off is not FALSE:
        defined = replace(problem, hazards=[condition.holds for condition in source.ub])
        if search(defined.reaching(cut_off), replace(pair.budget, keep=None)).status == "unsat":
            cut_off = FALSE
        else:
            bounds |= world.loop_bounds
    for why, name in world.doubtful_ub.items():
        certain = replace(problem, hazards=[condition.holds for condition in source.ub if condition.why != why])
        unmodelled = t.any_of(condition.holds for condition in source.ub if condition.why == why)
        if search(certain.reaching(unmodelled), replace(pair.budget, keep=None)).status != "unsat":
            bounds[name], problem = 0, certain
    some_run_counts = not problem.hazards and problem.premise is TRUE and cut_off is FALSE
    if not some_run_counts and search(problem.reaching(~cut_off), brief).status == "unsat":
        if cut_off is not FALSE:
            return Result("", "unknown", "no run ends within the bound on loops")
        result.bounds = bounds or None
        if ask(problem.premise, brief).status == "unsat":
            return replace(result, verdict="vacuous", reason="no input meets the preconditions")
        sure = [condition for condition in source.ub if condition.holds is TRUE or len(source.ub) == 1]
        reason = "the source has undefined behaviour on every input" + (f": {sure[0].why}" if sure else "")
        return replace(result, verdict="vacuous", reason=reason)
    if bounds:
        return replace(result, verdict="bounded", bounds=bounds, reason=f"holds up to a bound on: {', '.join(bounds)}")
    results = [value for _, value in execution.source.results]
    scalars = [value.poison for value in results if isinstance(value, Scalar)]
    if results and len(scalars) == len(results) and _always(t.all_of(scalars), problem, pair):
        result.reason = "the source always returns poison"
    return result


def _always(poison: t.Term, problem: Problem, pair: Pair) -> bool:
    if poison.value is not None or not Model().value(poison):
        return poison is TRUE
    deadline = min(pair.budget.deadline, time.monotonic() + VACUITY_SECONDS / 10)
    return ask(problem.premise & ~poison, replace(pair.budget, deadline=deadline, keep=None)).status == "unsat"
