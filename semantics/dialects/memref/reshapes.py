"""memref: the views that regroup a buffer's cells, or give them another layout or type."""

from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.buffers import memref_type, sizes_of
from foldproof.semantics.dialects.memref.views import typed
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import shape_of, within_limit
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import IndexType, element_of
from foldproof.semantics.memory import access
from foldproof.semantics.memory.heap import locate, memory_of
from foldproof.semantics.memory.layout import Layout, Located, contiguous, row_major
from foldproof.semantics.memory.views import MemRef, View, strided, whole
from foldproof.semantics.registry import op
from foldproof.semantics.regrouping import Regrouping
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import as_rank, is_empty, mixed, not_negative, product
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Index, Scalar, Value, indices, same_index


@op("memref.collapse_shape")
def collapse_shape(run: Run, op: Op, source: MemRef) -> MemRef:
    regrouping, layout = Regrouping.collapsing(run, op, source.shape), source.layout
    shape = regrouping.shorter(run)
    if layout == contiguous(source.shape, run.index_width):
        layout = contiguous(shape, run.index_width)
    elif layout:
        filled = ~source.poison & ~is_empty(source.shape)
        groups = zip(regrouping.parts(), regrouping.parts(layout.strides), strict=True)
        layout = Layout(layout.offset, tuple(_joint_stride(run, *group, filled) for group in groups))
    return source.derived(shape, layout, regrouping.split, lambda position: (TRUE, regrouping.joined(position)))


def _joint_stride(run: Run, sizes: Index, strides: Index, filled: Term) -> Term:
    """The stride of the innermost dimension whose size is not 1. The others must continue it."""
    joint = strides[0]
    for size, stride in zip(sizes[1:], strides[1:], strict=True):
        joint = t.ite(t.eq(size, 1), joint, stride)
    for size, stride, steps in zip(sizes, strides, row_major(sizes, run.index_width), strict=True):
        run.ub_if(filled & t.ugt(size, 1) & t.ne(stride, joint * steps), "the collapsed dimensions are not contiguous")
    return joint


@op("memref.expand_shape")
def expand_shape(run: Run, op: Op, source: MemRef, *sizes: Value) -> MemRef:
    regrouping, layout = Regrouping.expanding(run, op, source.shape, sizes), source.layout
    shape = regrouping.longer
    within_limit(run, shape)
    wrong = ~same_index(regrouping.shorter(run), source.shape)
    run.ub_if(~source.poison & wrong, "the expanded sizes do not multiply to the old size")
    if layout:
        groups = zip(layout.strides, regrouping.parts(), strict=True)
        strides = tuple(outer * inner for outer, part in groups for inner in row_major(part, run.index_width))
        layout = Layout(layout.offset, strides or (run.index(1),) * len(shape))
    return typed(run, op, source.derived(shape, layout, regrouping.joined, lambda at: (TRUE, regrouping.split(at))))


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
        or bytes_.born != run.iteration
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
