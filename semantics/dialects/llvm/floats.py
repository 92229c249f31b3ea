"""llvm's instructions and intrinsics on floats, and `select`, which may carry their flags."""

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import Attributes, borrow, kept, numbered, same_as
from foldproof.semantics.dialects.arith.floats import ROUNDINGS
from foldproof.semantics.dialects.llvm.integers import check_non_negative
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.floating import FloatOp, float_op, format_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import on_bits, on_elements, op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term, float_bits, floats
from foldproof.semantics.terms.float_formats import NEAREST, Rounding
from foldproof.semantics.values import Record, Value

_ROUNDINGS: dict[int, Rounding] = {0: "toward_zero", 1: NEAREST, 2: "upward", 3: "downward", 4: "to_nearest_away"}
_AS_IN_MATH = (
    *("copysign", "ceil", "floor", "trunc", "round", "roundeven", "sqrt", "fma", "exp", "exp2", "log", "log2", "log10"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
)


def _flags(op: Op) -> Attributes:
    return kept(op, "fastmathFlags")


same_as(
    {f"llvm.f{name}": f"arith.{name}f" for name in ("add", "sub", "mul", "div", "rem", "neg")}
    | {f"llvm.intr.{name}": f"arith.{name}f" for name in ("minimum", "maximum", "minnum", "maxnum")}
    | {f"llvm.{name}": f"arith.{name}" for name in ("sitofp", "fptosi", "fptoui")}
    | {f"llvm.intr.{name}": f"math.{name}" for name in _AS_IN_MATH}
    | {
        "llvm.fpext": "arith.extf",
        "llvm.fptrunc": "arith.truncf",
        "llvm.intr.fabs": "math.absf",
        "llvm.intr.pow": "math.powf",
        "llvm.intr.powi": "math.fpowi",
        "llvm.intr.rint": "math.roundeven",
        "llvm.intr.nearbyint": "math.roundeven",
    },
    _flags,
)
same_as({"llvm.fcmp": "arith.cmpf"}, lambda op: kept(op, "fastmathFlags", "predicate"))


def _rounding(op: Op) -> Attributes:
    mode = _ROUNDINGS.get(op.integer("roundingmode"))
    if mode is None or op.integer("fpExceptionBehavior") != 0:
        raise Unsupported(f"a dynamic rounding mode, or float exceptions, on {op.name}")
    return numbered("roundingmode", ROUNDINGS.index(mode))


same_as({"llvm.intr.experimental.constrained.fptrunc": "arith.truncf"}, _rounding)


@float_op("llvm.uitofp")
def uitofp(this: FloatOp, a: Term) -> Term:
    check_non_negative(this.run, this.op, a)
    return floats.from_int(this.format, a, signed=False)


@float_op("llvm.intr.fmuladd")
def fmuladd(this: FloatOp, a: Term, b: Term, c: Term) -> Term:
    split = this.arithmetic("fadd", this.arithmetic("fmul", a, b), c)
    return t.ite(this.run.choice(1), split, this.arithmetic("fma", a, b, c))


@op("llvm.intr.sincos")
def sincos(run: Run, op: Op, a: Value) -> Value:
    type = op.operands[0].type
    return Record(run.apply("math.sincos", [a], [type], [type, type], _flags(op)))


@float_op("llvm.intr.is.fpclass")
def is_fpclass(this: FloatOp, a: Term) -> Term:
    """Bits 0 and 1 ask for signalling and quiet NaNs, and the next eight for the classes from -inf to +inf."""
    format, mask = this.format, this.op.integer("bit")
    quiet = t.extract(a, format.precision - 2, 1)
    found = float_bits.is_nan(format, a) & t.ite(quiet, t.const(mask >> 1, 1), t.const(mask, 1))
    negative = float_bits.is_negative(format, float_bits.strip_nan(format, a))
    zero, normal = float_bits.is_zero(format, a), float_bits.is_normal(format, a)
    subnormal = float_bits.is_finite(format, a) & ~zero & ~normal
    for size, is_in_class in enumerate((zero, subnormal, normal, float_bits.is_infinite(format, a))):
        found |= is_in_class & t.ite(negative, t.const(mask >> 5 - size, 1), t.const(mask >> 6 + size, 1))
    return found


@on_elements
@on_bits
def _under_flags(run: Run, op: Op, picked: Term) -> Term:
    this = FloatOp(run, op)
    this.check(this.format, picked, "the result")
    return this.signed_freely(this.format, picked)


@op("llvm.select")
def select(run: Run, op: Op, *values: Value) -> Value:
    """Fast-math flags apply to the operand that is picked."""
    picked: Value = borrow(run, op, "arith.select", values)
    if format_of(op.type) is None:
        op.ignore("fastmathFlags")
        return picked
    flagged: Value = _under_flags(run, op, picked)
    return flagged
