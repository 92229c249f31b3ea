"""llvm's arrays and structs."""

from foldproof.semantics.aggregates import member_at, unknown_aggregate, with_member
from foldproof.semantics.inputs import values_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Value

values_of("!llvm.array", "!llvm.struct")(unknown_aggregate)


@op("llvm.extractvalue")
def extractvalue(run: Run, op: Op, container: Value) -> Value:
    return member_at(run, container, op.integers("position"))


@op("llvm.insertvalue")
def insertvalue(run: Run, op: Op, container: Value, member: Value) -> Value:
    return with_member(run, container, op.integers("position"), member)
