"""memref: casts, slices and transposes."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.buffers import memref_type
from foldproof.semantics.ir.attributes import DYNAMIC, AffineMap, StridedLayout
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import each_index
from foldproof.semantics.memory import access
from foldproof.semantics.memory.layout import Layout, contiguous, declared, is_identity
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import is_empty
from foldproof.semantics.slices import Slice
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Index, Value


def typed(run: Run, op: Op, memref: MemRef) -> MemRef:
    """The memref as a value of the op's result type. It is UB for the type to say something untrue of it."""
    type = memref_type(op.type, op)
    if type.shape is None:
        return memref
    alive = ~memref.poison
    if len(type.shape) != memref.rank:
        run.ub_if(alive, "the memref has another rank than its type says")
        shape = [run.index(size or 0) for size in type.shape]
        return memref.like([], shape, contiguous(shape, run.index_width)).poisoned(TRUE)
    shape = [actual if size is None else run.index(size) for size, actual in zip(type.shape, memref.shape, strict=True)]
    for actual, size in zip(memref.shape, shape, strict=True):
        run.ub_if(alive & t.ne(actual, size), "a size is not what the type says")
    layout, known = memref.layout, declared(type)
    if layout and (known or is_identity(type)):
        claimed = contiguous(shape, run.index_width)
        if known and not is_identity(type):
            parts = zip((known.offset, *known.strides), (layout.offset, *layout.strides), strict=True)
            offset, *strides = (actual if value is None else run.index(value) for value, actual in parts)
            claimed = Layout(offset, tuple(strides))
        filled = alive & t.all_of(t.ne(size, 0) for size in shape)
        run.ub_if(filled & t.ne(layout.offset, claimed.offset), "the offset is not what the type says")
        for size, actual, stride in zip(shape, layout.strides, claimed.strides, strict=True):
            run.ub_if(filled & t.ugt(size, 1) & t.ne(actual, stride), "a stride is not what the type says")
        layout = claimed
    return memref.like(memref.views, shape, layout)


@op("memref.cast")
def cast(run: Run, op: Op, memref: MemRef) -> MemRef:
    return typed(run, op, memref)


@op("memref.memory_space_cast", "memref.assume_alignment")
def same(run: Run, op: Op, memref: MemRef) -> list[MemRef]:
    if op.name.endswith("alignment"):
        op.ignore("alignment")
        run.world.assumptions["every memref.assume_alignment holds"] = None
    return [memref] * len(op.results)


@op("memref.distinct_objects")
def distinct_objects(run: Run, op: Op, *memrefs: MemRef) -> Sequence[MemRef]:
    for number, first in enumerate(memrefs):
        for second in memrefs[:number]:
            if access.may_overlap(first, second):
                with each_index(run, first.shape) as a, each_index(run, second.shape) as b:
                    run.ub_if(access.same_cell(run, first, a, second, b), "objects said to be distinct overlap")
    return memrefs


@op("memref.subview")
def subview(run: Run, op: Op, source: MemRef, *operands: Value) -> MemRef:
    box = Slice.of(run, op, [source, *operands], op.type)
    if source.poison is not TRUE:
        box.check(run, source.shape)
    twice = t.any_of(t.eq(stride, 0) & t.ugt(size, 1) for stride, size in zip(box.strides, box.sizes, strict=True))
    run.ub_if(twice & ~is_empty(box.sizes), "the subview shows one cell twice")
    layout = source.layout
    if layout:
        strides = tuple(a * b for a, b in zip(layout.strides, box.strides, strict=True))
        box = replace(box, kept=tuple(_kept_axes(op, strides) or box.kept))
        layout = Layout(layout.address(box.offsets), tuple(strides[axis] for axis in box.kept))
    return source.derived(box.shape, layout, box.position, box.locate)


def _kept_axes(op: Op, strides: Index) -> list[int] | None:
    """Which of several unit axes a rank-reducing subview keeps, if the strides of its type tell."""
    type, sizes = memref_type(op.type, op), op.integers("static_sizes")
    wanted = [DYNAMIC if size is None else size for size in type.shape or ()]
    known = declared(type)

    def fit(axis: int, taken: list[int], known: StridedLayout) -> list[int] | None:
        if axis == len(sizes):
            return taken if len(taken) == len(wanted) else None
        if (
            len(taken) < len(wanted)
            and wanted[len(taken)] == sizes[axis]
            and known.strides[len(taken)] in (None, strides[axis].signed)
        ):
            found = fit(axis + 1, [*taken, axis], known)
            if found is not None:
                return found
        return fit(axis + 1, taken, known) if sizes[axis] == 1 else None

    return fit(0, [], known) if known and len(wanted) < len(sizes) else None


@op("memref.transpose")
def transpose(run: Run, op: Op, source: MemRef) -> MemRef:
    order = [result.value for result in op.need("permutation", AffineMap).results]

    def permuted(parts: Sequence[Term]) -> Index:
        return tuple(parts[axis] for axis in order)

    def to_parent(index: Index) -> Index:
        return tuple(index[order.index(axis)] for axis in range(len(order)))

    layout = source.layout and Layout(source.layout.offset, permuted(source.layout.strides))
    return source.derived(permuted(source.shape), layout, to_parent, lambda position: (TRUE, permuted(position)))
