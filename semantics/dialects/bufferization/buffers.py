"""The ops between tensors and buffers."""

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.buffers import copy_into, free, fresh, memref_type, sizes_of
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.memory import access
from foldproof.semantics.memory.boundary import buffer_of
from foldproof.semantics.memory.heap import WRITABLE, memory_of
from foldproof.semantics.memory.views import MemRef, whole
from foldproof.semantics.registry import op
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Scalar, Shaped, Value, poison, same_index


def _taken_to_copy(run: Run, op: Op, *memrefs: MemRef) -> None:
    for view in (view for memref in memrefs for view in memref.views) if run.side == SOURCE else ():
        view.buffer.doubt = f"the source's {op.name} is taken to copy, and MLIR allows it not to"


@op("bufferization.to_tensor")
def to_tensor(run: Run, op: Op, memref: MemRef) -> Shaped:
    op.ignore("restrict")
    if op.has("writable"):
        run.world.shared.update({(WRITABLE, view.buffer.name): True for view in memref.views if run.side == SOURCE})
    return access.read(run, memref)


@op("bufferization.to_buffer", "bufferization.to_memref")
def to_buffer(run: Run, op: Op, tensor: Shaped) -> MemRef:
    buffer = buffer_of(run, tensor, memref_type(op.type, op))
    buffer.read_only = op.has("read_only")
    _taken_to_copy(run, op, whole(buffer))
    return whole(buffer)


@op("bufferization.alloc_tensor")
def alloc_tensor(run: Run, op: Op, *operands: Value) -> Value:
    op.ignore("memory_space")
    sizes, copied, _ = op.segments(operands)
    if copied:
        return copied[0]
    uninitialised = poison(run.width(op.type))
    return Shaped(shape_of(run, op.type, sizes_of(run, sizes)), lambda _: uninitialised)


@op("bufferization.dealloc_tensor")
def dealloc_tensor(run: Run, op: Op, tensor: Shaped) -> None:
    """A tensor is a value, and has no storage to free."""


@op("bufferization.clone")
def clone(run: Run, op: Op, memref: MemRef) -> MemRef:
    copy = fresh(run, op, memref.shape, access.read(run, memref))
    _taken_to_copy(run, op, memref, copy)
    return copy


@op("bufferization.materialize_in_destination")
def materialize_in_destination(run: Run, op: Op, source: Shaped, destination: Shaped | MemRef) -> list[Value]:
    op.ignore("restrict", "writable")
    if isinstance(destination, MemRef):
        copy_into(run, source, destination)
        return []
    run.mismatch_if(~same_index(source.shape, destination.shape), "the destination has other sizes")
    return [source]


@op("bufferization.dealloc")
def dealloc(run: Run, op: Op, *operands: Value) -> list[Value]:
    """Frees each buffer whose condition holds, once, unless it is retained. Gives who now owns each retained one."""
    listed, flags, kept = op.segments(operands)
    memrefs, retained = ([value for value in group if isinstance(value, MemRef)] for group in (listed, kept))
    conditions = [run.defined(flag, "the condition") for flag in flags]
    for number, (memref, condition) in enumerate(zip(memrefs, conditions, strict=True)):
        earlier = t.any_of(
            done & _same_buffer(run, memref, other) for other, done in zip(memrefs[:number], conditions, strict=False)
        )
        frees = condition & ~earlier & ~t.any_of(_same_buffer(run, memref, other) for other in retained)
        free(run, memref, frees)
    owned = (
        t.any_of(c & _same_buffer(run, memref, other) for memref, c in zip(memrefs, conditions, strict=True))
        for other in retained
    )
    return [Scalar(condition) for condition in owned]


def _same_buffer(run: Run, a: MemRef, b: MemRef) -> Term:
    memory = memory_of(run)
    return t.any_of(x.when & y.when & memory.is_same(x.buffer, y.buffer) for x in a.views for y in b.views)
