"""The signatures and custom forms of `math`."""

from foldproof.semantics.dialects.arith.syntax import FASTMATH, FLOAT, INTEGER, define_uniform
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.signature import Like, Relation, Var
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1

_FLAGS: dict[str, Field] = {"fastmath": FASTMATH}
_EXPONENT = Var("E", ("int", "index"))

define_uniform("math.absi ctlz cttz ctpop", INTEGER, "operand")
define_uniform("math.ipowi", INTEGER, "lhs rhs")
define_uniform("math.absf ceil floor round roundeven trunc sqrt rsqrt cbrt erf erfc", FLOAT, "operand", _FLAGS)
define_uniform("math.exp exp2 expm1 log log10 log1p log2", FLOAT, "operand", _FLAGS)
define_uniform("math.sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh", FLOAT, "operand", _FLAGS)
define_uniform("math.atan2 copysign powf", FLOAT, "lhs rhs", _FLAGS)
define_uniform("math.fma", FLOAT, "a b c", _FLAGS)
define(
    "math.clampf",
    "$value `to` `[` $min `,` $max `]` ($fastmath)? attr-dict `:` type($result)",
    {"value": FLOAT, "min": FLOAT, "max": FLOAT},
    {"result": FLOAT},
    _FLAGS,
)
define(
    "math.isfinite isinf isnan isnormal",
    "$operand attr-dict `:` type($operand)",
    {"operand": FLOAT},
    {"result": Like(FLOAT, I1)},
    _FLAGS,
)
define(
    "math.sincos",
    "$operand ($fastmath)? attr-dict `:` type($operand)",
    {"operand": FLOAT},
    {"sin": FLOAT, "cos": FLOAT},
    _FLAGS,
)
define(
    "math.fpowi",
    "$lhs `,` $rhs ($fastmath)? attr-dict `:` type($lhs) `,` type($rhs)",
    {"lhs": FLOAT, "rhs": _EXPONENT},
    {"result": FLOAT},
    _FLAGS,
    relations=[Relation("same_shape", FLOAT, _EXPONENT)],
)
