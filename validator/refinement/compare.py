"""When what the target shows differs from what the source allows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.effects import Event, Seen
from foldproof.semantics.errors import OutOfBudget, Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, element_of
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, in_range, same_index
from foldproof.validator.refinement import nans, places
from foldproof.validator.result import Kind

MOST_PAIRINGS = 10_000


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
        source, target = places.inside(source, source.shape), places.inside(target, source.shape)
        for index in places.to_compare(source, target):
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
    by_position: dict[int | None, list[Event]] = defaultdict(list)
    for other in theirs:
        by_position[other.position.value].append(other)
    tried = 0
    for event in ours:
        if twin := twins.get((event.happens, event.position)):
            yield event, [(TRUE, twin)]
            continue
        place = event.position.value
        near = theirs if place is None else by_position[place] + by_position[None]
        if (tried := tried + max(len(near) - 1, 0)) > MOST_PAIRINGS:
            raise OutOfBudget("too many effects whose order depends on the input")
        candidates = ((other.happens & t.eq(event.position, other.position), other) for other in near)
        yield event, [(both, other) for both, other in candidates if both is not FALSE]
