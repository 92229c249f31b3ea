"""The indices at which two shaped values are compared."""

from collections.abc import Sequence
from itertools import islice

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import assuming, is_lane, lanes_of
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, count, in_range, indices
from foldproof.validator.refinement import nans
from foldproof.validator.refinement.choices import is_source_choice

SMALL = 64
"""Shapes with at most this many elements may be compared one element at a time."""
UNROLLED = 1 << 12
"""So may these, when a lowering has unrolled them and all but a few elements are then the same terms."""


def inside(value: Shaped, shape: Index) -> Shaped:
    """A value whose elements are simplified for an index that lies in a shape."""

    def element(index: Index) -> Scalar:
        facts = t.conjuncts(in_range(index, shape) & t.all_of(t.ne(size, 0) for size in shape))
        found = value.at(index)
        return Scalar(*assuming(facts, [found.bits, found.poison]))

    return Shaped(shape, element)


def to_compare(source: Shaped, target: Shaped) -> list[Index]:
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
