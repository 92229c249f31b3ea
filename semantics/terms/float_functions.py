"""The correctly rounded values of the functions that IEEE 754 leaves to libraries. Special cases follow C."""

from functools import cache, lru_cache
from typing import Any

from foldproof.semantics.terms.float_formats import FloatFormat

_ODD = frozenset({"sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf", "cbrt"})
_SATURATING = frozenset({"exp", "exp2", "expm1", "sinh", "cosh", "tanh", "erf", "erfc"})
_FAR = 1 << 15
"""2 to this power overflows every format, and its reciprocal underflows."""
UNARY = _ODD | _SATURATING | {"cos", "acos", "acosh", "log", "log2", "log10", "log1p"}


@cache
def _context(precision: int) -> Any:
    import mpmath

    context = mpmath.MPContext()
    context.prec = 3 * precision + 40
    return context


@lru_cache(maxsize=4096)
def value_of(name: str, format: FloatFormat, *operands: int) -> int:
    """`name` is in `UNARY`, or is `atan2`, `powf` or `fpowi`, whose second operand is a signed integer."""
    mp = _context(format.precision)
    x, negative = _number(mp, format, operands[0]), format.is_negative(operands[0])
    if name in ("powf", "fpowi"):
        y = _number(mp, format, operands[1]) if name == "powf" else mp.convert(operands[1])
        return _bits(mp, format, _power(mp, x, y), negative and mp.isint(y) and not mp.isint(mp.ldexp(y, -1)))
    if any(map(format.is_nan, operands)):
        return format.nan or 0
    if name == "atan2":
        angle = _angle(mp, abs(x), abs(_number(mp, format, operands[1])))
        return _bits(mp, format, mp.pi - angle if format.is_negative(operands[1]) else angle, negative)
    if name in _SATURATING:
        x = max(min(x, _FAR), -_FAR)
    if name in _ODD:
        return _bits(mp, format, getattr(mp, name)(abs(x)), negative)
    if name in ("expm1", "log1p") and x == 0:
        return operands[0]
    result = mp.power(2, x) if name == "exp2" else mp.log(x) / mp.ln2 if name == "log2" else getattr(mp, name)(x)
    return _bits(mp, format, result, False)


def _power(mp: Any, x: Any, y: Any) -> Any:
    """The magnitude of x to the power y."""
    if y == 0 or x == 1 or (x == -1 and mp.isinf(y)):
        return mp.one
    if mp.isnan(x) or mp.isnan(y) or (x < 0 and mp.isfinite(x) and mp.isfinite(y) and not mp.isint(y)):
        return mp.nan
    size = y * mp.log(abs(x))
    if abs(size) > _FAR:
        return mp.inf if size > 0 else mp.zero
    return mp.power(abs(x), y) if size else mp.one


def _angle(mp: Any, y: Any, x: Any) -> Any:
    """atan2 in the first quadrant."""
    if y == 0:
        return mp.zero
    return mp.pi / 4 if y == x else mp.atan2(y, x)


def _number(mp: Any, format: FloatFormat, bits: int) -> Any:
    if format.is_finite(bits):
        return mp.ldexp(*format.decode(bits))
    return mp.nan if format.is_nan(bits) else mp.ninf if format.is_negative(bits) else mp.inf


def _bits(mp: Any, format: FloatFormat, number: Any, negated: bool) -> int:
    if mp.im(number) != 0 or mp.isnan(number):
        return format.nan or 0
    number = mp.re(number)
    negative = (number < 0) != negated
    if mp.isinf(number):
        return format.overflow(negative)
    if number == 0:
        return format.zero(negative)
    significand, exponent = map(int, number.man_exp)
    return format.round(-significand if negative else significand, max(min(exponent, _FAR), -_FAR))
