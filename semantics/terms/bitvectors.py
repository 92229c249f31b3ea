"""The bit-vector operators: what each computes, and a function that builds it.

Every operator is total. Division by zero and over-wide shifts give what SMT-LIB says.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from foldproof.semantics.terms.term import (
    FALSE,
    OPERATORS,
    TRUE,
    Meaning,
    Operator,
    Term,
    const,
    make,
    node,
    to_signed,
)


@dataclass(eq=False)
class Table:
    """A known function from operand values to a value."""

    entries: dict[tuple[int, ...], int] = field(default_factory=dict)
    default: int = 0

    def __call__(self, *key: int) -> int:
        return self.entries.get(key, self.default)


def _wrapping(function: Callable[[int, int], int]) -> Meaning:
    def meaning(width: int, _: int, __: None) -> Callable[[int, int], int]:
        mask = (1 << width) - 1
        return lambda a, b: function(a, b) & mask

    return meaning


def _signed(function: Callable[[int, int, int], int]) -> Meaning:
    """`function` takes two signed values and their width."""

    def meaning(width: int, w: int, _: None) -> Callable[[int, int], int]:
        mask, half = (1 << width) - 1, (1 << w) >> 1
        return lambda a, b: function((a ^ half) - half, (b ^ half) - half, w) & mask

    return meaning


def _quotient(a: int, b: int) -> int:
    if b == 0:
        return 1 if a < 0 else -1
    return -(-a // b) if (a < 0) != (b < 0) else a // b


def _too_wide(value: int, width: int) -> bool:
    return (value if value >= 0 else ~value) >> max(width - 1, 0) != 0


_MEANINGS: dict[str, Meaning] = {
    "not": lambda w, _, __: ((1 << w) - 1).__xor__,
    "and": lambda *_: operator.and_,
    "or": lambda *_: operator.or_,
    "xor": lambda *_: operator.xor,
    "add": _wrapping(operator.add),
    "sub": _wrapping(operator.sub),
    "mul": _wrapping(operator.mul),
    "udiv": lambda w, _, __: lambda a, b: a // b if b else (1 << w) - 1,
    "urem": lambda *_: lambda a, b: a % b if b else a,
    "sdiv": _signed(lambda a, b, _: _quotient(a, b)),
    "srem": _signed(lambda a, b, _: a - b * _quotient(a, b)),
    "shl": lambda w, _, __: lambda a, b: (a << b) & ((1 << w) - 1) if b < w else 0,
    "lshr": lambda w, _, __: lambda a, b: a >> b if b < w else 0,
    "ashr": lambda w, _, __: lambda a, b: (to_signed(a, w) >> min(b, w)) & ((1 << w) - 1),
    "eq": lambda *_: operator.eq,
    "ult": lambda *_: operator.lt,
    "slt": _signed(lambda a, b, _: a < b),
    "ite": lambda *_: lambda c, a, b: a if c else b,
    "zext": lambda w, _, __: ((1 << w) - 1).__and__,
    "sext": lambda w, v, _: lambda a: to_signed(a, v) & ((1 << w) - 1),
    "extract": lambda w, _, low: lambda a: (a >> low) & ((1 << w) - 1),
    "concat": lambda w, v, _: lambda high, low: high << (w - v) | low,
    "uadd_overflow": lambda _, v, __: lambda a, b: (a + b) >> v,
    "umul_overflow": lambda _, v, __: lambda a, b: (a * b) >> v != 0,
    "sadd_overflow": _signed(lambda a, b, w: _too_wide(a + b, w)),
    "ssub_overflow": _signed(lambda a, b, w: _too_wide(a - b, w)),
    "smul_overflow": _signed(lambda a, b, w: _too_wide(a * b, w)),
    "umul_high": lambda w, _, __: lambda a, b: (a * b) >> w,
    "smul_high": _signed(lambda a, b, w: (a * b) >> w),
    "ctpop": lambda *_: int.bit_count,
    "ctlz": lambda w, _, __: lambda a: w - a.bit_length(),
    "cttz": lambda w, _, __: lambda a: (a & -a).bit_length() - 1 if a else w,
    "lookup": lambda _, __, table: table,
}
OPERATORS.update({name: Operator(meaning) for name, meaning in _MEANINGS.items()})


def _binary(op: str, width: int | None = None) -> Callable[[Term, Term | int], Term]:
    def build(a: Term, b: Term | int) -> Term:
        if isinstance(b, int):
            b = const(b, a.width)
        elif a.width != b.width:
            raise TypeError(f"{op} of widths {a.width} and {b.width}")
        return make(op, (a, b), width or a.width)

    return build


udiv, urem, sdiv, srem = _binary("udiv"), _binary("urem"), _binary("sdiv"), _binary("srem")
shl, lshr, ashr = _binary("shl"), _binary("lshr"), _binary("ashr")
umul_high, smul_high = _binary("umul_high"), _binary("smul_high")
eq, ult, slt = _binary("eq", 1), _binary("ult", 1), _binary("slt", 1)
uadd_overflow, sadd_overflow = _binary("uadd_overflow", 1), _binary("sadd_overflow", 1)
usub_overflow, ssub_overflow = ult, _binary("ssub_overflow", 1)
umul_overflow, smul_overflow = _binary("umul_overflow", 1), _binary("smul_overflow", 1)


def _like(a: Term, b: Term | int) -> Term:
    return const(b, a.width) if isinstance(b, int) else b


def ne(a: Term, b: Term | int) -> Term:
    return ~eq(a, b)


def ugt(a: Term, b: Term | int) -> Term:
    return ult(_like(a, b), a)


def ule(a: Term, b: Term | int) -> Term:
    return ~ugt(a, b)


def uge(a: Term, b: Term | int) -> Term:
    return ~ult(a, b)


def sgt(a: Term, b: Term | int) -> Term:
    return slt(_like(a, b), a)


def sle(a: Term, b: Term | int) -> Term:
    return ~sgt(a, b)


def sge(a: Term, b: Term | int) -> Term:
    return ~slt(a, b)


def ite(condition: Term, a: Term, b: Term) -> Term:
    if condition.width != 1 or a.width != b.width:
        raise TypeError(f"ite of widths {condition.width}, {a.width} and {b.width}")
    if condition.value is not None:
        return a if condition.value else b
    return a if a is b else make("ite", (condition, a, b), a.width)


def zext(a: Term, width: int) -> Term:
    """Zero-extend or truncate to a width."""
    return _resize("zext", a, width)


def sext(a: Term, width: int) -> Term:
    """Sign-extend or truncate to a width."""
    return _resize("sext", a, width)


def _resize(op: str, a: Term, width: int) -> Term:
    """With an open width on either side, the operator itself may truncate."""
    if width == a.width:
        return a
    if type(width) is int and type(a.width) is int and width < a.width:
        return extract(a, 0, width)
    return make(op, (a,), width)


def extract(a: Term, low: int, width: int) -> Term:
    """`width` bits, from bit `low` up."""
    if low < 0 or low + width > a.width:
        raise TypeError(f"bits {low} to {low + width} of width {a.width}")
    return a if width == a.width else make("extract", (a,), width, low)


def concat(high: Term, low: Term) -> Term:
    if high.width == 0 or low.width == 0:
        return low if low.width else high
    return make("concat", (high, low), high.width + low.width)


def ctpop(a: Term) -> Term:
    return make("ctpop", (a,), a.width)


def ctlz(a: Term) -> Term:
    return make("ctlz", (a,), a.width)


def cttz(a: Term) -> Term:
    return make("cttz", (a,), a.width)


def lookup(table: Table, width: int, key: tuple[Term, ...]) -> Term:
    if not key or not table.entries:
        return const(table(), width)
    return make("lookup", key, width, table)


def signed_min(width: int) -> Term:
    return const((1 << width) >> 1, width) if type(width) is int else node("signed_min", (), width, None, 1)


def signed_max(width: int) -> Term:
    return ~signed_min(width)


def width_of(width: int) -> Term:
    """The width as a value of that width, where it always fits."""
    return const(width, width) if type(width) is int else node("width", (), width, None, 1)


def smin(a: Term, b: Term) -> Term:
    return ite(slt(a, b), a, b)


def smax(a: Term, b: Term) -> Term:
    return ite(slt(a, b), b, a)


def umin(a: Term, b: Term) -> Term:
    return ite(ult(a, b), a, b)


def umax(a: Term, b: Term) -> Term:
    return ite(ult(a, b), b, a)


def floordiv(a: Term, b: Term) -> Term:
    """Signed division that rounds toward negative infinity."""
    quotient = sdiv(a, b)
    return ite(ne(srem(a, b), 0) & (slt(a, 0) ^ slt(b, 0)), quotient - 1, quotient)


def ceildiv(a: Term, b: Term) -> Term:
    """Signed division that rounds toward positive infinity."""
    quotient = sdiv(a, b)
    return ite(ne(srem(a, b), 0) & ~(slt(a, 0) ^ slt(b, 0)), quotient + 1, quotient)


def floormod(a: Term, b: Term) -> Term:
    """The remainder of `floordiv`, which has the divisor's sign."""
    remainder = srem(a, b)
    return ite(ne(remainder, 0) & (slt(a, 0) ^ slt(b, 0)), remainder + b, remainder)


def implies(a: Term, b: Term) -> Term:
    return ~a | b


def all_of(conditions: Iterable[Term]) -> Term:
    result = TRUE
    for condition in conditions:
        result &= condition
    return result


def any_of(conditions: Iterable[Term]) -> Term:
    result = FALSE
    for condition in conditions:
        result |= condition
    return result
