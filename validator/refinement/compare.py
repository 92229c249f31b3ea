"""When what the target shows differs from what the source allows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from foldproof.semantics import terms as t
from foldproof.semantics.effects import Event, Seen
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, element_of
from foldproof.semantics.lanes import assuming, is_lane, lanes_of
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, count, in_range, indices, same_index
from foldproof.validator.refinement import nans
from foldproof.validator.refinement.choices import is_source_choice
from foldproof.validator.result import Kind

SMALL = 64
"""Shapes with at most this many elements may be compared one element at a time."""
UNROLLED = 1 << 12
"""So may these, when a lowering has unrolled them and all but a few elements are then the same terms."""


@dataclass(slots=True)
class Failure:
    """One way in which refinement can fail. If the term mentions lanes, it fails when it holds at any of them."""

    holds: Term
    kind: Kind
    why: str
    index: Index | None = None
    op: Op | None = None


@dataclass(slots=True)
class Match:
    """Where `when` holds, the target's scalar must refine the source's."""

    when: Term
    source: Scalar
    target: Scalar
    label: str
    index: Index | None = None
    is_float_element: bool = False
    event: Op | None = None

    @property
    def uses(self) -> int:
        """For how many results a NaN choice here must serve: none for a float element, and several if at a lane."""
        return 0 if self.is_float_element else 2 if any(part.value is None for part in self.index or ()) else 1


class Comparison:
    """Collects what must match, and turns it into failures."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self.matches: list[Match] = []

    def fail_if(self, condition: Term, kind: Kind, why: str, op: Op | None = None) -> None:
        if condition is not FALSE:
            self.failures.append(Failure(condition, kind, why, op=op))

    def new_ub(self, source: Run, target: Run) -> None:
        known = {condition.holds for condition in source.ub}
        for condition in target.ub:
            if condition.holds not in known:
                self.fail_if(
                    condition.holds, "ub", f"the target has undefined behaviour: {condition.why}", condition.op
                )

    def aborts(self, when: Term, source: Run, target: Run) -> Term:
        """Gives the condition under which the source aborts."""
        ours, theirs = (t.any_of(abort.holds for abort in run.aborts) for run in (source, target))
        if ours is not theirs:
            self.fail_if(when & ours & ~theirs, "effect", "the source aborts and the target does not")
            self.fail_if(when & theirs & ~ours, "effect", "the target aborts and the source does not")
        if source.settings.asserts == "ordered":
            for abort in source.aborts:
                other = t.any_of(other.holds for other in target.aborts if other.why != abort.why)
                self.fail_if(when & abort.holds & other, "effect", f"the target aborts elsewhere than at: {abort.why}")
        return ours

    def events(self, when: Term, source: Sequence[Event], target: Sequence[Event]) -> None:
        for event, partners in _partners(source, target):
            alike = [(both, other) for both, other in partners if other.identity == event.identity]
            if not alike and any(other.title == event.title and other.op.name.endswith("all") for _, other in partners):
                raise Unsupported(f"the types of {event.title} changed")
            unmatched = when & event.happens & ~t.any_of(both for both, _ in alike)
            self.fail_if(unmatched, "effect", f"{event.title} is missing from the target, or out of order")
            for both, other in alike:
                self.seen(when & event.happens & both, event.seen, other.seen, f" of {event.title}", other.op)
        for event, partners in _partners(target, source):
            extra = when & event.happens & ~t.any_of(both for both, _ in partners)
            self.fail_if(extra, "effect", f"the target adds {event.title}", event.op)

    def seen(self, when: Term, source: list[Seen], target: list[Seen], where: str = "", op: Op | None = None) -> None:
        ours, theirs = _by_label(source), _by_label(target)
        for key, a in ours.items():
            b = theirs.get(key)
            missing = a.when if b is None else a.when & ~b.when
            self.fail_if(when & missing, "effect" if op else "value", f"{a.label}{where} differs", op)
            if b is not None:
                is_float = a.type is not None and isinstance(element_of(a.type), FloatType)
                self.values(when & a.when & b.when, a.value, b.value, a.label + where, is_float=is_float, op=op)

    def values(
        self,
        when: Term,
        source: Scalar | Shaped,
        target: Scalar | Shaped,
        label: str,
        *,
        is_float: bool = False,
        op: Op | None = None,
    ) -> None:
        if when is FALSE or source is target:
            return
        if isinstance(source, Scalar) and isinstance(target, Scalar):
            self.matches.append(Match(when, source, target, label, event=op))
            return
        kind: Kind = "effect" if op else "value"
        if isinstance(source, Scalar) or isinstance(target, Scalar) or source.rank != target.rank:
            self.fail_if(when, kind, f"{label} has another rank", op)
            return
        when &= ~source.invalid
        same_shape = same_index(source.shape, target.shape)
        self.fail_if(when & target.invalid, "effect" if op else "poison", f"{label} is poison in the target", op)
        self.fail_if(when & ~same_shape, kind, f"{label} has another shape", op)
        when &= same_shape
        source, target = _in_range(source, source.shape), _in_range(target, source.shape)
        for index in _places(source, target):
            inside = when & in_range(index, source.shape)
            self.matches.append(Match(inside, source.at(index), target.at(index), label, index, is_float, op))

    def finish(self, context: Sequence[Term]) -> list[Failure]:
        """`context` holds every other term in which the source's choices matter."""
        free = nans.free_choices(
            [(match.source.bits, match.uses) for match in self.matches],
            lambda: [
                *context,
                *(failure.holds for failure in self.failures),
                *(
                    term
                    for match in self.matches
                    for term in (match.when, match.source.poison, match.target.bits, match.target.poison)
                ),
            ],
        )
        for match in self.matches:
            a, b = match.source, match.target
            defined = match.when & ~a.poison
            poison = FALSE if a.poison is b.poison else defined & b.poison
            differs = defined & ~nans.allows(a.bits, b.bits, free) if a.width == b.width else defined
            cases: tuple[tuple[Term, Kind, str], ...] = (
                (poison, "poison", "is poison in the target"),
                (differs, "value", "differs"),
            )
            for holds, kind, words in cases:
                if holds is not FALSE:
                    kind = "effect" if match.event else kind
                    self.failures.append(Failure(holds, kind, f"{match.label} {words}", match.index, match.event))
        return self.failures


def _by_label(seen: list[Seen]) -> dict[tuple[str, int], Seen]:
    counts: Counter[str] = Counter()
    keyed = {}
    for item in seen:
        counts[item.label] += 1
        keyed[item.label, counts[item.label]] = item
    return keyed


def _partners(ours: Sequence[Event], theirs: Sequence[Event]) -> Iterator[tuple[Event, list[tuple[Term, Event]]]]:
    """For each event, those of the other run that may hold its position, and when they do, given that it happens."""
    twins = {(other.happens, other.position): other for other in theirs}
    for event in ours:
        if twin := twins.get((event.happens, event.position)):
            yield event, [(TRUE, twin)]
        else:
            candidates = ((other.happens & t.eq(event.position, other.position), other) for other in theirs)
            yield event, [(both, other) for both, other in candidates if both is not FALSE]


def _in_range(value: Shaped, shape: Index) -> Shaped:
    """A value whose elements are simplified for an index that lies in a shape."""

    def element(index: Index) -> Scalar:
        facts = t.conjuncts(in_range(index, shape) & t.all_of(t.ne(size, 0) for size in shape))
        found = value.at(index)
        return Scalar(*assuming(facts, [found.bits, found.poison]))

    return Shaped(shape, element)


def _places(source: Shaped, target: Shaped) -> list[Index]:
    """The indices at which to compare: one that stands for all, unless some axes are simpler to spell out."""
    lanes = lanes_of(source.shape)

    def terms_at(index: Index) -> list[Term]:
        a, b = source.at(index), target.at(index)
        return [] if a.poison is b.poison and nans.alike(a.bits, b.bits) else [a.bits, a.poison, b.bits, b.poison]

    def spelled_out(axes: Sequence[int]) -> list[Index]:
        parts = (dict(zip(axes, part, strict=True)) for part in indices([source.shape[axis] for axis in axes]))
        return [tuple(part.get(axis, lane) for axis, lane in enumerate(lanes)) for part in parts]

    whole = t.subterms(terms_at(lanes))
    if not whole:
        return [lanes]
    tests = [t.symbols(term.args[:1]) for term in whole if term.op == "ite"]
    tested = {symbol for symbols in tests if all(map(is_lane, symbols)) for symbol in symbols}
    total = count(source.shape)
    if total is not None and total <= SMALL:
        each = spelled_out(range(source.rank))
        if tested or any(map(is_source_choice, whole)):
            return each
        parts = t.subterms([term for index in each for term in terms_at(index)])
        return each if len(parts) <= 4 * len(whole) else [lanes]
    axes: list[int] = []
    for axis, lane in enumerate(lanes):
        if lane in tested and (count([source.shape[other] for other in (*axes, axis)]) or SMALL + 1) <= SMALL:
            axes.append(axis)
    places = spelled_out(axes)
    if tested and total is not None and total <= UNROLLED and any(map(terms_at, places)):
        each = spelled_out(range(source.rank))
        if next(islice(filter(terms_at, each), SMALL, None), None) is None:
            return each
    return places
