"""The signatures and custom forms of `cf`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from foldproof.semantics.ir.attributes import DenseArray, DenseElements, StringAttr
from foldproof.semantics.ir.fields import Field, Integers, read_integer
from foldproof.semantics.ir.formats import Element, Parts
from foldproof.semantics.ir.numbers import stored
from foldproof.semantics.ir.ops import Block, Op, integers_of
from foldproof.semantics.ir.signature import Var, many
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, IntType, Type, VectorType, element_of, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.parser import Parser
    from foldproof.semantics.ir.printer import Printer

_I32 = IntType(32)
_FIRST, _SECOND = many(Var("A")), many(Var("B"))


def _check_edges(op: Op, start: int, sizes: Sequence[int]) -> None:
    """From `start` on, the operands go to the successors, so many to each."""
    if len(sizes) != len(op.successors) or start + sum(sizes) != len(op.operands) or min(sizes) < 0:
        raise ValueError("the operands do not match the successors")
    for block, (first, end) in zip(op.successors, pairwise(accumulate(sizes, initial=start)), strict=True):
        given, taken = ([value.type for value in values] for values in (op.operands[first:end], block.arguments))
        if given != taken:
            raise ValueError(f"{block.label} takes ({listed(taken)}), but is given ({listed(given)})")


def _check_switch(op: Op) -> None:
    sizes, values = integers_of(op.attributes["case_operand_segments"]), op.attributes.get("case_values")
    type = values.type if isinstance(values, DenseElements) else VectorType((0,), op.operands[0].type)
    if getattr(type, "shape", None) != (len(sizes),) or element_of(type) != op.operands[0].type:
        raise ValueError(f"each case needs a value of {op.operands[0].type}")
    _check_edges(op, 1, (integers_of(op.attributes["operandSegmentSizes"])[1], *sizes))


class _Cases(Element):
    """`default: ^a(%x : type), 1: ^b, …`."""

    def read(self, parser: Parser, parts: Parts) -> None:
        def edge() -> tuple[Block, list[str], list[Type]]:
            parser.expect(":")
            block, names, types = parser.successor(), [], []
            if parser.accept("("):
                names = parser.separated(parser.value)
                parser.expect(":")
                types = parser.separated(parser.type)
                parser.expect(")")
            if len(names) != len(types):
                raise ValueError(f"{block.label} is given {len(names)} values and {len(types)} types")
            return block, names, types

        parser.expect("default")
        edges, values, (flag,) = [edge()], [], parts.types["flag"]
        while parser.accept(","):
            values.append(read_integer(parser, flag))
            edges.append(edge())
        parts.successors["targets"] = [block for block, _, _ in edges]
        for name, group in (("default", edges[:1]), ("cases", edges[1:])):
            parts.values[name] = [value for _, names, _ in group for value in names]
            parts.types[name] = tuple(type for _, _, types in group for type in types)
        parts.attributes["case_operand_segments"] = DenseArray(_I32, tuple(len(names) for _, names, _ in edges[1:]))
        if values:
            parts.attributes["case_values"] = DenseElements(VectorType((len(values),), flag), stored(values, flag))

    def show(self, printer: Printer, parts: Parts) -> str:
        values = integers_of(parts.attributes.pop("case_values")) if "case_values" in parts.attributes else ()
        del parts.attributes["case_operand_segments"]
        names, edges = iter([*parts.values["default"], *parts.values["cases"]]), []
        for value, block in zip(("default", *values), parts.successors["targets"], strict=True):
            given = listed([next(names) for _ in block.arguments])
            types = listed(argument.type for argument in block.arguments)
            edges.append(f"{value}: {printer.label(block)}" + (f"({given} : {types})" if given else ""))
        return listed(edges)


define("cf.assert", "$condition `,` $msg attr-dict", {"condition": I1}, {}, {"msg": Field(kind=StringAttr)})
define(
    "cf.br",
    "$target (`(` $values^ `:` type($values) `)`)? attr-dict",
    {"values": _FIRST},
    successors=["target"],
    traits="terminator",
    check=lambda op: _check_edges(op, 0, [len(op.operands)]),
)
define(
    "cf.cond_br",
    "$condition (`weights` `(` $branch_weights^ `)`)? `,` $then (`(` $if_true^ `:` type($if_true) `)`)?"
    " `,` $else (`(` $if_false^ `:` type($if_false) `)`)? attr-dict",
    {"condition": I1, "if_true": _FIRST, "if_false": _SECOND},
    attributes={"branch_weights": Integers(_I32, optional=True)},
    successors=["then", "else"],
    traits="terminator",
    check=lambda op: _check_edges(op, 1, integers_of(op.attributes["operandSegmentSizes"])[1:]),
)
define(
    "cf.switch",
    "$flag `:` type($flag) `,` `[` custom<cases> `]` attr-dict",
    {"flag": Var("T", ("int", "signed"), containers=()), "default": _FIRST, "cases": _SECOND},
    attributes={"case_operand_segments": Integers(_I32), "case_values": Field(kind=DenseElements, optional=True)},
    successors=["targets"],
    traits="terminator",
    check=_check_switch,
    custom={"cases": _Cases()},
)
