"""spirv's ops that combine the components of vectors."""

from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import rebitcast
from foldproof.semantics.dialects.vector.reductions import Combiner
from foldproof.semantics.floating import REDUCTION
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import IntType, VectorType, element_of
from foldproof.semantics.lanes import lift
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Shaped, Value, indices

_PACKED = VectorType((4,), IntType(8))


@op("spirv.VectorTimesScalar")
def times_scalar(run: Run, op: Op, vector: Shaped, scalar: Scalar) -> Any:
    return run.apply("arith.mulf", [vector, scalar], [op.type, element_of(op.type)], op.type)


@op("spirv.Dot")
def dot(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    """The order of the sum is not fixed."""
    combiner = Combiner(run, "add", op.type, REDUCTION)
    return combiner.lanes(lift(run, [a, b], lambda x, y: combiner.apply("mul", x, y)))


@op(*(f"spirv.{signs}Dot{suffix}" for signs in ("S", "U", "SU") for suffix in ("", "AccSat")))
def integer_dot(run: Run, op: Op, a: Value, b: Value, total: Scalar | None = None) -> Value:
    """The sum wraps. With a total, the last addition saturates, and overflow before it is undefined."""
    signs, width = op.name.removeprefix("spirv.").partition("Dot")[0], run.width(op.type)
    op.ignore("format")  # The one format says that a scalar holds four bytes.
    a, b = (rebitcast(run, vector, _PACKED) if isinstance(vector, Scalar) else vector for vector in (a, b))
    assert isinstance(a, Shaped) and isinstance(b, Shaped)
    first, second = (t.sext if sign == "S" else t.zext for sign in (signs[0], signs[-1]))
    add_overflows, mul_overflows = (
        (t.uadd_overflow, t.umul_overflow) if signs == "U" else (t.sadd_overflow, t.smul_overflow)
    )
    bits, poison, overflow = t.const(0, width), t.FALSE, t.FALSE
    for lane in indices(a.shape):
        x, y = first(a.at(lane).bits, width), second(b.at(lane).bits, width)
        overflow |= mul_overflows(x, y) | add_overflows(bits, x * y)
        bits, poison = bits + x * y, poison | a.at(lane).poison | b.at(lane).poison
    if total is None:
        return Scalar(bits, poison)
    limit = t.const(-1, width) if signs == "U" else t.ite(t.slt(bits, 0), t.signed_min(width), t.signed_max(width))
    return Scalar(t.ite(add_overflows(bits, total.bits), limit, bits + total.bits), poison | total.poison | overflow)
