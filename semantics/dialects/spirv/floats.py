"""spirv on floats, read as IEEE 754 and not with Vulkan's looser precision."""

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import Attributes, numbered, same_as
from foldproof.semantics.dialects.arith.floats import PREDICATES, ROUNDINGS
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.floating import FloatOp, float_op
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.terms import Term, float_bits
from foldproof.semantics.terms.float_formats import NEAREST, Rounding

_RELATIONS = {
    "Equal": "eq",
    "NotEqual": "ne",
    "LessThan": "lt",
    "LessThanEqual": "le",
    "GreaterThan": "gt",
    "GreaterThanEqual": "ge",
}
_COMPARISONS = {"spirv.Ordered": "ord", "spirv.Unordered": "uno"} | {
    f"spirv.F{kind}{relation}": kind[0].lower() + short
    for kind in ("Ord", "Unord")
    for relation, short in _RELATIONS.items()
}
_ROUNDINGS: dict[str, Rounding] = {"RTE": NEAREST, "RTZ": "toward_zero", "RTP": "upward", "RTN": "downward"}
_IN_BOTH_SETS = (
    *("ceil", "floor", "sqrt", "fma", "exp", "log"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)

same_as(
    {f"spirv.F{name.title()}": f"arith.{name}f" for name in ("add", "sub", "mul", "div", "rem")}
    | {f"spirv.GL.{name.title()}": f"math.{name}" for name in (*_IN_BOTH_SETS, "exp2", "log2")}
    | {f"spirv.CL.{name}": f"math.{name}" for name in (*_IN_BOTH_SETS, "atan2", "erf", "round", "rsqrt")}
    | {
        "spirv.FNegate": "arith.negf",
        "spirv.ConvertFToS": "arith.fptosi",
        "spirv.ConvertFToU": "arith.fptoui",
        "spirv.ConvertSToF": "arith.sitofp",
        "spirv.ConvertUToF": "arith.uitofp",
        "spirv.IsNan": "math.isnan",
        "spirv.IsInf": "math.isinf",
        "spirv.IsFinite": "math.isfinite",
        "spirv.GL.FAbs": "math.absf",
        "spirv.GL.InverseSqrt": "math.rsqrt",
        "spirv.GL.Pow": "math.powf",
        "spirv.GL.RoundEven": "math.roundeven",
        "spirv.CL.fabs": "math.absf",
        "spirv.CL.fmax": "arith.maxnumf",
        "spirv.CL.fmin": "arith.minnumf",
        "spirv.CL.pow": "math.powf",
        "spirv.CL.rint": "math.roundeven",
    }
)
same_as(
    dict.fromkeys(_COMPARISONS, "arith.cmpf"),
    lambda op: numbered("predicate", list(PREDICATES).index(_COMPARISONS[op.name])),
)


def _rounding(op: Op) -> Attributes:
    mode = op.get("fp_rounding_mode", OtherAttr)
    if mode and mode.body not in _ROUNDINGS:
        raise Unsupported(f"the rounding mode {mode.body} on {op.name}")
    return numbered("roundingmode", ROUNDINGS.index(_ROUNDINGS[mode.body] if mode else NEAREST))


same_as({"spirv.FConvert": "arith.truncf"}, _rounding)


@float_op("spirv.FMod")
def modulo(this: FloatOp, a: Term, b: Term) -> Term:
    """The remainder with the divisor's sign."""
    format, rest = this.format, this.arithmetic("frem", a, b)
    b = float_bits.strip_nan(format, b)
    crosses = ~float_bits.is_zero(format, rest) & float_bits.is_negative(format, rest ^ b)
    return float_bits.copy_sign(format, t.ite(crosses, this.arithmetic("fadd", rest, b), rest), b)


def _picked(this: FloatOp, x: Term, y: Term, *, greatest: bool) -> Term:
    """y if it lies beyond x and otherwise x, or either of them if one is NaN."""
    beyond = float_bits.less(this.format, *((x, y) if greatest else (y, x)))
    return t.ite(beyond | float_bits.unordered(this.format, x, y) & this.run.choice(1), y, x)


float_op("spirv.GL.FMin")(lambda this, x, y: _picked(this, x, y, greatest=False))
float_op("spirv.GL.FMax")(lambda this, x, y: _picked(this, x, y, greatest=True))


@float_op("spirv.GL.FClamp")
def clamp(this: FloatOp, x: Term, low: Term, high: Term) -> Term:
    this.run.poison_if(float_bits.less(this.format, high, low), "the lower bound is above the upper one")
    return _picked(this, _picked(this, x, low, greatest=True), high, greatest=False)


@float_op("spirv.GL.Round")
def round_(this: FloatOp, x: Term) -> Term:
    """A tie goes either way."""
    format = this.format
    away, inward = (this.arithmetic("fround", x, mode=mode) for mode in ("to_nearest_away", "toward_zero"))
    fraction = float_bits.absolute(format, this.arithmetic("fadd", x, float_bits.negate(format, inward)))
    return t.ite(t.eq(fraction, float_bits.number(format, 0.5)) & this.run.choice(1), inward, away)
