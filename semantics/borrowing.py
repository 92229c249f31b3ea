"""Ops that mean what another op does, as most of those in llvm and spirv mean what one in arith or math does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from foldproof.semantics import registry
from foldproof.semantics.ir.attributes import Attribute, IntAttr, OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import IntType
from foldproof.semantics.run import Run
from foldproof.semantics.values import Value

Attributes = Mapping[str, Attribute]


def borrow(run: Run, op: Op, name: str, values: Sequence[Value], attributes: Attributes | None = None) -> Any:
    """Execute the named op with this op's types."""
    return run.apply(name, values, [operand.type for operand in op.operands], op.type, attributes)


def same_as(names: Mapping[str, str], attributes: Callable[[Op], Attributes] = lambda _: {}) -> None:
    """Give each op the meaning of another, whose attributes a function makes from the op's own."""

    @registry.op(*names)
    def meaning(run: Run, op: Op, *values: Value) -> Any:
        return borrow(run, op, names[op.name], values, attributes(op))


def kept(op: Op, *names: str) -> dict[str, Attribute]:
    """Those of the named attributes that an op has."""
    return {name: attribute for name in names if (attribute := op.get(name, Attribute))}


def numbered(name: str, value: int) -> dict[str, Attribute]:
    """A case of one of arith's enumerations."""
    return {name: IntAttr(value, IntType(64))}


def overflow_flags(flags: Iterable[str]) -> dict[str, Attribute]:
    return {"overflowFlags": OtherAttr("#arith.overflow", ", ".join(flags))}
