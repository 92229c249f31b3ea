"""Formats and concrete arithmetic, against mlir-opt's own, which is LLVM's APFloat."""

import math
import pickle
import re

import pytest
from float_samples import rows, samples
from support import opt

from foldproof.semantics.terms import float_arithmetic as concrete
from foldproof.semantics.terms.float_formats import F16, F32, F64, FORMATS, NEAREST
from foldproof.semantics.terms.float_functions import UNARY, value_of

ARITHMETIC = {"addf": concrete.add, "mulf": concrete.multiply, "divf": concrete.divide, "remf": concrete.remainder}
SIGNED = [format for format in FORMATS.values() if not format.is_scale]


def folded(format, lines):
    """The bits that mlir-opt folds each `%r` to."""
    bits = f"i{format.width}"
    functions = [
        f"func.func @f{number}() -> {bits} {{ {line} %i = arith.bitcast %r : {format} to {bits} return %i : {bits} }}"
        for number, line in enumerate(lines)
    ]
    values = re.findall(rf"value = (-?\d+) : {bits}", opt("\n".join(functions), "--canonicalize"))
    assert len(values) == len(lines)
    return [int(value) % (1 << format.width) for value in values]


@pytest.mark.parametrize("format", SIGNED, ids=str)
def test_arithmetic_agrees_with_mlir(format):
    cases = [(name, *row) for name in ARITHMETIC for row in rows(format, 2, 60)]
    if format.nan is None:  # APFloat stops at a NaN that it cannot hold.
        cases = [case for case in cases if case[2] & format.magnitude_mask or case[0] in ("addf", "mulf")]
    lines = [
        f"%a = arith.constant 0x{a:X} : {format} %b = arith.constant 0x{b:X} : {format} "
        f"%r = arith.{name} %a, %b : {format}"
        for name, a, b in cases
    ]
    for (name, a, b), theirs in zip(cases, folded(format, lines), strict=True):
        ours = concrete.specialised(ARITHMETIC[name], format, NEAREST)(a, b)
        assert ours == ARITHMETIC[name](format, NEAREST, a, b)
        assert ours == (format.nan if format.is_nan(theirs) else theirs), (name, hex(a), hex(b))


@pytest.mark.parametrize("format", FORMATS.values(), ids=str)
def test_literals_are_read_as_mlir_reads_them(format):
    texts = ["0.0", "0.1", "1.0", "1.5", "2.5", "3.0", "1.0e-3", "464.0", "465.0", "65520.0", "1.0e-45", "1.0e+300"]
    texts += [] if format.is_scale else ["-0.0", "-0.3", "-1.0e+300"]
    theirs = folded(format, [f"%r = arith.constant {text} : {format}" for text in texts])
    assert [format.parse(text) for text in texts] == theirs


@pytest.mark.parametrize("format", FORMATS.values(), ids=str)
def test_what_is_shown_parses_back(format):
    for bits in samples(format, 50):
        assert format.parse(format.show(bits)) == bits
    assert pickle.loads(pickle.dumps(format)) is format


def test_literals_are_short():
    assert [F32.show(F32.parse(text)) for text in ("0.1", "-0.0", "1e30", "1e99")] == [
        *("0.1", "-0.0", "1.0e+30", "0x7F800000")
    ]


@pytest.mark.parametrize("text", ["", "nan", "1_0", "0x10000", "1e", " 1"])
def test_malformed_literals_are_refused(text):
    with pytest.raises(ValueError, match="not a value of f16"):
        F16.parse(text)


@pytest.mark.parametrize("name", sorted(UNARY))
def test_functions_are_correctly_rounded(name):
    """A double's error is far too small to change an f16."""
    for bits in samples(F16, 60):
        try:
            expected = F16.from_float(getattr(math, name)(F16.to_float(bits)))
        except (ValueError, OverflowError):
            assert not F16.is_finite(value_of(name, F16, bits))
        else:
            assert value_of(name, F16, bits) == expected, hex(bits)


def test_huge_operands_of_functions_are_quick():
    wide = FORMATS["f128"]
    assert value_of("exp", wide, wide.largest) == value_of("powf", wide, wide.largest, wide.largest) == wide.infinity
    assert value_of("erfc", F64, F64.largest) == 0
