"""What the solvers take float operators to mean is what the operators compute."""

import time
from typing import get_args

import pytest
from float_samples import fma, function, remainder, rows, square_root

from foldproof.semantics import terms as t
from foldproof.semantics.terms import floats
from foldproof.semantics.terms.float_formats import F16, F32, F64, FORMATS, Rounding
from foldproof.validator.solvers import process
from foldproof.validator.solvers.smtlib import Script

MODES = get_args(Rounding)


def operators(f):
    yield 2, lambda x, y: floats.subtract(f, x, y)
    yield 2, lambda x, y: remainder(f, x, y) if f.width <= 16 else x
    for divisor in (1, 4, 1024):
        yield 1, lambda x, d=divisor: remainder(f, x, t.const(f.from_float(d), f.width)) if f.width >= 16 else x
    yield 2, lambda x, y: floats.any_nan(f, floats.multiply(f, x, y), y)
    yield 2, lambda x, y: floats.arithmetic("fdiv", f, x, y, mode="upward")
    yield 3, lambda x, y, z: fma(f, x, y, z)
    yield 1, lambda x: square_root(f, x)
    yield 1, lambda x: floats.convert(f, F64, x)
    for mode in MODES:
        yield 1, lambda x, mode=mode: floats.round_to_whole(f, x, mode)
        yield 1, lambda x, mode=mode: floats.convert(f, F16, x, mode)
    for signed in (False, True):
        yield 1, lambda x, signed=signed: floats.from_int(f, x, signed)
        yield 1, lambda x, signed=signed: floats.from_int(f, t.zext(x, 1), signed)
        yield 1, lambda x, signed=signed: floats.to_int(f, x, 5, signed)
        yield 1, lambda x, signed=signed: floats.to_int(f, x, 1, signed)


def status(solver, formula):
    script = Script(formula)
    assert not script.abstracted
    return process.solve(solver, script.text(), [], 60, time.monotonic() + 60).status


@pytest.mark.parametrize("solver", ["bitwuzla", "z3"])
@pytest.mark.parametrize(("format", "stride"), [(F16, 2), (F32, 5), (FORMATS["f8E4M3FN"], 23)], ids=str)
def test_translation_agrees_with_evaluation(solver, format, stride):
    if not process.installed(solver):
        pytest.skip(f"{solver} is not installed")
    fixed, differs = t.TRUE, t.FALSE
    for number, (arity, build) in enumerate(operators(format)):
        for row in rows(format, arity, 8)[number % stride :: stride]:
            constants = [t.const(value, format.width) for value in row]
            variables = [t.symbol(f"x{value}", format.width) for value in row]
            fixed &= t.all_of(map(t.eq, variables, constants))
            differs |= t.ne(build(*variables), build(*constants))
    assert status(solver, fixed & differs) == "unsat"
    assert status(solver, fixed & ~differs) == "sat"


def test_functions_and_wide_remainders_are_left_open():
    x, y = t.symbol("x", 64), t.symbol("y", 64)
    for term in (function("sin", F64, x), remainder(F64, x, y)):
        assert Script(t.eq(term, y)).abstracted == [term]


def test_a_remainder_by_a_power_of_two_is_exact_at_64_bits():
    x, divisor = t.symbol("x", 64), t.const(F64.from_float(2.0**32), 64)
    for value in (-0.0, 5e-324, -(2.0**32), 2.0**40 + 3.5, -1e300, float("inf")):
        given = t.const(F64.from_float(value), 64)
        differs = t.ne(remainder(F64, x, divisor), remainder(F64, given, divisor))
        assert status("z3", t.eq(x, given) & differs) == "unsat"
