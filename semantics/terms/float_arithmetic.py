"""IEEE 754 arithmetic on concrete bits, exact in every format. A NaN result is the format's canonical NaN."""

import math
import operator
import struct
from collections.abc import Callable

from foldproof.semantics.terms.float_formats import NEAREST, FloatFormat, Rounding, shift_rounding

_PACKING = {"f16": ("<e", "<H"), "f32": ("<f", "<I"), "f64": ("<d", "<Q")}


def _invalid(format: FloatFormat) -> int:
    return format.nan or 0


def _sum(format: FloatFormat, mode: Rounding, a: tuple[int, int], a_negative: bool, b: int) -> int:
    """An exact finite number, which may be a signed zero, plus the float `b`."""
    if not format.is_finite(b):
        return format.convert(format, b)
    (m, e), (n, f) = a, format.decode(b)
    low = min(e, f)
    if total := (m << e - low) + (n << f - low):
        return format.round(total, low, mode)
    return format.zero(a_negative if a_negative == format.is_negative(b) else mode == "downward")


def add(format: FloatFormat, mode: Rounding, a: int, b: int) -> int:
    if format.is_finite(a):
        return _sum(format, mode, format.decode(a), format.is_negative(a), b)
    return a if format.is_infinite(a) and (a == b or format.is_finite(b)) else _invalid(format)


def multiply(format: FloatFormat, mode: Rounding, a: int, b: int) -> int:
    negative = format.is_negative(a ^ b)
    if format.is_nan(a) or format.is_nan(b):
        return _invalid(format)
    (m, e), (n, f) = format.decode(a), format.decode(b)
    if format.is_infinite(a) or format.is_infinite(b):
        return format.overflow(negative) if m and n else _invalid(format)
    return format.round(m * n, e + f, mode) if m and n else format.zero(negative)


def fma(format: FloatFormat, mode: Rounding, a: int, b: int, c: int) -> int:
    if not (format.is_finite(a) and format.is_finite(b)):
        return add(format, mode, multiply(format, mode, a, b), c)
    (m, e), (n, f) = format.decode(a), format.decode(b)
    return _sum(format, mode, (m * n, e + f), format.is_negative(a ^ b), c)


def divide(format: FloatFormat, mode: Rounding, a: int, b: int) -> int:
    negative = format.is_negative(a ^ b)
    (m, e), (n, f) = format.decode(a), format.decode(b)
    if format.is_nan(a) or format.is_nan(b) or m == n == 0 or (format.is_infinite(a) and format.is_infinite(b)):
        return _invalid(format)
    if n == 0 or format.is_infinite(a):
        return format.overflow(negative)
    if m == 0 or format.is_infinite(b):
        return format.zero(negative)
    extra = 2 * format.precision + 2
    quotient, rest = divmod(abs(m) << extra, abs(n))
    quotient |= rest != 0
    return format.round(-quotient if negative else quotient, e - f - extra, mode)


def remainder(format: FloatFormat, mode: Rounding, a: int, b: int) -> int:
    """C's `fmod`."""
    (m, e), (n, f) = format.decode(a), format.decode(b)
    if not format.is_finite(a) or format.is_nan(b) or n == 0:
        return _invalid(format)
    low = min(e, f)
    rest = (abs(m) << e - low) % (abs(n) << f - low)
    return format.round(-rest if m < 0 else rest, low) if rest else format.zero(format.is_negative(a))


def square_root(format: FloatFormat, mode: Rounding, a: int) -> int:
    m, e = format.decode(a)
    if m < 0 or format.is_nan(a):
        return _invalid(format)
    if m == 0 or format.is_infinite(a):
        return a
    extra = 2 * format.precision + 4 + e % 2
    root = math.isqrt(m << extra)
    return format.round(root | (root * root != m << extra), (e - extra) // 2, mode)


def whole(format: FloatFormat, mode: Rounding, a: int) -> int:
    """The integer that a finite number rounds to."""
    m, e = format.decode(a)
    magnitude = shift_rounding(abs(m), -e, m < 0, mode)
    return -magnitude if m < 0 else magnitude


def round_to_whole(format: FloatFormat, mode: Rounding, a: int) -> int:
    if not format.is_finite(a):
        return format.convert(format, a)
    return format.round(whole(format, mode, a), 0) or format.zero(format.is_negative(a))


def extreme(format: FloatFormat, greatest: bool, skips_nan: bool, a: int, b: int) -> int:
    """The least of two floats, or the greatest. -0 is below +0."""
    numbers = [bits for bits in (a, b) if not format.is_nan(bits)]
    if len(numbers) < (1 if skips_nan else 2):
        return _invalid(format)

    def rank(bits: int) -> int:
        magnitude = bits & format.magnitude_mask
        return ~magnitude if format.is_negative(bits) else magnitude

    return max(numbers, key=rank) if greatest else min(numbers, key=rank)


_ON_DOUBLES: dict[Callable[..., int], Callable[[float, float], float]] = {
    add: operator.add,
    multiply: operator.mul,
    divide: operator.truediv,
}


def specialised(exact: Callable[..., int], format: FloatFormat, mode: Rounding) -> Callable[..., int]:
    """One of the functions above on bits alone. It uses the machine's doubles where rounding twice does no harm."""
    if exact not in _ON_DOUBLES or format.name not in _PACKING or mode != NEAREST:
        return lambda *operands: exact(format, mode, *operands)
    on_doubles, nan = _ON_DOUBLES[exact], _invalid(format)
    as_float, as_bits = map(struct.Struct, _PACKING[format.name])

    def quick(a: int, b: int) -> int:
        try:
            result = on_doubles(as_float.unpack(as_bits.pack(a))[0], as_float.unpack(as_bits.pack(b))[0])
            return nan if result != result else int.from_bytes(as_float.pack(result), "little")
        except (OverflowError, ZeroDivisionError):
            return exact(format, mode, a, b)

    return quick
