"""Constant expressions: what the compiler computes while it applies a rule.

They become one op, `rule.constant`, so that proofs and replays treat them like the rest of a program.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from foldproof.rewrites.rule import Expr
from foldproof.rewrites.widths.open_terms import COUNT_WIDTH, count
from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import Attribute, IntAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import I1, INDEX, FloatType, IntType, Type
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.semantics.values import Scalar, poison

STORED_INDEX = IntType(64)
"""How the compiler holds a constant of type index."""


@dataclass(frozen=True)
class Function:
    shape: Literal["same", "test", "resize"]
    """The operands have one type. The result has that type too, or is a condition, or has a type of its own."""
    arity: int
    compute: Callable[..., Term]
    divides: bool = False


def _table(shape: Literal["same", "test"], arity: int, names: str, divides: bool = False) -> dict[str, Function]:
    return {name: Function(shape, arity, getattr(t, name), divides) for name in names.split()}


FUNCTIONS: dict[str, Function] = {
    **_table("same", 1, "ctlz cttz ctpop"),
    **_table("same", 2, "shl lshr ashr smin smax umin umax smul_high umul_high"),
    **_table("test", 2, "eq ne slt sle sgt sge ult ule ugt uge"),
    **_table("test", 2, "sadd_overflow uadd_overflow ssub_overflow usub_overflow smul_overflow umul_overflow"),
    **_table("same", 2, "udiv urem sdiv srem floordiv ceildiv", divides=True),
    "+": Function("same", 2, operator.add),
    "-": Function("same", 2, operator.sub),
    "*": Function("same", 2, operator.mul),
    "&": Function("same", 2, operator.and_),
    "|": Function("same", 2, operator.or_),
    "^": Function("same", 2, operator.xor),
    "~": Function("same", 1, operator.invert),
    "neg": Function("same", 1, operator.neg),
    "abs": Function("same", 1, lambda a: t.ite(t.slt(a, 0), -a, a)),
    "log2": Function("same", 1, lambda a: t.width_of(a.width) - 1 - t.ctlz(a)),
    "is_power_of_two": Function("test", 1, lambda a: t.eq(t.ctpop(a), 1)),
    "sdiv_overflow": Function("test", 2, lambda a, b: t.eq(a, t.signed_min(a.width)) & t.eq(b, -1)),
    "trunc": Function("resize", 1, t.zext),
    "zext": Function("resize", 1, t.zext),
    "sext": Function("resize", 1, t.sext),
}
_SYMBOLS = {
    "/": "sdiv",
    "<<": "shl",
    ">>": "ashr",
    "==": "eq",
    "!=": "ne",
    "<": "slt",
    "<=": "sle",
    ">": "sgt",
    ">=": "sge",
}
FUNCTIONS |= {symbol: FUNCTIONS[name] for symbol, name in _SYMBOLS.items()}
_OTHER_NAMES = {
    "is_power_of_two": "is_power_of_2 is_pow2 isPowerOf2",
    "log2": "logBase2",
    "width": "bitwidth",
    "ctpop": "popcount",
    "ctlz": "clz countl_zero countLeadingZeros",
    "cttz": "ctz countr_zero countTrailingZeros",
    "floordiv": "floordivsi",
    "ceildiv": "ceildivsi",
    "shl": "shli",
    "lshr": "shrui",
    "ashr": "shrsi",
    **{f"{sign}{name}": f"{name}{sign}i" for sign in "su" for name in ("div", "rem", "min", "max")},
}
SYNONYMS = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
"""What arith and APInt call the same functions."""

FLOAT_OPS = {"+": "arith.addf", "-": "arith.subf", "*": "arith.mulf", "/": "arith.divf"}
FLOAT_OPS |= {"neg": "arith.negf", "abs": "math.absf"}
FLOAT_PREDICATES = {"==": 1, ">": 2, ">=": 3, "<": 4, "<=": 5, "!=": 13}
"""As arith.cmpf numbers them. Only `!=` holds of a NaN."""
EXACT = {"<": "ult", "<=": "ule", ">": "ugt", ">=": "uge", "==": "eq", "!=": "ne"}
EXACT |= {name: name for name in EXACT.values()}
"""The comparisons that take a width as the number that it is, and a constant beside it as unsigned."""
INTEGERS: dict[str, Callable[[int], Term]] = {"signed_min": t.signed_min, "signed_max": t.signed_max}


def is_count(expr: Expr) -> bool:
    """Whether an expression is arithmetic on widths and integer literals alone."""
    if expr.head in ("+", "-", "*", "/", "srem", "neg", "log2") and expr.args:
        return all(map(is_count, expr.args))
    return expr.head == "width" or (expr.integer is not None and expr.type is None)


def counts_of(expr: Expr) -> list[Expr]:
    """The operands of a test that are plain numbers, and are not wrapped to any type."""
    counts = [arg for arg in expr.args if is_count(arg)] if expr.head in (*EXACT, "is_power_of_two") else []
    has_width = any(part.head == "width" for arg in counts for part in arg.walk())
    return counts if len(counts) == 2 or has_width else []


def may_trap(expr: Expr) -> bool:
    """Whether computing an expression could divide by zero."""
    return any(
        (part.head in FUNCTIONS and FUNCTIONS[part.head].divides) or ("." in part.head and part.args)
        for part in expr.walk()
    )


def commutes_with_truncation(expr: Expr) -> bool:
    """Whether the low bits of an expression depend only on the low bits of its constants."""
    return all(
        part.head in ("+", "-", "*", "&", "|", "^", "~", "neg") if part.args else part.head not in INTEGERS
        for part in expr.walk()
    )


def float_bits(text: str, type: FloatType) -> int | None:
    """The bits of a float literal, unless the type has no such value."""
    format = FORMATS[type.name]
    if text in ("nan", "inf"):
        return format.nan if text == "nan" else format.infinity
    try:
        return format.parse(text)
    except ValueError:
        return None


@dataclass(frozen=True, eq=False)
class Expression(Attribute):
    expr: Expr
    types: Mapping[Expr, Type]

    def __str__(self) -> str:
        return str(self.expr)


@op("rule.constant")
def constant(run: Run, op: Op, *constants: Scalar) -> Scalar:
    expression = op.need("expression", Expression)
    known = {operand.name: value for operand, value in zip(op.operands, constants, strict=True)}
    value = Compiler(run, expression.types, known).compute(expression.expr)
    return Scalar(t.zext(value.bits, run.width(op.type)), value.poison)


def stored(type: Type) -> Type:
    return STORED_INDEX if type == INDEX else type


@dataclass
class Compiler:
    """Computes expressions as a folder does. Dividing by zero is UB of the run."""

    run: Run
    types: Mapping[Expr, Type]
    constants: Mapping[str, Scalar]

    def width(self, expr: Expr) -> int:
        return self.run.width(stored(self.types[expr]))

    def compute(self, expr: Expr) -> Scalar:
        head, type = expr.head, self.types[expr]
        if expr.is_constant:
            return self.constants[head]
        if not expr.args or head in INTEGERS:
            return poison(self.width(expr)) if head == "poison" else Scalar(self.literal(expr))
        if head == "is_index":
            return Scalar(t.const(self.types[expr.args[0]] == INDEX, 1))
        if head == "width":
            return Scalar(count(self.width(expr.args[0]), self.width(expr)))
        if head in ("and", "or", "if"):
            return self.choose(expr)

        operands = expr.args[:1] if head in FUNCTIONS and FUNCTIONS[head].shape == "resize" else expr.args
        values = [self.compute(arg) for arg in operands]
        if head == "compute":
            return Scalar(t.TRUE)
        if "." in head or isinstance(self.types[operands[0]], FloatType):
            return self.apply(expr, values, stored(type))
        bits = [value.bits for value in values]
        result = ~bits[0] if head == "not" else self.call(expr, bits)
        return Scalar(result, t.any_of(value.poison for value in values))

    def literal(self, expr: Expr) -> Term:
        type, width = self.types[expr], self.width(expr)
        if expr.head in INTEGERS:
            return INTEGERS[expr.head](width)
        if expr.head in ("true", "false"):
            return t.const(expr.head == "true", 1)
        bits = float_bits(expr.head, type) if isinstance(type, FloatType) else expr.integer
        if bits is None:
            raise InputError(f"{expr} is not a value of {type}", expr.span)
        return t.const(bits, width)

    def choose(self, expr: Expr) -> Scalar:
        """Compute only the operand that is needed."""
        condition = self.compute(expr.args[0])
        cases = {"and": (expr.args[1], None), "or": (None, expr.args[1]), "if": expr.args[1:]}[expr.head]

        def outcome(case: Expr | None, otherwise: Term) -> Callable[[], list[Scalar]]:
            return lambda: [self.compute(case) if case else Scalar(otherwise)]

        [value] = self.run.branch(
            (condition.bits, outcome(cases[0], t.TRUE)), (~condition.bits, outcome(cases[1], t.FALSE))
        )
        assert isinstance(value, Scalar)
        return value.poisoned(condition.poison)

    def call(self, expr: Expr, bits: list[Term]) -> Term:
        function = FUNCTIONS[expr.head]
        if function.shape == "resize":
            return function.compute(bits[0], self.width(expr))
        if function.divides:
            self.run.ub_if(t.eq(bits[1], 0), f"the compiler divides by zero in {expr}")
        if len(counts := counts_of(expr)) == 1 < len(bits):
            return self.compare_with_count(expr, counts[0], bits)
        return function.compute(*bits)

    def compare_with_count(self, expr: Expr, side: Expr, bits: list[Term]) -> Term:
        order = 1 if side is expr.args[1] else -1
        value, number = bits[::order]

        def compare(a: Term, b: Term) -> Term:
            return FUNCTIONS[EXACT[expr.head]].compute(*(a, b)[::order])

        if side.head == "width" and self.width(side.args[0]) == value.width:
            return compare(value, t.width_of(value.width))
        wrapped = t.zext(number, value.width)
        fits = t.eq(t.zext(wrapped, COUNT_WIDTH), number)
        within = t.ite(fits, compare(value, wrapped), compare(t.FALSE, t.TRUE))
        return t.ite(t.slt(number, 0), compare(t.TRUE, t.FALSE), within)

    def apply(self, expr: Expr, values: list[Scalar], result: Type) -> Scalar:
        """Use the meaning of an op."""
        name, attributes = FLOAT_OPS.get(expr.head, expr.head), {}
        if expr.head in FLOAT_PREDICATES:
            name, result = "arith.cmpf", I1
            attributes = {"predicate": IntAttr(FLOAT_PREDICATES[expr.head], IntType(64))}
        value = self.run.apply(name, values, [stored(self.types[arg]) for arg in expr.args], result, attributes)
        assert isinstance(value, Scalar)
        return value
