"""Reading a term as a sum of multiples, modulo 2^width."""

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.simplify.sums import linear

Sum = dict[Term, int]
"""From each summand to its signed factor. The constant part is the factor of 1."""


def as_sum(term: Term) -> Sum:
    atoms, constant = linear(term)
    parts = {**atoms, t.const(1, term.width): constant % (1 << term.width)}
    return {part: t.to_signed(factor, term.width) for part, factor in parts.items() if factor}


def from_sum(parts: Sum, width: int) -> Term:
    total = t.const(0, width)
    for part in sorted(parts, key=lambda term: term.id):
        total += part * parts[part]
    return total


def divided(term: Term, by: Term) -> tuple[Term, Term]:
    """`quotient` and `rest` with `term == quotient * by + rest`, found from how the term is written."""
    quotient = rest = t.const(0, term.width)
    for part, factor in as_sum(term).items():
        if by.signed and (part.value is not None or factor % by.signed == 0):
            quotient, rest = quotient + part * (factor // by.signed), rest + part * (factor % by.signed)
        elif by.value is None and (other := _cofactor(part, by)) is not None:
            quotient += other * factor
        else:
            rest += part * factor
    return quotient, rest


def _cofactor(product: Term, factor: Term) -> Term | None:
    if product is factor:
        return t.const(1, product.width)
    if product.op == "mul":
        for a, b in (product.args, product.args[::-1]):
            quotient, rest = divided(a, factor)
            if rest.value == 0:
                return quotient * b
    return None
