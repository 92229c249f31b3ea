"""`vector.shape_cast`, with as little division as its types allow."""

from collections.abc import Callable, Iterator
from math import gcd, prod

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import nth
from foldproof.semantics.errors import InputError
from foldproof.semantics.inputs import shape_of, vscale
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import VectorType
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, delinearize, linearize

FEW_CHUNKS = 64
"""A scalable axis of up to this many chunks is cut by comparisons, since solvers are slow to divide by `vscale`."""


def _groups(old: VectorType, new: VectorType) -> Iterator[tuple[list[int], list[int]]]:
    """The shortest runs of axes that hold as many elements in one type as in the other. Unit axes are in none."""

    def axes(type: VectorType) -> list[int]:
        return [axis for axis, size in enumerate(type.shape) if size != 1 or axis in type.scalable]

    def size(type: VectorType, group: list[int]) -> tuple[int, int]:
        return prod(type.shape[axis] for axis in group), len(type.scalable.intersection(group))

    ours, theirs = axes(old), axes(new)
    while ours:
        prefixes = {size(new, theirs[:end]): end for end in range(len(theirs), 0, -1)}
        end = next(end for end in range(1, len(ours) + 1) if size(old, ours[:end]) in prefixes)
        other = prefixes[size(old, ours[:end])]
        yield ours[:end], theirs[:other]
        ours, theirs = ours[end:], theirs[other:]


def _reshaped(index: Index, new: Index, old: Index) -> Index:
    return delinearize(linearize(index, new, index[0].width), old)


def _by_chunks(index: Index, new: Index, old: Index, chunk: Term) -> Index:
    """The last size of both shapes counts chunks, and the last part of the index counts lanes."""
    *leading, lane = index
    number, rest = t.const(0, lane.width), lane
    for later in range(1, new[-1].value or 0):
        reached = t.uge(lane, chunk * later)
        number, rest = t.ite(reached, t.const(later, lane.width), number), t.ite(reached, lane - chunk * later, rest)
    *leading, number = _reshaped((*leading, number), new, old)
    return (*leading, nth(number, [Scalar(chunk * each) for each in range(old[-1].value or 0)]).bits + rest)


def _mapping(
    run: Run, old: VectorType, ours: list[int], new: VectorType, theirs: list[int]
) -> Callable[[Index], Index]:
    """From an index of the result to one of the operand, within one pair of groups."""
    before, after = (tuple(shape_of(run, type)[axis] for axis in axes) for type, axes in ((old, ours), (new, theirs)))
    if old.scalable.intersection(ours) == {ours[-1]} and theirs[-1] in new.scalable:
        sizes = old.shape[ours[-1]], new.shape[theirs[-1]]
        common = gcd(*sizes)
        if max(sizes) // common <= FEW_CHUNKS:
            chunk, (old_chunks, new_chunks) = vscale(run) * common, (run.index(size // common) for size in sizes)
            return lambda index: _by_chunks(index, (*after[:-1], new_chunks), (*before[:-1], old_chunks), chunk)
    return lambda index: _reshaped(index, after, before)


@op("vector.shape_cast")
def shape_cast(run: Run, op: Op, vector: Shaped) -> Value:
    old, new = op.operands[0].type, op.type
    if not isinstance(old, VectorType) or not isinstance(new, VectorType):
        raise InputError(f"{op.name} needs vectors", op.span)
    if (prod(old.shape), len(old.scalable)) != (prod(new.shape), len(new.scalable)):
        raise InputError(f"{op.name} changes the number of elements", op.span)
    groups = [(ours, theirs, _mapping(run, old, ours, new, theirs)) for ours, theirs in _groups(old, new)]
    zero = run.index(0)

    def element(index: Index) -> Scalar:
        source: dict[int, Term] = {}
        for ours, theirs, mapping in groups:
            source.update(zip(ours, mapping(tuple(index[axis] for axis in theirs)), strict=True))
        return vector.at([source.get(axis, zero) for axis in range(vector.rank)])

    return Shaped(shape_of(run, new), element)
