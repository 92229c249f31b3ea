"""Float operators in SMT-LIB's theory of floating point, and the inputs that are worth testing them on."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from foldproof.semantics.terms import Term, const, floats
from foldproof.semantics.terms.float_bits import canonical_nan, smallest_normal
from foldproof.semantics.terms.float_expansion import expand
from foldproof.semantics.terms.float_formats import FloatFormat

if TYPE_CHECKING:
    from foldproof.validator.solvers.smtlib import Script

_MODES = {
    "to_nearest_even": "RNE",
    "to_nearest_away": "RNA",
    "downward": "RTN",
    "upward": "RTP",
    "toward_zero": "RTZ",
}
_FUNCTIONS = {
    "fadd": "fp.add",
    "fmul": "fp.mul",
    "fdiv": "fp.div",
    "fma": "fp.fma",
    "fsqrt": "fp.sqrt",
    "fround": "fp.roundToIntegral",
}
_WIDEST_REMAINDER = 32
"""A solver's circuit for the remainder has a step for each exponent: gigabytes for f64."""


def translate(term: Term, script: Script) -> str | None:
    """None for a term that the solver must take as an uninterpreted function."""
    if not _is_float_operator(term) or term.op == "ffunction":
        return None
    if (simpler := expand(term)) is not None:
        return _included(simpler, script)
    format, a = term.data[0], term.args[0]
    if term.op == "ffrom_int":
        _, mode, signed = term.data
        conversion = f"(_ to_fp{'' if signed else '_unsigned'} {_sizes(format)})"
        return _result(term, format, f"({conversion} {_MODES[mode]} {script.bits(a)})", script)
    operands = [_view(arg, format, script) for arg in term.args]
    if term.op == "fto_int":
        signed = term.data[1]
        fits = _included(floats.fits_int(format, a, term.width, signed), script)
        whole = f"((_ fp.to_{'s' if signed else 'u'}bv {term.width}) RTZ {operands[0]})"
        return f"(and {fits} (= {whole} #b1))" if term.width == 1 else f"(ite {fits} {whole} (_ bv0 {term.width}))"
    if term.op == "fconvert":
        _, target, mode = term.data
        return _result(term, target, f"((_ to_fp {_sizes(target)}) {_MODES[mode]} {operands[0]})", script)
    if term.op == "frem" and term.args[1].value in _powers_of_two(format):
        return _result(
            term,
            format,
            _fmod_by_power(operands[0], operands[1], _view(const(format.round(1, 0), format.width), format, script)),
            script,
        )
    if term.op == "frem":
        return _result(term, format, _fmod(*operands), script) if format.width <= _WIDEST_REMAINDER else None
    return _result(term, format, f"({_FUNCTIONS[term.op]} {_MODES[term.data[1]]} {' '.join(operands)})", script)


def _is_float_operator(term: Term) -> bool:
    return term.op in floats.COSTLY or term.op in floats.CHEAP


def _included(term: Term, script: Script) -> str:
    script.include(term)
    return script.condition(term) if term.width == 1 else script.bits(term)


def _sizes(format: FloatFormat) -> str:
    return f"{format.exponent_bits} {format.precision}"


def _view(term: Term, format: FloatFormat, script: Script) -> str:
    """A term as a float. No two of the solvers' formats have the same width."""
    if term.op == "xor" and term.args[1].value == format.sign_mask:
        return f"(fp.neg {_view(term.args[0], format, script)})"
    return script.floats.get(term) or f"((_ to_fp {_sizes(format)}) {script.bits(term)})"


def _result(term: Term, format: FloatFormat, expression: str, script: Script) -> str:
    """SMT-LIB has no function from a float to its bits, so they are a variable that is tied to it."""
    view = script.floats[term] = script.define(f"(_ FloatingPoint {_sizes(format)})", expression)
    bits = script.declare(f"(_ BitVec {format.width})")
    script.require(f"(= ((_ to_fp {_sizes(format)}) {bits}) {view})")
    return f"(ite (fp.isNaN {view}) {script.bits(canonical_nan(format))} {bits})"


def _fmod(a: str, b: str) -> str:
    """`fp.rem` rounds the quotient to the nearest integer; where that was upward, one divisor is added back."""
    return (
        f"(let ((near (fp.rem (fp.abs {a}) (fp.abs {b}))))"
        f" (let ((rest (ite (fp.isNegative near) (fp.add RNE near (fp.abs {b})) near)))"
        f" (ite (fp.isNegative {a}) (fp.neg rest) rest)))"
    )


@cache
def _powers_of_two(format: FloatFormat) -> frozenset[int]:
    """Those from 1 up whose reciprocals are normal."""
    return frozenset(format.round(1, power) for power in range((1 << (format.exponent_bits - 1)) - 1))


def _fmod_by_power(a: str, b: str, one: str) -> str:
    """Every step is exact, but for a quotient that underflows, and that one is truncated to 0."""
    whole = f"(fp.roundToIntegral RTZ (fp.mul RNE (fp.abs {a}) (fp.div RNE {one} {b})))"
    rest = f"(fp.sub RNE (fp.abs {a}) (fp.mul RNE {whole} {b}))"
    return f"(let ((rest {rest})) (ite (fp.isNegative {a}) (fp.neg rest) rest))"


def edge_values(term: Term) -> Iterable[int]:
    """Bit patterns worth testing as the first operand of a term."""
    if term.op == "ffrom_int":
        return _near_ties(term.data[0].precision, term.args[0].width)
    if term.op == "frelaxed":
        return edge_floats(term.data.data[0])
    if not _is_float_operator(term):
        return ()
    return edge_floats(term.data if isinstance(term.data, FloatFormat) else term.data[0])


def _near_ties(precision: int, width: int) -> list[int]:
    """Integers just past the precision of a format, among them those that a narrower one would then see as a tie."""
    ties = [1 << precision | 1 << precision - narrower | 1 for narrower in (8, 11, 24) if narrower < precision]
    return [value for value in (1 << precision | 1, 1 << precision | 3, *ties) if value >> width == 0]


@cache
def edge_floats(format: FloatFormat) -> tuple[int, ...]:
    """The floats at which arithmetic changes its behaviour, the simplest first."""
    simple = [format.from_float(value) for value in (0, 1, 2, 0.5, 3, 1.5, 2.5, 0.1)]
    neighbours = [format.from_float(1) + 1, format.from_float(1) - 1, max(format.from_float(0.5) - 1, 0)]
    whole = [format.round(1, power) for power in (format.precision - 1, format.precision, 31, 63)]
    limits = [format.overflow(False), format.nan or 0, format.largest, 1, smallest_normal(format)]
    magnitudes = [*simple, *limits, *neighbours, whole[0] + 1, *whole, format.magnitude_mask]
    return tuple(
        dict.fromkeys((bits | sign) % (1 << format.width) for bits in magnitudes for sign in (0, format.sign_mask))
    )
