"""Cutting a .fold file into its rules, without reading them: a mistake in one rule costs only that rule."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from foldproof.rewrites.expectation import Expectation
from foldproof.semantics.errors import InputError, Span
from foldproof.validator.loading.files import Text

LONGEST_LINE = 10_000
LONGEST_RULE = 1000
MOST_CASES = 1000

_JOINERS = ("and", "or", "&&", "||")
_FOR = re.compile(r"\s*for\s+([A-Z]\w*(?:\s*,\s*[A-Z]\w*)*)\s+in\s+(\S.*)")


@dataclass(frozen=True)
class RuleText:
    name: str
    span: Span
    lines: tuple[Span, ...] = ()
    """Those after the first, without comments and blank lines."""
    error: InputError | None = None

    def expectation(self) -> Expectation:
        lines = [line for line in self.lines if keyword_of(line)[0] == "expect"]
        if self.error or len(lines) > 1:
            raise self.error or InputError("a rule has one `expect` line", lines[1])
        return Expectation.read(keyword_of(lines[0])[1], lines[0]) if lines else Expectation()

    def __str__(self) -> str:
        return "\n".join(line.text.strip() for line in self.lines)


def keyword_of(line: Span) -> tuple[str, str]:
    """The first word of a line, and the rest."""
    word, rest = re.split(r"(?<=\w)\b|$", line.text.strip(), maxsplit=1)
    return word, rest.removeprefix(":").strip()


def list_rules(text: Text) -> Iterator[RuleText]:
    """A `pass` line above the first rule holds for all of them."""
    groups: list[list[Span]] = [[]]
    for number, whole in enumerate(text.text.split("\n"), text.first_line):
        if code := whole.partition("//")[0].rstrip():
            line = Span(text.file, number, len(code) - len(code.lstrip()) + 1, code)
            if keyword_of(line)[0] == "rule":
                groups.append([])
            elif groups[-1] and _continues(above := groups[-1][-1], line):
                line = replace(groups[-1].pop(), text=f"{above.text} {code.lstrip()}")
            groups[-1].append(line)
    shared = [line for line in groups[0] if keyword_of(line)[0] == "pass"]
    if stray := next((line for line in groups[0] if line not in shared), None):
        yield RuleText("", stray, error=InputError("expected `rule NAME`", stray))
    for first, *lines in groups[1:]:
        rule = RuleText(keyword_of(first)[1].removesuffix(":")[:200], first, (*shared, *lines))
        try:
            yield from _cases(rule)
        except InputError as error:
            yield replace(rule, error=error)


def _continues(above: Span, line: Span) -> bool:
    """A condition may be broken inside parentheses, or on either side of `and` and `or`."""
    if len(above.text) > LONGEST_LINE or keyword_of(above)[0] not in ("when", "define"):
        return False
    broken = above.text.split()[-1] in _JOINERS or line.text.split()[0] in _JOINERS
    return broken or (above.text.count("(") > above.text.count(")") and not line.text.lstrip().startswith("%"))


def _cases(rule: RuleText) -> list[RuleText]:
    """One rule for each row of the `for` lines, with the row's words in place of their names."""
    if not re.fullmatch(r"\S+", rule.name):
        raise InputError("a rule needs a name of one word", rule.span)
    if len(rule.lines) > LONGEST_RULE or any(len(line.text) > LONGEST_LINE for line in rule.lines):
        raise InputError(f"a rule may have {LONGEST_RULE} lines of {LONGEST_LINE} characters", rule.span)
    tables = [_rows(line) for line in rule.lines if keyword_of(line)[0] == "for"]
    if not tables:
        return [rule]
    if prod(map(len, tables)) > MOST_CASES:
        raise InputError(f"a rule may have {MOST_CASES} cases", rule.span)
    body = [line for line in rule.lines if keyword_of(line)[0] != "for"]
    cases = []
    for rows in product(*tables):
        words = {name: word for row in rows for name, word in row.items()}
        name = f"{rule.name}[{','.join(next(iter(row.values())) for row in rows)}]"
        cases.append(RuleText(name, rule.span, tuple(_filled(line, words) for line in body)))
    return cases


def _filled(line: Span, words: dict[str, str]) -> Span:
    return replace(line, text=re.sub(r"%?\w+", lambda found: words.get(found[0], found[0]), line.text))


def _rows(line: Span) -> list[dict[str, str]]:
    if found := _FOR.fullmatch(line.text):
        names, cells = found[1].replace(",", " ").split(), re.sub(r"\s*([(),])\s*", r"\1", found[2])
        word = r"[^\s(),]+"
        row = word if len(names) == 1 else rf"\({','.join([word] * len(names))}\)"
        if re.fullmatch(rf"{row}(,{row})*", cells):
            return [dict(zip(names, each.strip("()").split(","), strict=True)) for each in re.findall(row, cells)]
    raise InputError("expected `for P in a, b` or `for P, Q in (a, b), (c, d)`", line)
