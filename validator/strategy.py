"""The order in which the ways to settle a pair are tried. Each gets a share of the time."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.loops import TooLong, Unrolling
from foldproof.semantics.terms import clock
from foldproof.semantics.world import ALIASING
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.result import Result

Settled = tuple[Result, Execution]
Way = Callable[[Pair], Settled | None]

FEW_TRIPS, MANY_TRIPS = 64, 4096
"""The trips that all the loops of a function may take together, before and after other ways are tried."""
BOUNDS = (2, 4, 8)
DEEPER = 0.03
"""The part of the timeout that goes to raising a bound."""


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
    """A way has a second turn only if its first ran out of time."""
    ways, case = _ways(unrolled), frozenset(pair.picks.items() - {(ALIASING, 0)})
    best: Settled | None = None
    finished: set[str] = set()
    for name, share in _turns(pair, unrolled, cast(tuple[str, bool] | None, pair.tried.get(case))):
        if name in finished:
            continue
        part = _share(
            pair, min(share, DEEPER) if name == "bounded" and best and best[0].verdict == "bounded" else share
        )
        try:
            with clock.until(part.budget.deadline):
                settled = ways[name](part)
        except OutOfBudget:
            settled = None
        if time.monotonic() < part.budget.deadline:
            finished.add(name)
        if name == "exactly" and (settled or name not in finished):
            finished.update(("briefly", "bounded"))
        if settled and (best is None or _is_final(*settled) or _rank(settled[0]) > _rank(best[0])):
            best, pair.tried[case] = settled, (name, _is_final(*settled))
            if _is_final(*settled):
                break
            if name == "briefly" and name in finished and settled[0].verdict == "unsupported":
                finished.update(ways.keys() - {"trials"})
    if best is None:
        pair.tried[case] = "briefly", False
        raise OutOfBudget("the loops are too long to unroll, and no invariant or summary was found for them")
    return best


def _ways(unrolled: Execution | None) -> dict[str, Way]:
    from foldproof.validator.induction.proof import Induction

    return {
        "exactly": partial(_exactly, unrolled),
        "induction": Induction(),
        "briefly": _briefly,
        "summaries": _by_summaries,
        "trials": _by_trials,
        "bounded": _bounded,
    }


def _turns(pair: Pair, unrolled: Execution | None, earlier: tuple[str, bool] | None) -> list[tuple[str, float]]:
    """Each way with its part of the timeout. `earlier` is the best way at the other width, and whether it decided.

    Induction is quick when it works, and so is a refutation within a few trips. Where arguments overlap, a pass that
    reorders accesses is mostly wrong, which a run shows sooner than a solver.
    """
    if earlier and not earlier[1]:
        return [("exactly" if unrolled else "briefly", 0.05), ("trials", 0.02), (earlier[0], 0.1)]
    turns = [(earlier[0], 0.5)] if earlier else []
    if pair.picks.get(ALIASING):
        separate = frozenset(pair.picks.items() - {(ALIASING, 1)})
        if pair.tried.get(separate) == ("summaries", True):  # They fail at once if a loop writes to an argument.
            turns += [("summaries", 0.15)]
        turns += [("induction", 0.1), ("trials", 0.1), ("exactly", 0.2)]
    if unrolled:
        return [*turns, ("exactly", 0.1), ("induction", 0.1), ("summaries", 0.15), ("exactly", 0.4)]
    turns += [("induction", 0.03), ("briefly", 0.05), ("induction", 0.1), ("summaries", 0.3)]
    return [*turns, ("induction", 0.25), ("exactly", 0.3), ("trials", 0.08), ("bounded", 0.2)]


def _is_final(result: Result, execution: Execution) -> bool:
    if result.verdict == "bounded":
        return execution.world.loop_bounds.keys().isdisjoint(result.bounds or ())
    return result.verdict in ("proved", "refuted", "vacuous")


def _rank(result: Result) -> tuple[int, object]:
    trips = (result.bounds or {}).get("trips") or (result.bounds or {}).get("recursion")
    return ("unknown", "unsupported", "bounded").index(result.verdict), trips or 0


def _share(pair: Pair, share: float) -> Pair:
    deadline = min(pair.budget.deadline, time.monotonic() + share * pair.options.timeout)
    return replace(pair, budget=replace(pair.budget, deadline=deadline))


def _by_summaries(pair: Pair) -> Settled | None:
    from foldproof.validator.summaries import summarized

    execution = summarized(pair)
    return (judge(pair, execution), execution) if execution else None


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
        try:
            execution = pair.execute(loops=Unrolling(bound, MANY_TRIPS))
            result = judge(pair, execution)
        except OutOfBudget:
            break
        if result.verdict == "unknown" and best and best[0].verdict == "bounded":
            break
        best = result, execution
        if result.verdict not in ("bounded", "unknown") or not execution.world.loop_bounds:
            break
    return best
