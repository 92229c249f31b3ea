"""Identities that are applied to bit-vector terms as they are made."""

from collections.abc import Callable
from typing import Any

from foldproof.semantics.terms.bitvectors import ite
from foldproof.semantics.terms.term import FALSE, OPERATORS, TRUE, Term, const, node

Rule = Callable[[tuple[Term, ...], int, Any], Term | None]


def rule(op: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        OPERATORS[op].simplify = function
        return function

    return register


def _ordered(args: tuple[Term, ...]) -> tuple[Term, Term]:
    """The operands of a commutative operator: the older first, and a constant last."""
    a, b = args
    return (b, a) if a.value is not None or (b.value is None and b.id < a.id) else (a, b)


def _opposite(a: Term, b: Term) -> bool:
    return b.op == "not" and b.args[0] is a


@rule("not")
def _not(args: tuple[Term, ...], width: int, _: None) -> Term | None:
    return args[0].args[0] if args[0].op == "not" else None


@rule("and")
def _and(args: tuple[Term, ...], width: int, _: None) -> Term:
    a, b = _ordered(args)
    if b.value == 0 or _opposite(a, b):
        return const(0, width)
    return a if a is b or b.signed == -1 else node("and", (a, b), width)


@rule("or")
def _or(args: tuple[Term, ...], width: int, _: None) -> Term:
    a, b = _ordered(args)
    if b.signed == -1 or _opposite(a, b):
        return const(-1, width)
    return a if a is b or b.value == 0 else node("or", (a, b), width)


@rule("add")
def _add(args: tuple[Term, ...], width: int, _: None) -> Term:
    a, b = _ordered(args)
    return a if b.value == 0 else node("add", (a, b), width)


@rule("sub")
def _sub(args: tuple[Term, ...], width: int, _: None) -> Term | None:
    a, b = args
    if b.value is not None:
        return a + -b.value
    return const(0, width) if a is b else None


@rule("mul")
def _mul(args: tuple[Term, ...], width: int, _: None) -> Term:
    a, b = _ordered(args)
    return b if b.value == 0 else a if b.value == 1 else node("mul", (a, b), width)


@rule("eq")
def _eq(args: tuple[Term, ...], width: int, _: None) -> Term:
    a, b = _ordered(args)
    return TRUE if a is b else node("eq", (a, b), 1)


@rule("ult")
def _ult(args: tuple[Term, ...], width: int, _: None) -> Term | None:
    return FALSE if args[0] is args[1] or args[1].value == 0 else None


@rule("ite")
def _ite(args: tuple[Term, ...], width: int, _: None) -> Term | None:
    condition, a, b = args
    if condition.value is not None or a is b:
        return b if condition is FALSE else a
    if condition.op == "not":
        return ite(condition.args[0], b, a)
    if width == 1 and a.value is not None:
        return condition | b if a.value else ~condition & b
    if width == 1 and b.value is not None:
        return ~condition | a if b.value else condition & a
    return None
