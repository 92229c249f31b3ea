"""MLIR's attributes. They are immutable, compare by value, and print as MLIR reads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foldproof.semantics.ir.types import I1, FloatType, Type, element_of, listed

_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_ESCAPED = re.compile(r"[^ !#-\[\]-~]")


class Attribute:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class IntAttr(Attribute):
    value: int
    """Signed, unless the type is `ui…` or `i1`. `true` is 1."""
    type: Type

    def __str__(self) -> str:
        return _number(self.value, I1) if self.type == I1 else f"{self.value} : {self.type}"


@dataclass(frozen=True, slots=True)
class FloatAttr(Attribute):
    bits: int
    type: FloatType

    def __str__(self) -> str:
        return f"{_number(self.bits, self.type)} : {self.type}"


@dataclass(frozen=True, slots=True)
class StringAttr(Attribute):
    value: str

    def __str__(self) -> str:
        return quoted(self.value)


@dataclass(frozen=True, slots=True)
class UnitAttr(Attribute):
    def __str__(self) -> str:
        return "unit"


@dataclass(frozen=True, slots=True)
class TypeAttr(Attribute):
    type: Type

    def __str__(self) -> str:
        return str(self.type)


@dataclass(frozen=True, slots=True)
class SymbolRef(Attribute):
    path: tuple[str, ...]

    def __str__(self) -> str:
        return "::".join(f"@{_name(name)}" for name in self.path)


@dataclass(frozen=True, slots=True)
class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    def __str__(self) -> str:
        return f"[{listed(self.items)}]"


@dataclass(frozen=True, slots=True)
class DictAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]
    """Sorted by name."""

    def __str__(self) -> str:
        return dictionary_text(self.entries)


@dataclass(frozen=True, slots=True)
class DenseArray(Attribute):
    """`array<i64: 1, 2>`. Values are as in `IntAttr`, or the bits of floats."""

    element: Type
    values: tuple[int, ...]

    def __str__(self) -> str:
        values = listed(_number(value, self.element) for value in self.values)
        return f"array<{self.element}: {values}>" if values else f"array<{self.element}>"


@dataclass(frozen=True, slots=True)
class DenseElements(Attribute):
    """`dense<…>`, `sparse<…>`, or a `dense_resource<…>` whose data the file holds."""

    type: Type
    values: Sequence[int]
    """In row-major order, as in `DenseArray`. A splat has one value. A tuple, or as good as one, if it is huge."""

    def __str__(self) -> str:
        if data := getattr(self.values, "data", None):
            return f'dense<"0x{data.hex()}"> : {self.type}'
        element = element_of(self.type)
        items = [_number(value, element) for value in self.values]
        if len(items) > 1:
            for size in reversed(getattr(self.type, "shape", ())):
                items = [f"[{listed(items[start : start + size])}]" for start in range(0, len(items), size)]
        return f"dense<{listed(items)}> : {self.type}"


@dataclass(frozen=True, slots=True)
class AffineExpr:
    kind: str
    """`dim`, `symbol` or `constant`, with a value; `+`, `*`, `floordiv`, `ceildiv` or `mod`, with two operands."""
    value: int = 0
    operands: tuple[AffineExpr, ...] = ()

    def __str__(self) -> str:
        if not self.operands:
            return {"dim": "d", "symbol": "s", "constant": ""}[self.kind] + str(self.value)
        left, right = self.operands
        first = f"({left})" if left.kind == "+" and self.kind != "+" else str(left)
        second = f"({right})" if right.kind == "+" or (right.operands and self.kind != "+") else str(right)
        return f"{first} {self.kind} {second}"


@dataclass(frozen=True, slots=True)
class AffineMap(Attribute):
    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def __str__(self) -> str:
        return f"affine_map<{_variables(self.dims, self.symbols)} -> ({listed(self.results)})>"


@dataclass(frozen=True, slots=True)
class IntegerSet(Attribute):
    dims: int
    symbols: int
    constraints: tuple[tuple[AffineExpr, bool], ...]
    """Each expression is `== 0` when its flag is set, and `>= 0` otherwise."""

    def __str__(self) -> str:
        constraints = listed(f"{left} {'==' if equal else '>='} 0" for left, equal in self.constraints)
        return f"affine_set<{_variables(self.dims, self.symbols)} : ({constraints})>"


@dataclass(frozen=True, slots=True)
class StridedLayout(Attribute):
    """None stands for `?`."""

    strides: tuple[int | None, ...]
    offset: int | None

    def __str__(self) -> str:
        offset, *strides = ("?" if size is None else size for size in (self.offset, *self.strides))
        return f"strided<[{listed(strides)}], offset: {offset}>" if offset else f"strided<[{listed(strides)}]>"


@dataclass(frozen=True, slots=True)
class OtherAttr(Attribute):
    """A dialect's attribute, or a builtin one with no class here.

    `#arith.overflow<nsw>` and `#arith<overflow<nsw>>` both have the name `#arith.overflow` and the body `nsw`;
    `#index<cmp_predicate eq>` has the name `#index` and the body `cmp_predicate eq`.
    """

    name: str
    body: str = ""
    type: Type | None = None

    def __str__(self) -> str:
        bracketed = self.body or self.name in ("dense", "sparse")
        return self.name + (f"<{self.body}>" if bracketed else "") + (f" : {self.type}" if self.type else "")


DYNAMIC = -(2**63)
"""Marks the entries of a static size, offset or position list that an operand supplies."""


def quoted(text: str) -> str:
    return '"' + _ESCAPED.sub(lambda found: "".join(f"\\{byte:02X}" for byte in found[0].encode()), text) + '"'


def dictionary_text(entries: Iterable[tuple[str, Attribute]]) -> str:
    shown = (_name(name) if isinstance(value, UnitAttr) else f"{_name(name)} = {value}" for name, value in entries)
    return "{" + listed(shown) + "}"


def _name(name: str) -> str:
    return name if _BARE.fullmatch(name) else quoted(name)


def _number(value: int, type: Type) -> str:
    if isinstance(type, FloatType):
        from foldproof.semantics.terms.float_formats import FORMATS

        format = FORMATS[type.name]
        text = format.show(value)
        return text if format.parse_printed(text) == value else f"0x{value:X}"
    return ("true" if value else "false") if type == I1 else str(value)


def _variables(dims: int, symbols: int) -> str:
    text = f"({listed(f'd{number}' for number in range(dims))})"
    return f"{text}[{listed(f's{number}' for number in range(symbols))}]" if symbols else text
