"""From the lines of a rule to a `Rule`."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any

from lark import Token
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive, v_args

from foldproof.rewrites.constants import SYNONYMS
from foldproof.rewrites.fold.grammar import parse
from foldproof.rewrites.fold.listing import RuleText, keyword_of
from foldproof.rewrites.operations import Word, annotated, operation, type_name
from foldproof.rewrites.rule import Expr, Rule, Statement, TypeName
from foldproof.semantics.errors import InputError, Span
from foldproof.semantics.ir.attributes import DictAttr
from foldproof.semantics.ir.reader import read_attribute

MOST_RESULTS = 16
_SPELLINGS = {"&&": "and", "||": "or", "!": "not", "%": "srem", "u<": "ult", "u<=": "ule", "u>": "ugt", "u>=": "uge"}


def read_rule(text: RuleText) -> Rule:
    """Raises InputError."""
    rule = Rule(text.name, (), (), expect=text.expectation(), span=text.span)
    sides: list[list[Statement]] = [[]]
    conditions: list[Expr] = []
    reader = _LineReader()
    for line in text.lines:
        word, rest = keyword_of(line)
        if word == "=>" and len(sides) == 1:
            sides.append([])
        elif "=>" in line.text and word not in ("models", "pass"):
            raise InputError("a rule has one `=>`, on a line of its own", line)
        elif word == "when":
            conditions.append(reader.read(line, "when"))
        elif word == "define":
            reader.read(line, "define")
        elif word == "pass":
            rule.flags = _flags(rest, line)
        elif word == "repairs":
            rule.repairs = rest
        elif word.startswith("%"):
            sides[-1].append(reader.read(line, "statement"))
        elif word not in ("expect", "models"):
            raise InputError(
                "expected `%name = …`, `=>`, or one of when, expect, for, define, models, repairs, pass", line
            )
    if len(sides) == 1 or not all(sides):
        raise InputError("a rule needs a source, then `=>` on a line of its own, then a target", text.span)
    rule.source, rule.target = map(tuple, sides)
    rule.when = _all_of(conditions) if conditions else None
    return rule


def _all_of(conditions: Iterable[Expr]) -> Expr:
    return reduce(lambda a, b: Expr("and", (a, b), b.span), conditions)


def _flags(text: str, line: Span) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        raise InputError("a quote is not closed", line) from None


@v_args(inline=True)
class _LineReader(Transformer_NonRecursive[Token, Any]):
    """A method for each rule of the grammar."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self.line = Span("", 0)
        self.definitions: dict[str, tuple[list[str], Expr]] = {}

    def read(self, line: Span, goal: str) -> Any:
        self.line = line
        try:
            return self.transform(parse(line, goal))
        except VisitError as error:
            raise error.orig_exc from None

    def at(self, token: Token) -> Span:
        return Span(self.line.file, self.line.line, token.column or 1, self.line.text)

    def when(self, condition: Expr) -> Expr:
        return condition

    def define(self, name: Token, *parts: Any) -> None:
        self.definitions[name] = list(map(str, parts[:-1])), parts[-1]

    def statement(self, names: tuple[str, ...], value: Any) -> Statement:
        if isinstance(value, Expr):
            if len(names) != 1:
                raise InputError("an expression has one result", self.line)
            return Statement(names, None, (value,), span=self.line)
        name, operands, words, attributes, types = value.children
        return operation(
            names,
            Word(name.strip('"'), self.at(name)),
            operands.children,
            [Word(str(word), self.at(word)) for word in words.children],
            self.dictionary(attributes) if attributes else {},
            types or [],
            self.line,
        )

    def results(self, *groups: list[str]) -> tuple[str, ...]:
        return tuple(name for group in groups for name in group)

    def result(self, name: Token, count: Token | None) -> list[str]:
        if count is not None and not (count.isdigit() and 0 < int(count) <= MOST_RESULTS):
            raise InputError(f"expected a number of results from 1 to {MOST_RESULTS}", self.at(count))
        return [str(name)] if count is None else [f"{name}#{number}" for number in range(int(count))]

    def dictionary(self, token: Token) -> dict[str, Any]:
        try:
            attribute = read_attribute(token.removeprefix("<").removesuffix(">"))
        except InputError as error:
            raise InputError(error.message, self.at(token)) from None
        assert isinstance(attribute, DictAttr)
        return dict(attribute.entries)

    def types(self, *tokens: Token) -> list[TypeName]:
        return [type_name(token, self.at(token)) for token in tokens]

    def signature(self, operands: list[TypeName] | None, results: list[TypeName]) -> tuple[list[TypeName], ...]:
        return operands or [], results

    def typed(self, expr: Expr, type: Token) -> Expr:
        return annotated(expr, type_name(type, self.at(type)), self.at(type))

    def leaf(self, token: Token) -> Expr:
        return Expr(str(int(token, 2) if token.startswith("0b") else token), (), self.at(token))

    def unary(self, symbol: Token, operand: Expr) -> Expr:
        if symbol == "-" and operand.is_number and operand.head[0] != "-":
            return replace(operand, head=f"-{operand.head}", span=self.at(symbol))
        return Expr("neg" if symbol == "-" else _SPELLINGS.get(symbol, str(symbol)), (operand,), self.at(symbol))

    def binary(self, left: Expr, symbol: Token, right: Expr) -> Expr:
        return Expr(_SPELLINGS.get(symbol, str(symbol)), (left, right), self.at(symbol))

    def comparisons(self, *parts: Any) -> Expr:
        """`A < B < C` is `A < B and B < C`."""
        links = zip(pairwise(parts[::2]), parts[1::2], strict=True)
        return _all_of(self.binary(left.substitute({}), symbol, right) for (left, right), symbol in links)

    def conditional(self, then: Expr, condition: Expr, otherwise: Expr) -> Expr:
        return Expr("if", (condition, then, otherwise), condition.span)

    def call(self, name: Token, *args: Expr) -> Expr:
        if name not in self.definitions:
            return Expr(SYNONYMS.get(name, str(name)), args, self.at(name))
        parameters, body = self.definitions[name]
        if len(args) != len(parameters):
            raise InputError(f"{name} takes {len(parameters)} operands, not {len(args)}", self.at(name))
        return body.substitute(dict(zip(parameters, args, strict=True)))
