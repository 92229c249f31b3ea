"""Colours for a terminal."""

from collections.abc import Iterable
from typing import TextIO

from rich.console import Console
from rich.text import Text

from foldproof.validator.text import Line, printable

STYLES = {
    "proved": "bold green",
    "refuted": "bold red",
    "error": "bold magenta",
    **dict.fromkeys(("bounded", "vacuous", "unknown", "unsupported"), "bold yellow"),
    "unchanged": "dim",
    "name": "bold",
    "dim": "dim",
    "value": "cyan",
    "mark": "red",
    "": "",
}


def paint(lines: Iterable[Line], stream: TextIO) -> None:
    texts = (Text.assemble(*((printable(text), STYLES[style]) for text, style in line)) for line in lines)
    Console(file=stream, soft_wrap=True, highlight=False).print(Text("\n").join(texts))
