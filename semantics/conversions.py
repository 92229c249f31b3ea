"""The same value under another type, for casts and for signatures that a lowering changes."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import element_at, listed, members, piece, stacked
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.types import (
    FloatType,
    IndexType,
    IntType,
    OtherType,
    TensorType,
    Type,
    VectorType,
    element_of,
)
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Record, Scalar, Shaped, Value, indices

Conversion = Callable[[Run, Value], Value]


def convert(run: Run, value: Value, old: Type, new: Type) -> Value:
    found = conversion(old, new)
    if found is None:
        raise Unsupported(f"a change of type from {old} to {new}")
    return found(run, value)


def conversion(old: Type, new: Type) -> Conversion | None:
    """How a value of one type is one of another, if both hold the same bits in a layout that a lowering fixes."""
    if old == new:
        return lambda run, value: value
    rules = (
        _same_bits,
        _unit_axes,
        _to_halves,
        _from_halves,
        _to_array,
        _from_array,
        _to_flat,
        _from_flat,
        _memberwise,
    )
    return next(filter(None, (rule(old, new) for rule in rules)), None)


def same_layout(old: Type, new: Type) -> bool:
    """Whether two types differ in their elements at most."""
    if isinstance(old, VectorType | TensorType):
        return replace(old, element=element_of(new)) == new
    return element_of(old) is old and element_of(new) is new


def _same_bits(old: Type, new: Type) -> Conversion | None:
    """Another signedness, or `index` fixed to an integer type."""
    a, b = element_of(old), element_of(new)
    if not same_layout(old, new):
        return None
    if isinstance(a, IntType) and isinstance(b, IntType):
        return (lambda run, value: value) if a.width == b.width else None
    fixed = b if isinstance(a, IndexType) else a if isinstance(b, IndexType) else None
    if not isinstance(fixed, IntType):
        return None

    def pin(run: Run, value: Value) -> Value:
        run.world.pin_index_width(fixed.width, f"index is fixed to {fixed}")
        return value

    return pin


def _unit_axes(old: Type, new: Type) -> Conversion | None:
    """Leading axes of size 1 come or go, down to a scalar."""
    (a, ours), (b, theirs) = _vector_parts(old), _vector_parts(new)
    kept = min(len(ours), len(theirs))
    extra = ours[: len(ours) - kept] + theirs[: len(theirs) - kept]
    if same_layout(old, new) or set(extra) - {(1, False)} or ours[len(ours) - kept :] != theirs[len(theirs) - kept :]:
        return None
    elements = conversion(a, b) if a == b else _same_bits(a, b)
    if elements is None or not isinstance(a, IntType | IndexType | FloatType):
        return None

    def reshape(run: Run, value: Value) -> Value:
        zeros = (run.index(0),) * (len(ours) - kept)
        return elements(run, _build(run, new, lambda index: element_at(value, zeros + index[len(index) - kept :])))

    return reshape


def _are_halves(wide: Type, halves: Type) -> bool:
    """`--arith-emulate-wide-int` adds a last axis, with the low half and then the high one."""
    (whole, axes), (half, more) = _vector_parts(wide), _vector_parts(halves)
    return (
        isinstance(whole, IntType)
        and isinstance(half, IntType)
        and whole.width == 2 * half.width
        and more == [*axes, (2, False)]
    )


def _to_halves(old: Type, new: Type) -> Conversion | None:
    def split(run: Run, value: Value) -> Value:
        width = run.width(new)

        def half(index: Index) -> Scalar:
            whole = element_at(value, index[:-1])
            low, high = (t.extract(whole.bits, start, width) for start in (0, width))
            return Scalar(t.ite(t.eq(index[-1], 0), low, high), whole.poison)

        return _build(run, new, half)

    return split if _are_halves(old, new) else None


def _from_halves(old: Type, new: Type) -> Conversion | None:
    def join(run: Run, value: Value) -> Value:
        positions = run.index(0), run.index(1)

        def whole(index: Index) -> Scalar:
            low, high = (element_at(value, (*index, position)) for position in positions)
            return Scalar(t.concat(high.bits, low.bits), low.poison | high.poison)

        return _build(run, new, whole)

    return join if _are_halves(new, old) else None


def _rows(vector: Type, array: Type) -> tuple[Type, Type] | None:
    """An n-D vector is an llvm array of its rows. Gives the type of a row in each."""
    if not isinstance(vector, VectorType) or len(vector.shape) < 2 or 0 in vector.scalable:
        return None
    types = members(array) if isinstance(array, OtherType) and array.name == "!llvm.array" else None
    if not types or len(types) != vector.shape[0]:
        return None
    return VectorType(vector.shape[1:], vector.element, frozenset(axis - 1 for axis in vector.scalable)), types[0]


def _to_array(old: Type, new: Type) -> Conversion | None:
    rows = _rows(old, new)
    each = rows and conversion(*rows)
    if not each:
        return None

    def split(run: Run, value: Value) -> Value:
        assert isinstance(value, Shaped)
        return Record([each(run, piece(value, (run.index(row),))) for row in range(value.shape[0].value or 0)])

    return split


def _from_array(old: Type, new: Type) -> Conversion | None:
    rows = _rows(new, old)
    each = rows and conversion(*reversed(rows))
    if not each:
        return None
    return lambda run, value: stacked(shape_of(run, new), [each(run, row) for row in _fields(value)])


def _is_flat(tensor: Type, array: Type) -> bool:
    """A tensor of static shape is a spirv array of its elements, in row-major order."""
    if not isinstance(tensor, TensorType) or not isinstance(array, OtherType) or array.name != "!spirv.array":
        return False
    size = prod(size or 0 for size in tensor.shape) if tensor.shape is not None else 0
    types = members(array) or ()
    return 0 < size == len(types) and types[0] == tensor.element


def _to_flat(old: Type, new: Type) -> Conversion | None:
    def flatten(run: Run, value: Value) -> Value:
        return Record([element_at(value, index) for index in indices(shape_of(run, old))])

    return flatten if _is_flat(old, new) else None


def _from_flat(old: Type, new: Type) -> Conversion | None:
    return (lambda run, value: listed(run, new, _fields(value))) if _is_flat(new, old) else None


def _memberwise(old: Type, new: Type) -> Conversion | None:
    """A spirv array or struct becomes an llvm one."""
    ours, theirs = members(old), members(new)
    if ours is None or theirs is None or len(ours) != len(theirs):
        return None
    each = [found for pair in zip(ours, theirs, strict=True) if (found := conversion(*pair))]
    if len(each) != len(ours):
        return None
    return lambda run, value: Record([found(run, field) for found, field in zip(each, _fields(value), strict=True)])


def _fields(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, Record)
    return value.fields


def _vector_parts(type: Type) -> tuple[Type, list[tuple[int, bool]]]:
    """A vector's element type, and for each axis its size and whether it is scalable. Any other type has no axes."""
    if not isinstance(type, VectorType):
        return type, []
    return type.element, [(size, axis in type.scalable) for axis, size in enumerate(type.shape)]


def _build(run: Run, type: Type, element: Callable[[Index], Scalar]) -> Value:
    return Shaped(shape_of(run, type), element) if isinstance(type, VectorType) else element(())
