"""Ops, blocks and regions. They compare by identity."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.semantics.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArray,
    DenseElements,
    IntAttr,
    OtherAttr,
    StringAttr,
)
from foldproof.semantics.ir.types import Type

A = TypeVar("A", bound=Attribute)
T = TypeVar("T")


@dataclass(eq=False, slots=True)
class SSA:
    """A result or a block argument, under the user's name for it: `%x`, `%0#1`."""

    name: str
    type: Type
    origin: Span | None = None
    """Of a block argument, as in `Op`."""


@dataclass(eq=False, slots=True)
class Block:
    label: str = ""
    arguments: list[SSA] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Region:
    blocks: list[Block] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Op:
    """An op in generic form.

    Semantics read attributes through the methods below, which note each name in `read`. The executor refuses an op
    with an attribute that was never read.
    """

    name: str
    operands: list[SSA] = field(default_factory=list)
    results: list[SSA] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """Properties and the attribute dictionary together."""
    regions: Sequence[Region] = ()
    successors: Sequence[Block] = ()
    span: Span | None = None
    """The op's place in the text that was read: that of its first result's name, if it has one."""
    read: frozenset[str] = frozenset()
    properties: frozenset[str] = frozenset()
    """The attributes that were written as properties, and must be printed so."""
    origin: Span | None = None
    """The first `file:line:column` in the op's `loc(…)`. mlir-opt points at the op's name, past its results."""

    @property
    def type(self) -> Type:
        """The type of the first result."""
        return self.results[0].type

    def walk(self) -> Iterator[Op]:
        """This op and all that are nested in it, in the order of the text."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            for region in reversed(op.regions):
                for block in reversed(region.blocks):
                    pending.extend(reversed(block.ops))

    def ignore(self, *names: str) -> None:
        """State that these attributes do not change the op's meaning."""
        if not self.read.issuperset(names):
            self.read = self.read.union(names)

    def get(self, name: str, kind: builtins.type[A]) -> A | None:
        attribute = self.attributes.get(name)
        if attribute is None:
            return None
        if not isinstance(attribute, kind):
            raise Unsupported(f"this form of the attribute {name} on {self.name}")
        self.ignore(name)
        return attribute

    def need(self, name: str, kind: builtins.type[A]) -> A:
        attribute = self.get(name, kind)
        if attribute is None:
            raise InputError(f"{self.name} needs the attribute {name}", self.span)
        return attribute

    def has(self, name: str) -> bool:
        """Whether a unit or boolean attribute is set."""
        attribute = self.get(name, Attribute)
        return attribute.value != 0 if isinstance(attribute, IntAttr) else attribute is not None

    def integer(self, name: str, default: int | None = None) -> int:
        return default if default is not None and name not in self.attributes else self.need(name, IntAttr).value

    def integers(self, name: str) -> tuple[int, ...]:
        """A list of integers, in any of MLIR's three spellings. An absent list is empty."""
        attribute = self.get(name, Attribute)
        return () if attribute is None else integers_of(attribute)

    def string(self, name: str) -> str | None:
        attribute = self.get(name, StringAttr)
        return attribute.value if attribute else None

    def flags(self, name: str, known: frozenset[str]) -> frozenset[str]:
        """The words of an attribute such as `#arith.overflow<nsw, nuw>`, without `none`."""
        attribute = self.get(name, OtherAttr)
        if attribute is None or attribute.body == "none":
            return frozenset()
        words = frozenset(attribute.body.replace(",", " ").split()) - {"none"}
        if not words <= known:
            raise Unsupported(f"the flag {min(words - known)} on {self.name}")
        return words

    def segments(self, items: Sequence[T]) -> list[Sequence[T]]:
        """Split the operands, or their values, into the op's operand groups."""
        sizes = self.integers("operandSegmentSizes")
        if sum(sizes) != len(items):
            raise InputError(f"operandSegmentSizes of {self.name} does not match its operands", self.span)
        groups, start = [], 0
        for size in sizes:
            groups.append(items[start : start + size])
            start += size
        return groups


def integers_of(attribute: Attribute) -> tuple[int, ...]:
    if isinstance(attribute, DenseArray):
        return attribute.values
    if isinstance(attribute, DenseElements):
        count = getattr(attribute.type, "shape", None) or (1,)
        return tuple(attribute.values) * (count[0] if len(attribute.values) == 1 else 1)
    if isinstance(attribute, ArrayAttr):
        values = tuple(item.value for item in attribute.items if isinstance(item, IntAttr))
        if len(values) == len(attribute.items):
            return values
    raise Unsupported("an attribute that is not a list of integers")
