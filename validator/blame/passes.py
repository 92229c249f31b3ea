"""Checking a pipeline after each of its passes."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from foldproof.validator.blame.patterns import PatternSearch
from foldproof.validator.blame.steps import Pass, passes_of
from foldproof.validator.checks import collect, pairs_in, run_pairs
from foldproof.validator.loading.transform import read_target
from foldproof.validator.loading.units import Unit
from foldproof.validator.options import Options
from foldproof.validator.pairing.changes import changed
from foldproof.validator.pairing.matching import match
from foldproof.validator.pairing.plan import Entry, Pair, PassRun
from foldproof.validator.pairing.symbols import Symbol, Symbols
from foldproof.validator.report import Report
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Job, Schedule, run_jobs

SEARCH_CHECKS = 12
"""The search for a pattern may take as long as this many checks."""


@dataclass(eq=False)
class State:
    """A chunk after some of the passes."""

    unit: Unit
    symbols: Symbols
    origin: Symbols

    @cached_property
    def partner(self) -> dict[Symbol, Symbol]:
        return match(self.origin.definitions, self.symbols.definitions)


@dataclass
class Step:
    """A pass that changed a function."""

    by: Pass
    before: State
    own: Pair
    """From the function before the pass to the function after it."""
    so_far: Pair
    """From the user's function to the function after the pass."""


def run_with_blame(entries: Sequence[Entry], options: Options, schedule: Schedule) -> Report:
    """As `run_plan`, but a function is proved if each pass is, and a refutation names the first pass that is wrong."""
    pairs = pairs_in(entries)
    done: dict[Pair, Result] = {}
    stepping = replace(options, keep=None)

    def finish(wanted: Iterable[Pair], options: Options) -> None:
        run_pairs([pair for pair in dict.fromkeys(wanted) if pair not in done], options, schedule, done)

    try:
        finish(pairs, options)
        chains = _chains(pairs)
        steps = [step for chain in chains.values() for step in chain]
        finish((step.own for step in steps), stepping)
        finish((step.so_far for step in steps if done[step.own].verdict != "proved"), stepping)
        culprits = {pair: step for pair, chain in chains.items() if (step := _culprit(pair, chain, done))}
        verdicts = {pair: _verdict(pair, chain, culprits.get(pair), done) for pair, chain in chains.items()}
        own = {pair: done[step.own] for pair, step in culprits.items()}
        done.update(verdicts)
        _add_patterns(culprits, own, done, stepping, schedule)
    except KeyboardInterrupt:
        return collect(entries, done, interrupted=True)
    return collect(entries, done)


def _chains(pairs: Sequence[Pair]) -> dict[Pair, list[Step]]:
    """The steps of each pair whose function can be followed through all the passes."""
    groups: dict[PassRun, dict[Symbols, list[Pair]]] = {}
    for pair in pairs:
        assert pair.run is not None
        groups.setdefault(pair.run, {}).setdefault(pair.symbols[0], []).append(pair)
    chains = {}
    for run, chunks in groups.items():
        passes = passes_of(run.flags)
        units = [members[0].units for members in chunks.values()]
        texts = [source.text for source, _ in units]
        outputs = [run.opt.run(texts, each.so_far) for each in passes[:-1]]
        for number, (origin, members) in enumerate(chunks.items()):
            source, target = units[number]
            between = [
                read_target(f"{source.text.file} (after {each.name})", output[number])
                for each, output in zip(passes, outputs, strict=False)
            ]
            states: list[State | None] = [State(source, origin, origin)]
            states += [State(u, Symbols(u.module), origin) if u.module and not u.faults else None for u in between]
            states.append(State(target, members[0].symbols[1], origin))
            chains.update(_follow(members, passes, states))
    return chains


def _follow(pairs: list[Pair], passes: list[Pass], states: list[State | None]) -> dict[Pair, list[Step]]:
    """A state that cannot be read, or lacks the function, is passed over, and the next pass answers for both."""
    first, last = states[0], states[-1]
    assert first is not None
    chains: dict[Pair, list[Step]] = {pair: [] for pair in pairs}
    reached = dict.fromkeys(pairs, first)
    for each, state in zip(passes, states[1:], strict=False):
        for before in set(reached.values()) if state else ():
            assert state is not None
            moving = [pair for pair in pairs if reached[pair] is before and pair.source in state.partner]
            links = {pair: (before.partner[pair.source], state.partner[pair.source]) for pair in moving}
            touched = changed(links.values(), before.symbols, state.symbols, ())
            for pair, (source, target) in links.items():
                reached[pair] = state
                if (source, target) in touched:
                    so_far = pair if state is last else _link(pair, first, pair.source, state, target)
                    own = so_far if not chains[pair] else _link(pair, before, source, state, target)
                    chains[pair].append(Step(each, before, own, so_far))
    return {pair: chain for pair, chain in chains.items() if chain and reached[pair] is last}


def _link(pair: Pair, before: State, source: Symbol, after: State, target: Symbol) -> Pair:
    return replace(pair, source=source, target=target, symbols=(before.symbols, after.symbols))


def _culprit(pair: Pair, chain: list[Step], done: dict[Pair, Result]) -> Step | None:
    """A pass that is wrong only where the user's function has UB is not what broke it."""
    doubtful = [step for step in chain if done[step.own].verdict != "proved"]
    for step in doubtful:
        so_far = done[step.so_far].verdict
        is_open = so_far not in ("proved", "vacuous") and done[pair].verdict not in ("proved", "vacuous")
        if so_far == "refuted" or (is_open and done[step.own].verdict == "refuted"):
            return step
    return doubtful[-1] if doubtful and done[pair].verdict == "refuted" else None


def _verdict(pair: Pair, chain: list[Step], culprit: Step | None, done: dict[Pair, Result]) -> Result:
    whole = done[pair]
    results = [done[step.own] for step in chain]
    seconds = whole.seconds + sum(result.seconds for result in results if result is not whole)
    if culprit:
        shown = next(done[each] for each in (pair, culprit.so_far, culprit.own) if done[each].verdict == "refuted")
        reason = shown.reason if shown is whole else f"after {culprit.by.name}, {shown.reason}"
        blame = {"pass": culprit.by.name, "pattern": None, "flags": shlex.join(culprit.by.so_far)}
        return replace(shown, reason=reason, blame=blame, seconds=seconds)
    if whole.verdict in ("unknown", "unsupported", "bounded") and all(each.verdict == "proved" for each in results):
        assumptions = list(dict.fromkeys(assumption for result in results for assumption in result.assumptions))
        return replace(pair.result("proved"), method="pass by pass", assumptions=assumptions, seconds=seconds)
    return replace(whole, seconds=seconds)


def _add_patterns(
    culprits: dict[Pair, Step], own: dict[Pair, Result], done: dict[Pair, Result], options: Options, schedule: Schedule
) -> None:
    jobs: dict[Pair, Job[str | None]] = {}
    for pair, step in culprits.items():
        if own[pair].verdict == "refuted" and pair.run:
            source = step.before.partner[pair.source]
            search = PatternSearch(step.before.unit.text, step.before.symbols, source, step.by, pair.run.opt, options)
            jobs[pair] = Job(search.run, options.timeout * SEARCH_CHECKS, _no_pattern)
    for pair, pattern in zip(jobs, run_jobs(list(jobs.values()), schedule), strict=True):
        done[pair].blame = {**(done[pair].blame or {}), "pattern": pattern}


def _no_pattern(reason: str) -> None:
    """The pass is still named when the search in it fails."""
