"""Affine conditionals and sequential loops."""

from foldproof.semantics import loops
from foldproof.semantics import terms as t
from foldproof.semantics.dialects.affine.indices import extreme
from foldproof.semantics.dialects.affine.maps import evaluate_map, satisfies
from foldproof.semantics.dialects.scf.structured import counter, if_else
from foldproof.semantics.ir.attributes import AffineMap, IntegerSet
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Value

terminator("affine.yield")


@op("affine.if")
def if_(run: Run, op: Op, *operands: Value) -> list[Value]:
    return if_else(run, op, satisfies(run, op.need("condition", IntegerSet), operands))


@op("affine.for", forwards=True)
def for_(run: Run, op: Op, *operands: Value) -> list[Value]:
    loops.ignore_labels(op)
    for_lower, for_upper, initial = op.segments(operands)
    lower = extreme(run, t.smax, evaluate_map(run, op.need("lowerBoundMap", AffineMap), for_lower))
    upper = extreme(run, t.smin, evaluate_map(run, op.need("upperBoundMap", AffineMap), for_upper))
    bounds = counter(run, lower, upper, Scalar(run.index(op.integer("step"))))
    return loops.counted(run, bounds, initial, loops.body_of(run, op.regions[0]))
