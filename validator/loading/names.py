"""Giving the user's value names and lines back to a module that was read through mlir-opt.

mlir-opt is asked for locations. Its generic print ends the last line of each op with one, so the locations come in the
order in which the ops end.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from foldproof.semantics.errors import Span
from foldproof.semantics.ir.ops import SSA, Block, Op
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import PLACE, line_of

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|//.*|\bloc\(|[()]")
_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)\n?", re.M)
_TRAILING = re.compile(r" loc\((#loc\d*)\)$", re.M)
_ARGUMENT = re.compile(rf" loc\((#loc\d*|unknown|{_STRING}:\d+:\d+)\)(?=, %|\):)")
_PLACE = re.compile(PLACE)
_RESULTS = re.compile(r"((?:%[\w$.-]+(?::\d+)?\s*,?\s*)+)=\s*$")
_NAME = re.compile(r"(%[\w$.-]+)(?::(\d+)(?![\w<]))?")
_BINDING = re.compile(r"(%[\w$.-]+)\s*=")


def without_locations(chunk: Text) -> Text:
    """Blank the user's own locations, so that mlir-opt reports where each op stands in the text."""
    text = chunk.text
    if "loc(" not in text:
        return chunk
    parts, kept, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        if depth:
            depth += token[0] in ("(", "loc(")
            depth -= token[0] == ")"
            if not depth:
                parts.append(re.sub(r"[^\n]", " ", text[kept : token.end()]))
                kept = token.end()
        elif token[0] == "loc(" and text[max(token.start() - 80, 0) : token.start()].rstrip()[-1:] not in "=[,<(":
            parts.append(text[kept : token.start()])
            kept, depth = token.start(), 1
    return replace(chunk, text="".join(parts) + text[kept:])


class Origins:
    """A generic print with locations, taken apart."""

    def __init__(self, printed: str, chunk: Text) -> None:
        self.chunk = chunk
        self.lines = chunk.text.split("\n")
        self.aliases = dict(_ALIAS.findall(printed))
        self.ops = _TRAILING.findall(printed)
        bare = _TRAILING.sub("", printed)
        self.arguments = _ARGUMENT.findall(bare)
        self.text = _ARGUMENT.sub("", bare)
        """The print without the locations of ops and arguments."""

    def restore(self, module: Op) -> None:
        ops = list(_as_they_end(module))
        blocks = list(_blocks(module))
        arguments = [argument for block in blocks for argument in block.arguments]
        if len(ops) != len(self.ops) or len(arguments) != len(self.arguments):
            return
        names: dict[SSA, str] = {}
        for op, location in zip(ops, self.ops, strict=True):
            op.span = self._span(location)
            if op.span:
                names.update(_names_in(op, op.span))
        for argument, location in zip(arguments, self.arguments, strict=True):
            span = self._span(location)
            if span and (name := _NAME.match(span.text, span.column - 1)):
                names[argument] = name[1]
        for value in (*arguments, *(result for op in ops for result in op.results)):
            value.name = names.get(value, value.name + "'")

    def _span(self, location: str) -> Span | None:
        place = _PLACE.search(self.aliases.get(location, location))
        number = line_of(place) - self.chunk.first_line if place else -1
        if not place or not 0 <= number < len(self.lines):
            return None
        return Span(self.chunk.file, line_of(place), int(place["column"]), self.lines[number])


def _names_in(op: Op, span: Span) -> Iterator[tuple[SSA, str]]:
    """The results, which stand before the op's name, and loop variables, which are bound after it."""
    if op.results and (results := _RESULTS.search(span.text[: span.column - 1][-2000:])):
        groups = _NAME.findall(results[1])
        names = [f"{name}#{n}" if count else name for name, count in groups for n in range(int(count or 1))]
        if len(names) == len(op.results):
            yield from zip(op.results, names, strict=True)
    if op.regions and op.regions[0].blocks:
        arguments = op.regions[0].blocks[0].arguments
        bound = _BINDING.findall(span.text[span.column :].partition("{")[0])
        if len(bound) == len(arguments):
            yield from zip(arguments, bound, strict=True)


def _as_they_end(module: Op) -> Iterator[Op]:
    order, pending = [], [module]
    while pending:
        op = pending.pop()
        order.append(op)
        pending += (inner for region in op.regions for block in region.blocks for inner in block.ops)
    return reversed(order)


def _blocks(module: Op) -> Iterator[Block]:
    """In the order of the text."""
    pending = [block for region in reversed(module.regions) for block in reversed(region.blocks)]
    while pending:
        block = pending.pop()
        yield block
        pending += reversed([inner for op in block.ops for region in op.regions for inner in region.blocks])
