"""Giving the user's value names and lines back to a module that mlir-opt printed with its locations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from foldproof.semantics.errors import Span
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import PLACE, line_of

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_TOKEN = re.compile(rf"{_STRING}|//.*|\bloc\(|[()]")
_PLACE = re.compile(PLACE)
_RESULTS = re.compile(r"((?:%[\w$.-]+(?::\d+)?\s*+,?\s*+)++)=\s*$")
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


def restore(module: Op, chunk: Text) -> None:
    """A value that the user did not name keeps mlir-opt's name, with a prime to tell it from the user's."""
    lines = chunk.text.split("\n")

    def in_chunk(origin: Span | None) -> Span | None:
        place = origin and _PLACE.fullmatch(str(origin))
        if not place or not 0 <= (number := line_of(place) - chunk.first_line) < len(lines):
            return None
        return Span(chunk.file, line_of(place), int(place["column"]), lines[number])

    for op in module.walk():
        op.span = in_chunk(op.origin)
        names = dict(_names_in(op, op.span)) if op.span else {}
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
        for argument in arguments:
            if (span := in_chunk(argument.origin)) and (name := _NAME.match(span.text, span.column - 1)):
                names[argument] = name[1]
        for value in (*op.results, *arguments):
            value.name = names.get(value, value.name + "'")


def _names_in(op: Op, span: Span) -> Iterator[tuple[SSA, str]]:
    """The results, which stand before the op's name, and loop variables, which are bound after it."""
    if op.results and (results := _RESULTS.search(span.text[max(span.column - 2000, 0) : span.column - 1])):
        groups = _NAME.findall(results[1])
        names = [f"{name}#{n}" if count else name for name, count in groups for n in range(int(count or 1))]
        if len(names) == len(op.results):
            yield from zip(op.results, names, strict=True)
    if op.regions and op.regions[0].blocks:
        arguments = op.regions[0].blocks[0].arguments
        bound = _BINDING.findall(span.text[span.column : span.column + 2000].partition("{")[0])
        if len(bound) == len(arguments):
            yield from zip(arguments, bound, strict=True)
