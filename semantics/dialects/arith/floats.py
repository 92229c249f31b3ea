"""arith on floats."""

from collections.abc import Callable
from typing import get_args

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import kept
from foldproof.semantics.errors import InputError
from foldproof.semantics.floating import FloatOp, float_op, format_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, Type, element_of
from foldproof.semantics.registry import elementwise
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term, float_bits, floats
from foldproof.semantics.terms.float_formats import FloatFormat, Rounding
from foldproof.semantics.values import Scalar

Comparison = Callable[[FloatFormat, Term, Term], Term]
ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)
"""In the order in which arith numbers them."""
SCALE = FloatType("f8E8M0FNU")


def _opposite(comparison: Comparison) -> Comparison:
    return lambda format, a, b: ~comparison(format, a, b)


def _swapped(comparison: Comparison) -> Comparison:
    return lambda format, a, b: comparison(format, b, a)


def _at_most(format: FloatFormat, a: Term, b: Term) -> Term:
    return ~float_bits.unordered(format, a, b) & ~float_bits.less(format, b, a)


def _unequal(format: FloatFormat, a: Term, b: Term) -> Term:
    return ~float_bits.unordered(format, a, b) & ~float_bits.equal(format, a, b)


PREDICATES: dict[str, Comparison] = {
    "false": lambda *_: t.FALSE,
    "oeq": float_bits.equal,
    "ogt": _swapped(float_bits.less),
    "oge": _swapped(_at_most),
    "olt": float_bits.less,
    "ole": _at_most,
    "one": _unequal,
    "ord": _opposite(float_bits.unordered),
    "ueq": _opposite(_unequal),
    "ugt": _opposite(_at_most),
    "uge": _opposite(float_bits.less),
    "ult": _opposite(_swapped(_at_most)),
    "ule": _opposite(_swapped(float_bits.less)),
    "une": _opposite(float_bits.equal),
    "uno": float_bits.unordered,
    "true": lambda *_: t.TRUE,
}
"""In the order in which arith and llvm number them."""


@float_op("arith.addf")
def addf(this: FloatOp, a: Term, b: Term) -> Term:
    return this.arithmetic("fadd", a, b)


@float_op("arith.subf")
def subf(this: FloatOp, a: Term, b: Term) -> Term:
    return this.arithmetic("fadd", a, float_bits.negate(this.format, b))


@float_op("arith.mulf")
def mulf(this: FloatOp, a: Term, b: Term) -> Term:
    return this.arithmetic("fmul", a, b)


@float_op("arith.divf", zero_signs=[1])
def divf(this: FloatOp, a: Term, b: Term) -> Term:
    return this.arithmetic("fdiv", a, b)


@float_op("arith.remf")
def remf(this: FloatOp, a: Term, b: Term) -> Term:
    return this.arithmetic("frem", a, b)


@float_op("arith.negf", moves=True)
def negf(this: FloatOp, a: Term) -> Term:
    return float_bits.negate(this.format, a)


@float_op("arith.cmpf")
def cmpf(this: FloatOp, a: Term, b: Term) -> Term:
    number = this.op.integer("predicate")
    if not 0 <= number < len(PREDICATES):
        raise InputError(f"{this.op.name} has no predicate {number}", this.op.span)
    return list(PREDICATES.values())[number](this.format, a, b)


def extreme_number(this: FloatOp, a: Term, b: Term, *, greatest: bool) -> Term:
    """One NaN yields the other operand, and zeros of opposite sign yield either."""
    format = this.format
    number = floats.extreme(format, a, b, greatest=greatest, skips_nan=True)
    if "nsz" in this.flags:
        return number
    a, b = float_bits.strip_nan(format, a), float_bits.strip_nan(format, b)
    opposite_zeros = t.eq(a | b, format.sign_mask) & t.ne(a, b)
    return float_bits.either_sign(format, number, opposite_zeros, this.run.choice(format.width))


float_op("arith.minimumf")(lambda this, a, b: floats.extreme(this.format, a, b, greatest=False, skips_nan=False))
float_op("arith.maximumf")(lambda this, a, b: floats.extreme(this.format, a, b, greatest=True, skips_nan=False))
float_op("arith.minnumf")(lambda this, a, b: extreme_number(this, a, b, greatest=False))
float_op("arith.maxnumf")(lambda this, a, b: extreme_number(this, a, b, greatest=True))


@float_op("arith.extf", "arith.truncf")
def convert(this: FloatOp, a: Term) -> Term:
    number, target = this.op.integer("roundingmode", 0), format_of(this.op.type)
    if target is None or not 0 <= number < len(ROUNDINGS):
        raise InputError(f"{this.op.name} needs a float result and a known rounding mode", this.op.span)
    return this.convert(target, a, ROUNDINGS[number])


float_op("arith.sitofp")(lambda this, a: floats.from_int(this.format, a, signed=True))
float_op("arith.uitofp")(lambda this, a: floats.from_int(this.format, a, signed=False))


def to_int(this: FloatOp, a: Term, *, signed: bool) -> Term:
    width = this.run.width(this.op.type)
    this.run.poison_if(~floats.fits_int(this.format, a, width, signed), "the float does not fit the integer type")
    return floats.to_int(this.format, a, width, signed)


float_op("arith.fptosi")(lambda this, a: to_int(this, a, signed=True))
float_op("arith.fptoui")(lambda this, a: to_int(this, a, signed=False))


def _cast(run: Run, op: Op, value: Scalar, source: Type, target: Type, *names: str) -> Scalar:
    if source == target:
        return value
    result: Scalar = run.apply("arith.truncf", [value], [source], target, kept(op, "fastmath", *names))
    return result


def _scaled(run: Run, op: Op, name: str, value: Scalar, scale: Scalar, type: Type) -> Scalar:
    """Multiply or divide by a scale, which is first made a power of two."""
    scale = _cast(run, op, _cast(run, op, scale, element_of(op.operands[1].type), SCALE), SCALE, type)
    result: Scalar = run.apply(name, [value, scale], [type, type], type, kept(op, "fastmath"))
    return result


@elementwise("arith.scaling_extf")
def scaling_extf(run: Run, op: Op, value: Scalar, scale: Scalar) -> Scalar:
    narrow, wide = element_of(op.operands[0].type), element_of(op.type)
    return _scaled(run, op, "arith.mulf", _cast(run, op, value, narrow, wide), scale, wide)


@elementwise("arith.scaling_truncf")
def scaling_truncf(run: Run, op: Op, value: Scalar, scale: Scalar) -> Scalar:
    wide, narrow = element_of(op.operands[0].type), element_of(op.type)
    return _cast(run, op, _scaled(run, op, "arith.divf", value, scale, wide), wide, narrow, "roundingmode")
