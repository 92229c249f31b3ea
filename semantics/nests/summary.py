"""A counted loop as an index function.

The body executes once, for an unknown trip, on placeholders for all that it changes. Each array is then one of two
kinds:

- *Parallel*: one trip at most writes each cell, and no later trip reads it. A cell is what its trip wrote.
- *Accumulated*: a cell's new value depends on no other cell that the loop writes. A cell is a reduction over the trips.

Carried scalars are one reduction together. The kind is guessed from the terms, and what the guess needs in order to be
right goes into `Run.obligations`. A summary means nothing until those are proved never to hold.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.lanes import assuming, each_index, over, tabulate
from foldproof.semantics.nests import footprints
from foldproof.semantics.reductions import reduce
from foldproof.semantics.run import Condition, Dead, Run
from foldproof.semantics.terms import FALSE, TRUE, Term, bounds
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, in_range, same_index

Body = Callable[[Term, list[Value]], list[Value]]
Step = tuple[Term, Scalar]
"""When a trip writes a cell, leaving out what is the same on each trip of a reduction, and what it writes."""


class _Again(Exception):
    """The body changed something that had no placeholder."""


@dataclass(eq=False)
class _Carried:
    name: str
    before: Scalar | Shaped
    cell: Index = ()
    """Variables for the cell under discussion."""
    after: Scalar = field(init=False)
    """What the trip puts in that cell, if it `wrote` there."""
    wrote: Term = TRUE
    owner: Term | None = None
    truths: list[Term] = field(default_factory=list)
    """What holds of the owner by its construction."""

    def __post_init__(self) -> None:
        self.shape = self.before.shape if isinstance(self.before, Shaped) else ()
        self.cell = tuple(t.symbol(f"cell {axis} of {self.name}", size.width) for axis, size in enumerate(self.shape))
        self.width = self.old(self.cell).width
        self.name += f":{self.width}/{len(self.shape)}"

    def old(self, index: Index) -> Scalar:
        return self.before.at(index) if isinstance(self.before, Shaped) else self.before

    def unknown(self, index: Index) -> Scalar:
        return Scalar(t.symbol(self.name, self.width, index), t.symbol(f"{self.name}?", 1, index))

    def placeholder(self) -> Value:
        return (
            Shaped(self.shape, self.unknown, self.before.invalid)
            if isinstance(self.before, Shaped)
            else self.unknown(())
        )

    def at(self, cell: Index, trip: Term, number: Term, *terms: Term) -> list[Term]:
        return t.substitute(terms, {**dict(zip(self.cell, cell, strict=True)), trip: number})


def summarize(run: Run, trips: Term, initial: list[Value], body: Body) -> list[Value] | None:
    """The carried values after the loop, with `run.state` updated. None, with nothing changed, if it has no summary."""
    refused = "no summary of", run.op, run.calls, run.depth
    if run.op in run.world.unsummarized or refused in run.world.shared:
        return None
    changing: set[Hashable] = run.world.shared.setdefault(("changed by", run.op, run.calls, run.depth), set())
    while True:
        restore = _checkpoint(run)
        try:
            return _Summary(run, trips, initial, changing).build(body)
        except _Again:
            restore()
        except (Unsupported, Dead):
            restore()
            run.world.shared[refused] = True
            return None


def _checkpoint(run: Run) -> Callable[[], None]:
    state, path, cut_off, buffers = (
        dict(run.state),
        run.path,
        run.cut_off,
        dict(run.memory.buffers) if run.memory else {},
    )
    lists: list[list[Condition]] = [run.ub, run.doubts, run.obligations, run.aborts]
    lengths = [len(conditions) for conditions in lists]

    def restore() -> None:
        run.state, run.path, run.cut_off = state, path, cut_off
        for conditions, length in zip(lists, lengths, strict=True):
            del conditions[length:]
        if run.memory:
            run.memory.buffers = buffers

    return restore


def _ranged(variable: Term, size: Term) -> Term:
    """A stand-in for a variable that is below a size. Terms that are built on it simplify, as bounds checks do."""
    most = bounds.unsigned(size)[1]
    return bounds.limited(variable, 0, most - 1) if most and variable.value is None else variable


def _change(conditions: Sequence[Condition], change: Callable[[list[Term]], list[Term]]) -> None:
    for condition, holds in zip(conditions, change([condition.holds for condition in conditions]), strict=True):
        condition.holds = holds


class _Summary:
    def __init__(self, run: Run, trips: Term, initial: list[Value], changing: set[Hashable]) -> None:
        self.run, self.trips, self.initial, self.changing = run, trips, initial, changing
        self.state = dict(run.state)
        values: dict[Hashable, Value] = {key: value for key, value in self.state.items() if key in changing}
        values |= dict(enumerate(initial))
        self.carried = {
            key: _Carried(f"carried {run.depth}.{number}", value)
            for number, (key, value) in enumerate(values.items())
            if isinstance(value, Scalar | Shaped)
        }
        self.by_name: dict[str, _Carried] = {}
        self.so_far: dict[_Carried, Scalar | Shaped | None] = {}

    def build(self, body: Body) -> list[Value]:
        run = self.run
        known, obligations = len(run.ub), len(run.obligations)
        with each_index(run, [self.trips]) as (self.trip,):
            conditions = self._execute(body)
            self._classify()
            self._oblige(conditions)
            _change(conditions, self._real)
            steps = {item: self._step(item) for item in self.carried.values()}
        for obligation in run.obligations[obligations:] if not run.depth else ():
            obligation.earlier_ub = known
        final = self._after(self.trips, steps)
        run.state = self.state | {key: final[item] for key, item in self.carried.items() if key in self.state}
        return [
            final[self.carried[number]] if number in self.carried else value
            for number, value in enumerate(self.initial)
        ]

    def _execute(self, body: Body) -> list[Condition]:
        """Gives the conditions that the body raised."""
        run = self.run
        ub, doubts = len(run.ub), len(run.doubts)
        given = {key: item.placeholder() for key, item in self.carried.items()}
        run.state = {key: given.get(key, value) for key, value in self.state.items()}
        trip = _ranged(self.trip, self.trips)
        obligations = len(run.obligations)
        results = body(trip, [given.get(number, value) for number, value in enumerate(self.initial)])
        if run.path is not TRUE:
            raise Unsupported("a trip that may not finish")
        if unforeseen := [key for key, value in self.state.items() if run.state[key] is not given.get(key, value)]:
            if not self.changing.issuperset(unforeseen):
                self.changing.update(unforeseen)
                raise _Again
            if not given.keys() >= set(unforeseen):
                raise Unsupported("a change to something that is neither a scalar nor an array")
        if any(number not in given and result is not self.initial[number] for number, result in enumerate(results)):
            raise Unsupported("a carried value that is neither a scalar nor an array")
        for key, item in self.carried.items():
            after = results[key] if isinstance(key, int) else run.state[key]
            if isinstance(after, Shaped) and isinstance(item.before, Shaped):
                if after.rank != len(item.shape) or after.invalid is not item.before.invalid:
                    raise Unsupported("a carried tensor that may become invalid")
                self._require_never(~same_index(after.shape, item.shape))
                after = after.at(item.cell)
            assert isinstance(after, Scalar)
            wrote, after = footprints.written(after, item.unknown(item.cell)) if item.shape else (TRUE, after)
            item.wrote, *value = t.substitute([wrote, after.bits, after.poison], {trip: self.trip})
            item.after = Scalar(*value)
            self.by_name |= {item.name: item, f"{item.name}?": item}
        raised = run.ub[ub:] + run.doubts[doubts:]
        _change(raised + run.obligations[obligations:], lambda terms: t.substitute(terms, {trip: self.trip}))
        return raised

    def _require_never(self, condition: Term) -> None:
        if condition is TRUE:
            raise Unsupported("trips that depend on each other")
        if condition is not FALSE:
            self.run.obligations.append(Condition(condition, "trips depend on each other", self.run.op))

    def _classify(self) -> None:
        for item in self.carried.values():
            found = footprints.owner(item.wrote, self.trip, item.cell, item.shape) if item.shape else None
            if found is not None and not footprints.tainted(found, self.by_name):
                item.owner, *item.truths = found

    def _oblige(self, conditions: Sequence[Condition]) -> None:
        trip = self.trip
        roots = {condition.holds: TRUE for condition in conditions}
        for item in self.carried.values():
            matters = in_range(item.cell, item.shape)
            if item.owner is not None:
                self._require_never(matters & t.ne(item.owner, trip) & item.wrote)
                matters &= t.eq(item.owner, trip)
            certain = t.all_of(part for part in t.conjuncts(item.wrote) if not footprints.tainted([part], self.by_name))
            own = dict.fromkeys((item.after.bits, item.after.poison), matters & certain) | {item.wrote: matters}
            if item.owner is None and item.shape:
                self._oblige_accumulated(item, own)
            for term, guard in own.items():
                roots[term] = roots.get(term, FALSE) | guard
        for use, guard in footprints.reads(roots, self.by_name):
            item = self.by_name[use.data]
            if item.owner is not None:
                (writer,) = item.at(use.args, trip, trip, item.owner)
                if (earlier := guard & t.ult(writer, trip)) is not FALSE:
                    (changed,) = item.at(use.args, trip, writer, item.wrote)
                    self._require_never(earlier & in_range(use.args, item.shape) & changed)

    def _oblige_accumulated(self, item: _Carried, roots: dict[Term, Term]) -> None:
        """Each read of the array in its own new value is of the cell itself, or of one that no earlier trip wrote."""
        earlier = t.symbol(f"earlier trip of {item.name}", self.trip.width)
        for use, guard in footprints.reads(roots, {item.name, f"{item.name}?"}):
            if self._is_own(item, use.args):
                self._require_never(guard & ~same_index(use.args, item.cell))
            else:
                (changed,) = item.at(use.args, self.trip, earlier, item.wrote)
                self._require_never(guard & in_range(use.args, item.shape) & t.ult(earlier, self.trip) & changed)

    def _fixed(self, item: _Carried) -> list[Term]:
        """The parts of the condition for a write that are the same on each trip."""
        parts = t.conjuncts(item.wrote)
        return [
            p for p in parts if not footprints.mentions(p, {self.trip}) and not footprints.tainted([p], self.by_name)
        ]

    def _is_own(self, item: _Carried, index: Index) -> bool:
        """Whether a read looks like one of the cell that is being written."""
        places = set(item.cell)
        pins = [term for term in t.subterms([item.wrote]) if term.op == "eq" and footprints.mentions(term, places)]
        if index == item.cell or any(footprints.mentions(part, places) for part in index):
            return True
        return bool(pins) and all(pin is TRUE for pin in item.at(index, self.trip, self.trip, *pins))

    def _real(self, terms: Sequence[Term], group: Sequence[_Carried] = ()) -> list[Term]:
        """Replace the placeholders by the values at the start of the trip, except for a group's own cells."""

        def value(use: Term, index: Index) -> Term:
            item = self.by_name[use.data]
            if item in group:
                held = item.unknown(item.cell) if self._is_own(item, use.args) else item.old(index)
            else:
                start = item.before if item.owner is not None else self._so_far(item)
                held = start.at(index) if isinstance(start, Shaped) else start
            return held.poison if use.data.endswith("?") else held.bits

        return footprints.replaced(terms, self.by_name, value)

    def _group(self, item: _Carried) -> list[_Carried]:
        if item.shape:
            return [item]
        return [other for other in self.carried.values() if not other.shape]

    def _step(self, item: _Carried) -> Step:
        group = [] if item.owner is not None else self._group(item)
        fixed = self._fixed(item) if group else []
        varying = t.all_of(part for part in t.conjuncts(item.wrote) if part not in fixed)
        when, *value = self._real([varying, item.after.bits, item.after.poison], group)
        return when, Scalar(*value)

    def _so_far(self, item: _Carried) -> Scalar | Shaped:
        if item not in self.so_far:
            group = self._group(item)
            self.so_far.update(dict.fromkeys(group))
            self.so_far |= self._after(self.trip, {member: self._step(member) for member in group})
        if (value := self.so_far[item]) is None:
            raise Unsupported("arrays whose new values depend on each other")
        return value

    def _after(self, trips: Term, steps: dict[_Carried, Step]) -> dict[_Carried, Scalar | Shaped]:
        """The values after some number of trips."""
        scalars = [item for item in steps if not item.shape]
        values: dict[_Carried, Scalar | Shaped] = {}
        for item, value in zip(
            scalars, self._reduced(trips, scalars, [steps[item] for item in scalars], ()), strict=True
        ):
            values[item] = over((), (), value) if isinstance(item.before, Shaped) else value
        for item, step in steps.items():
            if isinstance(item.before, Shaped) and item.shape:
                element = (
                    self._accumulated(item, step, trips) if item.owner is None else self._parallel(item, step, trips)
                )
                values[item] = Shaped(item.shape, element, item.before.invalid)
        return values

    def _parallel(self, item: _Carried, step: Step, trips: Term) -> Callable[[Index], Scalar]:
        assert item.owner is not None
        inside = t.conjuncts(in_range(item.cell, item.shape))
        cell = tuple(map(_ranged, item.cell, item.shape))
        (owner,) = item.at(cell, self.trip, self.trip, item.owner)
        when, *value = item.at(cell, self.trip, owner, step[0], step[1].bits, step[1].poison)
        terms = t.substitute([t.ult(owner, trips) & when, *value], dict(zip(cell, item.cell, strict=True)))
        ran, *new = assuming(inside + item.truths, terms)

        def element(index: Index) -> Scalar:
            place = dict(zip(item.cell, index, strict=True))
            return either(
                t.substitute([ran], place)[0], lambda: Scalar(*t.substitute(new, place)), lambda: item.old(index)
            )

        return element

    def _accumulated(self, item: _Carried, step: Step, trips: Term) -> Callable[[Index], Scalar]:
        if item.wrote is FALSE:
            return item.old
        fixed = self._fixed(item)
        touched = t.all_of(fixed)
        when, *value = assuming(fixed, [step[0], step[1].bits, step[1].poison])
        step = when, Scalar(*value)
        result: Shaped = tabulate(self.run, item.shape, lambda index: self._reduced(trips, [item], [step], index)[0])

        def element(index: Index) -> Scalar:
            (when,) = t.substitute([touched], dict(zip(item.cell, index, strict=True)))
            return either(when, lambda: result.at(index), lambda: item.old(index))

        return element

    def _reduced(self, trips: Term, items: list[_Carried], steps: list[Step], cell: Index) -> list[Scalar]:
        def body(number: Index, state: list[Scalar]) -> list[Scalar]:
            names = {self.trip: number[0]}
            for item, value in zip(items, state, strict=True):
                own = item.unknown(item.cell)
                names |= {own.bits: value.bits, own.poison: value.poison, **dict(zip(item.cell, cell, strict=True))}
            names = {old: new for old, new in names.items() if old.value is None}
            stepped = (t.substitute([when, value.bits, value.poison], names) for when, value in steps)
            return [Scalar(*value).choose(when, old) for (when, *value), old in zip(stepped, state, strict=True)]

        return reduce(self.run, [trips], [item.old(cell) for item in items], body) if items else []
