"""MLIR text in, a verified module out. A function with an error is left out, and the others are still read."""

from __future__ import annotations

import re
from dataclasses import dataclass

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir import verifier
from foldproof.semantics.ir.attributes import Attribute
from foldproof.semantics.ir.literals import LiteralReader
from foldproof.semantics.ir.numbers import PURPOSE, Purpose
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.parser import NeedsTool, Parser
from foldproof.semantics.ir.scanner import QUOTED, SKIPPED, WORD, plain
from foldproof.semantics.ir.symbols import faulty_functions
from foldproof.semantics.ir.types import Type
from foldproof.semantics.program import symbol_name

__all__ = ["Broken", "NeedsTool", "Parsed", "Purpose", "read", "read_attribute", "read_type", "split_chunks"]

_FUNCTION = re.compile(r'(?:\w++\.)?func\b(?!\.)|"\w++\.func"')
_CUSTOM_NAME = re.compile(rf"[\w.\s]*+@({WORD.pattern}|{QUOTED})")
_GENERIC_NAME = re.compile(rf"sym_name\s*+=\s*+({QUOTED})")
_LANDMARK = re.compile(
    rf"{SKIPPED}|(?:\n|(?<=\}}))[ \t]*+(?=(?P<function>{_FUNCTION.pattern})"
    r'|(?P<other>[#!][\w$.]++\s*=|module\b|"?(?!func\.|scf\.|cf\.)\w++\.\w|\{-\#))|[{}]'
)


@dataclass(frozen=True, slots=True)
class Broken:
    name: str
    error: InputError


@dataclass(frozen=True, slots=True)
class Parsed:
    module: Op
    broken: list[Broken]
    """In the order of the text."""


def read(text: str, file: str, first_line: int = 1, purpose: Purpose = "unknown") -> Parsed:
    """Raises InputError when nothing can be read, and NeedsTool at custom syntax that the table lacks."""
    outer = PURPOSE.set(purpose)
    try:
        return _ModuleReader(text, file, first_line).read()
    finally:
        PURPOSE.reset(outer)


def split_chunks(text: str) -> list[tuple[int, str]]:
    """The parts between lines that end in `// -----`, each with the number of its first line."""
    chunks, line = [], 1
    for chunk in re.split(r"(?m)// -----[ \t]*+$", plain(text)):
        chunks.append((line, chunk))
        line += chunk.count("\n")
    return chunks


def read_type(text: str) -> Type:
    reader = LiteralReader(text, "<type>")
    type = reader.type()
    _expect_end(reader)
    return type


def read_attribute(text: str) -> Attribute:
    reader = LiteralReader(text, "<attribute>")
    attribute = reader.attribute()
    _expect_end(reader)
    return attribute


def _expect_end(reader: LiteralReader) -> None:
    if reader.pos < len(reader.text):
        raise reader.expected("nothing more")


def _is_module(name: str) -> bool:
    return name.endswith(".module")


class _ModuleReader(Parser):
    def __init__(self, text: str, file: str, first_line: int) -> None:
        super().__init__(text, file, first_line)
        self._broken: list[Broken] = []
        self._unreadable: dict[Block, set[str]] = {}
        self._top = Block()

    def read(self) -> Parsed:
        try:
            module = self._module()
        except InputError as error:
            # After a function with an error, what follows may only seem wrong.
            raise error if isinstance(error, NeedsTool) or not self._broken else self._broken[0].error from None
        for item, location in self.located:
            item.origin = self.origin(location)
        return Parsed(
            module, sorted(self._broken, key=lambda broken: broken.error.span.line if broken.error.span else 0)
        )

    def _module(self) -> Op:
        top = self._top
        while self.pos < len(self.text):
            if self.at("#") or self.at("!"):
                self.alias()
            elif self.at("{-#"):
                self.balanced()
            else:
                self.statement("builtin.module", top)
        module = Op("builtin.module", regions=[Region([top])], span=self.span(0))
        self.close(module.regions[0], module.name)
        self._check_symbols(top)
        verifier.verify(module)
        return top.ops[0] if [op.name for op in top.ops] == [module.name] else module

    def region(self, parent: str, arguments: list[SSA] | None = None) -> Region:
        region = super().region(parent, arguments)
        for block in region.blocks if _is_module(parent) else ():
            self._check_symbols(block)
        return region

    def statement(self, parent: str, block: Block) -> None:
        start = self.pos
        if not _FUNCTION.match(self.text, start):
            block.ops.append(self.op())
        elif "function" in verifier.traits(parent):
            raise self.error("a function cannot stand in a function: is a '}' missing above?")
        else:
            try:
                block.ops.append(self.op())
            except InputError as error:
                if isinstance(error, NeedsTool) or not _is_module(parent):
                    raise
                self._skip_function(start, block, error)

    def _skip_function(self, start: int, block: Block, error: InputError) -> None:
        """Go on at the next function, or at what follows the braces of this one."""
        depth, end = 0, len(self.text)
        for mark in _LANDMARK.finditer(self.text, start):
            depth += (mark[0] == "{") - (mark[0] == "}")
            is_next = mark["function"] or (mark["other"] and depth <= 0) or (depth < 0 and block is not self._top)
            if is_next and mark.start() > start:
                end = mark.start()
                break
        found = _CUSTOM_NAME.match(self.text, start, end) or _GENERIC_NAME.search(self.text, start, end)
        name = self.name(found[1]) if found else "?"
        self._broken.append(Broken(name, error))
        self._unreadable.setdefault(block, set()).add(name)
        self.advance(end)

    def _check_symbols(self, block: Block) -> None:
        faults = faulty_functions(block.ops, self._unreadable.get(block, set()))
        self._broken.extend(Broken(symbol_name(op) or "", error) for op, error in faults.items())
        block.ops = [op for op in block.ops if op not in faults]
