"""The signatures and custom forms of `ub`."""

from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.signature import Var
from foldproof.semantics.ir.table import define

define(
    "ub.poison",
    "attr-dict (`<` $value^ `>`)? `:` type($result)",
    results={"result": Var("T")},
    attributes={"value": Field(kind=OtherAttr, default=OtherAttr("#ub.poison"))},
)
define("ub.unreachable", "attr-dict", traits="terminator")
