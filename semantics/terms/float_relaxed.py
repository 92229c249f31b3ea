"""Float operations that a compiler may rewrite, under `reassoc`, `contract`, `arcp` or `afn`.

Such a term evaluates as the plain operation does, but a solver sees an uninterpreted function: nothing is known of its
value but that it is equal to itself.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from foldproof.semantics.terms.bitvectors import all_of
from foldproof.semantics.terms.float_bits import equal, is_finite, strip_nan
from foldproof.semantics.terms.float_simplify import ordered
from foldproof.semantics.terms.term import FALSE, OPERATORS, Operator, Term, function_of, make, node

REWRITES = frozenset({"reassoc", "contract", "arcp", "afn"})
ROUNDING = frozenset({"fadd", "fmul", "fdiv", "fma", "fsqrt", "fconvert", "ffunction"})
"""The operators that may be relaxed."""


class Relaxed(NamedTuple):
    """The data of an `frelaxed` term."""

    op: str
    data: Any
    flags: frozenset[str]
    """All the fast-math flags of the op."""


def relaxed(op: str, operands: tuple[Term, ...], width: int, data: Any, flags: frozenset[str]) -> Term:
    return make("frelaxed", operands, width, Relaxed(op, data, flags))


def strict(term: Term) -> Term:
    """The plain operation in place of a relaxed one."""
    return make(term.data.op, term.args, term.width, term.data.data) if term.op == "frelaxed" else term


def is_exact(op: str, operands: tuple[Term, ...], width: int, data: Any) -> Term:
    """When one of `ROUNDING` takes and gives finite numbers, and does not round. A function is taken to round."""
    if op == "ffunction":
        return FALSE
    *formats, _ = data
    down, up = (make(op, operands, width, (*formats, mode)) for mode in ("downward", "upward"))
    finite = all_of(is_finite(formats[0], operand) for operand in operands) & is_finite(formats[-1], up)
    return finite & equal(formats[-1], down, up)


def _meaning(width: int, operand_width: int, data: Relaxed) -> Callable[..., int]:
    return function_of(data.op, width, operand_width, data.data)


def _simplify(args: tuple[Term, ...], width: int, data: Relaxed) -> Term:
    floats = 1 if data.op == "ffunction" and data.data[1] == "fpowi" else len(args)
    tidy = (*[strip_nan(data.data[0], arg) for arg in args[:floats]], *args[floats:])
    if data.op in ("fadd", "fmul", "fma"):
        tidy = ordered(*tidy[:2]) + tidy[2:]
    return node("frelaxed", args, width, data) if tidy == args else make("frelaxed", tidy, width, data)


OPERATORS["frelaxed"] = Operator(_meaning, _simplify)
