"""Reads types, attributes, aliases and locations, by feeding tokens to the grammar's LALR parser."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple

from foldproof.semantics.errors import Span
from foldproof.semantics.ir.attributes import Attribute, DictAttr, OtherAttr
from foldproof.semantics.ir.limits import MAX_CHARACTERS, MAX_NESTING
from foldproof.semantics.ir.numbers import NUMBER
from foldproof.semantics.ir.scanner import QUOTED, SKIPPED, SUFFIX, WORD, Scanner
from foldproof.semantics.ir.types import OtherType, Type
from foldproof.semantics.ir.words import name_of, number_attribute, scalar_type

SYMBOL = re.compile(rf"@(?:{WORD.pattern}|{QUOTED})")
_ALIAS = re.compile(rf"[#!]{SUFFIX}")
_TOKEN = re.compile(
    rf"(?P<WORD>{WORD.pattern})|(?P<NUMBER>{NUMBER})|(?P<STRING>{QUOTED})|(?P<SYMBOL>{SYMBOL.pattern})"
    rf"|(?P<named>{_ALIAS.pattern})|(?P<COMPARISON>[<=>]=(?=[^<>]))|(?P<mark>->|::|.|$)"
)
_SHAPE = re.compile(r"(?:(?:[0-9]++|[?*]|\[\s*+[0-9]++\s*+\])\s*+x\s*+)*+")
_WORDS = dict.fromkeys(("true", "false", "unit"), "CONSTANT") | dict.fromkeys(
    ("floordiv", "ceildiv", "mod"), "OPERATOR"
)
_DEPTH = dict.fromkeys("<([{", 1) | dict.fromkeys(">)]}", -1)
_SCALAR = re.compile(r"(?:[suif]|bf)[0-9a-zA-Z]++(?![\w$.]|\s*+<)")
_PLAIN_TYPE = re.compile(r"(?:\([\w<>?, ]*+\) -> )?+(?:\w++(?:<[\w?]++>)?+|\([\w<>?, ]*+\))(?![$.]|\s*+(?:<|->))")
"""The commonest types, which are parsed only the first time."""
_SCALAR_NUMBER = re.compile(rf"(-?(?:{NUMBER})) : ({_SCALAR.pattern})")
_IN_BODY = re.compile(rf"{QUOTED}|\s++|[#!][A-Za-z_][\w$]*+(?![.<])")
_PLACE = re.compile(rf"({QUOTED})(?::([0-9]{{1,9}})(?::([0-9]{{1,9}}))?)?|(#{SUFFIX})")
_RESOURCE = re.compile(rf'//[^\n]*+|({WORD.pattern}|{QUOTED}?)\s*+(?::\s*+("0x[^"]*+"))?')
_WHAT = {"type": "a type", "attribute": "an attribute", "dictionary": "'{'"}


class _Alias(NamedTuple):
    value: Type | Attribute
    size: int
    depth: int


@cache
def _terminals() -> dict[str, str]:
    from foldproof.semantics.ir.grammar import parser

    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


def _resources(text: str) -> dict[str, str]:
    """The data in the `{-# … #-}` section, by name. It follows its uses, so it is read first."""
    start = next((mark.end() for mark in re.finditer(rf"{SKIPPED}|(\{{-#)", text) if mark[1]), len(text))
    return {name.strip('"'): data for name, data in _RESOURCE.findall(text, start) if data}


class LiteralReader(Scanner):
    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        super().__init__(text, file, first_line)
        self._aliases: dict[str, _Alias] = {}
        self._types: dict[str, Type] = {}
        self._locations: dict[str, str] = {}
        self._origins: dict[str, Span | None] = {}
        self._expanded = self._depth = self._deepest = 0
        self._resources = _resources(self.text) if "{-#" in self.text else {}

    def type(self) -> Type:
        """A scalar type skips the parser, so that scalar code never waits for it to load."""
        start = self.pos
        if scalar := _SCALAR.match(self.text, start):
            self.advance(scalar.end())
            try:
                return scalar_type(scalar[0])
            except ValueError as error:
                raise self.error(str(error), start) from None
        plain = _PLAIN_TYPE.match(self.text, start)
        if plain and plain[0] in self._types:
            self.advance(plain.end())
            return self._types[plain[0]]
        type: Type = self._parse("type")
        if plain and plain.end() == self.end:
            self._types[plain[0]] = type
        return type

    def attribute(self) -> Attribute:
        start = self.pos
        if scalar := _SCALAR_NUMBER.match(self.text, start):
            self.advance(scalar.end())
            try:
                return number_attribute(scalar[1], scalar_type(scalar[2]))
            except ValueError as error:
                raise self.error(str(error), start) from None
        attribute: Attribute = self._parse("attribute")
        return attribute

    def dictionary(self) -> DictAttr:
        dictionary: DictAttr = self._parse("dictionary")
        return dictionary

    def name(self, token: str) -> str:
        """The text of the word or string that was just read."""
        try:
            return name_of(token)
        except ValueError as error:
            raise self.error(str(error), self.end - len(token)) from None

    def alias(self) -> None:
        """Read the definition of an alias."""
        start, expanded = self.pos, self._expanded
        name = self.take(_ALIAS, "the name of an alias")[0]
        if name in self._aliases:
            raise self.error(f"{name} is defined twice", start)
        self.expect("=")
        self._deepest = 0
        value: Type | Attribute
        if name[0] == "#" and self.at("loc"):
            self._locations[name] = self.location()
            value = OtherAttr("loc(unknown)")
        else:
            value = self.type() if name[0] == "!" else self.attribute()
        self._aliases[name] = _Alias(value, self.end - start + self._expanded - expanded, self._deepest)

    def location(self) -> str:
        """The text inside the `loc(…)` that stands here."""
        self.expect("loc")
        if not self.at("("):
            raise self.expected("'('")
        return self.balanced()

    def origin(self, location: str, depth: int = 0) -> Span | None:
        """The first place that a location names. Its aliases come last in a file, so ask once all is read."""
        if location not in self._origins and depth < MAX_NESTING:
            self._origins[location] = None
            for file, line, column, alias in _PLACE.findall(location):
                if line:
                    self._origins[location] = Span(self.name(file), int(line), int(column or 1))
                elif alias in self._locations:
                    self._origins[location] = self.origin(self._locations[alias], depth + 1)
                if self._origins[location]:
                    break
        return self._origins.get(location)

    def _parse(self, goal: str) -> Any:
        from lark import Token, UnexpectedToken

        from foldproof.semantics.ir.grammar import parser

        state: Any = parser().parse_interactive(start=goal)
        start, self._depth, last, shaped = self.pos, 0, "", False
        try:
            while True:
                before = self.end, self.pos
                kind, text, value = self._token(shaped)
                token = Token(kind, text)
                token.value = value
                state.feed_token(token)
                shaped, last = text == "<" and last in ("TENSOR", "MEMREF", "VECTOR"), kind
                self._depth += _DEPTH.get(text, 0)
                self._nest(self._depth)
                if self._depth == 0 and self._is_complete(goal, state.choices()):
                    return state.feed_eof(token)
        except UnexpectedToken:
            self.end, self.pos = before
            accepted = state.accepts()
            marks = sorted(f"'{text}'" for text, name in _terminals().items() if name in accepted)
            if self.pos == start or not marks or "WORD" in accepted:
                raise self.expected(_WHAT[goal] if self.pos == start else f"more of {_WHAT[goal]}") from None
            raise self.expected(" or ".join(marks)) from None
        except ValueError as error:
            raise self.error(str(error), start) from None

    def _is_complete(self, goal: str, choices: dict[str, Any]) -> bool:
        """Outside brackets, only a colon or an arrow can carry on something that could end here."""
        marks = (":", "::", "->") if goal == "attribute" else ("->",)
        goes_on = any(self.text.startswith(mark, self.pos) and _terminals()[mark] in choices for mark in marks)
        return "$END" in choices and not goes_on

    def _nest(self, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > MAX_NESTING:
            raise ValueError(f"this is nested deeper than the limit of {MAX_NESTING}")

    def _token(self, shaped: bool) -> tuple[str, str, Any]:
        """The kind, the text and the value of the next token."""
        found = self.take(_SHAPE if shaped else _TOKEN, "a token")
        kind, text = found.lastgroup or "", found[0]
        if shaped:
            return "SHAPE", "".join(text.split()), None
        if kind == "mark":
            return _terminals().get(text, "unknown"), text, text
        if kind == "named":
            return self._named(text)
        if kind == "WORD" and self.text.startswith(("<", "(", "["), self.pos):
            if text in ("dense", "sparse", "dense_resource") and self.at("<"):
                body = self.balanced().strip()
                resource = self._resources.get(body.strip('"'), "") if text == "dense_resource" else ""
                return "ELEMENTS", text, (text, body, resource)
            if text == "loc" and self.at("("):
                self.balanced()
                return "ATTRIBUTE", text, OtherAttr("loc(unknown)")
            if text == "distinct" and self.at("["):
                name = f"distinct[{self.balanced()}]"
                return "ATTRIBUTE", text, OtherAttr(f"{name}<{self._body()}>")
            if text in _terminals():
                return _terminals()[text], text, text
        return _WORDS.get(text, kind), text, text

    def _named(self, name: str) -> tuple[str, str, Any]:
        """An alias, or a dialect's type or attribute."""
        has_body = self.pos == self.end and self.at("<")
        if not has_body and "." not in name:
            return "TYPE" if name[0] == "!" else "ATTRIBUTE", name, self._expand(name)
        body = self._body() if has_body else ""
        if "." not in name and (inner := re.fullmatch(r"([\w.]+)<(.*)>", body)) and "<" not in inner[2]:
            name, body = f"{name}.{inner[1]}", inner[2]
        return ("TYPE", name, OtherType(name, body)) if name[0] == "!" else ("DIALECT", name, (name, body))

    def _body(self) -> str:
        """What stands in a dialect's angle brackets, with aliases expanded and white space made even."""

        def even(found: re.Match[str]) -> str:
            text = found[0]
            return " " if text.isspace() else str(self._expand(text)) if text in self._aliases else text

        if not self.at("<"):
            raise self.expected("'<'")
        return _IN_BODY.sub(even, self.balanced().strip())

    def _expand(self, name: str) -> Type | Attribute:
        if name not in self._aliases:
            raise self.error(f"the alias {name} is not defined", self.end - len(name))
        alias = self._aliases[name]
        self._nest(self._depth + alias.depth)
        self._expanded += alias.size
        if self._expanded > MAX_CHARACTERS:
            raise ValueError(f"the aliases expand to more than the limit of {MAX_CHARACTERS >> 20} MiB")
        return alias.value
