"""Executing each loop for one arbitrary trip. A run that would go round again ends there.

The target executes first, so that the source's loops can start their trips from the target's values.
"""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.flows import Flow
from foldproof.semantics.loops import NUMBER_WIDTH, Counter, Exits, Loop, Unrolling, take_trip
from foldproof.semantics.run import SOURCE, TARGET, Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Scalar
from foldproof.validator.induction import slots
from foldproof.validator.induction.cuts import PREFIX, Cut, Key, Leaf, Slot, same_terms
from foldproof.validator.induction.derived import derived_slots
from foldproof.validator.induction.guesses import Guesses
from foldproof.validator.induction.pairing import Plan, plans

FUEL = 2048


class Attempt:
    """One way to pair the loops, and what its executions have in common."""

    def __init__(
        self, unrolled: int = 1, departure: tuple[str, int] | None = None, guesses: Guesses | None = None
    ) -> None:
        self.unrolled = unrolled
        """Loops with a constant trip count up to this are not cut."""
        self.departure = departure
        """A loop of the source that does not take its likeliest plan, and the one that it takes."""
        self.alternatives: dict[str, int] = {}
        """The number of plans that each loop of the source has."""
        self.guesses = guesses or Guesses()
        self.names: dict[Hashable, str] = {}
        self.proved: set[Hashable] = set()
        """The problems that an earlier execution already settled."""


class Cutting(Unrolling):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__(bound=0, fuel=FUEL)
        self.attempt = attempt
        self.is_stale = False
        """Whether the execution itself showed a guess to be wrong."""
        self.cuts: dict[str, list[Cut]] = {SOURCE: [], TARGET: []}
        self._level: list[Cut] = []
        """The target's loops at the level that is executing. The source takes them away as it pairs them."""
        self._clock = count()
        self._touched: dict[Key, int] = {}
        """When a loop that changes each effect was last closed."""
        self._target: Run | None = None
        self._visits: Tally[Hashable] = Tally()

    def takes_whole(self, run: Run, trips: int) -> bool:
        return (trips <= self.attempt.unrolled or run.depth > 0) and super().takes_whole(run, trips)

    def execute(self, run: Run, loop: Loop, entry: Flow) -> Exits:
        if run.depth:
            return super().execute(run, loop, entry)
        self.spend(run, 1)
        name, plan = self._name(run, loop), Plan()
        if run.side == TARGET:
            self._target = run
        if run.side == SOURCE:
            options = plans(loop.counter, entry.path, self._level)
            self.attempt.alternatives[name] = len(options)
            departure = self.attempt.departure
            plan = options[min(departure[1], len(options) - 1) if departure and departure[0] == name else 0]
        if plan.tail is not None:
            return self._in_phases(run, loop, entry, plan)
        if plan.copies:
            return self._in_copies(run, loop, entry, plan)
        return self._in_step(
            run, loop, self._open(run, name, loop.counter, entry, plan.phases[0][0] if plan.phases else None), entry
        )

    def _in_step(self, run: Run, loop: Loop, cut: Cut, entry: Flow) -> Exits:
        if loop.counter:
            cut.note_facts(cut.number)
        head = self._head(run, cut, entry)
        with self._inside(run, cut):
            again, exits = take_trip(run, loop, head, cut.number)
        self._close(run, cut, head, again)
        return exits

    def _in_copies(self, run: Run, loop: Loop, entry: Flow, plan: Plan) -> Exits:
        exits: Exits = []
        rest: Flow | None = entry
        cut = None
        for partner in plan.copies:
            if rest and (flow := rest.when(partner.entered, rest.values)):
                cut = self._open(run, self._name(run, loop), loop.counter, flow, partner)
                exits += self._in_step(run, loop, cut, flow)
                rest = rest.when(~partner.entered, rest.values)
        if cut is None:
            raise Unsupported("loops that never run together")
        if rest and loop.counter and loop.counter.trips.value:
            return exits + self._in_step(
                run, loop, self._open(run, self._name(run, loop), loop.counter, rest, None), rest
            )
        return exits + _end_at(loop, cut, rest, t.const(0, NUMBER_WIDTH))

    def _in_phases(self, run: Run, loop: Loop, entry: Flow, plan: Plan) -> Exits:
        """However a run of the source is split, it is still that run. So the target may say when a phase ends."""
        counter = loop.counter
        assert counter is not None and plan.tail is not None
        done = t.const(0, counter.lower.width)
        level = self._level
        self._level = level[: level.index(plan.phases[0][0])]
        flow, exits = _trips(run, loop, entry, done, plan.first)
        self._level = level
        done += plan.first
        for partner, factor in plan.phases:
            if flow is None or partner.counter is None:
                return exits
            cut = self._open(run, self._name(run, loop), counter, flow, partner)
            number = done + t.zext(cut.number, done.width) * factor
            cut.note_facts(number)
            cut.is_phase = True
            head, more = self._head(run, cut, flow), partner.counter.goes_on(cut.number)
            with self._inside(run, cut):
                again, early = _trips(run, loop, head.when(more, head.values), number, factor)
            cut.impossible = t.any_of(left.path for _, left in early)
            self._close(run, cut, head, again)
            flow, done = head.when(~more, head.values), done + partner.counter.trips * factor
        flow, last = _trips(run, loop, flow, done, plan.tail)
        return exits + last + _end_at(loop, cut, flow, done + plan.tail)

    def _name(self, run: Run, loop: Loop) -> str:
        site = run.side, run.calls, run.op, loop.site
        self._visits[site] += 1
        return self.attempt.names.setdefault((site, self._visits[site]), f"{PREFIX}{len(self.attempt.names)}")

    def _open(self, run: Run, name: str, counter: Counter | None, entry: Flow, partner: Cut | None) -> Cut:
        width = NUMBER_WIDTH
        if counter:
            width = counter.lower.width if counter.trips.value is None else max(counter.trips.value.bit_length(), 1)
        number = partner.number if partner else t.symbol(f"{name} number:{width}", width)
        cut = Cut(name, counter, number, entry.path, next(self._clock), len(run.ub), partner)
        if partner:
            partner.partner = cut
            del self._level[: self._level.index(partner) + 1]
        elif run.side == TARGET:
            self._level.append(cut)
        self.cuts[run.side].append(cut)
        return cut

    def _head(self, run: Run, cut: Cut, entry: Flow) -> Flow:
        earlier = self.cuts[run.side][:-1]
        known = {other.name for own in earlier for other in (own, own.partner) if other}

        @cache
        def derived() -> list[Slot]:
            assert cut.partner is not None and self._target is not None
            around = [other for other in self.cuts[TARGET] if cut.partner in other.children]
            ends = [slot.after for other in around for slot in other.slots.values() if slot.after]
            later = [
                *list(self._target.env.values())[cut.partner.defined_before :],
                *self._target.state.values(),
                *ends,
            ]
            return list(derived_slots(cut.partner, later, known))

        def fill(key: Key, initial: Leaf) -> Leaf:
            slot = Slot(key, f"slot {len(cut.slots)}", initial)
            self.attempt.guesses.fill(cut, slot, known, derived)
            cut.slots[key] = slot
            return slot.head

        return slots.changed(entry, fill)

    @contextmanager
    def _inside(self, run: Run, cut: Cut) -> Iterator[None]:
        outer, events, before = self._level, len(run.events), _exposure(run)
        self._level = cut.children if run.side == TARGET else list(cut.partner.children if cut.partner else ())
        with run.at_iteration(t.const(cut.opened, NUMBER_WIDTH)):  # So that each cut has choices of its own.
            yield
        self._level = outer
        cut.has_events = len(run.events) > events
        if _exposure(run) != before:
            raise Unsupported("a loop that shows other code more memory on each trip")

    def _close(self, run: Run, cut: Cut, head: Flow, again: Flow | None) -> None:
        cut.closed, cut.ub_after, cut.defined_before = next(self._clock), len(run.ub), len(run.env)
        if again:
            cut.again, after = again.path, slots.leaves(again, head)
            for key, slot in cut.slots.items():
                if key not in after or isinstance(after[key], Scalar) != isinstance(slot.initial, Scalar):
                    raise Unsupported("a value that changes its form in a loop")
                slot.after = after[key]
            if any(key.place in slots.places(head) and key not in cut.slots for key in after):
                raise Unsupported("a tensor that changes its rank in a loop")
            _check_new_buffers(run, head, again)
        self.attempt.guesses.learn(cut)
        for key, slot in cut.slots.items():
            if key.is_effect and slot.guess.kind == "kept":
                if slot.after and not same_terms(slot.after, slot.head):
                    self._touched[key] = cut.closed
                if self._touched.get(key, -1) > cut.opened:
                    self.attempt.guesses.reject(cut, slot, slot.guess)
                    self.is_stale = True


def _trips(run: Run, loop: Loop, flow: Flow | None, first: Term, trips: int) -> tuple[Flow | None, Exits]:
    exits: Exits = []
    for number in range(trips):
        if flow:
            flow, left = take_trip(run, loop, flow, first + number)
            exits += left
    return flow, exits


def _end_at(loop: Loop, cut: Cut, flow: Flow | None, number: Term) -> Exits:
    """Leave the loop after this many trips. That it does not go on is still to be proved."""
    if flow is None:
        return []
    more = loop.counter.goes_on(number) if loop.counter else TRUE
    cut.overrun = flow.path & more
    return [(None, left) for left in [flow.when(~more, flow.values)] if left]


def _exposure(run: Run) -> set[Hashable]:
    """What `Run.state` does not tell of the memory that foreign code can reach."""
    if not run.memory:
        return set()
    shared = {buffer for buffer in run.memory.buffers.values() if not buffer.private and not buffer.read_only}
    handed = run.memory.handed.items()
    parts = {(buffer, key) for buffer, views in handed for key, view in views.items() if view.shape != buffer.shape}
    return shared | parts | {(buffer, None) for buffer, _ in handed if buffer.unique}


def _check_new_buffers(run: Run, head: Flow, again: Flow) -> None:
    """A cut forgets the buffers of earlier trips, so no one else may still hold them."""
    for buffer in run.memory.buffers.values() if run.memory else ():
        if buffer.private and buffer.escaped not in head.state and buffer.escaped in again.state:
            escaped, freed = (again.state[key] for key in (buffer.escaped, buffer.freed))
            assert isinstance(escaped, Scalar) and isinstance(freed, Scalar)
            if escaped.bits & ~freed.bits is not FALSE:
                raise Unsupported("a loop that hands a new buffer to other code on each trip")
