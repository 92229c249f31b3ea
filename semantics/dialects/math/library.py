"""The functions of C's math library, which `--convert-math-to-libm` calls in place of math's ops."""

from collections.abc import Sequence

from foldproof.semantics.borrowing import borrow
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType
from foldproof.semantics.program import symbol_name
from foldproof.semantics.run import Run
from foldproof.semantics.terms.float_functions import UNARY
from foldproof.semantics.values import Value

_EXACT = ("ceil", "floor", "trunc", "round", "roundeven", "sqrt", "rsqrt")
_FOR_DOUBLES = {name: (name, 1) for name in (*UNARY, *_EXACT)} | {
    "fabs": ("absf", 1),
    "pow": ("powf", 2),
    "atan2": ("atan2", 2),
    "fma": ("fma", 3),
}
_FUNCTIONS = {
    name + suffix: (f"math.{op}", [FloatType(type)] * (arity + 1))
    for name, (op, arity) in _FOR_DOUBLES.items()
    for suffix, type in (("", "f64"), ("f", "f32"))
}
"""The op that each function stands for, and the types of its operands and its result."""


def library_call(run: Run, call: Op, declaration: Op, values: Sequence[Value]) -> list[Value] | None:
    """The result, if a declaration has a library function's name and type, and is marked as having no effects."""
    name = symbol_name(declaration)
    op, types = _FUNCTIONS.get(name or "", ("", None))
    effects = declaration.attributes.get("memory_effects")
    marked = "llvm.readnone" in declaration.attributes or (
        isinstance(effects, OtherAttr) and "read" not in effects.body and "write" not in effects.body
    )
    if not marked or [value.type for value in (*call.operands, *call.results)] != types:
        return None
    run.world.assumptions[f"@{name} is the function of C's math library"] = None
    return [borrow(run, call, op, values)]
