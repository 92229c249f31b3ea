"""The language of custom forms, close to MLIR's `assemblyFormat`. Each element both reads and prints.

`word`                    a keyword or punctuation
$name                     operands, block arguments, an attribute, regions or successors, by their name in the signature
type($name)               the types of operands or results; those not written follow from the signature
arrow($name)              `-> type` or `-> (types)`, or nothing when there are none
functional-type($a, $b)   `(types) -> types`
bind($arguments, $inits)  `(%argument = %init, …)`
attr-dict                 the other attributes; attr-dict-with-keyword puts `attributes` first
( … ^ … )?                optional; read if its first element is there, and printed if the one before `^` is
custom<name>              an Element that the op supplies
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foldproof.semantics.ir.attributes import Attribute, dictionary_text
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.signature import Body, Signature, Slot, Types
from foldproof.semantics.ir.types import FunctionType, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.parser import Parser
    from foldproof.semantics.ir.printer import Printer


@dataclass(slots=True)
class Parts:
    """An op taken apart, under the names of its signature. Printing an attribute removes it."""

    signature: Signature
    values: dict[str, Sequence[str]] = field(default_factory=dict)
    types: dict[str, Types] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: dict[str, Sequence[Region]] = field(default_factory=dict)
    successors: dict[str, Sequence[Block]] = field(default_factory=dict)
    arguments: list[SSA] | None = None
    """The arguments of the next region, when an element has read them whole."""

    def types_of(self, slots: Sequence[Slot]) -> list[Types]:
        """The types of each slot, as written or as the signature implies. Raises ValueError if there are none."""
        bindings = self.signature.bind(self.types, self.attributes)
        found = []
        for slot in slots:
            is_result = slot in self.signature.results
            count = int(slot.count == "one") if is_result else len(self.values.get(slot.name, ()))
            types = self.types.get(slot.name) or slot.types(bindings, count) or ()
            if len(types) != count and not (is_result and slot.count != "one"):
                raise ValueError(f"{slot.name} has {count} values and {len(types)} types")
            found.append(types)
        return found


class Element:
    def starts(self, parser: Parser) -> bool:
        """Whether the text goes on with this element. Asked of the first in an optional group."""
        raise NotImplementedError

    def present(self, parts: Parts) -> bool:
        """Whether there is something to print. Asked of the anchor of an optional group."""
        raise NotImplementedError

    def read(self, parser: Parser, parts: Parts) -> None:
        raise NotImplementedError

    def show(self, printer: Printer, parts: Parts) -> str:
        raise NotImplementedError


class Group(Element):
    def __init__(self, elements: Sequence[Element], anchor: Element | None = None) -> None:
        self.elements = elements
        self.anchor = anchor

    def read(self, parser: Parser, parts: Parts) -> None:
        if self.anchor is None or self.elements[0].starts(parser):
            for element in self.elements:
                element.read(parser, parts)

    def show(self, printer: Printer, parts: Parts) -> str:
        if self.anchor is not None and not self.anchor.present(parts):
            return ""
        # The dictionary is printed last, since it holds the attributes that no other element took.
        order = sorted(self.elements, key=lambda element: isinstance(element, _Dictionary))
        shown = {element: element.show(printer, parts) for element in order}
        text = ""
        for piece in filter(None, map(shown.get, self.elements)):
            call = piece[0] == "(" and not text.endswith(("=", ":", " to", " step", " init"))
            text += piece if not text or call or piece[0] in ",)]>" or text[-1] in "([<" else f" {piece}"
        return text


class _Literal(Element):
    def __init__(self, text: str) -> None:
        self.text = text

    def starts(self, parser: Parser) -> bool:
        return parser.at(self.text)

    def read(self, parser: Parser, parts: Parts) -> None:
        parser.expect(self.text)

    def show(self, printer: Printer, parts: Parts) -> str:
        return self.text


class _Values(Element):
    def __init__(self, slot: Slot) -> None:
        self.slot = slot

    def starts(self, parser: Parser) -> bool:
        return parser.at("%")

    def present(self, parts: Parts) -> bool:
        return bool(parts.values[self.slot.name])

    def read(self, parser: Parser, parts: Parts) -> None:
        if self.slot.count == "one" or parser.at("%"):
            is_list = self.slot.count == "many"
            parts.values[self.slot.name] = parser.separated(parser.value) if is_list else [parser.value()]

    def show(self, printer: Printer, parts: Parts) -> str:
        return listed(parts.values[self.slot.name])


class _Bind(_Values):
    def __init__(self, arguments: Slot, inits: Slot) -> None:
        super().__init__(inits)
        self.arguments = arguments

    def starts(self, parser: Parser) -> bool:
        return parser.at("(")

    def read(self, parser: Parser, parts: Parts) -> None:
        pairs = parser.assignments()
        parts.values[self.arguments.name] = [argument for argument, _ in pairs]
        parts.values[self.slot.name] = [init for _, init in pairs]

    def show(self, printer: Printer, parts: Parts) -> str:
        pairs = zip(parts.values[self.arguments.name], parts.values[self.slot.name], strict=True)
        return f"({listed(f'{argument} = {init}' for argument, init in pairs)})"


class _Types(Element):
    def __init__(self, slot: Slot) -> None:
        self.slot = slot

    def present(self, parts: Parts) -> bool:
        return parts.types[self.slot.name] not in ((), (getattr(self.slot.rule, "default", None),))

    def read(self, parser: Parser, parts: Parts) -> None:
        is_list = self.slot.count == "many"
        parts.types[self.slot.name] = tuple(parser.separated(parser.type)) if is_list else (parser.type(),)

    def show(self, printer: Printer, parts: Parts) -> str:
        return listed(parts.types[self.slot.name])


class _Arrow(_Types):
    def read(self, parser: Parser, parts: Parts) -> None:
        parts.types[self.slot.name] = parser.arrow()

    def show(self, printer: Printer, parts: Parts) -> str:
        return f"-> ({super().show(printer, parts)})" if self.present(parts) else ""


class _FunctionalType(Element):
    def __init__(self, inputs: Slot, results: Slot) -> None:
        self.inputs, self.results = inputs.name, results.name

    def read(self, parser: Parser, parts: Parts) -> None:
        type = parser.function_type()
        parts.types[self.inputs], parts.types[self.results] = type.inputs, type.results

    def show(self, printer: Printer, parts: Parts) -> str:
        return str(FunctionType(parts.types[self.inputs], parts.types[self.results]))


class _Attribute(Element):
    def __init__(self, name: str, kind: Field) -> None:
        self.name, self.kind = name, kind

    def starts(self, parser: Parser) -> bool:
        return self.kind.starts(parser)

    def present(self, parts: Parts) -> bool:
        return self.name in parts.attributes and self.kind.can_show(parts.attributes[self.name])

    def read(self, parser: Parser, parts: Parts) -> None:
        parser.add_attributes(parts.attributes, [(self.name, self.kind.read(parser))])

    def show(self, printer: Printer, parts: Parts) -> str:
        return self.kind.show(parts.attributes.pop(self.name))


class _Dictionary(Element):
    def __init__(self, keyword: bool) -> None:
        self.keyword = keyword

    def read(self, parser: Parser, parts: Parts) -> None:
        if parser.accept("attributes") if self.keyword else parser.at("{") and not parser.at("{-#"):
            parser.add_attributes(parts.attributes, parser.dictionary().entries)

    def show(self, printer: Printer, parts: Parts) -> str:
        text = dictionary_text(sorted(parts.attributes.items()))
        return "" if not parts.attributes else f"attributes {text}" if self.keyword else text


class Regions(Element):
    def __init__(self, body: Body) -> None:
        self.body = body

    def starts(self, parser: Parser) -> bool:
        return parser.at("{") and not parser.at("{-#")

    def present(self, parts: Parts) -> bool:
        return any(region.blocks for region in parts.regions[self.body.name])

    def read(self, parser: Parser, parts: Parts) -> None:
        if self.body.count != "many":
            parts.regions[self.body.name] = [self.read_one(parser, parts)]
        elif self.starts(parser):
            parts.regions[self.body.name] = parser.separated(lambda: self.read_one(parser, parts))

    def read_one(self, parser: Parser, parts: Parts) -> Region:
        arguments, slots = parts.arguments, self.body.arguments or ()
        if any(slot.name in parts.values for slot in slots):
            names = [name for slot in slots for name in parts.values.get(slot.name, ())]
            arguments = list(map(SSA, names, (type for types in parts.types_of(slots) for type in types)))
        span = parser.span(parser.pos)
        region = parser.region(parts.signature.name, arguments)
        if not region.blocks:
            region.blocks.append(Block())
        if self.body.implicit and not parser.is_terminated(region.blocks[-1]):
            region.blocks[-1].ops.append(_bare(self.body.terminator))
            region.blocks[-1].ops[-1].span = span
        return region

    def show(self, printer: Printer, parts: Parts) -> str:
        return listed(self.show_one(printer, parts, region) for region in parts.regions[self.body.name])

    def show_one(self, printer: Printer, parts: Parts, region: Region) -> str:
        named = parts.arguments is not None or any(slot.name in parts.values for slot in self.body.arguments or ())
        header = not named and bool(region.blocks and region.blocks[0].arguments)
        return printer.region(region, header=header, implicit=self.body.terminator if self.body.implicit else "")


def _bare(name: str) -> Op:
    """A terminator that was left out."""
    from foldproof.semantics.ir.table import lookup

    entry = lookup(name)
    bodies = entry.signature.regions if entry else ()
    return Op(name, regions=[Region([Block()]) for body in bodies if body.count == "one"])


class _Successor(Element):
    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, parser: Parser, parts: Parts) -> None:
        parts.successors[self.name] = [parser.successor()]

    def show(self, printer: Printer, parts: Parts) -> str:
        return printer.label(parts.successors[self.name][0])


_PIECE = re.compile(r"`[^`]+`|[\w-]+\([^()]*\)|custom<\w+>|\$\w+|[\w-]+|\)\?|\S")
_DIRECTIVES: dict[str, type[Element]] = {
    "type": _Types,
    "arrow": _Arrow,
    "functional-type": _FunctionalType,
    "bind": _Bind,
}


def compile_format(text: str, signature: Signature, custom: Mapping[str, Element]) -> Group:
    """Raises ValueError if the format names something that the signature lacks."""
    arguments = (slot for body in signature.regions for slot in body.arguments or ())
    slots = {f"${slot.name}": slot for slot in (*signature.operands, *signature.results, *arguments)}
    named: dict[str, Element] = {
        **{name: _Values(slot) for name, slot in slots.items()},
        **{f"${name}": _Attribute(name, kind) for name, kind in signature.attributes.items()},
        **{f"${body.name}": Regions(body) for body in signature.regions},
        **{f"${name}": _Successor(name) for name in signature.successors},
        **{f"custom<{name}>": element for name, element in custom.items()},
        "attr-dict": _Dictionary(keyword=False),
        "attr-dict-with-keyword": _Dictionary(keyword=True),
    }

    def group(pieces: Iterator[str]) -> Group:
        elements: list[Element] = []
        anchor = None
        for piece in pieces:
            if piece == ")?":
                return Group(elements, anchor or elements[0])
            if piece == "^":
                anchor = elements[-1]
            elif piece == "(":
                elements.append(group(pieces))
            elif piece[0] == "`":
                elements.append(_Literal(piece[1:-1]))
            elif piece[-1] == ")":
                directive, *names = re.findall(r"[$\w-]+", piece)
                elements.append(_DIRECTIVES[directive](*(slots[name] for name in names)))
            else:
                elements.append(named[piece])
        return Group(elements)

    try:
        return group(iter(_PIECE.findall(text)))
    except KeyError as error:
        raise ValueError(f"the format of {signature.name} has an unknown element, {error}") from None
