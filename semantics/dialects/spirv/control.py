"""The structured control flow, calls and function variables of spirv."""

import re
from dataclasses import dataclass
from functools import partial

from foldproof.semantics.dialects.cf import branches
from foldproof.semantics.dialects.func.calls import call
from foldproof.semantics.dialects.llvm.control import unreachable
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.graphs import branch
from foldproof.semantics.inputs import poison_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.reader import read_type
from foldproof.semantics.ir.types import OtherType
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Value

RETURNS = ("spirv.Return", "spirv.ReturnValue")
_LOCAL_POINTER = re.compile(r"(.*),\s*Function\s*", re.DOTALL)

terminator(*RETURNS, "spirv.mlir.merge")
branch("spirv.Branch")(branches.br)
branch("spirv.BranchConditional")(branches.cond_br)
branch("spirv.Switch")(partial(branches.switch, values="literals"))
op("spirv.Unreachable")(unreachable)
op("spirv.FunctionCall", forwards=True)(call)


@op("spirv.mlir.selection", "spirv.mlir.loop")
def structured(run: Run, op: Op) -> list[Value]:
    op.ignore("selection_control", "loop_control")
    blocks = op.regions[0].blocks
    if any(inner.name in RETURNS for block in blocks for inner in block.ops[-1:]):
        raise Unsupported(f"a return from inside {op.name}")
    return run.region(op.regions[0]) if blocks else []


@dataclass(frozen=True)
class Variable(Value):
    """A pointer to a function variable, and the key of its contents in `Run.state`."""

    site: tuple[Op, ...]

    def choose(self, condition: Term, other: Value) -> Value:
        if other != self:
            raise Unsupported("a choice between pointers")
        return self


@op("spirv.Variable")
def variable(run: Run, op: Op, *initial: Value) -> Value:
    op.ignore("storage_class")
    pointee = _LOCAL_POINTER.fullmatch(op.type.body) if isinstance(op.type, OtherType) else None
    if not pointee or run.depth:
        raise Unsupported(f"a variable of type {op.type} in this place")
    pointer = Variable((*run.calls, op))
    run.state[pointer] = initial[0] if initial else poison_of(run, read_type(pointee[1]))
    return pointer


def _variable(op: Op, pointer: Value) -> Variable:
    if not isinstance(pointer, Variable):
        raise Unsupported(f"{op.name} through a pointer that is not a function variable")
    return pointer


@op("spirv.Load")
def load(run: Run, op: Op, pointer: Value) -> Value:
    return run.state[_variable(op, pointer)]


@op("spirv.Store")
def store(run: Run, op: Op, pointer: Value, value: Value) -> None:
    run.state[_variable(op, pointer)] = value
