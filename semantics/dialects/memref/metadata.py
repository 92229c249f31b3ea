"""memref: the ops that tell a memref's sizes and layout."""

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.memref.reshapes import reinterpreted
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType
from foldproof.semantics.memory.heap import memory_of
from foldproof.semantics.memory.layout import Layout, declared
from foldproof.semantics.memory.views import MemRef, strided
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Value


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
