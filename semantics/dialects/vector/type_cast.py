"""vector.type_cast, which moves the border between a memref's axes and those of its elements."""

from foldproof.semantics.dialects.memref.buffers import memref_type
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import VectorType
from foldproof.semantics.memory.layout import contiguous
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run


@op("vector.type_cast")
def type_cast(run: Run, op: Op, source: MemRef) -> MemRef:
    type = memref_type(op.type, op)
    if type.shape is None:
        raise Unsupported(f"the type {type}")
    shape, inner = source.full_shape[: len(type.shape)], source.full_shape[len(type.shape) :]
    layout = contiguous(shape, run.index_width)
    return MemRef(source.views, shape, layout, source.poison, inner if isinstance(type.element, VectorType) else None)
