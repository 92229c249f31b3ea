"""Branches and asserts. The branches of llvm and spirv mean the same."""

from itertools import accumulate, pairwise

from foldproof.semantics.errors import InputError
from foldproof.semantics.graphs import Jumps, branch, selections
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.loops import policy
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import TRUE
from foldproof.semantics.values import Value


@branch("cf.br")
def br(run: Run, op: Op, *arguments: Value) -> Jumps:
    return [(TRUE, arguments)]


@branch("cf.cond_br")
def cond_br(run: Run, op: Op, *operands: Value) -> Jumps:
    op.ignore("branch_weights")
    _, if_true, if_false = op.segments(operands)
    condition = run.defined(operands[0], "the condition")
    return [(condition, if_true), (~condition, if_false)]


def switch(run: Run, op: Op, *operands: Value, values: str = "case_values") -> Jumps:
    op.ignore("branch_weights")
    _, default, rest = op.segments(operands)
    cases, sizes = op.integers(values), op.integers("case_operand_segments")
    if len(cases) != len(sizes):
        raise InputError(f"the cases of {op.name} do not match its operands", op.span)
    arguments = [default, *(rest[start:end] for start, end in pairwise(accumulate(sizes, initial=0)))]
    return list(zip(selections(run.defined(operands[0], "the selector"), cases), arguments, strict=True))


branch("cf.switch")(switch)


@op("cf.assert")
def assert_(run: Run, op: Op, condition: Value) -> None:
    message = op.string("msg") or ""
    holds = run.defined(condition, "the condition")
    if policy(run).probing:
        run.restrict(holds)
    else:
        run.abort_if(~holds, message)
