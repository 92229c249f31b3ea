"""Straight-line `arith` programs, written as Python expressions and printed as MLIR."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

_ages = count()


@dataclass(eq=False)
class Value:
    text: str
    """The op, with `{}` for each operand. Empty for an argument."""
    type: str
    operands: tuple[Value, ...] = ()
    age: int = field(default_factory=lambda: next(_ages))

    @property
    def width(self) -> int:
        return int(self.type[1:])

    def like(self, other: Operand) -> Value:
        if isinstance(other, Value):
            return other
        if isinstance(other, int):
            half = 1 << (self.width - 1)
            other = (other + half) % (2 * half) - half
        return Value(f"arith.constant {other} : {self.type}", self.type)

    def __add__(self, other: Operand) -> Value:
        return add(self, other)

    def __sub__(self, other: Operand) -> Value:
        return sub(self, other)

    def __mul__(self, other: Operand) -> Value:
        return mul(self, other)

    def __and__(self, other: Operand) -> Value:
        return binary("andi")(self, other)

    def __or__(self, other: Operand) -> Value:
        return binary("ori")(self, other)

    def __xor__(self, other: Operand) -> Value:
        return binary("xori")(self, other)

    def __lshift__(self, other: Operand) -> Value:
        return shl(self, other)

    def __rshift__(self, other: Operand) -> Value:
        return binary("shrui")(self, other)

    def __neg__(self) -> Value:
        return self.like(0) - self


Operand = Value | int | float
NUW, NSW, EXACT = " overflow<nuw>", " overflow<nsw>", " exact"


def argument(type: str) -> Value:
    return Value("", type)


def binary(op: str) -> Callable[..., Value]:
    def build(a: Value, b: Operand, flags: str = "") -> Value:
        return Value(f"arith.{op} {{}}, {{}}{flags} : {a.type}", a.type, (a, a.like(b)))

    return build


add, sub, mul, shl, ashr = map(binary, ("addi", "subi", "muli", "shli", "shrsi"))
udiv, sdiv, urem, srem = map(binary, ("divui", "divsi", "remui", "remsi"))
ceildivu, ceildiv, floordiv = map(binary, ("ceildivui", "ceildivsi", "floordivsi"))


def compare(predicate: str, a: Value, b: Operand) -> Value:
    return Value(f"arith.cmp{a.type[0]} {predicate}, {{}}, {{}} : {a.type}", "i1", (a, a.like(b)))


def select(condition: Value, a: Value, b: Operand) -> Value:
    return Value(f"arith.select {{}}, {{}}, {{}} : {a.type}", a.type, (condition, a, a.like(b)))


def cast(op: str, a: Value, type: str) -> Value:
    return Value(f"arith.{op} {{}} : {a.type} to {type}", type, (a,))


def zext(a: Value, width: int) -> Value:
    return cast("extui", a, f"i{width}")


def sext(a: Value, width: int) -> Value:
    return cast("extsi", a, f"i{width}")


def trunc(a: Value, width: int) -> Value:
    return cast("trunci", a, f"i{width}")


def high(sign: str, a: Value, b: Operand) -> Value:
    """The high half of a product; `sign` is `u` or `s`."""
    return Value(f"arith.mul{sign}i_extended {{}}, {{}} : {a.type}", a.type, (a, a.like(b)))


def ops_of(results: Sequence[Value]) -> list[Value]:
    """The ops that the results need, operands first."""
    seen, pending = set(results), list(results)
    while pending:
        new = set(pending.pop().operands) - seen
        seen |= new
        pending += new
    return sorted((value for value in seen if value.text), key=lambda value: value.age)


@dataclass
class Pair:
    name: str
    arguments: Sequence[Value]
    source: Value
    target: Value
    premise: Value | None = None
    """What the source assumes."""
    right: bool | None = None
    """Whether the target refines the source, if that is known."""

    def mlir(self) -> str:
        source = self._function("src", self.source, self.premise)
        return source + self._function("tgt", self.target, None)

    def _function(self, side: str, result: Value, premise: Value | None) -> str:
        names = {value: f"%a{number}" for number, value in enumerate(self.arguments)}
        signature = ", ".join(f"{names[value]}: {value.type}" for value in self.arguments)
        lines = [f"func.func @{side}_{self.name}({signature}) -> {result.type} {{"]
        for number, value in enumerate(ops_of([result, premise] if premise else [result])):
            names[value] = f"%v{number}"
            low = f"%low{number}, " if "_extended" in value.text else ""
            lines.append(f"  {low}%v{number} = {value.text.format(*map(names.get, value.operands))}")
        if premise:
            lines.append(f"  llvm.intr.assume {names[premise]} : i1")
        return "\n".join([*lines, f"  return {names[result]} : {result.type}", "}\n"])
