"""The signatures and custom forms of `arith`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from foldproof.semantics.ir.attributes import DenseElements, FloatAttr, IntAttr, OtherAttr
from foldproof.semantics.ir.fields import Choice, Field, Flags, Typed, Unit, numbered
from foldproof.semantics.ir.formats import Element, Parts
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.signature import Like, Relation, Var, kind_of
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, MemRefType, TensorType, VectorType, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.parser import Parser
    from foldproof.semantics.ir.printer import Printer

ANY = Var("T")
INTEGER = Var("T", ("int", "index"))
FLOAT = Var("T", ("float",))
OVERFLOW = Flags("overflow", "#arith.overflow", ("nsw", "nuw"), default=OtherAttr("#arith.overflow", "none"))
FASTMATH = Flags(
    "fastmath",
    "#arith.fastmath",
    ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"),
    separator=",",
    everything="fast",
    default=OtherAttr("#arith.fastmath", "none"),
)
_OPTIONAL_FASTMATH = replace(FASTMATH, default=None, optional=True)
_ROUNDING = Choice(numbered("to_nearest_even downward upward toward_zero to_nearest_away", 32), optional=True)


def define_uniform(names: str, type: Var, operands: str, attributes: dict[str, Field] | None = None) -> None:
    """Ops whose operands and result all have one type."""
    values = " `,` ".join(f"${name}" for name in operands.split())
    format = f"{values} {_flags(attributes)} attr-dict `:` type($result)"
    define(names, format, dict.fromkeys(operands.split(), type), {"result": type}, attributes)


def _flags(attributes: dict[str, Field] | None) -> str:
    return " ".join(f"(${name})?" for name in attributes or ())


def _define_cast(
    names: str, source: str, target: str, relation: str = "", attributes: dict[str, Field] | None = None
) -> None:
    on_memrefs = relation in ("one_index", "same_width")
    containers = (VectorType, TensorType, MemRefType) if on_memrefs else (VectorType, TensorType)
    a, b = Var("A", tuple(source.split()), containers), Var("B", tuple(target.split()), containers)
    relations = {
        "": [],
        "widens": [Relation("wider", b, a)],
        "narrows": [Relation("wider", a, b)],
        "one_index": [Relation("one_index", a, b)],
        "same_width": [Relation("same_width", a, b)],
    }[relation]
    format = f"$in {_flags(attributes)} attr-dict `:` type($in) `to` type($out)"
    define(names, format, {"in": a}, {"out": b}, attributes, relations=[Relation("same_shape", a, b), *relations])


def _check_constant(op: Op) -> None:
    value = op.attributes["value"]
    if kind_of(op.type) == "signed":
        raise ValueError(f"an integer constant must be signless, not {op.type}")
    if not isinstance(value, IntAttr | FloatAttr | DenseElements | OtherAttr):
        raise ValueError("the value must be a number or a list of elements")
    if isinstance(op.type, VectorType) and op.type.scalable and len(getattr(value, "values", ())) > 1:
        raise ValueError("a constant of a scalable vector must be a splat")


class _SelectTypes(Element):
    """The type of the result, after that of the condition if it is not `i1`."""

    def read(self, parser: Parser, parts: Parts) -> None:
        first = parser.type()
        condition, result = (first, parser.type()) if parser.accept(",") else (I1, first)
        parts.types.update(condition=(condition,), result=(result,))

    def show(self, printer: Printer, parts: Parts) -> str:
        condition, result = parts.types["condition"], parts.types["result"]
        return listed(result if condition == (I1,) else condition + result)


define("arith.constant", "attr-dict $value", {}, {"result": ANY}, {"value": Typed(ANY)}, check=_check_constant)

define_uniform("arith.addi subi muli shli", INTEGER, "lhs rhs", {"overflowFlags": OVERFLOW})
define_uniform("arith.divui divsi shrui shrsi", INTEGER, "lhs rhs", {"isExact": Unit("exact")})
define_uniform("arith.ceildivui ceildivsi floordivsi remui remsi", INTEGER, "lhs rhs")
define_uniform("arith.andi ori xori maxsi maxui minsi minui", INTEGER, "lhs rhs")
define(
    "arith.addui_extended",
    "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)",
    {"lhs": INTEGER, "rhs": INTEGER},
    {"sum": INTEGER, "overflow": Like(INTEGER, I1)},
)
define(
    "arith.mulsi_extended mului_extended",
    "$lhs `,` $rhs attr-dict `:` type($lhs)",
    {"lhs": INTEGER, "rhs": INTEGER},
    {"low": INTEGER, "high": INTEGER},
)

define_uniform("arith.negf", FLOAT, "operand", {"fastmath": FASTMATH})
define_uniform("arith.addf subf mulf divf remf", FLOAT, "lhs rhs", {"fastmath": FASTMATH})
define_uniform("arith.maximumf minimumf maxnumf minnumf", FLOAT, "lhs rhs", {"fastmath": FASTMATH})

_define_cast("arith.extui extsi", "int", "int", "widens")
_define_cast("arith.trunci", "int", "int", "narrows", {"overflowFlags": OVERFLOW})
_define_cast("arith.extf", "float", "float", "widens", {"fastmath": _OPTIONAL_FASTMATH})
_define_cast("arith.truncf", "float", "float", "narrows", {"roundingmode": _ROUNDING, "fastmath": _OPTIONAL_FASTMATH})
_define_cast("arith.uitofp sitofp", "int", "float")
_define_cast("arith.fptoui fptosi", "float", "int")
_define_cast("arith.index_cast index_castui", "int index", "int index", "one_index")
_define_cast("arith.bitcast", "int float", "int float", "same_width")

_IN, _SCALE, _OUT = (Var(name, ("float",)) for name in "ASB")
for _name, _wider, _attributes in (
    ("arith.scaling_extf", Relation("wider", _OUT, _IN), dict[str, Field]()),
    ("arith.scaling_truncf", Relation("wider", _IN, _OUT), dict[str, Field](roundingmode=_ROUNDING)),
):
    _attributes["fastmath"] = _OPTIONAL_FASTMATH
    define(
        _name,
        f"$in `,` $scale {_flags(_attributes)} attr-dict `:` type($in) `,` type($scale) `to` type($out)",
        {"in": _IN, "scale": _SCALE},
        {"out": _OUT},
        _attributes,
        relations=[Relation("same_shape", _IN, _OUT), _wider],
    )

define(
    "arith.cmpi",
    "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)",
    {"lhs": INTEGER, "rhs": INTEGER},
    {"result": Like(INTEGER, I1)},
    {"predicate": Choice(numbered("eq ne slt sle sgt sge ult ule ugt uge"))},
)
define(
    "arith.cmpf",
    "$predicate `,` $lhs `,` $rhs ($fastmath)? attr-dict `:` type($lhs)",
    {"lhs": FLOAT, "rhs": FLOAT},
    {"result": Like(FLOAT, I1)},
    {
        "predicate": Choice(numbered("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")),
        "fastmath": FASTMATH,
    },
)
_CONDITION = Var("C", ("int",), default=I1)
define(
    "arith.select",
    "$condition `,` $true_value `,` $false_value attr-dict `:` custom<types>",
    {"condition": _CONDITION, "true_value": ANY, "false_value": ANY},
    {"result": ANY},
    relations=[Relation("selects", _CONDITION, ANY)],
    custom={"types": _SelectTypes()},
)
