"""Values that the target computes, after a loop, from what the loop carried.

When a pass keeps part of a tensor or a buffer in a carried value, and puts it back after the loop, the source's tensor
is at every trip what the target's would be if its loop ended there.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value
from foldproof.validator.induction.cuts import VALUE, Cut, Key, Leaf, Slot, element, owners


def derived_slots(cut: Cut, later: Iterable[Value], known: set[str]) -> Iterator[Slot]:
    """A slot for each later value that depends on this loop, and on none that is not `known` before it."""
    if any(slot.after is None for slot in cut.slots.values()):
        return
    initial = {slot.label: slot.initial for slot in cut.slots.values()}
    after = {slot.label: slot.after for slot in cut.slots.values() if slot.after}
    seen = {element(slot.head).bits for slot in cut.slots.values()}
    for number, value in enumerate(later):
        if not isinstance(value, Shaped) or (one := element(value)).bits in seen:
            continue
        seen.add(one.bits)
        folds = any(term.op == "fold" for term in t.subterms([one.bits, one.poison]))
        if not folds and owners(one.bits, one.poison) - known == {cut.name}:
            slot = Slot(Key("derived", number, VALUE), "", _at(cut, value, t.const(0, cut.number.width), initial))
            slot.head, slot.after = value, _at(cut, value, cut.number + 1, after)
            yield slot


def _at(cut: Cut, value: Shaped, number: Term, held: dict[str, Leaf]) -> Shaped:
    """The value at the head of another trip. Its index must not mention the loop."""

    def moved(term: Term) -> Term:
        if term is cut.number:
            return number
        if term.op not in ("var", "apply") or not (meaning := cut.meanings.get(term.data)):
            return term
        leaf = held[meaning.removesuffix(" poison")]
        scalar = leaf.at(term.args) if isinstance(leaf, Shaped) else leaf
        return scalar.poison if meaning.endswith(" poison") else scalar.bits

    def element_at(index: Index) -> Scalar:
        scalar = value.at(index)
        return Scalar(*t.rewrite([scalar.bits, scalar.poison], moved))

    return Shaped(value.shape, element_at)
