"""How a simplification is registered, and the shapes that several of them look for."""

from collections.abc import Callable
from typing import Any

from foldproof.semantics.terms.bitvectors import ite
from foldproof.semantics.terms.term import OPERATORS, Term, make

Args = tuple[Term, ...]
Rule = Callable[[Args, int, Any], Term | None]

FUEL = 24
"""How many rules may run on behalf of one operator. It bounds the work, and the depth of recursion."""
_fuel: int | None = None


def rule(*ops: str) -> Callable[[Rule], Rule]:
    """Register a rule that may look into its operands and build on their parts."""

    def register(function: Rule) -> Rule:
        for op in ops:
            OPERATORS[op].simplify = _limited(op, function)
        return function

    return register


def _limited(op: str, function: Rule) -> Rule:
    def simplify(args: Args, width: int, data: Any) -> Term | None:
        global _fuel
        fuel = _fuel
        if fuel == 0:
            return None
        _fuel = FUEL if fuel is None else fuel - 1
        try:
            simpler = distribute(op, args, width, data)
            return function(args, width, data) if simpler is None else simpler
        finally:
            if fuel is None:
                _fuel = None

    return simplify


def distribute(op: str, args: Args, width: int, data: Any = None) -> Term | None:
    """An operator on choices between constants, all on one condition, is a choice between constants."""
    condition = None
    for arg in args:
        if arg.value is None:
            if arg.op != "ite" or arg.args[1].value is None or arg.args[2].value is None:
                return None
            if condition is not None and condition is not arg.args[0]:
                return None
            condition = arg.args[0]
    if condition is None:
        return None
    a, b = (make(op, tuple(arg.args[i] if arg.args else arg for arg in args), width, data) for i in (1, 2))
    return ite(condition, a, b)


def ordered(args: Args) -> tuple[Term, Term]:
    """The operands of a commutative operator: the older first, and a constant last."""
    a, b = args
    return (b, a) if a.value is not None or (b.value is None and b.id < a.id) else (a, b)


def extended(term: Term, *ops: str) -> Term | None:
    """What `term` extends, if it is one of these extensions of a term of known width."""
    return term.args[0] if term.op in ops and type(term.args[0].width) is int else None


def with_constant(term: Term, op: str) -> int | None:
    """The second operand of `term`, if it is this operator on a constant."""
    return term.args[1].value if term.op == op else None


def exponent(value: int | None) -> int | None:
    """The logarithm of a power of two."""
    return value.bit_length() - 1 if value and value.bit_count() == 1 else None
