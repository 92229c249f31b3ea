"""Expressions with the same normal form have the same value wherever nothing rounds."""

import random
from collections import defaultdict
from itertools import product

import pytest

from foldproof.semantics import terms as t
from foldproof.semantics.terms import float_bits
from foldproof.semantics.terms.float_formats import F64, NEAREST
from foldproof.semantics.terms.float_relaxed import relaxed
from foldproof.validator.fastmath.forms import Forms

X, Y = t.symbol("x", 64), t.symbol("y", 64)
LEAVES = [X, Y, X, Y, *(float_bits.number(F64, value) for value in (0.0, -0.0, 1, -1, 2))]
INPUTS = [
    t.Model().with_value("x", F64.from_float(x)).with_value("y", F64.from_float(y))
    for x, y in product((0.0, -0.0, 1, -1, 3), (0.0, -0.0, 1, -2))
]


def expression(generator, flags, depth):
    if depth == 0 or generator.random() < 0.3:
        return generator.choice(LEAVES)
    op, arity = generator.choice([("fadd", 2), ("fadd", 2), ("fmul", 2), ("fma", 3), ("negate", 1)])
    operands = tuple(expression(generator, flags, depth - 1) for _ in range(arity))
    return float_bits.negate(F64, *operands) if arity == 1 else relaxed(op, operands, 64, (F64, NEAREST), flags)


@pytest.mark.parametrize("flags", ["contract", "reassoc", "reassoc contract", "reassoc contract nsz"])
def test_equal_forms_have_equal_values(flags):
    flags, generator = frozenset(flags.split()), random.Random(0)
    terms = list(dict.fromkeys(expression(generator, flags, 3) for _ in range(1500)))
    forms, groups = Forms(F64, flags, lambda _: True, is_source=False), defaultdict(list)
    for term in terms:
        groups[forms.of(term)].append(term)
    alike = [(group[0], other) for form, group in groups.items() if form for other in group[1:]]
    assert len(alike) > 5
    for model in INPUTS:
        values = iter(model.values([term for pair in alike for term in pair]))
        for pair, a, b in zip(alike, values, values, strict=True):
            assert a == b or ("nsz" in flags and a | b == F64.sign_mask), (pair, model)
