"""Float operations that a compiler may rewrite, under `reassoc`, `contract`, `arcp` or `afn`.

Such a term evaluates as the plain operation does, but a solver sees an uninterpreted function: nothing is known of its
value but that it is equal to itself.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from foldproof.semantics.terms.float_bits import strip_nan
from foldproof.semantics.terms.float_simplify import ordered
from foldproof.semantics.terms.term import OPERATORS, Operator, Term, function_of, make, node

REWRITES = frozenset({"reassoc", "contract", "arcp", "afn"})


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


def _meaning(width: int, operand_width: int, data: Relaxed) -> Callable[..., int]:
    return function_of(data.op, width, operand_width, data.data)


def _simplify(args: tuple[Term, ...], width: int, data: Relaxed) -> Term:
    floats = 1 if data.op == "ffunction" and data.data[1] == "fpowi" else len(args)
    tidy = (*[strip_nan(data.data[0], arg) for arg in args[:floats]], *args[floats:])
    if data.op in ("fadd", "fmul", "fma"):
        tidy = ordered(*tidy[:2]) + tidy[2:]
    return node("frelaxed", args, width, data) if tidy == args else make("frelaxed", tidy, width, data)


OPERATORS["frelaxed"] = Operator(_meaning, _simplify)
