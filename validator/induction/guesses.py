"""Guessing what each slot holds at a loop's head. The strongest guess that has not failed yet is taken."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.values import Index, Scalar, Shaped
from foldproof.validator.induction.cuts import VALUE, Cut, Guess, Key, Leaf, Limit, Slot, element, owners, same_terms
from foldproof.validator.refinement.choices import is_source_choice, is_target_choice

MOST_TWINS = 3
Place = tuple[str, Key]


class Guesses:
    """What has been learned over the executions of one attempt."""

    def __init__(self, constants: Sequence[int] | None = None) -> None:
        self.constants = constants
        """Those that may bound a scalar. With None, no limits are guessed."""
        self.surveying = True
        """In the first execution every carried scalar is free, which shows how its next value depends on it."""
        self._failed: dict[Place, set[Guess | Limit]] = defaultdict(set)
        self._forms: dict[Place, list[str]] = {}
        self._first_trip: dict[Place, tuple[Scalar, Scalar]] = {}
        """A slot before and after a trip, from when it was last guessed to be kept."""

    def learn(self, cut: Cut) -> None:
        for slot in cut.slots.values():
            if slot.after is None or slot.after is slot.head:
                continue
            if slot.guess.kind == "kept":
                self._first_trip[cut.name, slot.key] = element(slot.head), element(slot.after)
            elif self.surveying and isinstance(slot.head, Scalar) and isinstance(slot.after, Scalar):
                head, after = slot.head.bits, slot.after.bits
                forms = (("last", after), ("linear", after - head), ("linear or poison", after - head))
                self._forms[cut.name, slot.key] = [kind for kind, term in forms if head not in t.symbols([term])]
                if (after - head).value:
                    self._first_trip[cut.name, slot.key] = slot.head, slot.after
                    self.reject(cut, slot, Guess("kept"))

    def reject(self, cut: Cut, slot: Slot, guess: Guess | Limit) -> None:
        self._failed[cut.name, slot.key].add(guess)

    def fill(self, cut: Cut, slot: Slot, known: set[str], derived: Callable[[], Sequence[Slot]]) -> None:
        """Give a slot its guess and its head. `known` names the cuts whose symbols are fixed before this loop."""
        if self.surveying:
            if isinstance(slot.initial, Scalar) and slot.key.part == VALUE and not slot.key.is_effect:
                slot.guess, slot.head = Guess("free"), _fresh(cut, slot)
            return
        failed = self._failed[cut.name, slot.key]
        if Guess("kept") not in failed:
            slot.expected = slot.initial
            return
        for twin in self._twins(cut, slot, derived):
            for kind in ("equal", "refined") if cut.partner else ("equal",):
                if (guess := Guess(kind, twin.key)) not in failed:
                    slot.guess, slot.twin = guess, twin
                    slot.head = twin.head if kind == "equal" else _more_poisonous(cut, slot, twin.head)
                    return
        for kind in self._forms.get((cut.name, slot.key), ()):
            if Guess(kind) not in failed and self._closed_form(cut, slot, kind, known):
                slot.guess = Guess(kind)
                return
        slot.guess, slot.head = Guess("free"), _fresh(cut, slot)
        if self.constants is not None and isinstance(slot.head, Scalar) and slot.head.width > 1 and slot.key.is_carried:
            limits = (Limit(compare, bound) for bound in (None, *self.constants) for compare in (t.sge, t.sle, t.ule))
            slot.limits = [limit for limit in limits if limit not in failed]

    def _twins(self, cut: Cut, slot: Slot, derived: Callable[[], Sequence[Slot]]) -> Iterator[Slot]:
        """The slots of the partner, or earlier ones of this loop, that this one may follow. The likeliest is first."""
        home = cut.partner or cut
        others = [other for other in home.slots.values() if other.guess.kind != "kept" and _alike(slot, other)]
        taken = {other.twin for other in cut.slots.values()}

        def evidence(other: Slot) -> tuple[bool, ...]:
            ours, theirs = (self._first_trip.get(place) for place in ((cut.name, slot.key), (home.name, other.key)))
            return (
                other.key == slot.key and not slot.key.is_carried,
                same_terms(other.initial, slot.initial),
                bool(ours and theirs and ours[1].bits is theirs[1].bits),
                other not in taken,
            )

        if not cut.partner:
            yield from [other for other in others if slot.key.is_carried and all(evidence(other)[1:3])][:1]
            return
        ranked = sorted(others, key=evidence, reverse=True)
        likely = [other for other in ranked if any(evidence(other)[:3]) and _shape(other) == _shape(slot)][:MOST_TWINS]
        yield from likely
        if isinstance(slot.initial, Shaped):
            reads = _reads(slot.initial)
            fitting = [other for other in derived() if _alike(slot, other) and reads <= _reads(other.initial)]
            yield from fitting[::-1][:MOST_TWINS]
        yield from [other for other in ranked if other not in likely][: MOST_TWINS - len(likely)]

    def _closed_form(self, cut: Cut, slot: Slot, kind: str, known: set[str]) -> bool:
        """The forms are guessed from an earlier execution. Any will do that does not change while the loop runs."""
        initial, number, seen = slot.initial, cut.number, self._first_trip.get((cut.name, slot.key))
        if seen is None or not isinstance(initial, Scalar) or seen[0].width != initial.width:
            return False
        before, after = seen
        if kind == "last":
            terms = [after.bits, after.poison]
            chooses = any(is_source_choice(symbol) or is_target_choice(symbol) for symbol in t.symbols(terms))
            first = t.substitute(terms, {number: t.const(0, number.width)})
            if cut.counter is None or chooses or not owners(*first) <= known:
                return False
            previous = Scalar(*t.substitute(terms, {number: number - 1}))
            slot.head, slot.expected = initial.choose(t.eq(number, 0), previous), after
            return True
        amount = after.bits - before.bits
        if not owners(amount) <= known or (initial.width > number.width and cut.counter is None):
            return False
        bits = initial.bits + t.zext(number, initial.width) * amount
        poison = initial.poison if kind == "linear" else cut.symbol(f"{slot.label} poison", 1)
        slot.head, slot.expected = Scalar(bits, poison), Scalar(bits + amount, poison)
        return True


def _shape(slot: Slot) -> Index:
    return slot.initial.shape if isinstance(slot.initial, Shaped) else ()


def _reads(leaf: Leaf) -> set[str]:
    return {symbol.data for symbol in t.symbols([element(leaf).bits]) if symbol.op == "apply"}


def _alike(slot: Slot, other: Slot) -> bool:
    a, b = slot.initial, other.initial
    if isinstance(a, Shaped) or isinstance(b, Shaped):
        if not (isinstance(a, Shaped) and isinstance(b, Shaped) and a.rank == b.rank):
            return False
        if any(t.eq(x, y) is t.FALSE for x, y in zip(a.shape, b.shape, strict=True)):
            return False
    x, y = element(a), element(b)
    return x.width == y.width and (x.poison is t.TRUE or t.eq(x.bits, y.bits) is not t.FALSE)


def _fresh(cut: Cut, slot: Slot) -> Leaf:
    label, width = slot.label, element(slot.initial).width

    def scalar(index: Index = ()) -> Scalar:
        poison = cut.symbol(f"{label} poison", 1, index) if slot.key.part == VALUE else t.FALSE
        return Scalar(cut.symbol(label, width, index), poison)

    return Shaped(slot.initial.shape, scalar) if isinstance(slot.initial, Shaped) else scalar()


def _more_poisonous(cut: Cut, slot: Slot, leaf: Leaf) -> Leaf:
    label = f"{slot.label} poison"
    if isinstance(leaf, Scalar):
        return leaf.poisoned(cut.symbol(label, 1))
    return Shaped(leaf.shape, lambda index: leaf.at(index).poisoned(cut.symbol(label, 1, index)))
