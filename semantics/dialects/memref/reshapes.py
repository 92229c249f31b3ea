"""memref: the views that regroup a buffer's cells, or give them another layout or type."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.buffers import memref_type, sizes_of
from foldproof.semantics.dialects.memref.views import typed
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import shape_of, within_limit
from foldproof.semantics.ir.attributes import ArrayAttr
from foldproof.semantics.ir.ops import Op, integers_of
from foldproof.semantics.ir.types import IndexType, element_of
from foldproof.semantics.memory import access
from foldproof.semantics.memory.heap import locate, memory_of
from foldproof.semantics.memory.layout import Layout, Located, contiguous
from foldproof.semantics.memory.views import MemRef, View, strided, whole
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import as_rank, mixed, not_negative, product
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Index, Scalar, Value, delinearize, indices, linearize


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
