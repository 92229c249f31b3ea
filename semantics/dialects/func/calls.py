"""Calls. A callee with a body is executed, and a call to a declaration is an event."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from foldproof.semantics import boundary, effects
from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, OutOfBudget, Unsupported
from foldproof.semantics.ir.attributes import SymbolRef
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.types import FunctionType
from foldproof.semantics.loops import policy
from foldproof.semantics.memory.heap import stack_scope
from foldproof.semantics.program import FUNCTIONS, Scope, symbol_name
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Scalar, Value

DEEPEST = 500
"""The most calls that may be under way at once."""


@dataclass(frozen=True)
class Callees(Value):
    """A function value: each function that it may be, with its scope and when it is that one."""

    cases: dict[tuple[Op, Scope], Term]

    def choose(self, condition: Term, other: Value) -> Value:
        if not isinstance(other, Callees):
            raise Unsupported("a choice between a known and an unknown function")
        ours, theirs = self.cases, other.cases
        return Callees({f: t.ite(condition, ours.get(f, t.FALSE), theirs.get(f, t.FALSE)) for f in ours | theirs})

    def poisoned(self, condition: Term) -> Value:
        return Callees({callee: when & ~condition for callee, when in self.cases.items()})

    def describe(self) -> str:
        return " or ".join(f"@{symbol_name(op)}" for (op, _), when in self.cases.items() if when is not t.FALSE)


def resolve(run: Run, op: Op, attribute: str) -> tuple[Op, Scope]:
    reference = op.need(attribute, SymbolRef)
    found = run.scope.resolve(reference)
    if found is None:
        raise InputError(f"{reference} is not defined", op.span)
    if found[0].name not in FUNCTIONS:
        raise Unsupported(f"a call to a {found[0].name}")
    return found


def invoke(
    run: Run, op: Op, callee: Op, scope: Scope, parameters: Sequence[SSA], values: Sequence[Value]
) -> list[Value]:
    op.ignore("arg_attrs", "res_attrs", "no_inline")
    for place in (op, callee):
        boundary.cross(run, place, "arg_attrs", values)
    if callee.regions and callee.regions[0].blocks:
        results = _enter(run, op, callee, scope, values)
    else:
        results = _call_declaration(run, op, callee, parameters, values)
    for place in (callee, op):
        boundary.cross(run, place, "res_attrs", results)
    return results


def _call_declaration(run: Run, op: Op, callee: Op, parameters: Sequence[SSA], values: Sequence[Value]) -> list[Value]:
    from foldproof.semantics.dialects.math.library import library_call

    if (results := library_call(run, op, callee, values)) is not None:
        return results
    name, functions = symbol_name(callee), run.world.functions
    if callee.name == "llvm.func" and functions and name not in functions[0].scope.symbols:
        raise Unsupported(f"a call to @{name}, a runtime function that a lowering brought in")
    arguments = [(parameter.type, value) for parameter, value in zip(parameters, values, strict=True)]
    types = tuple(result.type for result in op.results)
    identity = f"@{name} : {FunctionType(tuple(type for type, _ in arguments), types)}"
    return effects.event(run, identity, f"the call to @{name}", arguments, types)


def _enter(run: Run, op: Op, callee: Op, scope: Scope, values: Sequence[Value]) -> list[Value]:
    """A recursive call counts against the bound unless it surely happens whenever the one around it does."""
    key = run, callee
    path, doubtful = outer = run.world.shared.get(key, (None, 0))
    if path is not None:
        how = policy(run)
        how.spend(run, 1)
        doubtful += run.path is not path
        if doubtful > how.bound:
            how.cut_off(run, run.path, "recursion")
            run.restrict(t.FALSE)
    if len(run.calls) >= DEEPEST:
        raise OutOfBudget(f"calls are nested more than {DEEPEST} deep")
    run.world.shared[key] = run.path, doubtful
    caller = run.env, run.scope, run.calls
    run.env, run.scope, run.calls = {}, scope, (*run.calls, op)
    try:
        with stack_scope(run):
            return run.region(callee.regions[0], values)
    finally:
        run.env, run.scope, run.calls = caller
        run.world.shared[key] = outer


@op("func.call", forwards=True)
def call(run: Run, op: Op, *values: Value) -> list[Value]:
    return invoke(run, op, *resolve(run, op, "callee"), op.operands, values)


@op("func.constant")
def constant(run: Run, op: Op) -> Value:
    return Callees({resolve(run, op, "value"): TRUE})


@op("func.call_indirect", forwards=True)
def call_indirect(run: Run, op: Op, function: Value, *values: Value) -> list[Value]:
    """A function that came from outside is foreign code, known by its handle."""
    if isinstance(function, Scalar):
        run.defined(function, "the callee")
        for which, passed in (("arg_attrs", values), ("res_attrs", op.results)):
            if op.has(which) and passed:
                raise Unsupported(f"the attribute {which} on {op.name}")
        arguments = [(operand.type, value) for operand, value in zip(op.operands, (function, *values), strict=True)]
        return effects.event(
            run, "indirect call", "an indirect call", arguments, [result.type for result in op.results]
        )
    assert isinstance(function, Callees)
    run.ub_if(~t.any_of(function.cases.values()), "the callee is poison")
    return run.branch(
        *[(when, partial(invoke, run, op, *callee, op.operands[1:], values)) for callee, when in function.cases.items()]
    )
