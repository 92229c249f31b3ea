"""Float terms against the concrete arithmetic: their bit-level tests, simplifications, and expansions."""

import itertools
import math
from typing import get_args

import pytest
from float_samples import fma, function, remainder, rows, samples, square_root

from foldproof.semantics import terms as t
from foldproof.semantics.terms import float_arithmetic as concrete
from foldproof.semantics.terms import float_bits as bits
from foldproof.semantics.terms import floats
from foldproof.semantics.terms.float_expansion import NATIVE, expand
from foldproof.semantics.terms.float_formats import F16, F32, F64, FORMATS, Rounding
from foldproof.semantics.terms.term import function_of

MODES = get_args(Rounding)
SIGNED = [format for format in FORMATS.values() if not format.is_scale]
BF16, F8, FNUZ, F6, F4 = (FORMATS[name] for name in ("bf16", "f8E4M3", "f8E4M3FNUZ", "f6E3M2FN", "f4E2M1FN"))


def variables(format, count):
    return [t.symbol(name, format.width) for name in "xyz"[:count]]


def evaluator(term, inputs):
    """The term as a function of its variables, computed with no simplification."""
    steps = [
        (part, function_of(part.op, part.width, part.args[0].width, part.data))
        for part in t.subterms([term])
        if part.args
    ]
    constants = {part: part.value for part in t.subterms([term])}

    def evaluate(*values):
        known = constants | dict(zip(inputs, values, strict=True))
        for part, meaning in steps:
            known[part] = int(meaning(*[known[arg] for arg in part.args]))
        return known[term]

    return evaluate


def every(format, count):
    return range(1 << format.width) if format.width <= 8 else samples(format, count)


def exact(format, value):
    if not format.is_finite(value):
        return format.to_float(value)
    significand, exponent = format.decode(value)
    return significand << exponent + 17000


@pytest.mark.parametrize("format", FORMATS.values(), ids=str)
def test_classes_and_order(format):
    x, y = variables(format, 2)
    tests = [evaluator(test(format, x), [x]) for test in (bits.is_nan, bits.is_infinite, bits.is_finite, bits.is_zero)]
    for a in every(format, 100):
        expected = [format.is_nan(a), format.is_infinite(a), format.is_finite(a), exact(format, a) == 0]
        assert [test(a) for test in tests] == expected, hex(a)
    less, equal = (evaluator(test(format, x, y), [x, y]) for test in (bits.less, bits.equal))
    for a, b in rows(format, 2, 150):
        assert (less(a, b), equal(a, b)) == (exact(format, a) < exact(format, b), exact(format, a) == exact(format, b))


@pytest.mark.parametrize("format", [F16, F32, F8, FNUZ, F4, FORMATS["f8E8M0FNU"]], ids=str)
def test_the_floats_that_fit_an_integer(format):
    (x,) = variables(format, 1)
    for width, signed in itertools.product((1, 3, 8, 32), (False, True)):
        fits, low = evaluator(floats.fits_int(format, x, width, signed), [x]), -(1 << width - 1) * signed
        near = [format.from_float(limit) + step for limit in (low - 1, low, low + (1 << width)) for step in (-1, 0, 1)]
        for a in [*every(format, 0), *(value % (1 << format.width) for value in near)]:
            expected = format.is_finite(a) and 0 <= math.trunc(format.to_float(a)) - low < 1 << width
            assert fits(a) == expected, (hex(a), width, signed)


def identities(f):
    """Functions of two floats, which reach each simplification and its near misses."""

    def constant(value):
        return bits.number(f, value)

    def through(wide, operation):
        return lambda x, y: floats.convert(
            wide, f, operation(wide, floats.convert(f, wide, x), floats.convert(f, wide, y))
        )

    for op, mode, value in itertools.product(
        ("fadd", "fmul", "fdiv"), MODES[:2], (0.0, -0.0, 1, -1, 2, -0.25, 3, math.nan)
    ):
        yield lambda x, y, op=op, mode=mode, value=value: floats.arithmetic(op, f, x, constant(value), mode=mode)
    for operation in (floats.add, floats.subtract, floats.multiply, floats.divide, remainder):
        yield lambda x, y, operation=operation: operation(f, bits.negate(f, y), bits.negate(f, x))
        yield lambda x, y, operation=operation: operation(f, constant(3), bits.negate(f, floats.any_nan(f, x, y)))
        yield through(F16, operation)
        yield through(F32, operation)
    for limit in (1, f.largest, f.round(1, f.max_exponent), f.round(1, f.min_exponent)):
        yield lambda x, y, limit=limit: floats.divide(f, x, t.const(limit, f.width))
    for power in (0, 1, 2, -1):
        yield lambda x, y, power=power: function("powf", f, x, constant(power))
        yield lambda x, y, power=power: function("fpowi", f, x, t.const(power, 8))
    for middle, last in itertools.product((F32, F16, F8, FNUZ), (f, F4, F64)):
        yield lambda x, y, a=middle, b=last: floats.convert(a, b, floats.convert(f, a, x, "upward"), "downward")
    for extend, signed, width in itertools.product((t.zext, t.sext), (False, True), (3, 4, 12)):
        yield lambda x, y, e=extend, s=signed, w=width: floats.convert(
            F8, f, floats.from_int(F8, e(t.zext(x, w), 20), s)
        )
    yield through(F32, lambda wide, x, y: floats.round_to_whole(wide, x, "upward"))
    yield through(F32, lambda wide, x, y: square_root(wide, x))
    yield lambda x, y: floats.multiply(f, bits.absolute(f, x), bits.absolute(f, x))
    yield lambda x, y: fma(f, constant(1), x, y)
    yield lambda x, y: floats.round_to_whole(f, floats.round_to_whole(f, x, "upward"), "downward")
    yield lambda x, y: floats.any_nan(f, x, floats.any_nan(f, x, y))
    yield lambda x, y: floats.any_nan(f, bits.negate(f, floats.canonical(f, x)), y)
    yield lambda x, y: floats.add(f, bits.copy_sign(f, floats.any_nan(f, x, y), floats.any_nan(f, y, x)), y)
    yield lambda x, y: floats.add(f, bits.copy_sign(f, y, floats.any_nan(f, x, y)), y)
    yield lambda x, y: square_root(f, bits.absolute(f, floats.any_nan(f, x, y)))


@pytest.mark.parametrize("format", [F4, F6, F8, FNUZ, FORMATS["f8E4M3FN"], BF16, FORMATS["f80"]], ids=str)
def test_simplified_terms_keep_their_value(format):
    """On constants nothing is simplified, so those give the right answer."""
    x, y = variables(format, 2)
    pairs = list(itertools.product(range(16), repeat=2)) if format is F4 else rows(format, 2, 25)
    for number, build in enumerate(identities(format)):
        simplified = evaluator(build(x, y), [x, y])
        for a, b in pairs:
            expected = build(t.const(a, format.width), t.const(b, format.width)).value
            assert simplified(a, b) == expected, (number, build(x, y), hex(a), hex(b))


def test_common_identities_give_the_same_term():
    x, y, choice = variables(F32, 3)
    chosen = floats.any_nan(F32, floats.add(F32, x, y), choice)
    assert floats.multiply(F32, chosen, x) is floats.multiply(F32, x, floats.add(F32, y, x))
    assert floats.any_nan(F32, floats.multiply(F32, x, bits.number(F32, 1)), x) is x
    assert floats.divide(F32, x, bits.number(F32, 0.5)) is floats.add(F32, x, x)
    wide = floats.divide(F64, floats.convert(F32, F64, x), floats.convert(F32, F64, y))
    assert floats.convert(F64, F32, wide) is floats.divide(F32, x, y)
    assert floats.add(F32, x, bits.number(F32, 0)) is not floats.canonical(F32, x)


def test_nan_choices_are_stripped_at_any_depth():
    x, choice = variables(F32, 2)
    with_choice, without = floats.any_nan(F32, x, choice), x
    for number in range(3000):
        condition = t.symbol(f"c{number}", 1)
        with_choice, without = (t.ite(condition, bits.negate(F32, value), x) for value in (with_choice, without))
    assert floats.strip_nan(F32, with_choice) is without


@pytest.mark.parametrize("narrow", [format for format in FORMATS.values() if format not in NATIVE], ids=str)
def test_conversions_by_hand(narrow):
    for wide in (F32, FORMATS["f128"], F8):
        for source, target, modes in ((narrow, wide, MODES[:1]), (wide, narrow, MODES)):
            (x,) = variables(source, 1)
            ties = [source.round(significand, exponent) for significand, exponent in halfway_points(target)]
            for mode in modes if source is not target else ():
                by_hand = evaluator(expand(floats.convert(source, target, x, mode)), [x])
                for a in [*samples(source, 15), *ties]:
                    assert by_hand(a) == target.convert(source, a, mode), (source, target, mode, hex(a))


def halfway_points(format):
    for below in (0, 1, format.from_float(1), format.from_float(1) + 1, format.largest):
        significand, exponent = format.decode(below)
        yield 2 * significand + 1, exponent - 1
        yield -2 * significand - 1, exponent - 1


@pytest.mark.parametrize("format", [format for format in SIGNED if format not in NATIVE], ids=str)
def test_arithmetic_through_a_wider_format(format):
    for (op, exactly), mode in itertools.product(floats.ARITHMETIC.items(), MODES[:2]):
        operands = variables(
            format, {concrete.fma: 3, concrete.square_root: 1, concrete.round_to_whole: 1}.get(exactly, 2)
        )
        widened = evaluator(expand(floats.arithmetic(op, format, *operands, mode=mode)), operands)
        for row in rows(format, len(operands), 15)[-45:]:
            assert widened(*row) == exactly(format, mode, *row), (op, mode, row)


@pytest.mark.parametrize("format", [F8, F16, F64], ids=str)
def test_a_remainder_by_a_power_of_two_needs_no_remainder(format):
    (x,) = variables(format, 1)
    for divisor in map(format.from_float, (1, -2, 128)):
        simpler = expand(remainder(format, x, t.const(divisor, format.width)))
        assert all(term.op != "frem" for term in t.subterms([simpler]))
        evaluate = evaluator(simpler, [x])
        for a in every(format, 50):
            assert evaluate(a) == concrete.remainder(format, MODES[0], a, divisor)


@pytest.mark.parametrize("format", [F4, F32, FNUZ, FORMATS["f8E8M0FNU"], FORMATS["f80"]], ids=str)
def test_minima_and_maxima_by_hand(format):
    x, y = variables(format, 2)
    for greatest, skips_nan in itertools.product((False, True), repeat=2):
        by_hand = evaluator(expand(floats.extreme(format, y, x, greatest=greatest, skips_nan=skips_nan)), [x, y])
        for a, b in rows(format, 2, 60):
            assert by_hand(a, b) == concrete.extreme(format, greatest, skips_nan, a, b), (hex(a), hex(b))
