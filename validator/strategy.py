"""The order in which the ways to settle a pair are tried. Each gets a share of the time that is left."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.loops import TooLong, Unrolling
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
    trouble = "the loops are too long to unroll, and no invariant or summary was found for them"
    for way, share in _ways(pair, unrolled):
        try:
            settled = way(_share(pair, share))
        except OutOfBudget:
            continue
        if settled is None:
            continue
        result, execution = settled
        if result.verdict in ("proved", "refuted", "vacuous"):
            return settled
        if result.verdict == "bounded" and not result.bounds.keys() & execution.world.loop_bounds.keys():
            return settled
        if best is None or _RANK[result.verdict] > _RANK[best[0].verdict]:
            best = settled
    if best is None:
        raise OutOfBudget(trouble)
    return best


_RANK = {"unknown": 0, "unsupported": 1, "bounded": 2}


def _ways(pair: Pair, unrolled: Execution | None) -> Iterator[tuple[Way, float]]:
    if unrolled:
        yield (lambda part: (judge(part, unrolled), unrolled)), 0.5
    yield _by_induction, 0.4
    yield _by_summaries, 0.5
    if not unrolled:
        yield _bounded, 0.7
        yield _by_trials, 1.0


def _share(pair: Pair, share: float) -> Pair:
    now = time.monotonic()
    return replace(pair, budget=replace(pair.budget, deadline=now + share * (pair.budget.deadline - now)))


def _by_induction(pair: Pair) -> Settled | None:
    from foldproof.validator.induction.proof import prove

    return prove(pair)


def _by_summaries(pair: Pair) -> Settled | None:
    from foldproof.validator.summaries import summarized

    execution = summarized(pair)
    return execution and (judge(pair, execution), execution)


def _by_trials(pair: Pair) -> Settled | None:
    from foldproof.validator.trials import refute

    return refute(pair)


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
