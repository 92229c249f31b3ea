"""MLIR's attributes. They are immutable and compare by value."""

from __future__ import annotations

from dataclasses import dataclass

from foldproof.semantics.ir.types import FloatType, Type


class Attribute:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class IntAttr(Attribute):
    value: int
    """Signed, unless the type is `ui…` or `i1`. `true` is 1."""
    type: Type


@dataclass(frozen=True, slots=True)
class FloatAttr(Attribute):
    bits: int
    type: FloatType


@dataclass(frozen=True, slots=True)
class StringAttr(Attribute):
    value: str


@dataclass(frozen=True, slots=True)
class UnitAttr(Attribute):
    pass


@dataclass(frozen=True, slots=True)
class TypeAttr(Attribute):
    type: Type


@dataclass(frozen=True, slots=True)
class SymbolRef(Attribute):
    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]


@dataclass(frozen=True, slots=True)
class DictAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]
    """Sorted by name."""


@dataclass(frozen=True, slots=True)
class DenseArray(Attribute):
    """`array<i64: 1, 2>`. Values are as in `IntAttr`, or the bits of floats."""

    element: Type
    values: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class DenseElements(Attribute):
    """`dense<…>`, `sparse<…>`, or a `dense_resource<…>` whose data the file holds."""

    type: Type
    values: tuple[int, ...]
    """In row-major order, as in `DenseArray`. A splat has one value."""


@dataclass(frozen=True, slots=True)
class AffineExpr:
    kind: str
    """`dim`, `symbol` or `constant`, with a value; `+`, `*`, `floordiv`, `ceildiv` or `mod`, with two operands."""
    value: int = 0
    operands: tuple[AffineExpr, ...] = ()


@dataclass(frozen=True, slots=True)
class AffineMap(Attribute):
    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]


@dataclass(frozen=True, slots=True)
class IntegerSet(Attribute):
    dims: int
    symbols: int
    constraints: tuple[tuple[AffineExpr, bool], ...]
    """Each expression is `== 0` when its flag is set, and `>= 0` otherwise."""


@dataclass(frozen=True, slots=True)
class StridedLayout(Attribute):
    """None stands for `?`."""

    strides: tuple[int | None, ...]
    offset: int | None


@dataclass(frozen=True, slots=True)
class OtherAttr(Attribute):
    """A dialect's attribute, or a builtin one with no class here.

    `#arith.overflow<nsw>` and `#arith<overflow<nsw>>` both have the name `#arith.overflow` and the body `nsw`;
    `#index<cmp_predicate eq>` has the name `#index` and the body `cmp_predicate eq`.
    """

    name: str
    body: str = ""
    type: Type | None = None


DYNAMIC = -(2**63)
"""Marks the entries of a static size, offset or position list that an operand supplies."""
