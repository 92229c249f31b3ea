"""Moving a vector to or from a block of a tensor or a memref."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import element_at
from foldproof.semantics.dialects.vector.layout import stretched
from foldproof.semantics.dialects.vector.masks import bounds_of, enclosing, selected
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.attributes import AffineExpr, AffineMap
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType, TensorType, Type, VectorType, element_of
from foldproof.semantics.lanes import each_index
from foldproof.semantics.memory import access
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, count, either, indices

OUT_OF_BOUNDS = "a lane is out of bounds"
POISON_INDEX = "an index is poison"
POISON_MASK = "a lane of the mask is poison"
SPELLED_OUT = 64
"""Up to this many lanes, UB is stated for each, which spares a proof from guessing the lane."""


def check_lanes(run: Run, shape: Index, mask: Callable[[Index], Scalar], outside: Callable[[Index], Scalar]) -> None:
    """State the UB of an access, lane by lane. `outside` is poison where the lane's position is."""
    faults: dict[str, Callable[[Index], Term]] = {
        POISON_MASK: lambda lane: mask(lane).poison,
        POISON_INDEX: lambda lane: mask(lane).bits & outside(lane).poison,
        OUT_OF_BOUNDS: lambda lane: mask(lane).bits & outside(lane).bits,
    }
    total = count(shape)
    for why, condition in faults.items():
        if total is not None and total <= SPELLED_OUT:
            run.ub_if(t.any_of(map(condition, indices(shape))), why)
        else:
            with each_index(run, shape) as lane:
                run.ub_if(condition(lane), why)


@dataclass
class Window:
    """The cells of a tensor or a memref that a vector covers. If the cells are vectors, their axes come last."""

    zero: Term
    base: Value
    ends: Index
    """The sizes of the base."""
    shape: Index
    """The vector's."""
    offsets: Index
    axes: dict[int, int]
    """For each axis of the base that the vector spans, in order, the vector's axis."""
    clipped: frozenset[int]
    """The axes of the base whose end the vector may pass."""
    masks: list[Shaped]
    """Laid out along the spanned axes."""

    def position(self, lane: Index) -> Index:
        return tuple(at + lane[self.axes[axis]] if axis in self.axes else at for axis, at in enumerate(self.offsets))

    def mask_at(self, mask: Shaped, lane: Index) -> Scalar:
        """A mask that spans nothing still has one lane."""
        return mask.at([lane[axis] for axis in self.axes.values()] or [size - 1 for size in mask.shape])

    def is_on(self, lane: Index) -> Scalar:
        parts = [self.mask_at(mask, lane) for mask in self.masks]
        return Scalar(t.all_of(part.bits for part in parts), t.any_of(part.poison for part in parts))

    def is_outside(self, position: Index) -> Term:
        """On a clipped axis, a lane that wraps around is past the end, not before the start."""
        axes = enumerate(zip(position, self.offsets, self.ends, strict=True))
        return t.any_of(
            t.slt(at, 0) & t.slt(start, 0) if axis in self.clipped else t.uge(at, end)
            for axis, (at, start, end) in axes
        )

    def check(self, run: Run, poison: Term) -> None:
        """State the UB. Where the lanes that are on form a box, its first and last corners speak for all of them."""
        sizes = list(self.shape)
        boxes = [box for mask in self.masks if (box := bounds_of(run, mask))]
        if len(boxes) < len(self.masks) or (boxes and not self.axes):
            check_lanes(run, self.shape, self.is_on, lambda lane: Scalar(self.is_outside(self.position(lane)), poison))
            return
        any_on = TRUE
        for bounds, poison_mask in boxes:
            run.ub_if(poison_mask, POISON_MASK)
            for axis, bound in zip(self.axes.values(), bounds, strict=True):
                sizes[axis], any_on = t.smin(sizes[axis], bound), any_on & t.sgt(bound, 0)
        run.ub_if(any_on & poison, POISON_INDEX)
        last = self.position(tuple(size - 1 for size in sizes))
        run.ub_if(any_on & (self.is_outside(self.offsets) | self.is_outside(last)), OUT_OF_BOUNDS)

    def read(self, run: Run, otherwise: Callable[[Index], Scalar] | None = None) -> Shaped:
        contents = access.read(run, self.base, self.touches)

        def element(lane: Index) -> Scalar:
            position = self.position(lane)
            if otherwise is None:
                return contents.at(position)
            inside = t.all_of(t.ult(position[axis], self.ends[axis]) for axis in self.clipped)
            return either(self.is_on(lane).bits & inside, lambda: contents.at(position), lambda: otherwise(lane))

        return Shaped(self.shape, element)

    def lane(self, position: Index) -> Index:
        """The lane at a position that the vector covers."""
        parts = {ours: position[axis] - self.offsets[axis] for axis, ours in self.axes.items()}
        return tuple(
            self.zero if size.value == 1 else parts.get(axis, self.zero) for axis, size in enumerate(self.shape)
        )

    @cached_property
    def sizes(self) -> Index:
        """Of the block that the vector covers."""
        axes = range(len(self.offsets))
        return tuple(self.shape[self.axes[axis]] if axis in self.axes else self.zero + 1 for axis in axes)

    def touches(self, position: Index) -> Term:
        block = zip(position, self.offsets, self.sizes, self.ends, strict=False)
        inside = t.all_of(
            t.ult(at - first, size) for at, first, size, whole in block if (first, size) != (self.zero, whole)
        )
        return inside if inside is FALSE or not self.masks else inside & self.is_on(self.lane(position)).bits

    def write(self, run: Run, vector: Shaped) -> Value | None:
        if any(size.value != 1 and axis not in self.axes.values() for axis, size in enumerate(self.shape)):
            raise InputError(f"{run.op.name} cannot broadcast", run.op.span)
        return written(run, self.base, lambda at: vector.at(self.lane(at)), self.touches, (self.offsets, self.sizes))


def written(
    run: Run,
    base: Value,
    element: Callable[[Index], Scalar],
    where: Callable[[Index], Term],
    box: tuple[Index, Index] | None = None,
) -> Value | None:
    """Change cells of a memref, or give a tensor with them changed."""
    if isinstance(base, Shaped):
        return Shaped(base.shape, lambda at: either(where(at), lambda: element(at), lambda: base.at(at)))
    assert isinstance(base, access.MemRef)
    access.write(run, base, element, where, box)
    return None


def sizes_of(run: Run, base: Value) -> Index:
    if isinstance(base, Shaped):
        return base.shape
    assert isinstance(base, access.MemRef)
    access.check_alive(run, base)
    return base.full_shape


def start(run: Run, op: Op, type: Type, offsets: Sequence[Value]) -> tuple[Index, Term]:
    """The index at which an access starts, and when that is poison."""
    if not isinstance(type, TensorType | MemRefType) or type.shape is None or len(offsets) != len(type.shape):
        raise InputError(f"{op.name} needs an index for each axis of a tensor or a memref", op.span)
    op.ignore("nontemporal")
    if op.integer("alignment", 1) > max(run.width(element_of(type)) // 8, 1):
        run.world.assumptions[f"the alignment stated on each {op.name} holds"] = None
    parts = [element_at(offset, ()) for offset in offsets]
    return tuple(part.bits for part in parts), t.any_of(part.poison for part in parts)


def _window(run: Run, op: Op, base: Value, offsets: Sequence[Value], type: Type, *masks: Value | None) -> Window:
    """Without a permutation map, the vector lies along the last axes and must be in bounds."""
    whole = next(value.type for value in op.operands if not isinstance(value.type, VectorType))
    first, poison = start(run, op, whole, offsets)
    shape, ends, cell = shape_of(run, type), sizes_of(run, base), element_of(whole)
    inner = len(ends) - len(first)
    outer = len(shape) - inner
    if element_of(cell) != element_of(type) or outer < 0 or ends[len(first) :] != shape[outer:]:
        raise Unsupported(f"{op.name} between {whole} and {type}")
    permutation = op.get("permutation_map", AffineMap)
    if permutation is None:
        axes = {axis: axis + outer - len(first) for axis in range(max(len(first) - outer, 0), len(first))}
        if any(size.value != 1 for size in shape[: outer - len(axes)]):
            raise Unsupported(f"{op.name} between {whole} and {type}")
        clipped: frozenset[int] = frozenset()
    else:
        axes = _spanned(op, permutation, len(first), outer)
        in_bounds = op.integers("in_bounds") or (0,) * outer
        clipped = frozenset(axis for axis, ours in axes.items() if not in_bounds[ours])
    axes |= {len(first) + axis: outer + axis for axis in range(inner)}
    given = [mask for mask in masks if isinstance(mask, Shaped)]
    window = Window(run.index(0), base, ends, shape, first + (run.index(0),) * inner, axes, clipped, given)
    window.check(run, poison)
    return window


def _spanned(op: Op, permutation: AffineMap, dims: int, results: int) -> dict[int, int]:
    axes = {result.value: axis for axis, result in enumerate(permutation.results) if result.kind == "dim"}
    broadcasts = permutation.results.count(AffineExpr("constant", 0))
    if permutation.dims != dims or not len(permutation.results) == len(axes) + broadcasts == results:
        raise InputError(f"the permutation map of {op.name} does not fit its operands", op.span)
    return dict(sorted(axes.items()))


@op("vector.transfer_read")
def transfer_read(run: Run, op: Op, *operands: Value) -> Value:
    (base,), offsets, (padding,), masks = op.segments(operands)
    outer, passthru = enclosing(run, op)
    window = _window(run, op, base, offsets, op.type, *masks, outer)
    vector = window.read(run, lambda lane: stretched(padding, lane))
    if outer is None or passthru is None:
        return vector
    return Shaped(vector.shape, lambda lane: selected(window.mask_at(outer, lane), vector.at(lane), passthru.at(lane)))


@op("vector.transfer_write")
def transfer_write(run: Run, op: Op, *operands: Value) -> Value | None:
    (vector,), (base,), offsets, masks = op.segments(operands)
    assert isinstance(vector, Shaped)
    return _window(run, op, base, offsets, op.operands[0].type, *masks, enclosing(run, op)[0]).write(run, vector)


@op("vector.load")
def load(run: Run, op: Op, base: Value, *offsets: Value) -> Value:
    return _window(run, op, base, offsets, op.type).read(run)


@op("vector.store")
def store(run: Run, op: Op, vector: Shaped, base: Value, *offsets: Value) -> None:
    _window(run, op, base, offsets, op.operands[0].type).write(run, vector)


@op("vector.maskedload")
def maskedload(run: Run, op: Op, base: Value, *operands: Shaped) -> Value:
    *offsets, mask, passthru = operands
    return _window(run, op, base, offsets, op.type, mask).read(run, passthru.at)


@op("vector.maskedstore")
def maskedstore(run: Run, op: Op, base: Value, *operands: Shaped) -> None:
    *offsets, mask, vector = operands
    _window(run, op, base, offsets, op.operands[-1].type, mask).write(run, vector)
