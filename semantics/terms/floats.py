"""The float operators: what each computes, and a function that builds it.

Floats are stored as bits. An operator ignores the bits of a NaN operand, and gives the canonical NaN of its format
(or 0, in a format with no NaN); `any_nan` then makes those bits a choice.
"""

from collections.abc import Callable
from functools import partial

from foldproof.semantics.terms import float_arithmetic as concrete
from foldproof.semantics.terms import float_functions
from foldproof.semantics.terms.float_bits import is_nan as is_nan
from foldproof.semantics.terms.float_bits import less, negate
from foldproof.semantics.terms.float_bits import strip_nan as strip_nan
from foldproof.semantics.terms.float_formats import NEAREST, FloatFormat, Rounding
from foldproof.semantics.terms.term import OPERATORS, Meaning, Operator, Term, const, make, to_signed

ARITHMETIC: dict[str, Callable[..., int]] = {
    "fadd": concrete.add,
    "fmul": concrete.multiply,
    "fdiv": concrete.divide,
    "frem": concrete.remainder,
    "fma": concrete.fma,
    "fsqrt": concrete.square_root,
    "fround": concrete.round_to_whole,
}
"""The operators whose operands and result have one format. Their data is the format and the rounding mode."""
COSTLY = frozenset({*ARITHMETIC, "fconvert", "ffrom_int", "fto_int", "ffunction"})
"""The operators that are worth hiding from a solver."""
CHEAP = frozenset({"any_nan", "fcanonical", "fextreme"})
"""The operators that come down to comparing bits."""


def _arithmetic(exact: Callable[..., int]) -> Meaning:
    return lambda _, __, data: concrete.specialised(exact, *data)


def _convert(_: int, __: int, data: tuple[FloatFormat, FloatFormat, Rounding]) -> Callable[[int], int]:
    source, target, mode = data
    return lambda a: target.convert(source, a, mode)


def _from_int(_: int, width: int, data: tuple[FloatFormat, Rounding, bool]) -> Callable[[int], int]:
    format, mode, signed = data
    return lambda a: format.round(to_signed(a, width) if signed else a, 0, mode)


def _to_int(width: int, _: int, data: tuple[FloatFormat, bool]) -> Callable[[int], int]:
    format, signed = data
    low = -((1 << width) >> 1) if signed else 0

    def to_int(a: int) -> int:
        value = concrete.whole(format, "toward_zero", a) if format.is_finite(a) else 0
        return value % (1 << width) if low <= value < low + (1 << width) else 0

    return to_int


def _function(_: int, __: int, data: tuple[FloatFormat, str, int]) -> Callable[..., int]:
    """A function of `float_functions`: correctly rounded on constants, and uninterpreted to a solver."""
    format, name, last_width = data
    if name == "fpowi":
        return lambda a, n: float_functions.value_of(name, format, a, to_signed(n, last_width))
    return lambda *operands: float_functions.value_of(name, format, *operands)


def _any_nan(_: int, __: int, format: FloatFormat) -> Callable[[int, int], int]:
    return lambda a, choice: a if not format.is_nan(a) else choice if format.is_nan(choice) else format.nan or 0


_MEANINGS: dict[str, Meaning] = {name: _arithmetic(exact) for name, exact in ARITHMETIC.items()} | {
    "fconvert": _convert,
    "ffrom_int": _from_int,
    "fto_int": _to_int,
    "ffunction": _function,
    "fextreme": lambda _, __, data: partial(concrete.extreme, *data),
    "any_nan": _any_nan,
    "fcanonical": lambda _, __, format: lambda a: format.nan if format.is_nan(a) else a,
}
OPERATORS.update({name: Operator(meaning) for name, meaning in _MEANINGS.items()})


def arithmetic(op: str, format: FloatFormat, *operands: Term, mode: Rounding = NEAREST) -> Term:
    """One of `ARITHMETIC`."""
    return make(op, operands, format.width, (format, mode))


def add(format: FloatFormat, a: Term, b: Term) -> Term:
    return arithmetic("fadd", format, a, b)


def subtract(format: FloatFormat, a: Term, b: Term) -> Term:
    return add(format, a, negate(format, strip_nan(format, b)))


def multiply(format: FloatFormat, a: Term, b: Term) -> Term:
    return arithmetic("fmul", format, a, b)


def divide(format: FloatFormat, a: Term, b: Term) -> Term:
    return arithmetic("fdiv", format, a, b)


def round_to_whole(format: FloatFormat, a: Term, mode: Rounding) -> Term:
    return arithmetic("fround", format, a, mode=mode)


def convert(source: FloatFormat, target: FloatFormat, a: Term, mode: Rounding = NEAREST) -> Term:
    return make("fconvert", (a,), target.width, (source, target, mode))


def from_int(format: FloatFormat, a: Term, signed: bool, mode: Rounding = NEAREST) -> Term:
    return make("ffrom_int", (a,), format.width, (format, mode, signed))


def to_int(format: FloatFormat, a: Term, width: int, signed: bool) -> Term:
    """The number without its fraction, and 0 unless it `fits_int`."""
    return make("fto_int", (a,), width, (format, signed))


def fits_int(format: FloatFormat, a: Term, width: int, signed: bool) -> Term:
    """Whether a float is finite, and its whole part in the range of an integer type."""
    low = -((1 << width) >> 1) if signed else 0
    # Each bound is the last float before the first integer that does not fit.
    tiny = format.precision + 2
    lowest = const(format.round((low - 1 << tiny) + 1, -tiny, "toward_zero"), format.width)
    highest = const(format.round((low + (1 << width) << tiny) - 1, -tiny, "toward_zero"), format.width)
    inside = ~is_nan(format, a) & ~less(format, highest, a)
    return inside if format.is_scale else inside & ~less(format, a, lowest)


def extreme(format: FloatFormat, a: Term, b: Term, *, greatest: bool, skips_nan: bool) -> Term:
    """The least operand or the greatest, with -0 below +0. One NaN yields NaN, unless it is skipped."""
    return make("fextreme", (a, b), format.width, (format, greatest, skips_nan))


def any_nan(format: FloatFormat, a: Term, choice: Term) -> Term:
    """`a`, unless it is NaN: then `choice` if that is a NaN too, and otherwise the canonical one."""
    return make("any_nan", (a, choice), format.width, format)


def canonical(format: FloatFormat, a: Term) -> Term:
    """`a`, with the canonical NaN in place of any other."""
    return make("fcanonical", (a,), format.width, format)
