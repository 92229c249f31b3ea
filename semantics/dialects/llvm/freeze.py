"""The two llvm ops that hand-written code borrows: the only freeze, and the way to state a precondition."""

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import on_elements, op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Value


@on_elements
def _frozen(run: Run, op: Op, a: Scalar) -> Scalar:
    return Scalar(t.ite(a.poison, run.choice(a.width), a.bits))


@op("llvm.freeze")
def freeze(run: Run, op: Op, value: Value) -> Value:
    return value.map(lambda leaf: _frozen(run, op, leaf))


@op("llvm.intr.assume")
def assume(run: Run, op: Op, condition: Value, *bundles: Value) -> None:
    if bundles:
        raise Unsupported("operand bundles on llvm.intr.assume")
    op.ignore("op_bundle_sizes", "op_bundle_tags")
    run.ub_if(~run.defined(condition, "the assumption"), "the assumption is false")
