"""affine: loads and stores. Each applies its map, and then means what its memref or vector twin does."""

from collections.abc import Sequence

from foldproof.semantics.dialects.affine.maps import evaluate_map
from foldproof.semantics.dialects.memref import buffers
from foldproof.semantics.ir.attributes import AffineMap
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import INDEX
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Shaped, Value


def _index(run: Run, op: Op, operands: Sequence[Value]) -> list[Scalar]:
    return evaluate_map(run, op.need("map", AffineMap), operands)


@op("affine.load")
def load(run: Run, op: Op, memref: MemRef, *operands: Value) -> Value:
    return buffers.load(run, op, memref, *_index(run, op, operands))


@op("affine.store")
def store(run: Run, op: Op, value: Scalar | Shaped, memref: MemRef, *operands: Value) -> None:
    buffers.store(run, op, value, memref, *_index(run, op, operands))


@op("affine.vector_load")
def vector_load(run: Run, op: Op, memref: MemRef, *operands: Value) -> Value:
    index = _index(run, op, operands)
    loaded: Value = run.apply("vector.load", [memref, *index], [op.operands[0].type, *[INDEX] * len(index)], op.type)
    return loaded


@op("affine.vector_store")
def vector_store(run: Run, op: Op, vector: Shaped, memref: MemRef, *operands: Value) -> None:
    index = _index(run, op, operands)
    types = [op.operands[0].type, op.operands[1].type, *[INDEX] * len(index)]
    run.apply("vector.store", [vector, memref, *index], types, [])


@op("affine.prefetch")
def prefetch(run: Run, op: Op, *operands: Value) -> None:
    op.ignore("isDataCache", "isWrite", "localityHint", "map")
