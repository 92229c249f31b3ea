"""What a function's attributes say of its arguments and results, and its module of the index width."""

import re
from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.attributes import ArrayAttr, Attribute, DictAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import each_index
from foldproof.semantics.program import FUNCTIONS, Function, Scope
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.values import Scalar, Shaped, Value

NOUNDEF, NOALIAS = "llvm.noundef", "llvm.noalias"
_UNDERSTOOD = {NOUNDEF, NOALIAS, "llvm.signext", "llvm.zeroext", "llvm.inreg", "llvm.name"}
_HARMLESS_ON_LLVM_FUNC = {
    "CConv", "alignment", "always_inline", "arg_attrs", "dso_local", "function_type", "inline_hint", "linkage",
    "no_inline", "res_attrs", "section", "sym_name", "sym_visibility", "unnamed_addr", "visibility_",
}  # fmt: skip
_FLOAT_MODES = (
    "denormal_fp",
    "no_nans_fp",
    "no_infs_fp",
    "no_signed_zeros_fp",
    "unsafe_fp",
    "approx_func_fp",
    "fp_contract",
)
_INDEX_ENTRY = re.compile(r"\bindex\s*[,=]\s*(\d+)")


def attributes_of(function: Op, which: str, number: int) -> dict[str, Attribute]:
    """The attributes of one argument (`arg_attrs`) or result (`res_attrs`)."""
    lists = function.attributes.get(which)
    entry = lists.items[number] if isinstance(lists, ArrayAttr) and number < len(lists.items) else None
    attributes = dict(entry.entries) if isinstance(entry, DictAttr) else {}
    for name in attributes:
        if name.startswith("llvm.") and name not in _UNDERSTOOD:
            raise Unsupported(f"the attribute {name} in a function's signature")
    return attributes


def cross(run: Run, function: Op, which: str, values: Sequence[Value]) -> None:
    """Pass values into (`arg_attrs`) or out of (`res_attrs`) a function. Poison under `llvm.noundef` is UB."""
    if function.name == "llvm.func":
        for name in function.attributes.keys() - _HARMLESS_ON_LLVM_FUNC:
            if "." not in name:
                raise Unsupported(f"the attribute {name} on llvm.func")
    for name in function.attributes:
        if name.removeprefix("llvm.").startswith(_FLOAT_MODES):
            raise Unsupported(f"the attribute {name} on {function.name}")

    def check(leaf: Scalar | Shaped) -> Value:
        if isinstance(leaf, Scalar):
            run.ub_if(leaf.poison, "a value marked llvm.noundef is poison")
        else:
            with each_index(run, leaf.shape) as index:
                check(leaf.at(index).poisoned(leaf.invalid))
        return leaf

    if which in function.attributes:
        for number, value in enumerate(values):
            if NOUNDEF in attributes_of(function, which, number):
                value.map(check)
            if NOALIAS in attributes_of(function, which, number) and run.op.name not in FUNCTIONS:
                _check_unique(run, value, [other for place, other in enumerate(values) if place != number])


def _check_unique(run: Run, value: Value, others: Sequence[Value]) -> None:
    """A call that passes overlapping memrefs has UB only if the callee writes one, which is not followed up."""
    from foldproof.semantics.memory.access import MemRef, may_overlap

    if isinstance(value, MemRef) and any(isinstance(other, MemRef) and may_overlap(value, other) for other in others):
        if run.side != SOURCE:
            raise Unsupported("a call that may pass overlapping memrefs as llvm.noalias")
        run.doubt_if(t.TRUE, "a call may pass overlapping memrefs as llvm.noalias")


def declared_index_width(function: Function) -> int | None:
    """The index width in the nearest `dlti` data layout."""
    scope: Scope | None = function.scope
    while scope:
        layout = scope.op.attributes.get("dlti.dl_spec")
        if layout and (entry := _INDEX_ENTRY.search(getattr(layout, "body", ""))):
            return int(entry[1])
        scope = scope.parent
    return None
