"""Confirming a counterexample by executing both programs on it, and telling what happened."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import is_lane, lanes_in
from foldproof.semantics.loops import TooLong, Unrolling
from foldproof.semantics.terms import FALSE, Model
from foldproof.validator import literals
from foldproof.validator.refinement.compare import Failure
from foldproof.validator.refinement.execution import Execution, Outcome, Pair
from foldproof.validator.refinement.problem import pose
from foldproof.validator.refinement.search import ask, search
from foldproof.validator.refinement.traces import traces
from foldproof.validator.result import Counterexample
from foldproof.validator.summaries import summarized

MOST_EFFECTS = 400
STEPPED_TRIPS = 2500


class NotConfirmed(Exception):
    """The replay does not show a fault. The message says why."""


def replay(pair: Pair, model: Model, settled: Container[str] = ()) -> tuple[str, Counterexample]:
    """The reason and the counterexample. The source's choices stay open, so that none of them may excuse the target.

    `settled` names the doubts that the caller has shown not to bear on this counterexample.
    """
    budget = replace(pair.budget, cross_check=False, keep=None)
    execution = _execute(pair, model, one_source_run=False)
    problem = pose(execution)
    problem = problem.given(t.all_of(problem.costly_premises))
    for doubt in (*execution.source.run.doubts, *execution.target.run.doubts):
        if doubt.why not in settled and ask(doubt.holds, budget).status != "unsat":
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
        execution = _execute(pair, model, one_source_run=True)
        problem = pose(execution)
        if not where.value(problem.goal):
            where = ask(problem.goal, budget).model or where
    values = where.values([failure.holds for failure in problem.failures])
    failure = next((failure for failure, value in zip(problem.failures, values, strict=True) if value), None)
    if failure is None:
        raise NotConfirmed("the counterexample did not replay")
    return _describe(pair, execution, failure, where, model)


def _execute(pair: Pair, model: Model, *, one_source_run: bool) -> Execution:
    """Long loop nests run as index functions, so that only the cells that are looked at are computed."""
    with suppress(TooLong):
        return pair.execute(model, loops=Unrolling(fuel=STEPPED_TRIPS), one_source_run=one_source_run)
    with suppress(TooLong):
        if execution := summarized(pair, model, one_source_run=one_source_run):
            return execution
    return pair.execute(model, one_source_run=one_source_run)


def _describe(
    pair: Pair, execution: Execution, failure: Failure, where: Model, model: Model
) -> tuple[str, Counterexample]:
    index = tuple(where.values(failure.index)) if failure.index else None
    source, target = execution.source, execution.target
    world = execution.world
    arguments = zip(pair.source.arguments, source.arguments, strict=True)
    inputs = {argument.name: literals.show(argument.type, value) for argument, value in arguments}
    counterexample = Counterexample(
        failure.kind,
        pair.width,
        inputs,
        _ending(source, failure, index),
        _ending(target, failure, index) if failure.kind != "ub" else ["undefined behaviour"],
        {name: literals.show(type, value) for name, (type, value) in world.hidden.items()} | world.remarks,
        *traces(source.run, target.run, failure, index, set(inputs.values())),
        witness=model,
        picks=dict(pair.picks),
    )
    return failure.why + (f" at {list(index)}" if index else ""), counterexample


def _ending(outcome: Outcome, failure: Failure, index: tuple[int, ...] | None) -> list[str]:
    run = outcome.run
    effects = [
        f"{event.title}({', '.join(literals.show(*argument, index) for argument in event.arguments)})"
        for event in (run.events[:MOST_EFFECTS] if failure.kind == "effect" else ())
    ]
    if run.path is FALSE:
        return [*effects, f"aborts: {run.aborts[-1].why}" if run.aborts else "does not return"]
    memory = [seen for seen in outcome.seen if not seen.label.startswith("result") and seen.label in failure.why]
    shown = [literals.show(type, value, index, run) for type, value in outcome.results]
    return effects + shown + [f"{seen.label}: {literals.show(seen.type, seen.value, index)}" for seen in memory[:1]]
