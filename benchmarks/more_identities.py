"""A second batch of identities, of the same kinds. The ladder was not tuned on these."""

from benchmarks.identities import (
    Identity,
    absolute,
    affine_ceildiv,
    affine_floordiv,
    affine_mod,
    halves,
    linearise,
    magic_sdiv,
    magic_udiv,
    negative,
    positive,
)
from benchmarks.programs import (
    EXACT,
    NSW,
    NUW,
    Value,
    add,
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
    srem,
    sub,
    trunc,
    udiv,
    urem,
    zext,
)


def high_half_of_square(a: Value) -> tuple[Value, Value]:
    a = zext(a, a.width + 1) if a.width % 2 else a
    top, low, bits = halves(a)
    return high("u", a, a), top * top + ((top * low + ((low * low) >> (bits + 1))) >> (bits - 1))


def floordiv_by_magnitudes(a: Value, b: Value) -> tuple[Value, Value]:
    x, y = absolute(a), absolute(b)
    return floordiv(a, b), select(negative(a ^ b), -ceildivu(x, y), udiv(x, y))


IDENTITIES: dict[str, Identity] = {
    "remainder_of_ceildivu": lambda a, b: (ceildivu(a, b) * b - a, urem(b - urem(a, b), b)),
    "srem_of_rounded": lambda a, b: (srem(a - srem(a, b), b), a.like(0)),
    "ceildiv_of_product": lambda a, b: (ceildiv(mul(a, b, NSW), b), a),
    "ceildivu_of_product": lambda a, b: (ceildivu(mul(b, a, NUW), b), a),
    "sum_of_products_divided": lambda a, b, c: (udiv(add(mul(a, c, NUW), mul(b, c, NUW), NUW), c), a + b),
    "product_over_a_factor": lambda a: (sdiv(mul(a, 24, NSW), 6), a * 4),
    "nested_ceildiv_by_constants": lambda a: (ceildiv(ceildiv(a, 12), 7), ceildiv(a, 84)),
    "shift_then_udiv": lambda a, b: (udiv(a, mul(b, 8, NUW)), udiv(a >> 3, b)),
    "exact_udivs_subtracted": lambda a, b, c: (
        udiv(a, c, EXACT) - udiv(b, c, EXACT),
        udiv(a - b, c),
        compare("uge", a, b),
    ),
    "exact_sdiv_is_floordiv": lambda a, b: (sdiv(a, b, EXACT), floordiv(a, b)),
    "next_row": lambda a, n: (udiv(add(a, n, NUW), n), udiv(a, n) + 1),
    "column_of_signed_index": lambda j, i, n: (affine_mod(linearise(i, n, j, NSW), n), affine_mod(j, n), positive(n)),
    "transposed_twice": lambda a, m, n: (
        (lambda b: urem(b, m) * n + udiv(b, m))(urem(a, n) * m + udiv(a, n)),
        a,
        compare("ult", a, mul(m, n, NUW)),
    ),
    "static_index_rebuilt": lambda a: (
        affine_floordiv(a, 96) * 96 + affine_floordiv(affine_mod(a, 96), 12) * 12 + affine_mod(a, 12),
        a,
    ),
    "ceildiv_from_floordiv": lambda a, b: (
        ceildiv(a, b),
        floordiv(a, b) + zext(compare("ne", srem(a, b), 0), a.width),
    ),
    "ceildiv_by_decrement": lambda a, b: (floordiv(sub(a, 1, NSW), b) + 1, ceildiv(a, b), positive(b)),
    "floordiv_by_magnitudes": floordiv_by_magnitudes,
    "affine_ceildiv_by_constant": lambda a: (ceildiv(add(a, -1, NSW) + 1, 12), affine_ceildiv(a, 12)),
    "udiv_by_37": lambda a: (udiv(a, 37), magic_udiv(a, 37)),
    "urem_by_86400": lambda a: (urem(a, 86400), a - magic_udiv(a, 86400) * 86400),
    "floordiv_by_11": lambda a: (floordiv(a, 11), magic_sdiv(a ^ ashr(a, a.width - 1), 11) ^ ashr(a, a.width - 1)),
    "high_half_of_square": high_half_of_square,
    "high_half_of_sum": lambda a, b, c: (
        high("u", add(a, b, NUW), c),
        high("u", a, c) + high("u", b, c) + zext(compare("ult", a * c + b * c, a * c), a.width),
    ),
    "narrowed_ceildivu": lambda a, b: (trunc(ceildivu(zext(a, 128), zext(b, 128)), a.width), ceildivu(a, b)),
    "widened_average": lambda a, b: (
        trunc(floordiv(sext(a, 128) + sext(b, 128), 2), a.width),
        ashr(a, 1) + ashr(b, 1) + (a & b & 1),
    ),
}
