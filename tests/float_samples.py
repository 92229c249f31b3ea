"""Float bit patterns and terms for tests."""

import random
from functools import partial

from foldproof.semantics.terms import floats
from foldproof.semantics.terms.term import make
from foldproof.validator.solvers.floats import edge_floats


def samples(format, count, seed=0):
    """The edge values, then random ones, of which half are near 1."""
    generator = random.Random(seed)
    drawn = [
        format.from_float(generator.uniform(-8, 8)) if number % 2 else generator.getrandbits(format.width)
        for number in range(count)
    ]
    return [*edge_floats(format), *drawn]


def rows(format, arity, count, seed=0):
    """Tuples of operands: each sample alone, or zeros, ones, infinities and NaN against each other, and random rows."""
    values = samples(format, count, seed)
    if arity == 1:
        return [(value,) for value in values]
    generator = random.Random(seed)
    specials = [format.from_float(float(text)) for text in ("0", "-0", "1", "-1", "inf", "-inf", "nan")]
    corners = [(a, b, *generator.choices(specials, k=arity - 2)) for a in specials for b in specials]
    return corners + [tuple(generator.choices(values, k=arity)) for _ in range(count)]


remainder, fma, square_root = (partial(floats.arithmetic, op) for op in ("frem", "fma", "fsqrt"))


def function(name, format, *operands):
    return make("ffunction", operands, format.width, (format, name, operands[-1].width))
