"""The signatures and custom forms of `func`."""

from foldproof.semantics.ir.attributes import SymbolRef
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.functions import define_functions
from foldproof.semantics.ir.signature import Derived, Var, many
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import FunctionType, Type

F = Var("F")


def _function(type: Type) -> FunctionType:
    if not isinstance(type, FunctionType):
        raise ValueError(f"the callee must be a function, not {type}")
    return type


define_functions("func")
define(
    "func.constant",
    "attr-dict $value `:` type($result)",
    results={"result": F},
    attributes={"value": Field(kind=SymbolRef)},
    traits="call",
)
define(
    "func.call_indirect",
    "$callee `(` $arguments `)` attr-dict `:` type($callee)",
    {"callee": F, "arguments": many(Derived(F, lambda type: _function(type).inputs))},
    {"results": many(Derived(F, lambda type: _function(type).results))},
)
