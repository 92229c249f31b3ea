"""The order in which the ways to settle a pair are tried. Each gets a share of the time that is left."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.loops import TooLong, Unrolling
from foldproof.semantics.world import ALIASING
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.result import Result

Settled = tuple[Result, Execution]
Way = Callable[[Pair], Settled | None]

FEW_TRIPS, MANY_TRIPS = 64, 4096
"""The trips that all the loops of a function may take together, before and after other ways are tried."""
BOUNDS = (2, 4, 8)
QUICK = 0.25
"""A bound is raised only if the last one took fewer seconds than this."""


def settle(pair: Pair) -> Settled:
    """The verdict at one index width, and an execution that tells if the width or an enumerated input mattered."""
    unrolling = Unrolling(bound=0, fuel=FEW_TRIPS)
    try:
        execution = pair.execute(loops=unrolling)
    except TooLong:
        return _with_loops(pair, None)
    if not unrolling.spent:
        return judge(pair, execution), execution
    return _with_loops(pair, execution)


def judge(pair: Pair, execution: Execution) -> Result:
    if execution.source.run.relaxed or execution.target.run.relaxed:
        from foldproof.validator.fastmath import finding as relaxed

        return relaxed.judge(pair, execution)
    return finding.judge(pair, execution)


def _with_loops(pair: Pair, unrolled: Execution | None) -> Settled:
    if pair.width == 64 and pair.options.index_width is None:
        pair = _share(pair, 0.65)
    best: Settled | None = None
    finished: set[Way] = set()
    for way, share in _ways(pair, unrolled):
        part = _share(pair, share)
        try:
            settled = None if way in finished else way(part)
        except OutOfBudget:
            settled = None
        if time.monotonic() < part.budget.deadline:
            finished.add(way)
        if settled is None:
            continue
        if _is_final(*settled):
            return settled
        if way is _briefly and way in finished and settled[0].verdict == "unsupported":
            return _by_trials(pair) or settled
        if best is None or _rank(settled[0]) > _rank(best[0]):
            best = settled
    if best is None:
        raise OutOfBudget("the loops are too long to unroll, and no invariant or summary was found for them")
    return best


def _ways(pair: Pair, unrolled: Execution | None) -> list[tuple[Way, float]]:
    """Induction is quick when it works, and so is a refutation within a few trips. Both get a short turn first.

    Where arguments overlap, a pass that reorders accesses is mostly wrong, which a run shows sooner than a solver.
    """
    from foldproof.validator.induction.proof import Induction

    by_induction = Induction()
    exactly = partial(_exactly, unrolled)
    if pair.picks.get(ALIASING):
        opening: list[tuple[Way, float]] = [(by_induction, 0.1), (_by_trials, 0.3), (exactly, 0.5)]
    elif unrolled:
        opening = [(exactly, 0.15), (by_induction, 0.3)]
    else:
        opening = [(by_induction, 0.1)]
    if unrolled:
        return [*opening, (_by_summaries, 0.3), (exactly, 1.0)]
    return [*opening, (_briefly, 0.1), (_by_summaries, 0.5), (by_induction, 0.5), (_by_trials, 0.3), (_bounded, 1.0)]


def _is_final(result: Result, execution: Execution) -> bool:
    if result.verdict == "bounded":
        return execution.world.loop_bounds.keys().isdisjoint(result.bounds or ())
    return result.verdict in ("proved", "refuted", "vacuous")


def _rank(result: Result) -> tuple[int, object]:
    trips = (result.bounds or {}).get("trips") or (result.bounds or {}).get("recursion")
    return ("unknown", "unsupported", "bounded").index(result.verdict), trips or 0


def _share(pair: Pair, share: float) -> Pair:
    now = time.monotonic()
    return replace(pair, budget=replace(pair.budget, deadline=now + share * (pair.budget.deadline - now)))


def _by_summaries(pair: Pair) -> Settled | None:
    from foldproof.validator.summaries import summarized

    execution = summarized(pair)
    return execution and (judge(pair, execution), execution)


def _by_trials(pair: Pair) -> Settled | None:
    from foldproof.validator.trials import refute

    return refute(pair)


def _exactly(unrolled: Execution | None, pair: Pair) -> Settled:
    execution = unrolled or pair.execute(loops=Unrolling(bound=0, fuel=MANY_TRIPS))
    return judge(pair, execution), execution


def _briefly(pair: Pair) -> Settled:
    execution = pair.execute(loops=Unrolling(BOUNDS[0], FEW_TRIPS))
    return judge(pair, execution), execution


def _bounded(pair: Pair) -> Settled | None:
    """Nested loops share their trips, so a deep nest stops at a lower bound. Constant trip counts are always exact."""
    best = None
    for bound in BOUNDS:
        start = time.monotonic()
        try:
            execution = pair.execute(loops=Unrolling(bound, MANY_TRIPS))
            result = judge(pair, execution)
        except OutOfBudget:
            break
        if result.verdict == "unknown" and best and best[0].verdict == "bounded":
            break
        best = result, execution
        final = result.verdict not in ("bounded", "unknown") or not execution.world.loop_bounds
        if final or time.monotonic() - start > QUICK:
            break
    return best
