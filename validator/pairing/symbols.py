"""The functions of a module, and which symbols each op refers to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from foldproof.semantics.ir.attributes import ArrayAttr, Attribute, DictAttr, OtherAttr, StringAttr, SymbolRef
from foldproof.semantics.ir.compare import fingerprint
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.program import FUNCTIONS, Function, Scope, symbol_name

_NAME = re.compile(r'@(?:"([^"]*)"|([\w$.-]+))')
_PATH = re.compile(rf"{_NAME.pattern}(?:::{_NAME.pattern})*")


@dataclass(eq=False)
class Symbol:
    """An op that stands directly in a module."""

    op: Op
    scope: Scope
    path: tuple[str | int, ...]
    """The enclosing modules, by name or, if they have none, by position."""

    @cached_property
    def name(self) -> str:
        return symbol_name(self.op) or ""

    @property
    def is_definition(self) -> bool:
        return is_function(self.op) and bool(self.op.regions and self.op.regions[0].blocks)

    @property
    def is_private(self) -> bool:
        return self.op.attributes.get("sym_visibility") in (StringAttr("private"), StringAttr("nested"))

    @property
    def function(self) -> Function:
        return Function(self.op, self.scope)

    @property
    def context(self) -> list[dict[str, Attribute]]:
        """The attributes of the enclosing modules, which hold data layouts and target descriptions."""
        found = []
        scope: Scope | None = self.scope
        while scope:
            if attributes := {key: value for key, value in scope.op.attributes.items() if not key.startswith("sym_")}:
                found.append(attributes)
            scope = scope.parent
        return found

    @cached_property
    def digest(self) -> str:
        return f"{fingerprint(self.op)[0]} {self.context!r}"

    @cached_property
    def references(self) -> list[tuple[Op, SymbolRef]]:
        """Each use of a symbol, with the op that makes it."""
        return [(op, reference) for op in self.op.walk() for reference in references_of(op)]

    def resolve(self, reference: SymbolRef) -> Op | None:
        """Some dialects look in enclosing modules too, so this does."""
        scope: Scope | None = self.scope
        while scope:
            if found := scope.resolve(reference):
                return found[0]
            scope = scope.parent
        return None


class Symbols:
    """All that stands in a module or in the modules nested in it, in the order of the text."""

    def __init__(self, module: Op) -> None:
        self.by_op = {symbol.op: symbol for symbol in _symbols_in(Scope(module), ())}
        self.definitions = [symbol for symbol in self.by_op.values() if symbol.is_definition]

    def target_of(self, user: Symbol, reference: SymbolRef) -> Symbol | None:
        op = user.resolve(reference)
        return self.by_op.get(op) if op else None

    def digest(self, root: Symbol) -> str:
        """Of a symbol and all that it reaches, and of what each reference leads to."""
        reached, numbers, parts = [root], {root: 0}, []
        for symbol in reached:
            parts.append(symbol.digest)
            for _, reference in symbol.references:
                if target := self.target_of(symbol, reference):
                    if numbers.setdefault(target, len(reached)) == len(reached):
                        reached.append(target)
                    parts.append(str(numbers[target]))
                else:
                    op = symbol.resolve(reference)
                    parts.append(fingerprint(op)[0] if op else "none")
        return "\n".join(parts)


def is_function(op: Op) -> bool:
    """Functions with no semantics count too, so that a change to one is reported. A transform script is no function."""
    if op.name in FUNCTIONS:
        return True
    return "function_type" in op.attributes and "sym_name" in op.attributes and not op.name.startswith("transform.")


def references_of(op: Op) -> Iterator[SymbolRef]:
    pending: list[Attribute] = list(op.attributes.values())
    while pending:
        attribute = pending.pop()
        kind = type(attribute)
        if kind is OtherAttr or kind is SymbolRef or kind is ArrayAttr or kind is DictAttr:
            match attribute:
                case SymbolRef():
                    yield attribute
                case ArrayAttr(items):
                    pending += items
                case DictAttr(entries):
                    pending += (value for _, value in entries)
                case OtherAttr(body=body) if "@" in body:
                    for path in _PATH.finditer(body):
                        yield SymbolRef(tuple(quoted or bare for quoted, bare in _NAME.findall(path[0])))


def _symbols_in(scope: Scope, path: tuple[str | int, ...]) -> Iterator[Symbol]:
    unnamed = 0
    for op in (op for region in scope.op.regions for block in region.blocks for op in block.ops):
        yield Symbol(op, scope, path)
        if op.regions and not is_function(op) and any(map(is_function, op.walk())):
            name = symbol_name(op)
            unnamed += name is None
            yield from _symbols_in(Scope(op, scope), (*path, unnamed if name is None else name))
