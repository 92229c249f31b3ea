"""The ways in which a loop of the source may keep step with the target's loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.loops import Counter
from foldproof.semantics.terms import Term
from foldproof.validator.induction.cuts import Cut

MOST_PEELED, LARGEST_FACTOR = 2, 16


@dataclass(frozen=True)
class Plan:
    """With no phases, the loop has no partner. With one, and no tail, it goes trip for trip with its partner.

    Otherwise the loop was peeled or unrolled. It takes its first trips alone. Then, for as long as each partner goes
    on, it takes a number of trips for each of that one's. It must end within the trips of the tail.
    """

    phases: tuple[tuple[Cut, int], ...] = ()
    first: int = 0
    tail: int | None = None
    copies: tuple[Cut, ...] = ()
    """The loop was guarded or unswitched: it goes with whichever of these is entered, and does nothing if none is."""


def plans(counter: Counter | None, entered: Term, free: Sequence[Cut]) -> list[Plan]:
    """The likeliest first. `free` holds the target's loops at this level that come after the last that was paired."""
    ranked = [(2.0, Plan())]
    for skipped, cut in enumerate(free[:3]):
        same = t.FALSE
        if counter and cut.counter:
            width = max(counter.lower.width, cut.counter.lower.width)
            same = t.eq(t.zext(counter.trips, width), t.zext(cut.counter.trips, width))
            if same is not t.TRUE and (split := _split(counter, free[skipped:])):
                ranked.append((3 if skipped else 0, split))
            if same is t.FALSE:
                continue
        rank = 0 if same is t.TRUE else 3 if skipped else 1
        if cut.entered is not entered:
            copies = _copies(entered, free[skipped:])
            is_guarded = len(t.conjuncts(cut.entered)) > len(t.conjuncts(entered))
            ranked.append((-1 if len(copies) > 1 else rank - 0.5 if is_guarded else rank + 0.5, Plan(copies=copies)))
        ranked.append((rank, Plan(((cut, 1),))))
    return [plan for _, plan in sorted(ranked, key=lambda pair: pair[0])]


def _copies(entered: Term, cuts: Sequence[Cut]) -> tuple[Cut, ...]:
    """The first loop, and each later one that may run in its place."""
    copies = [cuts[0]]
    for cut in cuts[1:]:
        if cut.entered & entered is not t.FALSE and all(cut.entered & other.entered is t.FALSE for other in copies):
            copies.append(cut)
    return tuple(copies)


def _split(counter: Counter, cuts: Sequence[Cut]) -> Plan | None:
    """Loops that share out the counter's range, each starting where the one before it ends."""
    width = counter.lower.width
    starts = [counter.at(t.const(number, width)) for number in range(MOST_PEELED + 1)]
    phases: list[tuple[Cut, int]] = []
    first, end = 0, None
    for cut in cuts:
        part = cut.counter
        if part is None or part.lower.width != width or part.lower not in (starts if end is None else [end]):
            break
        factors = (factor for factor in range(1, LARGEST_FACTOR + 1) if counter.step * factor is part.step)
        if not (factor := next(factors, 0)):
            break
        first = first if phases else starts.index(part.lower)
        phases.append((cut, factor))
        end = part.upper
    if not phases:
        return None
    if counter.trips.value is not None:
        counts = [(cut.counter and cut.counter.trips.value, factor) for cut, factor in phases]
        left = counter.trips.value - first - sum((trips or 0) * factor for trips, factor in counts)
        return Plan(tuple(phases), first, left) if 0 <= left <= LARGEST_FACTOR else None
    factor = phases[-1][1]
    return Plan(tuple(phases), first, 0 if end is counter.upper and factor == 1 else max(factor - 1, 1))
