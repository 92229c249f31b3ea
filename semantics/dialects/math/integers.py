"""math on integers."""

from foldproof.semantics import terms as t
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import elementwise, strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Scalar


def absolute(a: Term) -> Term:
    return t.ite(t.slt(a, 0), -a, a)


strict("math.absi")(lambda run, op, a: absolute(a))
strict("math.ctlz")(lambda run, op, a: t.ctlz(a))
strict("math.cttz")(lambda run, op, a: t.cttz(a))
strict("math.ctpop")(lambda run, op, a: t.ctpop(a))


@elementwise("math.ipowi")
def ipowi(run: Run, op: Op, base: Scalar, exponent: Scalar) -> Scalar:
    one, negative = t.const(1, base.width), t.slt(exponent.bits, 0)
    poison = base.poison | exponent.poison
    run.ub_if(~poison & negative & t.eq(base.bits, 0), "zero is raised to a negative power")
    power, known = one, exponent.bits.value
    for bit in range((base.width if known is None else known.bit_length()) - 1, -1, -1):
        power = power * power * t.ite(t.extract(exponent.bits, bit, 1), base.bits, one)
    odd = t.ne(exponent.bits & 1, 0)
    is_unit = t.eq(base.bits, 1) | t.eq(base.bits, -1)
    inverse = t.ite(is_unit, t.ite(odd, base.bits, one), t.const(0, base.width))
    return Scalar(t.ite(negative, inverse, power), poison)
