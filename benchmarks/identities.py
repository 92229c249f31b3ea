"""Identities of multiplication and division that compilers use.

Each takes its inputs, all of one width, and gives a source, a target and perhaps a premise.
"""

import inspect
import random
from collections.abc import Callable, Iterator, Sequence

from benchmarks.programs import (
    EXACT,
    NSW,
    NUW,
    Pair,
    Value,
    add,
    argument,
    ashr,
    ceildiv,
    ceildivu,
    compare,
    floordiv,
    high,
    mul,
    sdiv,
    select,
    sext,
    shl,
    srem,
    sub,
    trunc,
    udiv,
    urem,
    zext,
)

Identity = Callable[..., tuple[Value, ...]]
WIDTHS = (32, 64, 37)


def negative(a: Value) -> Value:
    return compare("slt", a, 0)


def positive(a: Value) -> Value:
    return compare("sgt", a, 0)


def absolute(a: Value) -> Value:
    return select(negative(a), -a, a)


def affine_mod(a: Value, b: Value | int) -> Value:
    return select(negative(srem(a, b)), srem(a, b) + b, srem(a, b))


def affine_floordiv(a: Value, b: Value | int) -> Value:
    quotient = sdiv(select(negative(a), a.like(-1) - a, a), b)
    return select(negative(a), a.like(-1) - quotient, quotient)


def affine_ceildiv(a: Value, b: Value | int) -> Value:
    quotient = sdiv(select(positive(a), a - 1, -a), b)
    return select(positive(a), quotient + 1, -quotient)


def linearise(i: Value, size: Value | int, j: Value, flags: str = NUW) -> Value:
    return add(mul(i, size, flags), j, flags)


def magic_udiv(a: Value, divisor: int) -> Value:
    """Granlund and Montgomery's sequence, with the add that a multiplier of width + 1 bits needs."""
    bits = (divisor - 1).bit_length()
    for shift in range(bits):
        multiplier = -(-(1 << (a.width + shift)) // divisor)
        if -(1 << (a.width + shift)) % divisor <= 1 << shift:
            return high("u", a, multiplier) >> shift
    top = high("u", a, (1 << (a.width + bits)) // divisor + 1)
    return (((a - top) >> 1) + top) >> (bits - 1)


def magic_sdiv(a: Value, divisor: int) -> Value:
    shift = (divisor - 1).bit_length() - 1
    top = high("s", a, (1 << (a.width + shift)) // divisor + 1) + a
    return ashr(top, shift) + (a >> (a.width - 1))


def halves(a: Value) -> tuple[Value, Value, int]:
    bits = (a.width + 1) // 2
    return a >> bits, a & ((1 << bits) - 1), bits


def split_product(a: Value, b: Value) -> tuple[Value, Value]:
    (ah, al, bits), (bh, bl, _) = halves(a), halves(b)
    return a * b, al * bl + ((ah * bl + al * bh) << bits)


def split_high_half(a: Value, b: Value) -> tuple[Value, Value]:
    if a.width % 2:
        a, b = zext(a, a.width + 1), zext(b, a.width + 1)
    (ah, al, bits), (bh, bl, _) = halves(a), halves(b)
    first = ah * bl + ((al * bl) >> bits)
    second = al * bh + halves(first)[1]
    return high("u", a, b), ah * bh + (first >> bits) + (second >> bits)


def narrowed(op: Callable[..., Value], extend: Callable[[Value, int], Value]) -> Identity:
    return lambda a, b: (trunc(op(extend(a, 2 * a.width), extend(b, 2 * a.width)), a.width), op(a, b))


def expanded_ceildiv(a: Value, b: Value) -> tuple[Value, Value]:
    quotient = sdiv(a, b)
    up = compare("ne", a, quotient * b) & compare("eq", negative(a), negative(b))
    return ceildiv(a, b), select(up, quotient + 1, quotient)


def expanded_floordiv(a: Value, b: Value) -> tuple[Value, Value]:
    quotient = sdiv(a, b)
    down = compare("ne", a, quotient * b) & compare("ne", negative(a), negative(b))
    return floordiv(a, b), select(down, quotient - 1, quotient)


def floordiv_by_signs(a: Value, b: Value) -> tuple[Value, Value]:
    step = select(negative(b), a.like(1), -1)
    opposite = (negative(a) & positive(b)) | (positive(a) & negative(b))
    return floordiv(a, b), select(opposite, a.like(-1) - sdiv(select(opposite, step - a, 0), b), sdiv(a, b))


def sdiv_by_magnitudes(a: Value, b: Value) -> tuple[Value, Value]:
    quotient = udiv(absolute(a), absolute(b))
    return sdiv(a, b), select(negative(a ^ b), -quotient, quotient)


IDENTITIES: dict[str, Identity] = {
    "urem_by_subtraction": lambda a, b: (urem(a, b), a - udiv(a, b) * b),
    "srem_by_subtraction": lambda a, b: (srem(a, b), a - sdiv(a, b) * b),
    "urem_by_flagged_subtraction": lambda a, b: (urem(a, b), sub(a, mul(udiv(a, b), b, NUW), NUW)),
    "srem_by_flagged_subtraction": lambda a, b: (srem(a, b), sub(a, mul(sdiv(a, b), b, NSW), NSW)),
    "udiv_of_rounded_down": lambda a, b: (udiv(a - urem(a, b), b), udiv(a, b)),
    "mod_by_subtraction": lambda a, b: (a - floordiv(a, b) * b, affine_mod(a, b), positive(b)),
    "udiv_of_product": lambda a, b: (udiv(mul(a, b, NUW), b), a),
    "sdiv_of_product": lambda a, b: (sdiv(mul(a, b, NSW), b), a),
    "urem_of_product": lambda a, b: (urem(mul(a, b, NUW), b), a.like(0)),
    "srem_of_product": lambda a, b: (srem(mul(a, b, NSW), b), a.like(0)),
    "floordiv_of_product": lambda a, b: (floordiv(mul(a, b, NSW), b), a),
    "udiv_common_factor": lambda a, b, c: (udiv(mul(a, c, NUW), mul(b, c, NUW)), udiv(a, b)),
    "sdiv_common_factor": lambda a, b, c: (sdiv(mul(a, c, NSW), mul(b, c, NSW)), sdiv(a, b), positive(b)),
    "urem_common_factor": lambda a, b, c: (urem(mul(a, c, NUW), mul(b, c, NUW)), urem(a, b) * c),
    "udiv_of_shifted": lambda a, b: (udiv(shl(a, b, NUW), a), a.like(1) << b),
    "nested_udiv": lambda a, b, c: (udiv(a, mul(b, c, NUW)), udiv(udiv(a, b), c)),
    "nested_sdiv": lambda a, b, c: (sdiv(a, mul(b, c, NSW)), sdiv(sdiv(a, b), c), positive(b) & compare("ne", c, -1)),
    "nested_floordiv": lambda a, b, c: (
        floordiv(a, mul(b, c, NSW)),
        floordiv(floordiv(a, b), c),
        positive(b) & positive(c),
    ),
    "nested_ceildivu": lambda a, b, c: (ceildivu(a, mul(b, c, NUW)), ceildivu(ceildivu(a, b), c)),
    "udivs_swapped": lambda a, b, c: (udiv(udiv(a, b), c), udiv(udiv(a, c), b)),
    "nested_sdiv_by_constants": lambda a: (sdiv(sdiv(a, 6), -7), sdiv(a, -42)),
    "nested_urem": lambda a, b, c: (urem(urem(a, mul(b, c, NUW)), b), urem(a, b)),
    "exact_udiv_undone": lambda a, b: (udiv(a, b, EXACT) * b, a),
    "exact_sdiv_undone": lambda a, b: (sdiv(a, b, EXACT) * b, a),
    "exact_udiv_by_inverse": lambda a: (udiv(a, 24, EXACT), (a >> 3) * pow(3, -1, 1 << a.width)),
    "exact_sdiv_by_inverse": lambda a: (sdiv(a, 7, EXACT), a * pow(7, -1, 1 << a.width)),
    "exact_udivs_added": lambda a, b, c: (udiv(a, c, EXACT) + udiv(b, c) + (add(a, b, NUW) & 0), udiv(a + b, c)),
    "row_of_index": lambda j, i, n: (udiv(linearise(i, n, j), n), i, compare("ult", j, n)),
    "column_of_index": lambda j, i, n: (urem(linearise(i, n, j), n), urem(j, n)),
    "signed_row_of_index": lambda j, i, n: (
        floordiv(linearise(i, n, j, NSW), n),
        i,
        compare("ult", j, n) & positive(n),
    ),
    "index_rebuilt": lambda a, m, n: (
        (udiv(a, mul(m, n, NUW)) * m + urem(udiv(a, n), m)) * n + urem(a, n),
        a,
    ),
    "middle_of_index": lambda a, m, n: (udiv(urem(a, mul(m, n, NUW)), n), urem(udiv(a, n), m)),
    "plane_of_index": lambda k, j, i, m, n: (
        udiv(linearise(linearise(i, m, j), n, k), mul(m, n, NUW)),
        i,
        compare("ult", j, m) & compare("ult", k, n),
    ),
    "middle_of_static_index": lambda a: (affine_floordiv(affine_mod(a, 35), 7), affine_mod(affine_floordiv(a, 7), 5)),
    "ceildivu_expanded": lambda a, b: (ceildivu(a, b), select(compare("eq", a, 0), a.like(0), udiv(a - 1, b) + 1)),
    "ceildivu_by_adding": lambda a, b: (udiv(add(a, b - 1, NUW), b), ceildivu(a, b)),
    "ceildiv_expanded": expanded_ceildiv,
    "floordiv_expanded": expanded_floordiv,
    "floordiv_by_signs": floordiv_by_signs,
    "floordiv_as_in_affine": lambda a, b: (floordiv(a, b), affine_floordiv(a, b), positive(b)),
    "ceildiv_as_in_affine": lambda a, b: (
        ceildiv(a, b),
        affine_ceildiv(a, b),
        positive(b) & compare("ne", a, 1 << (a.width - 1)),
    ),
    "ceildiv_by_negation": lambda a, b: (-floordiv(sub(a.like(0), a, NSW), b), ceildiv(a, b), positive(b)),
    "sdiv_by_magnitudes": sdiv_by_magnitudes,
    "udiv_by_3": lambda a: (udiv(a, 3), magic_udiv(a, 3)),
    "udiv_by_7": lambda a: (udiv(a, 7), magic_udiv(a, 7)),
    "udiv_by_1000": lambda a: (udiv(a, 1000), magic_udiv(a, 1000)),
    "urem_by_10": lambda a: (urem(a, 10), a - magic_udiv(a, 10) * 10),
    "sdiv_by_7": lambda a: (sdiv(a, 7), magic_sdiv(a, 7)),
    "sdiv_by_100": lambda a: (sdiv(a, 100), magic_sdiv(a, 100)),
    "divisible_by_5": lambda a: (
        compare("eq", urem(a, 5), 0),
        compare("ule", a * pow(5, -1, 1 << a.width), ((1 << a.width) - 1) // 5),
    ),
    "split_product": split_product,
    "split_high_half": split_high_half,
    "high_half_by_widening": lambda a, b: (
        high("s", a, b),
        trunc((sext(a, 2 * a.width) * sext(b, 2 * a.width)) >> a.width, a.width),
    ),
    "signed_high_half_from_unsigned": lambda a, b: (
        high("s", a, b),
        high("u", a, b) - (ashr(a, a.width - 1) & b) - (ashr(b, a.width - 1) & a),
    ),
    "overflow_test_by_division": lambda a, b: (compare("ne", udiv(a * b, b), a), compare("ne", high("u", a, b), 0)),
    "narrowed_udiv": narrowed(udiv, zext),
    "narrowed_urem": narrowed(urem, zext),
    "narrowed_floordiv": lambda a, b: (*narrowed(floordiv, sext)(a, b), compare("ne", b, -1)),
    "narrowed_by_range": lambda a, b: (
        sdiv(a, b),
        zext(udiv(trunc(a, a.width - 3), trunc(b, a.width - 3)), a.width),
        compare("ult", a | b, 1 << (a.width - 3)),
    ),
}


def pairs(identities: dict[str, Identity] = IDENTITIES, widths: Sequence[int] = WIDTHS) -> Iterator[Pair]:
    """Each identity at each width, and a twin that is wrong on a single value of the first input."""
    for name, identity in identities.items():
        for width in widths:
            rng = random.Random(f"{name} {width}")
            inputs = [argument(f"i{width}") for _ in inspect.signature(identity).parameters]
            source, target, premise = (*identity(*inputs), None)[:3]
            yield Pair(f"{name}_{width}", inputs, source, target, premise, right=True)
            # A multiple of 168 passes the exact divisions, and a small value leaves room for the products.
            value = rng.randrange(1 << (width // 2)) * 168
            key = rng.getrandbits(width)
            wrong = select(compare("eq", inputs[0] ^ key, value ^ key), target + 1, target)
            yield Pair(f"{name}_{width}_wrong", inputs, source, wrong, premise, right=False)
