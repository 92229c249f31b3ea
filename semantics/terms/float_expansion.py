"""Float operators in terms of bit-vectors and of the four formats that every solver has."""

from collections.abc import Callable

from foldproof.semantics.terms import floats
from foldproof.semantics.terms.bitvectors import (
    concat,
    ctlz,
    eq,
    extract,
    ite,
    lshr,
    ne,
    shl,
    slt,
    smax,
    ugt,
    ult,
    umin,
    zext,
)
from foldproof.semantics.terms.float_bits import canonical_nan, copy_sign, is_infinite, is_nan, is_negative, is_zero
from foldproof.semantics.terms.float_formats import F16, F32, F64, F128, NEAREST, FloatFormat, Rounding
from foldproof.semantics.terms.float_simplify import contains
from foldproof.semantics.terms.term import FALSE, TRUE, Term, const

NATIVE = (F16, F32, F64, F128)
_EXPONENT_WIDTH = 18


def expand(term: Term) -> Term | None:
    """An equal term with simpler operators, or None if a solver has this one or must do without."""
    a = term.args[0]
    if term.op in ("any_nan", "fcanonical"):
        nan = canonical_nan(term.data)
        if term.op == "any_nan":
            nan = ite(is_nan(term.data, term.args[1]), term.args[1], nan)
        return ite(is_nan(term.data, a), nan, a)
    format = term.data[0]
    if term.op == "fextreme":
        return _extreme(a, term.args[1], *term.data)
    if term.op == "fconvert":
        return None if format in NATIVE and term.data[1] in NATIVE else _convert(a, *term.data)
    if term.op == "frem" and format.infinity and _is_whole_power_of_two(format, divisor := term.args[1]):
        quotient = floats.round_to_whole(format, floats.divide(format, a, divisor), "toward_zero")
        rest = floats.subtract(format, a, floats.multiply(format, quotient, divisor))
        return floats.canonical(format, copy_sign(format, rest, a))
    if term.op == "ffunction" or format in NATIVE:
        return None
    wide = next(wide for wide in NATIVE if _has_two_more_bits(wide, format))
    if term.op == "ffrom_int":
        return _through(wide, format, term.data[1], lambda mode: floats.from_int(wide, a, term.data[2], mode))
    operands = [_convert(arg, format, wide, NEAREST) for arg in term.args]
    if term.op == "fto_int":
        return floats.to_int(wide, operands[0], term.width, term.data[1])
    if term.op in ("frem", "fround"):
        return _convert(floats.arithmetic(term.op, wide, *operands, mode=term.data[1]), wide, format, NEAREST)
    return _through(wide, format, term.data[1], lambda mode: floats.arithmetic(term.op, wide, *operands, mode=mode))


def _extreme(a: Term, b: Term, format: FloatFormat, greatest: bool, skips_nan: bool) -> Term:
    a_first = ult(a, b) if format.is_scale else ite(is_negative(format, a & b), ugt(a, b), slt(a, b))
    number = ite(a_first, *((b, a) if greatest else (a, b)))
    a_is_nan, b_is_nan = is_nan(format, a), is_nan(format, b)
    if skips_nan:
        return ite(a_is_nan & b_is_nan, canonical_nan(format), ite(a_is_nan, b, ite(b_is_nan, a, number)))
    return ite(a_is_nan | b_is_nan, canonical_nan(format), number)


def _is_whole_power_of_two(format: FloatFormat, a: Term) -> bool:
    """Dividing by such a number is exact, or so small that the quotient's whole part is 0."""
    if a.value is None or not format.is_finite(a.value):
        return False
    significand, exponent = format.decode(a.value)
    return significand.bit_count() == 1 and exponent + significand.bit_length() > 0


def _has_two_more_bits(wide: FloatFormat, narrow: FloatFormat) -> bool:
    spare = wide.precision - narrow.precision
    return contains(wide, narrow) and min(spare, spare + narrow.min_exponent - wide.min_exponent) >= 2


def _through(wide: FloatFormat, narrow: FloatFormat, mode: Rounding, compute: Callable[[Rounding], Term]) -> Term:
    """Of the two wide neighbours of an inexact result, the odd one rounds as the result itself does."""
    down, up = compute("downward"), compute("upward")
    first, second = (up, down) if mode == "downward" else (down, up)
    return _convert(ite(extract(first, 0, 1), first, second), wide, narrow, mode)


def _convert(a: Term, source: FloatFormat, target: FloatFormat, mode: Rounding) -> Term:
    negative = FALSE if target.is_scale else is_negative(source, a)

    def by_sign(bits: Callable[[bool], int]) -> Term:
        return ite(negative, const(bits(True), target.width), const(bits(False), target.width))

    magnitude = _rounded_magnitude(a, source, target, negative, mode)
    result = zext(magnitude, target.width) | by_sign(lambda minus: minus * target.sign_mask)
    far = target.max_exponent + 2
    too_large = by_sign(lambda minus: target.round(-1 if minus else 1, far, mode))
    result = ite(ugt(magnitude, target.largest), too_large, result)
    result = ite(is_zero(source, a) | eq(magnitude, 0), by_sign(target.zero), result)
    result = ite(is_infinite(source, a), by_sign(target.overflow), result)
    return ite(is_nan(source, a), canonical_nan(target), result)


def _rounded_magnitude(a: Term, source: FloatFormat, target: FloatFormat, negative: Term, mode: Rounding) -> Term:
    """`FloatFormat.round` on a finite number other than 0, with room in the exponent for an overflow."""

    def exponent(value: int) -> Term:
        return const(value, _EXPONENT_WIDTH)

    field = zext(extract(a, source.fraction_bits, source.exponent_bits), _EXPONENT_WIDTH)
    significand = zext(a, source.precision)
    if not source.stores_leading_bit:
        significand = concat(TRUE if source.is_scale else ne(field, 0), extract(a, 0, source.precision - 1))
    leading = smax(field - source.bias, exponent(source.min_exponent))
    if target.min_exponent < source.min_exponent:
        zeros = ctlz(significand)
        significand, leading = shl(significand, zeros), leading - zext(zeros, _EXPONENT_WIDTH)
    clamped = smax(leading, exponent(target.min_exponent))

    # The significand moves right as far as the result is subnormal, into bits that are added below it.
    room = target.precision + 1
    padded = concat(significand, const(0, room + 1))
    shifted = lshr(padded, zext(umin(clamped - leading, exponent(room)), padded.width))
    dropped = shifted.width - target.precision
    kept, half, rest = (
        extract(shifted, dropped, target.precision),
        extract(shifted, dropped - 1, 1),
        zext(shifted, dropped - 1),
    )
    up = {
        NEAREST: half & (ne(rest, 0) | extract(kept, 0, 1)),
        "to_nearest_away": half,
        "upward": ~negative & (half | ne(rest, 0)),
        "downward": negative & (half | ne(rest, 0)),
        "toward_zero": FALSE,
    }[mode]

    base = concat(clamped + (target.bias - 1), const(0, target.precision - 1))
    magnitude = base + zext(kept, base.width) + zext(up, base.width)
    if target.is_scale:
        return smax(magnitude, exponent(0))
    if target.stores_leading_bit:
        field = extract(magnitude, target.precision - 1, _EXPONENT_WIDTH)
        return concat(concat(field, ne(field, 0)), zext(magnitude, target.precision - 1))
    return magnitude
