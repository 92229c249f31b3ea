"""The signatures and custom forms of `scf`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldproof.semantics.ir.attributes import DYNAMIC, DenseArray
from foldproof.semantics.ir.fields import Integers, Unit, read_integer
from foldproof.semantics.ir.formats import Element, Parts, Regions
from foldproof.semantics.ir.ops import SSA, Op, Region, integers_of
from foldproof.semantics.ir.signature import Body, Var, many, slots
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, INDEX, IntType, Type, listed

if TYPE_CHECKING:
    from foldproof.semantics.ir.parser import Parser
    from foldproof.semantics.ir.printer import Printer

_I64 = IntType(64)
_COUNTER = Var("T", ("int", "index"), containers=(), default=INDEX)
_INPUTS, _RESULTS = many(Var("A")), many(Var("R"))
_YIELDS = slots({"results": _RESULTS})
_CASES = Body("regions", (), "scf.yield", _YIELDS, count="many")
_BOUNDS = ("LowerBound", "UpperBound", "Step")


def _types(values: list[SSA]) -> list[Type]:
    return [value.type for value in values]


def _check_if(op: Op) -> None:
    if op.results and not op.regions[1].blocks:
        raise ValueError("it has results, so it needs an else")


def _check_index_switch(op: Op) -> None:
    cases = integers_of(op.attributes["cases"])
    if not len(set(cases)) == len(cases) == len(op.regions) - 1:
        raise ValueError("each case needs a value of its own")


def _check_parallel(op: Op) -> None:
    body = op.regions[0].blocks[0]
    if not body.arguments or set(integers_of(op.attributes["operandSegmentSizes"])[:3]) != {len(body.arguments)}:
        raise ValueError("each induction variable needs a lower bound, an upper bound and a step")


def _merge_reductions(op: Op) -> None:
    """Up to MLIR 17, each result had an `scf.reduce` of its own, and the body ended with `scf.yield`."""
    for block in (block for region in op.regions for block in region.blocks):
        if block.ops and block.ops[-1].name == "scf.yield" and not block.ops[-1].operands:
            reductions = [inner for inner in block.ops if inner.name == "scf.reduce"]
            operands = [value for inner in reductions for value in inner.operands]
            regions = [region for inner in reductions for region in inner.regions]
            merged = Op("scf.reduce", operands, regions=regions, span=block.ops[-1].span)
            block.ops = [*(inner for inner in block.ops[:-1] if inner.name != "scf.reduce"), merged]


def _check_reduce(op: Op) -> None:
    if len(op.regions) != len(op.operands):
        raise ValueError("each operand needs a region")
    for value, region in zip(op.operands, op.regions, strict=True):
        if _types(region.blocks[0].arguments + region.blocks[0].ops[-1].operands) != [value.type] * 3:
            raise ValueError(f"the region for {value.name} must take two values of {value.type}, and return one")


def _check_forall(op: Op) -> None:
    bounds = [integers_of(op.attributes[f"static{name}"]) for name in _BOUNDS]
    rank, dynamic = len(bounds[0]), integers_of(op.attributes["operandSegmentSizes"])[:3]
    if [(len(sizes), sizes.count(DYNAMIC)) for sizes in bounds] != [(rank, count) for count in dynamic]:
        raise ValueError("each induction variable needs a lower bound, an upper bound and a step")
    if _types(op.regions[0].blocks[0].arguments) != [INDEX] * rank + _types(op.results):
        raise ValueError("the body must take the induction variables and the shared outputs")


class _Cases(Element):
    """`case 1 { … } case 2 { … }`."""

    def read(self, parser: Parser, parts: Parts) -> None:
        values: list[int] = []
        regions: list[Region] = []
        while parser.accept("case"):
            values.append(read_integer(parser, _I64))
            regions.append(Regions(_CASES).read_one(parser, parts))
        parser.add_attributes(parts.attributes, [("cases", DenseArray(_I64, tuple(values)))])
        parts.regions[_CASES.name] = regions

    def show(self, printer: Printer, parts: Parts) -> str:
        cases = zip(integers_of(parts.attributes.pop("cases")), parts.regions[_CASES.name], strict=True)
        return " ".join(f"case {value} {printer.region(region)}" for value, region in cases)


class _ForallHeader(Element):
    """`(%i) in (4)` or `(%i) = (0) to (%n) step (1)`, then any `shared_outs(%a = %b) -> (type)`."""

    def read(self, parser: Parser, parts: Parts) -> None:
        def bounds(keyword: str, name: str) -> None:
            parser.expect(keyword)
            items = parser.enclosed("(", lambda: parser.value() if parser.at("%") else read_integer(parser, _I64))
            parts.values[name] = [item for item in items if isinstance(item, str)]
            static[name] = tuple(DYNAMIC if isinstance(item, str) else item for item in items)

        counters = parser.enclosed("(", parser.value)
        static = {"LowerBound": (0,) * len(counters), "Step": (1,) * len(counters)}
        if parser.at("in"):
            bounds("in", "UpperBound")
        else:
            for keyword, name in zip(("=", "to", "step"), _BOUNDS, strict=True):
                bounds(keyword, name)
        parts.attributes.update({f"static{name}": DenseArray(_I64, sizes) for name, sizes in static.items()})
        shared = parser.assignments() if parser.accept("shared_outs") else []
        parts.values["outputs"] = [output for _, output in shared]
        parts.types["outputs"] = types = parser.arrow()
        parts.arguments = [SSA(name, INDEX) for name in counters] + list(map(SSA, dict(shared), types))

    def show(self, printer: Printer, parts: Parts) -> str:
        def bounds(name: str) -> str:
            given, sizes = iter(parts.values[name]), integers_of(parts.attributes.pop(f"static{name}"))
            return listed(next(given) if size == DYNAMIC else size for size in sizes)

        parts.arguments = parts.regions["body"][0].blocks[0].arguments
        names, outputs = [printer.name(value) for value in parts.arguments], parts.values["outputs"]
        rank = len(names) - len(outputs)
        text = "({}) = ({}) to ({}) step ({})".format(listed(names[:rank]), *map(bounds, _BOUNDS))
        shared = listed(f"{name} = {output}" for name, output in zip(names[rank:], outputs, strict=True))
        return f"{text} shared_outs({shared}) -> ({listed(parts.types['results'])})" if shared else text


define(
    "scf.yield",
    "attr-dict ($values^ `:` type($values))?",
    {"values": _RESULTS},
    traits="terminator",
    parents="scf.execute_region scf.for scf.if scf.index_switch scf.while",
)
define(
    "scf.for",
    "($unsignedCmp)? $counter `=` $lower `to` $upper `step` $step"
    " (`iter_args` bind($carried, $inits)^ arrow($results))? (`:` type($lower)^)? $body attr-dict",
    {"lower": _COUNTER, "upper": _COUNTER, "step": _COUNTER, "inits": _RESULTS},
    {"results": _RESULTS},
    {"unsignedCmp": Unit("unsigned")},
    regions=[Body("body", slots({"counter": _COUNTER, "carried": _RESULTS}), "scf.yield", _YIELDS, implicit=True)],
)
define(
    "scf.if",
    "$condition arrow($results) $then (`else` $else^)? attr-dict",
    {"condition": I1},
    {"results": _RESULTS},
    regions=[
        Body("then", (), "scf.yield", _YIELDS, implicit=True),
        Body("else", (), "scf.yield", _YIELDS, implicit=True, count="optional"),
    ],
    check=_check_if,
)
define(
    "scf.while",
    "(bind($carried, $inits))? `:` functional-type($inits, $results) $before `do` $after attr-dict-with-keyword",
    {"inits": _INPUTS},
    {"results": _RESULTS},
    regions=[
        Body("before", slots({"carried": _INPUTS}), "scf.condition", slots({"condition": I1, "results": _RESULTS})),
        Body("after", slots({"forwarded": _RESULTS}), "scf.yield", slots({"carried": _INPUTS})),
    ],
)
define(
    "scf.condition",
    "`(` $condition `)` attr-dict ($values^ `:` type($values))?",
    {"condition": I1, "values": _RESULTS},
    traits="terminator",
    parents="scf.while",
)
define(
    "scf.execute_region",
    "arrow($results) ($no_inline)? $body attr-dict",
    results={"results": _RESULTS},
    attributes={"no_inline": Unit("no_inline")},
    regions=[Body("body", (), "scf.yield", _YIELDS, single_block=False)],
)
define(
    "scf.index_switch",
    "$index attr-dict (`->` type($results)^)? custom<cases> `default` $default",
    {"index": INDEX},
    {"results": _RESULTS},
    {"cases": Integers(_I64)},
    regions=[Body("default", (), "scf.yield", _YIELDS), _CASES],
    check=_check_index_switch,
    custom={"cases": _Cases()},
)
define(
    "scf.parallel",
    "`(` $counters `)` `=` `(` $lower `)` `to` `(` $upper `)` `step` `(` $step `)` (`init` `(` $inits^ `)`)?"
    " arrow($results) $body attr-dict",
    {"lower": many(INDEX), "upper": many(INDEX), "step": many(INDEX), "inits": _RESULTS},
    {"results": _RESULTS},
    regions=[Body("body", slots({"counters": many(INDEX)}), "scf.reduce", _YIELDS, implicit=True)],
    check=_check_parallel,
    upgrade=_merge_reductions,
)
define(
    "scf.reduce",
    "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict",
    {"values": _RESULTS},
    regions=[Body("reductions", None, "scf.reduce.return", count="many")],
    traits="terminator",
    parents="scf.parallel",
    check=_check_reduce,
)
define(
    "scf.reduce.return",
    "$value attr-dict `:` type($value)",
    {"value": Var("T")},
    traits="terminator",
    parents="scf.reduce",
)
define(
    "scf.forall",
    "custom<header> $body attr-dict",
    {**dict.fromkeys(_BOUNDS, many(INDEX)), "outputs": _RESULTS},
    {"results": _RESULTS},
    {f"static{name}": Integers(_I64) for name in _BOUNDS},
    regions=[Body("body", None, "scf.forall.in_parallel", implicit=True)],
    check=_check_forall,
    custom={"header": _ForallHeader()},
)
define(
    "scf.forall.in_parallel",
    "$body attr-dict",
    regions=[Body("body")],
    traits="terminator graph",
    parents="scf.forall",
)
