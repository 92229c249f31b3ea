"""`affine.parallel`."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.affine.indices import extreme
from foldproof.semantics.dialects.affine.maps import evaluate_map
from foldproof.semantics.dialects.memref.buffers import ATOMIC_KINDS
from foldproof.semantics.dialects.scf.parallel import counters
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.floating import REDUCTION, format_of, permitting
from foldproof.semantics.ir.attributes import AffineMap
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import ShapedType, Type
from foldproof.semantics.parallel import in_parallel
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Value

_FLOAT_STARTS = {
    "addf": "0", "mulf": "1", "maximumf": "-inf", "minimumf": "inf", "maxnumf": "nan", "minnumf": "nan",
}  # fmt: skip
"""What each reduction starts from when it is lowered."""


@op("affine.parallel")
def parallel(run: Run, op: Op, *operands: Value) -> list[Value]:
    lower_map = op.need("lowerBoundsMap", AffineMap)
    split = lower_map.dims + lower_map.symbols
    lowers = _bounds(run, op, "lowerBounds", t.smax, operands[:split])
    uppers = _bounds(run, op, "upperBounds", t.smin, operands[split:])
    steps = [Scalar(run.index(step)) for step in op.integers("steps")]
    kinds = [ATOMIC_KINDS[number] for number in op.integers("reductions")]
    if len(kinds) != len(op.results):
        raise InputError(f"{op.name} needs a reduction for each result", op.span)
    types = [result.type for result in op.results]

    def body(index: Index, sums: list[Value]) -> list[Value]:
        parts = run.region(op.regions[0], list(map(Scalar, index)))
        with permitting(run, REDUCTION):
            return [
                run.apply(f"arith.{kind}", pair, [type, type], type)
                for kind, type, *pair in zip(kinds, types, sums, parts, strict=True)
            ]

    initial = [Scalar(_start(run, kind, type)) for kind, type in zip(kinds, types, strict=True)]
    return in_parallel(run, counters(run, lowers, uppers, steps), initial, body)


def _bounds(run: Run, op: Op, name: str, pick: Callable[[Term, Term], Term], operands: Sequence[Value]) -> list[Scalar]:
    results = evaluate_map(run, op.need(f"{name}Map", AffineMap), operands)
    groups = pairwise(accumulate(op.integers(f"{name}Groups"), initial=0))
    return [extreme(run, pick, results[start:end]) for start, end in groups]


def _start(run: Run, kind: str, type: Type) -> Term:
    width, format = run.width(type), format_of(type)
    if kind == "assign" or isinstance(type, ShapedType) or (kind in _FLOAT_STARTS) != bool(format):
        raise Unsupported(f"the reduction {kind} on {type} in affine.parallel")
    if format:
        return t.const(format.from_float(float(_FLOAT_STARTS[kind])), width)
    limits = {"maxsi": t.signed_min(width), "minsi": t.signed_max(width)}
    return limits.get(kind, t.const({"muli": 1, "andi": -1, "minui": -1}.get(kind, 0), width))
