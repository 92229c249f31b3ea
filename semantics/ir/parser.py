"""Reads ops, blocks and regions, in generic form or by the table of formats, and verifies each op as it is read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir import verifier
from foldproof.semantics.ir.attributes import Attribute, DenseArray
from foldproof.semantics.ir.dominance import check_dominance
from foldproof.semantics.ir.formats import Parts
from foldproof.semantics.ir.limits import MAX_NESTING
from foldproof.semantics.ir.literals import LiteralReader
from foldproof.semantics.ir.names import Labels, Values
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.scanner import BLANK, QUOTED, SUFFIX, WORD
from foldproof.semantics.ir.table import Entry, lookup, signatures
from foldproof.semantics.ir.types import FunctionType, IntType, Type

_VALUE = re.compile(rf"(%{SUFFIX}(?:#[0-9]++)?)")
_DEFINED = re.compile(rf"%{SUFFIX}")
_COUNT = re.compile(r"[1-9][0-9]{0,5}")
_LABEL = re.compile(rf"\^{SUFFIX}")
_OP_NAME = re.compile(f'{WORD.pattern}|(?!""){QUOTED}')
_LINE = re.compile(
    rf"(?:(%{SUFFIX}) = )?+((?:[^\n /]{{1,200}}+| (?!loc\(|[ /\n])){{1,200}}+){BLANK.pattern}(?=([\w$.]++|.|$))"
)
"""An op's one result, the rest of its line up to any location or comment, and the token after that."""
_COMPLETE = ("arith", "builtin", "cf", "func", "index", "math", "scf", "ub")
_RENAMED = {"operand_segment_sizes": "operandSegmentSizes", "result_segment_sizes": "resultSegmentSizes"}


class NeedsTool(InputError):
    """The text has custom syntax that only mlir-opt can read."""


class _Draft(NamedTuple):
    """An op before its names are looked up."""

    op: Op
    operands: Sequence[str]
    operand_types: Sequence[Type]
    result_types: Sequence[Type]


class Parser(LiteralReader):
    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        super().__init__(text, file, first_line)
        self.values = Values(self)
        self.located: list[tuple[Op | SSA, str]] = []
        self._labels = Labels(self)
        self._nesting = 0
        self._seen: dict[tuple[str, ...], _Draft] = {}

    def value(self) -> str:
        return self.take(_VALUE, "a value such as %x")[0]

    def successor(self) -> Block:
        start = self.pos
        return self._labels.use(self.take(_LABEL, "a block such as ^bb1")[0], start)

    def argument(self) -> SSA:
        """`%name: type`."""
        name = self.take(_DEFINED, "an argument such as %x")[0]
        self.expect(":")
        return SSA(name, self.type())

    def assignments(self) -> list[tuple[str, str]]:
        """`(%argument = %value, …)`."""

        def pair() -> tuple[str, str]:
            argument = self.take(_DEFINED, "an argument such as %x")[0]
            self.expect("=")
            return argument, self.value()

        return self.enclosed("(", pair)

    def arrow(self) -> tuple[Type, ...]:
        """`-> type`, `-> (types)` or nothing."""
        if not self.accept("->"):
            return ()
        return tuple(self.enclosed("(", self.type)) if self.at("(") else (self.type(),)

    def function_type(self) -> FunctionType:
        start, type = self.pos, self.type()
        if not isinstance(type, FunctionType):
            raise self.error(f"expected a function type such as (i32) -> i32, found {type}", start)
        return type

    def locate(self, item: Op | SSA) -> None:
        """Read a `loc(…)`, if there is one."""
        if self.text.startswith("loc", self.pos) and self.at("loc"):
            self.located.append((item, self.location()))

    def add_attributes(self, attributes: dict[str, Attribute], entries: Iterable[tuple[str, Attribute]]) -> None:
        for name, value in entries:
            if attributes.setdefault(_RENAMED.get(name, name), value) is not value:
                raise self.error(f"the attribute {name} is given twice", self.end - 1)

    def is_terminated(self, block: Block) -> bool:
        return bool(block.ops) and "terminator" in verifier.traits(block.ops[-1].name)

    def region(self, parent: str, arguments: list[SSA] | None = None) -> Region:
        """`{ blocks }`. `arguments` are those of the entry block, when the op's own syntax has named them."""
        start = self.pos
        self.expect("{")
        if self._nesting == MAX_NESTING:
            raise self.error(f"regions are nested deeper than the limit of {MAX_NESTING}", start)
        outer = self.values, self._labels, self._nesting
        isolated = "isolated" in verifier.traits(parent)
        values = self.values = Values(self) if isolated else self.values
        self._labels, self._nesting, visible = Labels(self), self._nesting + 1, len(values.visible)
        try:
            region = Region(self._blocks(parent, arguments, start))
            self._labels.close()
            values.out_of_order |= len(region.blocks) > 1
            if isolated:
                self.close(region, parent)
            values.leave(visible)
        finally:
            self.values, self._labels, self._nesting = outer
        return region

    def close(self, region: Region, parent: str) -> None:
        """Check the uses in a region that sees no value from outside."""
        self.values.close()
        if self.values.out_of_order:
            check_dominance(region, parent)

    def statement(self, parent: str, block: Block) -> None:
        block.ops.append(self.op())

    def _blocks(self, parent: str, arguments: list[SSA] | None, start: int) -> list[Block]:
        blocks = []
        if arguments or not (self.at("^") or self.at("}")):
            if self.at("^"):
                raise self.error("the entry block takes no label, since its arguments are named above")
            blocks.append(Block("", [self.values.define(argument, start) for argument in arguments or ()]))
        while (mark := self.text[self.pos : self.pos + 1]) != "}":
            if not mark:
                raise self.error("this '{' is never closed", start)
            if mark == "^":
                blocks.append(self._block_header())
            else:
                self.statement(parent, blocks[-1])
        self.advance(self.pos + 1)
        return blocks

    def _block_header(self) -> Block:
        def argument() -> SSA:
            start = self.pos
            value = self.values.define(self.argument(), start)
            self.locate(value)
            return value

        start = self.pos
        block = self._labels.define(self.take(_LABEL, "a block such as ^bb1")[0], start)
        block.arguments = self.enclosed("(", argument) if self.at("(") else []
        self.expect(":")
        return block

    def op(self) -> Op:
        """Most lines differ from an earlier one only in the names of values; those are not parsed or verified again.

        That is sound because no format looks further ahead than one token, and the key holds that token.
        """
        start = self.pos
        line = _LINE.match(self.text, start)
        pieces = _VALUE.split(line[2]) if line else []
        key = (line[3], *pieces[::2]) if line else ()
        if line and (seen := self._seen.get(key)) and (line[1] is None or len(seen.result_types) == 1):
            self.end, self.pos = line.end(2), line.end()
            op = Op(seen.op.name, [], [], seen.op.attributes.copy(), properties=seen.op.properties)
            op.span = self.span(start)
            self._link(op, pieces[1::2], [line[1]] if line[1] else [], seen, start)
        else:
            groups = self._result_groups()
            name_start = self.pos
            draft = self._draft(start)
            op = draft.op
            op.span = self.span(start)
            if groups and (named := sum(count for _, count in groups)) != len(draft.result_types):
                raise self.error(f"{op.name} has {len(draft.result_types)} results, not {named}", start)
            names = [f"{name}#{n}" if count > 1 else name for name, count in groups for n in range(count)]
            self._link(op, draft.operands, names, draft, start)
            verifier.verify(op)
            is_line = line and line.span(2) == (name_start, self.end) and pieces[1::2] == draft.operands
            if is_line and not op.regions and not op.successors and len(set(draft.operands)) == len(draft.operands):
                self._seen[key] = draft
        self.locate(op)
        return op

    def _link(self, op: Op, operands: Sequence[str], results: Sequence[str], draft: _Draft, start: int) -> None:
        values = self.values
        op.operands = [values.use(name, type, start) for name, type in zip(operands, draft.operand_types, strict=True)]
        if results:
            op.results = [values.define(value, start) for value in map(SSA, results, draft.result_types)]
        elif draft.result_types:
            op.results = [SSA("%_", type) for type in draft.result_types]

    def _result_groups(self) -> list[tuple[str, int]]:
        """`%a, %b:2 =`, as each name with its number of results."""

        def group() -> tuple[str, int]:
            name = self.take(_DEFINED, "a name such as %x")[0]
            return name, int(self.take(_COUNT, "a number of results")[0]) if self.accept(":") else 1

        if not self.at("%"):
            return []
        groups = self.separated(group)
        self.expect("=")
        return groups

    def _draft(self, start: int) -> _Draft:
        self.end = self.pos
        name = self.take(_OP_NAME, "an op")[0]
        if name[0] == '"':
            return self._generic(self.name(name))
        entry = lookup(name) if "." in name else lookup(f"func.{name}") or lookup(f"builtin.{name}")
        if entry is None:
            raise self._unknown(name)
        try:
            return self._custom(entry)
        except ValueError as error:
            raise self.error(f"{entry.signature.name}: {error}", start) from None

    def _unknown(self, name: str) -> InputError:
        from difflib import get_close_matches

        dialect, span = name.partition(".")[0], self.span(self.end - len(name))
        if "." in name and dialect not in _COMPLETE:
            return NeedsTool(f"only mlir-opt can read the custom form of {name}", span)
        close = get_close_matches(name[:80], [known.name for known in signatures(dialect if "." in name else None)], 1)
        return InputError(f"there is no op {name[:80]}" + (f"; did you mean {close[0]}?" if close else ""), span)

    def _generic(self, name: str) -> _Draft:
        op = Op(name)
        operands = self.enclosed("(", self.value)
        if self.at("["):
            op.successors = self.enclosed("[", self.successor)
        if self.accept("<"):
            if self.at("{"):
                self.add_attributes(op.attributes, self.dictionary().entries)
            else:
                op.attributes[""] = self.attribute()
            op.properties = frozenset(op.attributes)
            self.expect(">")
        if self.at("("):
            op.regions = self.enclosed("(", lambda: self.region(name))
        if self.at("{"):
            self.add_attributes(op.attributes, self.dictionary().entries)
        self.expect(":")
        start, type = self.pos, self.function_type()
        if len(operands) != len(type.inputs):
            raise self.error(f"{name} has {len(operands)} operands and {len(type.inputs)} operand types", start)
        return _Draft(op, operands, type.inputs, type.results)

    def _custom(self, entry: Entry) -> _Draft:
        signature, parts = entry.signature, Parts(entry.signature)
        entry.form.read(self, parts)
        op = Op(signature.name, attributes=parts.attributes)
        groups = [parts.values.get(slot.name, ()) for slot in signature.operands]
        if signature.segmented:
            op.attributes["operandSegmentSizes"] = DenseArray(IntType(32), tuple(map(len, groups)))
        if signature.regions:
            absent = {body.name: [] if body.count == "many" else [Region()] for body in signature.regions}
            op.regions = [region for regions in (absent | parts.regions).values() for region in regions]
        if signature.successors:
            op.successors = [block for name in signature.successors for block in parts.successors[name]]
        types = parts.types_of((*signature.operands, *signature.results))
        return _Draft(
            op,
            [name for group in groups for name in group],
            [type for group in types[: len(groups)] for type in group],
            [type for group in types[len(groups) :] for type in group],
        )
