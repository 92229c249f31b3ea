"""A cursor over MLIR text that knows words, brackets and places."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import TypeVar

from foldproof.semantics.errors import InputError, Span
from foldproof.semantics.ir.limits import MAX_CHARACTERS, MAX_NESTING

T = TypeVar("T")

SUFFIX = r"(?:[0-9]++|[A-Za-z_$.-][A-Za-z0-9_$.-]*+)"
"""What follows `%` in the name of a value, or `^` in the name of a block."""
QUOTED = r'"(?:[^"\\\n]++|\\.)*+"'
SKIPPED = QUOTED + r"?|//[^\n]*+"
"""What a search through the text must pass over: a string, closed or not, or a comment."""
BLANK = re.compile(r"(?:[ \t\n]++|//[^\n]*+)*+")
WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*+")
_BRACKET = re.compile(rf'->|<=|[][<>(){{}}]|{QUOTED}|"')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_SHOWN = re.compile(r"[%^@#!]?[\w$.]{1,40}|->|.")


def plain(text: str) -> str:
    """The text without a byte-order mark, and with Unix line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


class Scanner:
    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"the input is larger than the limit of {MAX_CHARACTERS >> 20} MiB", Span(file, 1))
        self.text = plain(text)
        self.file = file
        self._first_line = first_line
        self._lines = self.text.split("\n")
        self._starts = list(accumulate([len(line) + 1 for line in self._lines], initial=0))
        self.pos = 0
        """Where the next token starts."""
        self.end = 0
        """Where the last token ended."""
        self.advance(0)

    def advance(self, end: int) -> None:
        self.end = end
        self.pos = BLANK.match(self.text, end).end()  # type: ignore[union-attr]

    def at(self, literal: str) -> bool:
        if not self.text.startswith(literal, self.pos):
            return False
        word = WORD.match(self.text, self.pos)
        return word is None or word[0] == literal

    def accept(self, literal: str) -> bool:
        found = self.at(literal)
        if found:
            self.advance(self.pos + len(literal))
        return found

    def expect(self, literal: str) -> None:
        if not self.accept(literal):
            raise self.expected(f"'{literal}'")

    def peek(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.pos)
        return found[0] if found else ""

    def take(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        found = pattern.match(self.text, self.pos)
        if found is None:
            raise self.expected(what)
        self.advance(found.end())
        return found

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, opener: str, item: Callable[[], T]) -> list[T]:
        """A list in brackets, which may be empty."""
        self.expect(opener)
        items = [] if self.at(_CLOSERS[opener]) else self.separated(item)
        self.expect(_CLOSERS[opener])
        return items

    def balanced(self) -> str:
        """Pass the bracket that opens here, and return the text inside it."""
        start, awaited = self.pos, [_CLOSERS[self.text[self.pos]]]
        for found in _BRACKET.finditer(self.text, start + 1):
            mark = found[0]
            if mark in _CLOSERS:
                awaited.append(_CLOSERS[mark])
            elif mark == awaited[-1]:
                awaited.pop()
            elif mark in (")", "]", "}", '"'):
                break
            if len(awaited) > MAX_NESTING:
                raise self.error(f"this '{self.text[start]}' is not closed within the limit of {MAX_NESTING} brackets")
            if not awaited:
                self.advance(found.end())
                return self.text[start + 1 : found.start()]
        raise self.error(f"this '{self.text[start]}' is never closed", start)

    def span(self, pos: int) -> Span:
        line = bisect_right(self._starts, pos) - 1
        return Span(self.file, line + self._first_line, pos - self._starts[line] + 1, self._lines[line])

    def error(self, message: str, pos: int | None = None) -> InputError:
        return InputError(message, self.span(self.pos if pos is None else pos))

    def expected(self, what: str) -> InputError:
        """What is missing at the end of a line is reported there, and not on the next line."""
        found = repr(self.peek(_SHOWN)) if self.pos < len(self.text) else "the end of the input"
        past_line = self.end and self.text.find("\n", self.end, self.pos) >= 0
        return self.error(f"expected {what}, found {found}", self.end if past_line else self.pos)
