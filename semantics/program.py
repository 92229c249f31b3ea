"""A function together with the module that gives its symbols their meaning."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from foldproof.semantics.ir.attributes import StringAttr, SymbolRef
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.types import Type

FUNCTIONS = {"func.func", "llvm.func", "spirv.func"}
"""The ops that define a function. A plug-in may add its own."""


def symbol_name(op: Op) -> str | None:
    name = op.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


@dataclass(eq=False)
class Scope:
    """A symbol table: a module, and the scope that encloses it."""

    op: Op
    parent: Scope | None = None

    @cached_property
    def symbols(self) -> dict[str, Op]:
        ops = (op for region in self.op.regions for block in region.blocks for op in block.ops)
        return {name: op for op in ops if (name := symbol_name(op)) is not None}

    @cached_property
    def globals(self) -> list[Op]:
        return [op for op in self.symbols.values() if op.name == "memref.global"]

    def resolve(self, reference: SymbolRef) -> tuple[Op, Scope] | None:
        """The op that a reference names, and the scope that holds it."""
        scope = self
        for name in reference.path[:-1]:
            if name not in scope.symbols:
                return None
            scope = Scope(scope.symbols[name], scope)
        op = scope.symbols.get(reference.path[-1])
        return (op, scope) if op else None


@dataclass(eq=False)
class Function:
    """A function with a body."""

    op: Op
    scope: Scope
    numbers: dict[Op, int] = field(default_factory=dict)
    """Numbers for the ops that make choices, so that a replay names each choice as the query did."""

    @property
    def name(self) -> str:
        return symbol_name(self.op) or ""

    @property
    def arguments(self) -> list[SSA]:
        return self.op.regions[0].blocks[0].arguments

    @property
    def result_types(self) -> tuple[Type, ...]:
        """Taken from a return, which every kind of function spells alike. Empty if it never returns."""
        ends = (block.ops[-1] for block in self.op.regions[0].blocks if block.ops)
        returns = (op for op in ends if "return" in op.name.lower())
        return next((tuple(value.type for value in op.operands) for op in returns), ())
