"""The index ops that arith has no twin for. The others are named beside their twins in arith."""

from foldproof.semantics.dialects.arith.integers import PREDICATES
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op, strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Scalar


@strict("index.cmp")
def cmp(run: Run, op: Op, a: Term, b: Term) -> Term:
    predicate = op.need("pred", OtherAttr).body.removeprefix("cmp_predicate").strip()
    if predicate not in PREDICATES:
        raise Unsupported(f"the predicate {predicate} on index.cmp")
    return PREDICATES[predicate](a, b)


@op("index.sizeof")
def sizeof(run: Run, op: Op) -> Scalar:
    return Scalar(run.index(run.index_width))
