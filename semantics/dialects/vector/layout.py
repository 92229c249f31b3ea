"""The vector ops that only move elements."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import element_at, listed, nth, piece, rebitcast, shuffled
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import shape_of, vscale
from foldproof.semantics.ir.attributes import DYNAMIC
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import Type, VectorType
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import (
    Index,
    Scalar,
    Shaped,
    Value,
    either,
    in_range,
    indices,
    same_index,
)


def stretched(value: Value, index: Index) -> Scalar:
    """The element that a broadcast of the value has at an index."""
    if not isinstance(value, Shaped):
        return element_at(value, ())
    pairs = zip(index[len(index) - value.rank :], value.shape, strict=True)
    return value.at([size - 1 if size.value == 1 else position for position, size in pairs])


@op("vector.broadcast", "vector.splat")
def broadcast(run: Run, op: Op, source: Value) -> Value:
    return Shaped(shape_of(run, op.type), lambda index: stretched(source, index))


def _position(run: Run, op: Op, vector: Shaped, dynamic: Sequence[Scalar]) -> tuple[Index, Term]:
    """The position of an extract or an insert, and when it makes the result poison."""
    static = op.integers("position" if "position" in op.attributes else "static_position")
    if static.count(DYNAMIC) != len(dynamic) or len(static) > vector.rank:
        raise InputError(f"the position of {op.name} does not fit its operands", op.span)
    given = iter(dynamic)
    position = tuple(next(given).bits if part == DYNAMIC else run.index(part) for part in static)
    return position, t.any_of(part.poison for part in dynamic) | ~in_range(position, vector.shape[: len(position)])


@op("vector.extract")
def extract(run: Run, op: Op, vector: Shaped, *dynamic: Scalar) -> Value:
    """The result may be a vector of one element in place of a scalar."""
    position, outside = _position(run, op, vector, dynamic)
    if not isinstance(op.type, VectorType):
        return vector.at(position).poisoned(outside)
    part = piece(vector, position)
    return Shaped(shape_of(run, op.type), lambda index: part.at(index[len(index) - part.rank :])).poisoned(outside)


@op("vector.insert")
def insert(run: Run, op: Op, part: Value, vector: Shaped, *dynamic: Scalar) -> Value:
    position, outside = _position(run, op, vector, dynamic)

    def element(index: Index) -> Scalar:
        here = same_index(index[: len(position)], position)
        return either(here, lambda: stretched(part, index), lambda: vector.at(index))

    return Shaped(vector.shape, element).poisoned(outside)


def _lane(run: Run, vector: Shaped, position: Sequence[Scalar]) -> tuple[Index, Term]:
    """The lane that an unsigned integer of any width names, and when there is none. A 0-D vector takes no position."""
    outside = t.FALSE
    for part, size in zip(position, vector.shape, strict=True):
        width = max(part.width, size.width)
        outside = part.poison | t.uge(t.zext(part.bits, width), t.zext(size, width))
    return tuple(t.zext(part.bits, run.index_width) for part in position), outside


@op("vector.extractelement")
def extractelement(run: Run, op: Op, vector: Shaped, *position: Scalar) -> Value:
    lane, outside = _lane(run, vector, position)
    return vector.at(lane).poisoned(outside)


@op("vector.insertelement")
def insertelement(run: Run, op: Op, element: Scalar, vector: Shaped, *position: Scalar) -> Value:
    lane, outside = _lane(run, vector, position)
    return vector.updated(lane, element).poisoned(outside)


def _offsets(run: Run, op: Op, rank: int) -> Index:
    if set(op.integers("strides")) - {1}:
        raise Unsupported(f"a stride other than 1 on {op.name}")
    offsets = op.integers("offsets")
    return tuple(map(run.index, offsets + (0,) * (rank - len(offsets))))


def _sliced(vector: Shaped, offsets: Index, shape: Index) -> Shaped:
    return Shaped(shape, lambda index: vector.at([a + b for a, b in zip(index, offsets, strict=True)]))


def overlaid(part: Shaped, vector: Shaped, offsets: Index) -> Shaped:
    """The part covers the trailing axes."""
    leading = vector.rank - part.rank

    def element(index: Index) -> Scalar:
        inner = [a - b for a, b in zip(index[leading:], offsets[leading:], strict=True)]
        narrower = [axis for axis, size in enumerate(part.shape) if size is not vector.shape[leading + axis]]
        here = t.all_of(t.ult(inner[axis], part.shape[axis]) for axis in narrower)
        return either(
            here & same_index(index[:leading], offsets[:leading]), lambda: part.at(inner), lambda: vector.at(index)
        )

    return Shaped(vector.shape, element)


@op("vector.extract_strided_slice")
def extract_strided_slice(run: Run, op: Op, vector: Shaped) -> Value:
    op.ignore("sizes")  # The result's type repeats them.
    return _sliced(vector, _offsets(run, op, vector.rank), shape_of(run, op.type))


@op("vector.insert_strided_slice")
def insert_strided_slice(run: Run, op: Op, part: Shaped, vector: Shaped) -> Value:
    op.ignore("sizes")  # People write it, but MLIR never reads it.
    return overlaid(part, vector, _offsets(run, op, vector.rank))


def scaled_offset(run: Run, op: Op, part: Type, vector: Shaped) -> tuple[Index, Term]:
    """Where a part of a 1-D vector starts, and when it does not fit. A scalable part scales its position too."""
    offset = run.index(op.integer("pos"))
    if isinstance(part, VectorType) and part.scalable:
        offset *= vscale(run)
    return (offset,), t.ugt(offset + shape_of(run, part)[0], vector.shape[0])


@op("vector.scalable.extract")
def scalable_extract(run: Run, op: Op, vector: Shaped) -> Value:
    offset, outside = scaled_offset(run, op, op.type, vector)
    return _sliced(vector, offset, shape_of(run, op.type)).poisoned(outside)


@op("vector.scalable.insert")
def scalable_insert(run: Run, op: Op, part: Shaped, vector: Shaped) -> Value:
    offset, outside = scaled_offset(run, op, op.operands[0].type, vector)
    return overlaid(part, vector, offset).poisoned(outside)


@op("vector.shuffle")
def shuffle(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    return shuffled(run, a, b, op.integers("mask"))


@op("vector.transpose")
def transpose(run: Run, op: Op, vector: Shaped) -> Value:
    permutation = op.integers("permutation" if "permutation" in op.attributes else "transp")
    if sorted(permutation) != list(range(vector.rank)):
        raise InputError(f"{op.name} needs a permutation of its operand's axes", op.span)
    inverse = [permutation.index(axis) for axis in range(vector.rank)]
    return Shaped(shape_of(run, op.type), lambda index: vector.at([index[axis] for axis in inverse]))


@op("vector.bitcast")
def bitcast(run: Run, op: Op, vector: Shaped) -> Value:
    return rebitcast(run, vector, op.type)


@op("vector.interleave")
def interleave(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    def element(index: Index) -> Scalar:
        return nth(t.urem(index[-1], 2), (a, b), (*index[:-1], t.udiv(index[-1], 2))[: a.rank])

    return Shaped(shape_of(run, op.type), element)


def every_other(vector: Shaped, shape: Index, start: int) -> Shaped:
    return Shaped(shape, lambda index: vector.at((*index[:-1], index[-1] * 2 + start)))


@op("vector.deinterleave")
def deinterleave(run: Run, op: Op, vector: Shaped) -> list[Value]:
    return [every_other(vector, shape_of(run, op.type), start) for start in (0, 1)]


@op("vector.from_elements")
def from_elements(run: Run, op: Op, *elements: Scalar) -> Value:
    return listed(run, op.type, elements)


@op("vector.to_elements")
def to_elements(run: Run, op: Op, vector: Shaped) -> list[Value]:
    return [vector.at(index) for index in indices(vector.shape)]


@op("vector.step")
def step(run: Run, op: Op) -> Value:
    return Shaped(shape_of(run, op.type), lambda index: Scalar(index[0]))


@op("vector.vscale")
def vscale_(run: Run, op: Op) -> Value:
    return Scalar(vscale(run))
