"""The kinds of attribute that an op's signature can name: what each allows, and how it is written in custom form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foldproof.semantics.ir.attributes import (
    Attribute,
    DenseArray,
    IntAttr,
    OtherAttr,
    StringAttr,
    SymbolRef,
    UnitAttr,
)
from foldproof.semantics.ir.literals import SYMBOL, LiteralReader
from foldproof.semantics.ir.numbers import NUMBER, number
from foldproof.semantics.ir.scanner import WORD
from foldproof.semantics.ir.types import IntType, Type, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.signature import Var

_INTEGER = re.compile(rf"-?(?:{NUMBER})|true|false")


@dataclass(frozen=True)
class Field:
    """An attribute of the given class, in its usual syntax."""

    kind: type[Attribute] = field(default=Attribute, kw_only=True)
    optional: bool = field(default=False, kw_only=True)
    default: Attribute | None = field(default=None, kw_only=True)
    """What MLIR fills in when the attribute is left out."""

    def normal(self, attribute: Attribute) -> Attribute | None:
        """The attribute as MLIR prints it, or None if it is not allowed."""
        return attribute if isinstance(attribute, self.kind) else None

    def can_show(self, attribute: Attribute) -> bool:
        """If not, an optional attribute is printed in the op's dictionary."""
        return True

    def starts(self, reader: LiteralReader) -> bool:
        return False

    def read(self, reader: LiteralReader) -> Attribute:
        return reader.attribute()

    def show(self, attribute: Attribute) -> str:
        return str(attribute)


@dataclass(frozen=True)
class Typed(Field):
    """The value of a constant. Its type is the variable's."""

    var: Var

    def normal(self, attribute: Attribute) -> Attribute | None:
        return attribute if getattr(attribute, "type", None) else None


@dataclass(frozen=True)
class Unit(Field):
    """A flag that is present or absent, such as `exact`."""

    keyword: str
    optional: bool = field(default=True, kw_only=True)

    def normal(self, attribute: Attribute) -> Attribute | None:
        return attribute if isinstance(attribute, UnitAttr) else None

    def starts(self, reader: LiteralReader) -> bool:
        return reader.at(self.keyword)

    def read(self, reader: LiteralReader) -> Attribute:
        reader.expect(self.keyword)
        return UnitAttr()

    def show(self, attribute: Attribute) -> str:
        return self.keyword


@dataclass(frozen=True)
class Choice(Field):
    """One word out of several, such as a predicate."""

    options: Mapping[str, Attribute]

    def normal(self, attribute: Attribute) -> Attribute | None:
        return attribute if attribute in self.options.values() else None

    def starts(self, reader: LiteralReader) -> bool:
        return reader.peek(WORD) in self.options

    def read(self, reader: LiteralReader) -> Attribute:
        for word, attribute in self.options.items():
            if reader.accept(word) or reader.accept(f'"{word}"'):
                return attribute
        raise reader.expected(f"one of {listed(self.options)}")

    def show(self, attribute: Attribute) -> str:
        return next(word for word, option in self.options.items() if option == attribute)


def numbered(words: str, width: int = 64) -> dict[str, Attribute]:
    """The options of an enum that MLIR stores as 0, 1, 2…"""
    return {word: IntAttr(value, IntType(width)) for value, word in enumerate(words.split())}


@dataclass(frozen=True)
class Flags(Field):
    """Any set of words, written `keyword<a, b>` and stored as `name<a, b>`."""

    keyword: str
    name: str
    words: tuple[str, ...]
    separator: str = ", "
    everything: str = ""
    """A word that stands for all the others."""

    def of(self, words: Sequence[str]) -> OtherAttr:
        """The attribute that has these words. Raises ValueError on one that is not a flag."""
        if unknown := set(words) - {*self.words, "none", self.everything or "none"}:
            raise ValueError(f"{min(unknown)} is not one of {listed(self.words)}")
        chosen = [word for word in self.words if word in words or self.everything in words]
        if self.everything and len(chosen) == len(self.words):
            chosen = [self.everything]
        return OtherAttr(self.name, self.separator.join(chosen) or "none")

    def normal(self, attribute: Attribute) -> Attribute | None:
        """A flag from a newer MLIR is kept, so that the semantics can name it as unsupported."""
        if not isinstance(attribute, OtherAttr) or attribute.name != self.name:
            return None
        return self.of(self.words_in(attribute)) if self.can_show(attribute) else attribute

    def words_in(self, attribute: Attribute) -> list[str]:
        assert isinstance(attribute, OtherAttr)
        return [word for word in re.split(r" ?, ?", attribute.body) if word != "none"]

    def can_show(self, attribute: Attribute) -> bool:
        return {*self.words, self.everything or "none"}.issuperset(self.words_in(attribute))

    def starts(self, reader: LiteralReader) -> bool:
        return reader.at(self.keyword)

    def read(self, reader: LiteralReader) -> Attribute:
        start = reader.pos
        reader.expect(self.keyword)
        try:
            return self.of(reader.enclosed("<", lambda: reader.take(WORD, "a flag")[0]))
        except ValueError as error:
            raise reader.error(str(error), start) from None

    def show(self, attribute: Attribute) -> str:
        assert isinstance(attribute, OtherAttr)
        return f"{self.keyword}<{attribute.body}>"


@dataclass(frozen=True)
class Integer(Field):
    """An integer of a fixed type, written without the type."""

    type: Type

    def normal(self, attribute: Attribute) -> Attribute | None:
        return attribute if isinstance(attribute, IntAttr) and attribute.type == self.type else None

    def read(self, reader: LiteralReader) -> Attribute:
        return IntAttr(read_integer(reader, self.type), self.type)

    def show(self, attribute: Attribute) -> str:
        return str(attribute).partition(" : ")[0]


@dataclass(frozen=True)
class Integers(Field):
    """An `array<type: …>`, written `[1, 2]`."""

    type: Type

    def normal(self, attribute: Attribute) -> Attribute | None:
        return attribute if isinstance(attribute, DenseArray) and attribute.element == self.type else None

    def read(self, reader: LiteralReader) -> Attribute:
        return DenseArray(self.type, tuple(reader.enclosed("[", lambda: read_integer(reader, self.type))))

    def show(self, attribute: Attribute) -> str:
        assert isinstance(attribute, DenseArray)
        return f"[{listed(attribute.values)}]"


@dataclass(frozen=True)
class SymbolName(Field):
    """The name that an op defines: a string, written `@name`."""

    kind: type[Attribute] = field(default=StringAttr, kw_only=True)

    def starts(self, reader: LiteralReader) -> bool:
        return reader.at("@")

    def read(self, reader: LiteralReader) -> Attribute:
        return StringAttr(reader.name(reader.take(SYMBOL, "a name such as @f")[0][1:]))

    def show(self, attribute: Attribute) -> str:
        assert isinstance(attribute, StringAttr)
        return str(SymbolRef((attribute.value,)))


def read_integer(reader: LiteralReader, type: Type) -> int:
    start = reader.pos
    try:
        return number(reader.take(_INTEGER, "an integer")[0], type)
    except ValueError as error:
        raise reader.error(str(error), start) from None
