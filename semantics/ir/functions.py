"""The syntax and the checks that every dialect's functions, calls and returns share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import ArrayAttr, Attribute, DictAttr, StringAttr, SymbolRef, TypeAttr
from foldproof.semantics.ir.fields import Choice, Field, SymbolName
from foldproof.semantics.ir.formats import Element, Parts
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.signature import Body, Var, many
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import FunctionType, Type, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.parser import Parser
    from foldproof.semantics.ir.printer import Printer

VISIBILITY = Choice({word: StringAttr(word) for word in ("public", "private", "nested")}, optional=True)
_NO_ATTRIBUTES = DictAttr(())


def define_functions(dialect: str) -> None:
    """Add `dialect.func`, `dialect.return` and `dialect.call`, written as those of `func` are."""
    define(
        f"{dialect}.func",
        "($sym_visibility)? $sym_name custom<type> attr-dict-with-keyword ($body)?",
        attributes={
            "sym_name": SymbolName(),
            "sym_visibility": VISIBILITY,
            "function_type": Field(kind=TypeAttr),
            "arg_attrs": Field(kind=ArrayAttr, optional=True),
            "res_attrs": Field(kind=ArrayAttr, optional=True),
        },
        regions=[Body("body", arguments=None, single_block=False, count="optional")],
        traits="function isolated",
        check=partial(_check_function, f"{dialect}.return"),
        custom={"type": _FunctionHeader()},
    )
    define(
        f"{dialect}.return",
        "attr-dict ($values^ `:` type($values))?",
        {"values": many(Var("T"))},
        traits="terminator",
        parents=f"{dialect}.func",
    )
    define(
        f"{dialect}.call",
        "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)",
        {"arguments": many(Var("A"))},
        {"results": many(Var("R"))},
        {"callee": Field(kind=SymbolRef)},
        traits="call",
    )


class _FunctionHeader(Element):
    """`(%x: type {attributes}, …) -> (type {attributes}, …)`. A declaration names no arguments."""

    def read(self, parser: Parser, parts: Parts) -> None:
        named: list[SSA] = []

        def item(may_be_named: bool) -> tuple[Type, DictAttr]:
            value = parser.argument() if may_be_named and parser.at("%") else SSA("", parser.type())
            attributes = parser.dictionary() if parser.at("{") else _NO_ATTRIBUTES
            parser.locate(value)
            named.extend([value] if value.name else [])
            return value.type, attributes

        inputs, results = parser.enclosed("(", lambda: item(True)), []
        if named and len(named) != len(inputs):
            raise ValueError("name all of the arguments, or none")
        if parser.accept("->"):
            results = parser.enclosed("(", lambda: item(False)) if parser.at("(") else [(parser.type(), _NO_ATTRIBUTES)]
        parts.arguments = named
        type = FunctionType(tuple([type for type, _ in inputs]), tuple([type for type, _ in results]))
        parts.attributes["function_type"] = TypeAttr(type)
        for name, items in (("arg_attrs", inputs), ("res_attrs", results)):
            if any(attributes.entries for _, attributes in items):
                parts.attributes[name] = ArrayAttr(tuple(attributes for _, attributes in items))

    def show(self, printer: Printer, parts: Parts) -> str:
        def annotated(items: Sequence[object], name: str) -> str:
            given = parts.attributes.get(name)
            if not isinstance(given, ArrayAttr) or set(given.items) <= {_NO_ATTRIBUTES}:
                return listed(items)
            del parts.attributes[name]
            return listed(f"{item} {extra}".removesuffix(" {}") for item, extra in zip(items, given.items, strict=True))

        type, blocks = _function_type(parts.attributes.pop("function_type")), parts.regions["body"][0].blocks
        parts.arguments = blocks[0].arguments if blocks else []
        inputs = [f"{printer.name(value)}: {value.type}" for value in parts.arguments] or type.inputs
        text, results = f"({annotated(inputs, 'arg_attrs')})", annotated(type.results, "res_attrs")
        bare = len(type.results) == 1 and results[0] != "(" and results[-1] != "}"
        return f"{text} -> {results if bare else f'({results})'}" if results else text


def _function_type(attribute: Attribute) -> FunctionType:
    if not isinstance(attribute, TypeAttr) or not isinstance(attribute.type, FunctionType):
        raise ValueError("function_type must be a function type")
    return attribute.type


def _check_function(returns: str, op: Op) -> None:
    type, blocks = _function_type(op.attributes["function_type"]), op.regions[0].blocks
    for name, types in (("arg_attrs", type.inputs), ("res_attrs", type.results)):
        given = op.attributes.get(name)
        if isinstance(given, ArrayAttr) and [item.__class__ for item in given.items] != [DictAttr] * len(types):
            raise ValueError(f"{name} must hold {len(types)} dictionaries")
    if blocks and tuple([value.type for value in blocks[0].arguments]) != type.inputs:
        raise ValueError(f"the entry block must take ({listed(type.inputs)})")
    for last in (block.ops[-1] for block in blocks):
        returned = tuple([value.type for value in last.operands])
        if last.name == returns and returned != type.results:
            message = f"this returns ({listed(returned)}), but the function declares ({listed(type.results)})"
            raise InputError(message, last.span)
