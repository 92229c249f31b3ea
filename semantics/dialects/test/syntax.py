"""The ops with which MLIR's own tests state and inspect integer ranges."""

from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.signature import Var
from foldproof.semantics.ir.table import define

_T = Var("T", ("int", "signed", "index"))
_BOUNDS = ("umin", "umax", "smin", "smax")

define(
    "test.with_bounds", "attr-dict `:` type($result)", {}, {"result": _T}, dict.fromkeys(_BOUNDS, Field(kind=IntAttr))
)
define(
    "test.reflect_bounds",
    "attr-dict $value `:` type($result)",
    {"value": _T},
    {"result": _T},
    dict.fromkeys(_BOUNDS, Field(kind=IntAttr, optional=True)),
)
