"""The two ops of `llvm` that people type by hand. mlir-opt reads and verifies the others."""

from foldproof.semantics.ir.attributes import DenseArray
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.signature import Var, many
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, IntType

T = Var("T")

define("llvm.freeze", "$val attr-dict `:` type($val)", {"val": T}, {"res": T})
define(
    "llvm.intr.assume",
    "$cond `:` type($cond) attr-dict",
    {"cond": I1, "bundles": many(T)},
    attributes={"op_bundle_sizes": Field(default=DenseArray(IntType(32), ()))},
)
