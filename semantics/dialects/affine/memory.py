"""affine: loads and stores. Each applies its map, and then means what its memref or vector twin does."""

from collections.abc import Sequence

from foldproof.semantics.dialects.affine.maps import evaluate_map
from foldproof.semantics.ir.attributes import AffineMap
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import INDEX
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Value

TWINS = {
    "affine.load": "memref.load",
    "affine.store": "memref.store",
    "affine.vector_load": "vector.load",
    "affine.vector_store": "vector.store",
}


@op(*TWINS)
def access(run: Run, op: Op, *operands: Value) -> Sequence[Value]:
    count = 1 + next(number for number, value in enumerate(operands) if isinstance(value, MemRef))
    index = evaluate_map(run, op.need("map", AffineMap), operands[count:])
    types = [*(operand.type for operand in op.operands[:count]), *[INDEX] * len(index)]
    results: Sequence[Value] = run.apply(
        TWINS[op.name], [*operands[:count], *index], types, [r.type for r in op.results]
    )
    return results


@op("affine.prefetch")
def prefetch(run: Run, op: Op, *operands: Value) -> None:
    op.ignore("isDataCache", "isWrite", "localityHint", "map")
