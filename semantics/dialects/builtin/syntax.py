"""The signatures and custom forms of `builtin`."""

from foldproof.semantics.ir.fields import SymbolName
from foldproof.semantics.ir.signature import Body, Var, many
from foldproof.semantics.ir.table import define

define(
    "builtin.module",
    "($sym_name)? attr-dict-with-keyword $body",
    attributes={"sym_name": SymbolName(optional=True)},
    regions=[Body("body")],
    traits="isolated graph",
)
define(
    "builtin.unrealized_conversion_cast",
    "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
    {"inputs": many(Var("A"))},
    {"outputs": many(Var("B"))},
)
