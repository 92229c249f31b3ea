"""`add`, `sub` and `mul`. A short sum is kept as a linear form modulo 2^width, and built from it in one way."""

from math import gcd
from operator import attrgetter

from foldproof.semantics.terms.simplify.rules import Args, distribute, ordered
from foldproof.semantics.terms.term import OPERATORS, Term, const, node, to_signed

MOST_ATOMS = 6

Atoms = dict[Term, int]
"""The unsigned coefficient of each atom, which is not 0. Shared between terms, so never changed."""
Linear = tuple[Atoms, int]


def linear(term: Term) -> Linear:
    """A term as multiples of atoms, plus a constant."""
    if term.value is not None:
        return {}, term.value
    if term.op in ("add", "sub", "mul") and term.form:
        form: Linear = term.form
        return form
    if term.op == "not" and term.args[0].op != "not":
        return combine(({}, -1), linear(term.args[0]), -1, term.width)
    return {term: 1}, 0


def combine(a: Linear, b: Linear, factor: int, width: int) -> Linear:
    """`a + factor * b`."""
    mask, atoms = (1 << width) - 1, dict(a[0])
    for atom, coefficient in b[0].items():
        if total := (atoms.get(atom, 0) + factor * coefficient) & mask:
            atoms[atom] = total
        else:
            atoms.pop(atom, None)
    return atoms, (a[1] + factor * b[1]) & mask


def build(form: Linear, width: int) -> Term:
    """`factor * (added atoms - subtracted atoms) + constant`."""
    atoms, constant = form
    if not atoms:
        return const(constant, width)
    if constant:
        rest = build((atoms, 0), width)
        if constant + 1 == 1 << width and rest.op == "sub" and rest.args[0].value == 0 and len(atoms) == 1:
            return node("not", (rest.args[1],), width)
        return _joined("add", rest, const(constant, width))
    signed = {atom: to_signed(atoms[atom], width) for atom in sorted(atoms, key=attrgetter("id"))}
    factor = gcd(*signed.values())
    if factor > 1 and max(signed.values()) < 0:
        factor = -factor
    added = [_scaled(atom, k // factor) for atom, k in signed.items() if k // factor > 0] or [const(0, width)]
    result = added[0]
    for term in added[1:]:
        result = _joined("add", result, term)
    for atom, k in signed.items():
        if k // factor < 0:
            result = _joined("sub", result, _scaled(atom, -k // factor))
    return _scaled(result, factor)


def _scaled(term: Term, factor: int) -> Term:
    return term if factor == 1 else _joined("mul", term, const(factor, term.width))


def _joined(op: str, a: Term, b: Term) -> Term:
    term = node(op, (a, b), a.width)
    if term.form is None:
        if op == "mul":
            form = combine(({}, 0), linear(a), b.value or 0, a.width)
        else:
            form = combine(linear(a), linear(b), 1 if op == "add" else -1, a.width)
        term.form = form if len(form[0]) <= MOST_ATOMS else None
    return term


def _sum(op: str, args: Args, width: int) -> Term:
    a, b = args
    if width == 1:
        return a ^ b
    if b.value == 0:
        return a
    if (simpler := distribute(op, args, width)) is not None:
        return simpler
    left, right = linear(a), linear(b)
    atoms, constant = combine(left, right, 1 if op == "add" else -1, width)
    if len(atoms) > MOST_ATOMS:
        parts = build((left[0], 0), width), build((right[0], 0), width)
        atoms = {node(op, ordered(parts) if op == "add" else parts, width): 1}
    return build((atoms, constant), width)


def _mul(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if width == 1:
        return a & b
    if b.value == 1:
        return a
    if (simpler := distribute("mul", args, width)) is not None:
        return simpler
    factor = b.value
    if factor is None:
        (a, first), (b, second) = _factored(a), _factored(b)
        a, factor = node("mul", ordered((a, b)), width), first * second
    return build(combine(({}, 0), linear(a), factor, width), width)


def _factored(term: Term) -> tuple[Term, int]:
    if term.op == "mul" and (factor := term.args[1].value) is not None:
        return term.args[0], factor
    return (term.args[1], -1) if term.op == "sub" and term.args[0].value == 0 else (term, 1)


OPERATORS["add"].simplify = lambda args, width, _: _sum("add", args, width)
OPERATORS["sub"].simplify = lambda args, width, _: _sum("sub", args, width)
OPERATORS["mul"].simplify = _mul
