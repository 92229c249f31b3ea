"""memref: the ops that give another view of a buffer, or tell of one."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.buffers import memref_type, sizes_of
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import shape_of, within_limit
from foldproof.semantics.ir.attributes import DYNAMIC, AffineMap, ArrayAttr, StridedLayout
from foldproof.semantics.ir.ops import Op, integers_of
from foldproof.semantics.ir.types import IndexType, MemRefType, element_of
from foldproof.semantics.lanes import each_index
from foldproof.semantics.memory import access
from foldproof.semantics.memory.heap import locate, memory_of
from foldproof.semantics.memory.layout import Layout, Located, contiguous, declared, is_identity
from foldproof.semantics.memory.views import MemRef, View, strided, whole
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import as_rank, is_empty, mixed, not_negative, product
from foldproof.semantics.slices import Slice
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Index, Scalar, Value, delinearize, indices, linearize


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


def _groups(op: Op) -> list[tuple[int, ...]]:
    return [integers_of(group) for group in op.need("reassociation", ArrayAttr).items]


def _joined(run: Run, groups: Sequence[Sequence[int]], shape: Index, index: Index) -> Index:
    width = run.index_width
    return tuple(linearize([index[axis] for axis in group], [shape[axis] for axis in group], width) for group in groups)


def _split(run: Run, groups: Sequence[Sequence[int]], shape: Index, index: Index) -> Index:
    parts = (delinearize(part, [shape[axis] for axis in group]) for part, group in zip(index, groups, strict=True))
    return tuple(part for group in parts for part in group) if groups else (run.index(0),) * len(shape)


@op("memref.collapse_shape")
def collapse_shape(run: Run, op: Op, source: MemRef) -> MemRef:
    groups, old = _groups(op), source.shape
    shape = [product(run, [old[axis] for axis in group])[0] for group in groups]
    layout = source.layout
    if layout and layout == contiguous(old, run.index_width):
        layout = contiguous(shape, run.index_width)
    elif layout:
        filled = ~source.poison & t.all_of(t.ne(size, 0) for size in old)
        strides = []
        for group in groups:
            stride = layout.strides[group[0]]
            for axis in group[1:]:
                stride = t.ite(t.eq(old[axis], 1), stride, layout.strides[axis])
            within = contiguous([old[axis] for axis in group], run.index_width).strides
            for axis, steps in zip(group, within, strict=True):
                apart = t.ugt(old[axis], 1) & t.ne(layout.strides[axis], stride * steps)
                run.ub_if(filled & apart, "the collapsed dimensions are not contiguous")
            strides.append(stride)
        layout = Layout(layout.offset, tuple(strides))
    return source.derived(
        shape,
        layout,
        lambda index: _split(run, groups, old, index),
        lambda position: (TRUE, _joined(run, groups, old, position)),
    )


@op("memref.expand_shape")
def expand_shape(run: Run, op: Op, source: MemRef, *sizes: Value) -> MemRef:
    groups = _groups(op)
    if "static_output_shape" not in op.attributes and None in (memref_type(op.type, op).shape or ()):
        raise Unsupported("memref.expand_shape without an output shape")
    shape = mixed(run, op.integers("static_output_shape"), sizes, "a size") or shape_of(run, op.type)
    within_limit(run, shape)
    strides: list[Term] = []
    for number, group in enumerate(groups):
        parts = [shape[axis] for axis in group]
        total, overflow = product(run, parts)
        wrong = t.any_of(t.slt(part, 0) for part in parts) | overflow | t.ne(total, source.shape[number])
        run.ub_if(~source.poison & wrong, "the expanded sizes do not multiply to the old size")
        if source.layout:
            strides += [source.layout.strides[number] * stride for stride in contiguous(parts, run.index_width).strides]
    layout = source.layout and Layout(source.layout.offset, tuple(strides) or (run.index(1),) * len(shape))
    expanded = source.derived(
        shape,
        layout,
        lambda index: _joined(run, groups, shape, index),
        lambda position: (TRUE, _split(run, groups, shape, position)),
    )
    return typed(run, op, expanded)


def reinterpreted(run: Run, source: MemRef, shape: Index, layout: Layout) -> MemRef:
    """A view that counts from the start of the buffer."""

    def view_of(view: View) -> View:
        buffer = view.buffer
        if (shape, layout) == (buffer.shape, buffer.layout):
            return replace(whole(buffer).views[0], when=view.when)
        rank = len(buffer.shape)
        if source.inner != whole(buffer).inner:
            raise Unsupported("reinterpreting the result of vector.type_cast")

        def forward(index: Index) -> Located:
            inside, position = memory_of(run).locate(buffer, layout.address(index[: len(shape)]))
            return inside, position + index[len(shape) :]

        def backward(position: Index) -> Located:
            shown, index = locate(run, shape, layout, strided(buffer.layout).address(position[:rank]))
            return shown, index + position[rank:]

        return View(view.when, buffer, forward, backward, may_miss=True)

    return source.like([view_of(view) for view in source.views], shape, layout)


@op("memref.reinterpret_cast")
def reinterpret_cast(run: Run, op: Op, source: MemRef, *operands: Value) -> MemRef:
    groups = zip(("offsets", "sizes", "strides"), op.segments([source, *operands])[1:], strict=True)
    (offset,), sizes, strides = (
        mixed(run, op.integers(f"static_{name}"), given, f"one of the {name}") for name, given in groups
    )
    return typed(run, op, reinterpreted(run, source, not_negative(run, sizes), Layout(offset, strides)))


@op("memref.reshape")
def reshape(run: Run, op: Op, source: MemRef, sizes: MemRef) -> MemRef:
    listed = access.read(run, sizes)
    signed = not isinstance(element_of(op.operands[1].type), IndexType)
    given = [listed.at(index) for index in indices([run.index(as_rank(run, listed.shape[0]))])]
    shape = sizes_of(
        run, [Scalar(t.sext(size.bits, run.index_width), size.poison) if signed else size for size in given]
    )
    (total, overflow), (old, _) = product(run, shape), product(run, source.shape)
    run.ub_if(overflow | t.ne(total, old), "the reshape changes the number of elements")
    return typed(run, op, reinterpreted(run, source, shape, contiguous(shape, run.index_width)))


@op("memref.view")
def view(run: Run, op: Op, source: MemRef, shift: Value, *sizes: Value) -> MemRef:
    """There is no byte model. But fresh bytes that are used through one view alone are just a buffer of that type."""
    type = memref_type(op.type, op)
    shape = shape_of(run, type, sizes_of(run, sizes))
    start = run.defined(shift, "the shift")
    bytes_ = source.views[0].buffer if len(source.views) == 1 else None
    if (
        bytes_ is None
        or not bytes_.private
        or bytes_.use is not None
        or bytes_.kind == "global"
        or run.width(type.element) % 8
    ):
        raise Unsupported("memref.view of bytes that have another use, which needs a byte model")
    memory = memory_of(run)
    size, overflow = product(run, [*shape, *memory.inner_shape(type.element), run.index(run.width(type.element) // 8)])
    outside = overflow | t.ugt(start, source.shape[0]) | t.ugt(size, source.shape[0] - start)
    run.ub_if(outside, "the view is out of bounds")
    bytes_.use = op
    buffer = memory.allocate("heap", type.element, shape, contiguous(shape, run.index_width))
    buffer.owner = bytes_
    return whole(buffer)


@op("memref.dim")
def dim(run: Run, op: Op, memref: MemRef, axis: Value) -> Scalar:
    run.ub_if(memref.poison, "the memref is poison")
    freed = t.any_of(view.when & memory_of(run).flag(view.buffer.freed) for view in memref.views)
    run.ub_if(freed, "the buffer was freed")
    number = run.defined(axis, "the dimension")
    run.ub_if(t.uge(number, memref.rank), "the memref has no such dimension")
    size = run.index(0)
    for position, candidate in enumerate(memref.shape):
        size = t.ite(t.eq(number, position), candidate, size)
    return Scalar(size)


@op("memref.rank")
def rank(run: Run, op: Op, memref: MemRef) -> Scalar:
    return Scalar(run.index(memref.rank), memref.poison)


@op("memref.extract_strided_metadata")
def extract_strided_metadata(run: Run, op: Op, memref: MemRef) -> list[Value]:
    layout, type = strided(memref.layout), op.operands[0].type
    assert isinstance(type, MemRefType)
    known = declared(type)
    parts = [layout.offset, *layout.strides]
    if known:
        parts = [
            part if value is None else run.index(value)
            for value, part in zip((known.offset, *known.strides), parts, strict=True)
        ]
    base = reinterpreted(run, memref, (), Layout(run.index(0), ()))
    return [base, *(Scalar(part, memref.poison) for part in (parts[0], *memref.shape, *parts[1:]))]
