"""The verdict on a pair of functions, over both index widths and every enumerated input."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from foldproof.semantics.boundary import declared_index_width
from foldproof.semantics.errors import InputError, OutOfBudget, Unsupported, WrongIndexWidth
from foldproof.semantics.program import Function
from foldproof.semantics.terms import clock
from foldproof.semantics.world import ALIASING
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.finding import refutation
from foldproof.validator.result import Counterexample, Result, Verdict
from foldproof.validator.solvers.ladder import Budget
from foldproof.validator.strategy import settle

INDEX_WIDTHS = (64, 32)
RECURSION_LIMIT = 1_000_000
"""An element of a long chain of shaped ops is a chain of Python calls, which uses no C stack."""
GRACE = 0.04
"""The share of the timeout that the second index width has for a quick refutation, if the first stayed open."""
SWITCH_SECONDS = 1.0
OVERLAP_BOUND = "overlapping arguments"
OVERLAP_SHARE = 0.25
"""The part of the remaining time that the case of overlapping arguments may take at one index width."""
_WORST_FIRST: tuple[Verdict, ...] = ("refuted", "error", "unsupported", "unknown", "bounded", "proved", "vacuous")


def validate(source: Function, target: Function, options: Options, hint: Counterexample | None = None) -> Result:
    """A hint is an earlier counterexample. It is tried first, and counts only if it replays."""
    start = time.monotonic()
    budget = Budget(start + options.timeout, options.cross_check, options.keep)
    try:
        with deep_recursion(), clock.until(budget.deadline):
            result = _replayed(source, target, options, budget, hint) if hint else None
            if result is None:
                result, width_matters = _at_all_widths(source, target, options, budget)
                if result.counterexample and options.explain:
                    switches = _switches(source, target, options, budget, result, width_matters)
                    result.counterexample.switches = list(switches)
    except InputError as error:
        result = Result("", "error", str(error), span=error.span)
    except Unsupported as what:
        result = Result("", "unsupported", str(what))
    except OutOfBudget as why:
        result = Result("", "unknown", str(why))
    if result.counterexample and result.counterexample.switches:
        result.reason += f" (not under {' or '.join(result.counterexample.switches)})"
    result.name, result.seconds = source.name, time.monotonic() - start
    return result


@contextmanager
def deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def index_widths(source: Function, target: Function, options: Options) -> tuple[int, ...]:
    ours, theirs = declared_index_width(source), declared_index_width(target)
    if ours and theirs and ours != theirs:
        raise Unsupported(f"the data layout's index width changed from {ours} to {theirs}")
    pinned = options.index_width or ours or theirs
    if pinned and pinned not in INDEX_WIDTHS:
        raise Unsupported(f"an index width of {pinned}")
    return (pinned,) if pinned else INDEX_WIDTHS


def _replayed(
    source: Function, target: Function, options: Options, budget: Budget, hint: Counterexample
) -> Result | None:
    if hint.witness is None or hint.index_width not in index_widths(source, target, options):
        return None
    result = refutation(
        Pair(source, target, options, hint.index_width, budget, dict(hint.picks)), hint.witness, "replay"
    )
    if result.counterexample is None:
        return None
    result.counterexample.switches = hint.switches
    return result


def _at_all_widths(source: Function, target: Function, options: Options, budget: Budget) -> tuple[Result, bool]:
    """Also tells whether the index width mattered."""
    results: list[Result] = []
    skipped: dict[int, str] = {}  # Why a width was skipped, or "" if it was checked.
    tried: dict[object, object] = {}
    if (fixed := declared_index_width(target)) and not options.index_width and not declared_index_width(source):
        skipped[sum(INDEX_WIDTHS) - fixed] = "the target's data layout fixes the other width"
    width_matters = False
    for width in index_widths(source, target, options):
        if results:
            brief = time.monotonic() + options.timeout * GRACE
            hopeless = any(result.verdict == "unknown" for result in results)
            budget = replace(budget, deadline=brief if hopeless else max(budget.deadline, brief))
        overlap = not any(OVERLAP_BOUND in (result.bounds or ()) for result in results)
        try:
            for result, mattered in _in_all_cases(Pair(source, target, options, width, budget, tried=tried), overlap):
                width_matters |= mattered
                if result.verdict in ("refuted", "unsupported"):
                    return result, width_matters
                if result.verdict == "vacuous" and mattered and not result.bounds:
                    skipped.setdefault(width, result.reason)
                elif result.verdict != "vacuous":
                    skipped[width] = ""
                results.append(result)
        except WrongIndexWidth as why:
            skipped[width], width_matters = str(why), True
        except OutOfBudget as why:
            results.append(Result("", "unknown", str(why)))
            width_matters = True
        if not width_matters:
            break
    return _combined(results, skipped), width_matters


def _combined(results: list[Result], skipped: dict[int, str]) -> Result:
    """The weakest of the results, with the assumptions and the tightest bounds of all."""
    if not results:
        raise Unsupported(f"no index width fits: {'; '.join(dict.fromkeys(skipped.values()))}")
    worst = min(results, key=lambda result: _WORST_FIRST.index(result.verdict))
    if worst.verdict == "vacuous" and any(result.bounds for result in results):
        worst = Result("", "unknown", "the source has undefined behaviour on every input within the bounds")
    if worst.verdict in ("proved", "bounded"):
        notes = [f"a {width}-bit index was skipped: {why}" for width, why in skipped.items() if why]
        worst.assumptions = list(dict.fromkeys([*(text for result in results for text in result.assumptions), *notes]))
        limits = [item for result in results for item in (result.bounds or {}).items()]
        worst.bounds = dict(sorted(limits, key=lambda item: -item[1] if isinstance(item[1], int) else 0)) or None
        worst.method = next((result.method for result in results if result.method != "same term"), worst.method)
    return worst


def _in_all_cases(pair: Pair, overlap: bool) -> Iterator[tuple[Result, bool]]:
    """Executing one case may reveal more inputs to enumerate. Their other cases are queued.

    Overlapping arguments are no longer tried once the verdict cannot be a proof that covers them.
    """
    pending: list[dict[str, int]] = [{}]
    while pending:
        given = pending.pop(0)
        picks = dict(given)
        if picks.get(ALIASING) and not overlap:
            continue
        with clock.until(pair.budget.deadline):
            result, execution = (_with_overlap if picks.get(ALIASING) else settle)(replace(pair, picks=picks))
        overlap &= result.verdict != "unknown" and OVERLAP_BOUND not in (result.bounds or ())
        yield result, execution is None or execution.world.width_matters
        for name, cases in execution.world.cases.items() if execution else ():
            if name not in given:
                pending += [given | {name: case} for case in cases if case != picks[name]]
                given = given | {name: picks[name]}


def _with_overlap(pair: Pair) -> tuple[Result, Execution | None]:
    """If the case of overlapping arguments stays open, what was shown of separate ones still stands, as a bound."""
    pair = replace(pair, budget=pair.budget.part(OVERLAP_SHARE))
    execution: Execution | None
    try:
        with clock.until(pair.budget.deadline):
            result, execution = settle(pair)
    except (Unsupported, OutOfBudget) as why:
        result, execution = Result("", "unknown", str(why)), None
    if result.verdict in ("unknown", "unsupported"):
        reason = f"holds if no memref arguments overlap; if they do, it is open: {result.reason}"
        result = Result("", "bounded", reason, bounds={OVERLAP_BOUND: 0})
    return result, execution


def _switches(
    source: Function, target: Function, options: Options, budget: Budget, result: Result, width_matters: bool
) -> Iterator[str]:
    """The switches that could excuse this counterexample, and under which the pair is proved."""
    found = result.counterexample
    assert found is not None
    shown = " ".join([*found.inputs.values(), *found.environment.values()])
    other = sum(INDEX_WIDTHS) - found.index_width
    candidates = {
        "--no-poison-inputs": "poison" in shown and replace(options, poison_inputs=False),
        "--no-aliased-inputs": found.picks.get(ALIASING) and replace(options, aliased_inputs=False),
        "--invalid-shapes poison": "shape mismatch" in result.reason and replace(options, invalid_shapes="poison"),
        "--asserts any-order": options.asserts == "ordered" and replace(options, asserts="any-order"),
        f"--index-width {other}": width_matters
        and len(index_widths(source, target, options)) > 1
        and replace(options, index_width=other),
    }
    for switch, changed in candidates.items():
        if isinstance(changed, Options):
            brief = Budget(min(budget.deadline, time.monotonic() + SWITCH_SECONDS))
            try:
                excused = _at_all_widths(source, target, replace(changed, explain=False), brief)[0]
            except (Unsupported, OutOfBudget):
                continue
            if excused.verdict in ("proved", "bounded") and OVERLAP_BOUND not in (excused.bounds or ()):
                yield switch
