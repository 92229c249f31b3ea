"""The float ops of math whose results IEEE 754 defines exactly."""

from collections.abc import Callable

from foldproof.semantics.floating import FloatOp, float_op
from foldproof.semantics.terms import Term, float_bits, floats
from foldproof.semantics.terms.float_formats import FloatFormat, Rounding


@float_op("math.absf", moves=True)
def absf(this: FloatOp, a: Term) -> Term:
    return float_bits.absolute(this.format, a)


@float_op("math.copysign", moves=True, zero_signs=[1])
def copysign(this: FloatOp, a: Term, sign: Term) -> Term:
    return float_bits.copy_sign(this.format, a, sign)


@float_op("math.sqrt")
def sqrt(this: FloatOp, a: Term) -> Term:
    return this.arithmetic("fsqrt", a)


@float_op("math.rsqrt", zero_signs=[0])
def rsqrt(this: FloatOp, a: Term) -> Term:
    return this.arithmetic("fdiv", float_bits.number(this.format, 1), this.arithmetic("fsqrt", a))


@float_op("math.fma")
def fma(this: FloatOp, a: Term, b: Term, c: Term) -> Term:
    return this.arithmetic("fma", a, b, c)


@float_op("math.clampf")
def clampf(this: FloatOp, a: Term, low: Term, high: Term) -> Term:
    this.run.poison_if(float_bits.less(this.format, high, low), "the lower bound is above the upper one")
    below = floats.extreme(this.format, a, high, greatest=False, skips_nan=False)
    return floats.extreme(this.format, below, low, greatest=True, skips_nan=False)


def rounding(name: str, mode: Rounding) -> None:
    float_op(name)(lambda this, a: this.arithmetic("fround", a, mode=mode))


rounding("math.ceil", "upward")
rounding("math.floor", "downward")
rounding("math.trunc", "toward_zero")
rounding("math.round", "to_nearest_away")
rounding("math.roundeven", "to_nearest_even")


def classification(name: str, test: Callable[[FloatFormat, Term], Term]) -> None:
    float_op(name)(lambda this, a: test(this.format, a))


classification("math.isnan", float_bits.is_nan)
classification("math.isinf", float_bits.is_infinite)
classification("math.isfinite", float_bits.is_finite)
classification("math.isnormal", float_bits.is_normal)
