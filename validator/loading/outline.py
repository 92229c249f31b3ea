"""Where the functions stand in a text that may not parse."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from foldproof.validator.loading.files import Text

_HEADER = re.compile(r'(\s*)(?:[\w.]*\bfunc\b[^@(]*@(?:"([^"]*)"|([\w$.-]+))|"\w+\.func"\()')
_SYMBOL = re.compile(r'\bsym_name = "([^"]*)"')


@dataclass(frozen=True)
class Extent:
    name: str
    lines: range
    """Counted as in the file."""


def outline(chunk: Text) -> list[Extent]:
    """The functions with a body.

    Each ends at a brace after its `return`, at one indented no deeper than its header, or at the next header.
    """
    lines = [line.partition("//")[0].rstrip() for line in chunk.text.split("\n")]
    headers = [(number, match) for number, line in enumerate(lines) if (match := _HEADER.match(line))]
    extents = []
    for (start, header), (limit, _) in zip(headers, [*headers[1:], (len(lines), None)], strict=False):
        closing = re.compile(rf"\s{{0,{len(header[1])}}}\}}")
        end, depth, has_body = start, 0, False
        for end in range(start, limit):
            line = lines[end]
            depth += line.count("{") - line.count("}")
            returns = depth == 0 and line.endswith("}") and "return" in line
            has_body |= returns or depth > 0
            if returns or (closing.match(line) and not line.endswith("{")):
                break
        if has_body:
            generic = _SYMBOL.search(lines[start] + lines[end])
            name = header[2] or header[3] or (generic[1] if generic else "")
            extents.append(Extent(name, range(start + chunk.first_line, end + 1 + chunk.first_line)))
    return extents


def without(chunk: Text, extents: Iterable[Extent]) -> Text:
    """Blank these functions, and leave all else on its line."""
    lines = chunk.text.split("\n")
    for extent in extents:
        for line in extent.lines:
            lines[line - chunk.first_line] = ""
    return replace(chunk, text="\n".join(lines))
