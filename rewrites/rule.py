"""A rewrite rule, however it was written: in a .fold file, in Python or as a PDL pattern."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from foldproof.rewrites.expectation import Expectation
from foldproof.semantics.errors import InputError, Span
from foldproof.semantics.ir.attributes import Attribute
from foldproof.semantics.ir.types import Type

TypeName = Type | str
"""A type, or the name of a type that is left open."""

DEEPEST = 60
LARGEST = 2000
PRECEDENCE = {
    symbol: level
    for level, symbols in enumerate(["if", "or", "and", "not", "== != < <= > >=", "|", "^", "&", "<< >>", "+ -", "* /"])
    for symbol in symbols.split()
}
_TIGHTEST = max(PRECEDENCE.values()) + 1


@dataclass(eq=False)
class Expr:
    """A value, a symbolic constant, a number, or a function of other expressions."""

    head: str
    args: tuple[Expr, ...] = ()
    span: Span | None = None
    type: TypeName | None = None

    def __post_init__(self) -> None:
        self.depth: int = 1 + max((arg.depth for arg in self.args), default=0)
        self.size: int = 1 + sum(arg.size for arg in self.args)
        if self.depth > DEEPEST or self.size > LARGEST:
            raise InputError(f"an expression may have {LARGEST} parts, nested {DEEPEST} deep", self.span)

    @property
    def is_value(self) -> bool:
        return self.head[0] == "%"

    @property
    def is_constant(self) -> bool:
        return self.head[0] == "C" and not self.args

    @property
    def is_number(self) -> bool:
        return self.head.lstrip("-")[:1].isdigit()

    @property
    def integer(self) -> int | None:
        """The value of an integer literal."""
        if not self.is_number or ("x" not in self.head and not self.head.lstrip("-").isdigit()):
            return None
        return int(self.head, 16 if "x" in self.head else 10)

    def walk(self) -> Iterator[Expr]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def substitute(self, replacements: Mapping[str, Expr]) -> Expr:
        """A copy, with copies of other expressions in place of some names. Each part of it gets a type of its own."""
        if self.head in replacements and not self.args:
            copy = replacements[self.head].substitute({})
            return replace(copy, type=self.type or copy.type)
        return replace(self, args=tuple(arg.substitute(replacements) for arg in self.args))

    def __str__(self) -> str:
        return self.show()

    def show(self, around: int = 0, types: bool = False) -> str:
        """In parentheses if it binds less tightly than what is around it."""
        level = PRECEDENCE.get(self.head, _TIGHTEST)

        def part(number: int, around: int) -> str:
            return self.args[number].show(around, types)

        if self.head == "if":
            text = f"{part(1, 1)} if {part(0, 1)} else {part(2, 0)}"
        elif self.head in ("not", "~", "neg"):
            text = {"not": "not ", "~": "~", "neg": "-"}[self.head] + part(0, level)
        elif level == PRECEDENCE["=="]:
            text = f"{part(0, PRECEDENCE['<<'])} {self.head} {part(1, PRECEDENCE['<<'])}"
        elif self.head in PRECEDENCE:
            text = f"{part(0, level)} {self.head} {part(1, level + 1)}"
        else:
            operands = ", ".join(part(number, 0) for number in range(len(self.args)))
            text = f"{self.head}({operands})" if operands else self.head
        if types and self.type:
            return f"({text} : {self.type})"
        return f"({text})" if level < around else text


@dataclass(eq=False)
class Statement:
    results: tuple[str, ...]
    op: str | None
    """None gives the one operand another name."""
    operands: tuple[Expr, ...]
    attributes: dict[str, Attribute] = field(default_factory=dict)
    result_types: tuple[TypeName | None, ...] = ()
    """Empty if all are left open."""
    span: Span | None = None


@dataclass(eq=False)
class Rule:
    """Wherever the precondition holds, the target may replace the results of the source's last statement."""

    name: str
    source: tuple[Statement, ...]
    target: tuple[Statement, ...]
    when: Expr | None = None
    expect: Expectation = field(default_factory=Expectation)
    span: Span | None = None
    flags: tuple[str, ...] = ("--canonicalize",)
    """What makes mlir-opt apply the rule."""
    repairs: str | None = None
    """The wrong rule that mlir-opt applies in place of this one."""

    def expressions(self) -> Iterator[Expr]:
        """The precondition, and each operand that the compiler computes."""
        if self.when:
            yield self.when
        yield from (operand for line in self.source + self.target for operand in line.operands if not operand.is_value)


def needed_for(statements: Sequence[Statement], names: Iterable[str]) -> list[Statement]:
    """The statements that these values come from, in order."""
    wanted, kept = set(names), []
    for statement in reversed(statements):
        if wanted.intersection(statement.results):
            kept.append(statement)
            wanted = wanted.difference(statement.results) | {operand.head for operand in statement.operands}
    return kept[::-1]
