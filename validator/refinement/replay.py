"""Confirming a counterexample by executing both programs on it, and telling what happened."""

from __future__ import annotations

from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import is_lane, lanes_in
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, Model
from foldproof.validator import literals
from foldproof.validator.refinement.compare import Failure
from foldproof.validator.refinement.execution import Execution, Outcome, Pair
from foldproof.validator.refinement.problem import pose
from foldproof.validator.refinement.search import ask, search
from foldproof.validator.result import Counterexample, Step

MOST_STEPS = 400


class NotConfirmed(Exception):
    """The replay does not show a fault. The message says why."""


def replay(pair: Pair, model: Model) -> tuple[str, Counterexample]:
    """The reason and the counterexample. The source's choices stay open, so that none of them may excuse the target."""
    budget = replace(pair.budget, cross_check=False, keep=None)
    execution = pair.execute(model)
    problem = pose(execution)
    problem = problem.given(t.all_of(problem.costly_premises))
    for doubt in (*execution.source.run.doubts, *execution.target.run.doubts):
        if ask(doubt.holds, budget).status != "unsat":
            raise NotConfirmed(f"the programs may differ, but {doubt.why}")
    place = {lane: model.term(lane.data, lane.width) for lane in lanes_in(problem.goal)}
    answer = search(replace(problem, goal=t.substitute([problem.goal], place)[0]), budget)
    where = Model({lane.data: t.Table(default=value.data) for lane, value in place.items()})
    if answer.status != "sat" and place:
        answer = search(problem, budget)
        where = answer.model or where
    if answer.status != "sat" or not answer.exact:
        raise NotConfirmed(answer.reason or "the programs differ only under an abstraction")
    where = Model({name: table for name, table in where.tables.items() if is_lane(t.symbol(name, 1))})
    if execution.source.run.has_choices:
        execution = pair.execute(model, one_source_run=True)
        problem = pose(execution)
        if not where.value(problem.goal):
            where = ask(problem.goal, budget).model or where
    values = where.values([failure.holds for failure in problem.failures])
    failure = next((failure for failure, value in zip(problem.failures, values, strict=True) if value), None)
    if failure is None:
        raise NotConfirmed("the counterexample did not replay")
    return _describe(pair, execution, failure, where, model)


def _describe(
    pair: Pair, execution: Execution, failure: Failure, where: Model, model: Model
) -> tuple[str, Counterexample]:
    index = tuple(where.values(failure.index)) if failure.index else None
    source, target = execution.source, execution.target
    world = execution.world
    inputs = zip(pair.source.arguments, source.arguments, strict=True)
    counterexample = Counterexample(
        failure.kind,
        pair.width,
        {argument.name: literals.show(argument.type, value) for argument, value in inputs},
        _ending(source, failure, index),
        _ending(target, failure, index) if failure.kind != "ub" else ["undefined behaviour"],
        {name: literals.show(type, value) for name, (type, value) in world.hidden.items()} | world.remarks,
        _steps(source.run, failure, index),
        _steps(target.run, failure, index),
        witness=model,
        picks=dict(pair.picks),
    )
    _mark_parting(counterexample)
    return failure.why + (f" at {list(index)}" if index else ""), counterexample


def _ending(outcome: Outcome, failure: Failure, index: tuple[int, ...] | None) -> list[str]:
    run = outcome.run
    effects = [
        f"{event.title}({', '.join(literals.show(*argument, index) for argument in event.arguments)})"
        for event in (run.events[:MOST_STEPS] if failure.kind == "effect" else ())
    ]
    if run.path is FALSE:
        return [*effects, f"aborts: {run.aborts[-1].why}" if run.aborts else "does not return"]
    memory = [seen for seen in outcome.seen if not seen.label.startswith("result") and seen.label in failure.why]
    shown = [literals.show(type, value, index, run) for type, value in outcome.results]
    return effects + shown + [f"{seen.label}: {literals.show(seen.type, seen.value, index)}" for seen in memory[:1]]


def _steps(run: Run, failure: Failure, index: tuple[int, ...] | None) -> list[Step]:
    """A long trace keeps its start and its end."""
    trace = run.trace or []
    if len(trace) > MOST_STEPS:
        trace = trace[: MOST_STEPS // 2] + trace[-MOST_STEPS // 2 :]
    steps = []
    for done in trace:
        results = zip(done.op.results, done.values, strict=False)
        values = {result.name: literals.show(result.type, value, index, brief=True) for result, value in results}
        steps.append(Step(done.op.span, done.op.name, values, done.note, done.iteration))
    if failure.op is not None and run.side == "target":
        blamed = [step for step, done in zip(steps, trace, strict=True) if done.op is failure.op]
        if blamed:
            blamed[-1].parts = True
            blamed[-1].note = blamed[-1].note or failure.why
    return steps


def _mark_parting(counterexample: Counterexample) -> None:
    """Unless an op is to blame: the first in the target whose value, of those that led to the fault, the source lacks."""
    steps = [step for step in counterexample.target_trace if step.values]
    if not steps or any(step.parts for step in counterexample.target_trace):
        return
    known = {value for step in counterexample.source_trace for value in step.values.values()}
    known.update(counterexample.inputs.values())
    wrong = set(counterexample.target) - set(counterexample.source)
    novel = [step for step in steps if not known.issuperset(step.values.values()) and not step.op.endswith("onstant")]
    poisoned = [step for step in steps if counterexample.kind == "poison" and step.note.startswith("poison")]
    final = [step for step in steps if not wrong.isdisjoint(step.values.values())]
    for step in (poisoned or novel or final)[:1]:
        step.parts = True
