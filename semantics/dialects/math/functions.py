"""The functions whose last bit depends on the library that computes them."""

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import borrow, kept
from foldproof.semantics.floating import FloatOp, float_op
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import is_lane
from foldproof.semantics.registry import op
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import Term, float_bits
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.semantics.terms.float_functions import UNARY
from foldproof.semantics.values import Value


def function(this: FloatOp, name: str, *operands: Term) -> Term:
    """Where its operands are known, the source may give the correctly rounded value or a neighbour of that."""
    run = this.run
    value = this.operation("ffunction", (name, operands[-1].width), *operands)
    if run.side != SOURCE:
        return value
    other = value ^ run.choice(value.width)
    if run.world.model is None and _depends_on_inputs(operands):
        return value
    return t.ite(_are_neighbours(this.format, value, other), other, value)


def _depends_on_inputs(operands: tuple[Term, ...]) -> bool:
    seen, pending = set(operands), list(operands)
    while pending:
        term = pending.pop()
        if term.op in ("var", "apply") and not is_lane(term) and not term.data.startswith(SOURCE):
            return True
        pending += [arg for arg in term.args if arg.free and arg not in seen]
        seen.update(term.args)
    return False


def _are_neighbours(format: FloatFormat, a: Term, b: Term) -> Term:
    adjacent = t.eq(b, a + 1) | t.eq(b, a - 1)
    return adjacent & ~float_bits.is_nan(format, a) & ~float_bits.is_nan(format, b)


def library_function(name: str, zero_signs: tuple[int, ...] = ()) -> None:
    float_op(f"math.{name}", zero_signs=zero_signs)(lambda this, *operands: function(this, name, *operands))


for _name in UNARY:
    library_function(_name)
library_function("atan2", zero_signs=(0, 1))
library_function("powf", zero_signs=(0,))


@float_op("math.fpowi", zero_signs=[0])
def fpowi(this: FloatOp, base: Term, exponent: Term) -> Term:
    format, result = this.format, function(this, "fpowi", base, exponent)
    if this.run.side == SOURCE:
        power_of_two = t.eq(t.zext(base, format.precision - 1), 0) & float_bits.is_normal(format, result)
        exact = power_of_two | float_bits.is_zero(format, base) | ~float_bits.is_finite(format, base)
        this.run.doubt_if(~exact, "fpowi rounds each of its multiplications, in no fixed order")
    return result


@op("math.sincos")
def sincos(run: Run, op: Op, a: Value) -> list[Value]:
    return [borrow(run, op, name, [a], kept(op, "fastmath", "fastmathFlags")) for name in ("math.sin", "math.cos")]
