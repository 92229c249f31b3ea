"""The branches, calls and returns of llvm."""

from foldproof.semantics.dialects.cf import branches
from foldproof.semantics.dialects.func.calls import invoke, resolve
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.graphs import branch
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE
from foldproof.semantics.values import Value

terminator("llvm.return")
branch("llvm.br")(branches.br)
branch("llvm.cond_br")(branches.cond_br)
branch("llvm.switch")(branches.switch)


@op("llvm.unreachable")
def unreachable(run: Run, op: Op) -> None:
    run.ub_if(TRUE, f"{op.name} is reached")
    run.restrict(FALSE)


@op("llvm.call", forwards=True)
def call(run: Run, op: Op, *values: Value) -> list[Value]:
    if "callee" not in op.attributes or op.integers("op_bundle_sizes"):
        raise Unsupported("an llvm.call that is indirect or has operand bundles")
    callee, scope = resolve(run, op, "callee")
    if _convention(op) != _convention(callee):
        raise Unsupported("an llvm.call whose calling convention is not its callee's")
    op.flags("fastmathFlags", frozenset())
    op.flags("TailCallKind", frozenset())
    op.ignore("operandSegmentSizes", "var_callee_type", "always_inline", "inline_hint")
    return invoke(run, op, callee, scope, op.operands, values)


def _convention(op: Op) -> str:
    convention = op.get("CConv", OtherAttr)
    return convention.body if convention else "ccc"
