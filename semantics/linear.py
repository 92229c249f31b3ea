"""Reading a term as a sum of multiples, modulo 2^width."""

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term

Sum = dict[Term, int]
"""From each summand to its factor. The constant part is the factor of 1."""


def as_sum(term: Term) -> Sum:
    one, total, pending = t.const(1, term.width), Sum(), {term: 1}
    while pending:
        part = max(pending, key=lambda candidate: candidate.id)
        factor = pending.pop(part)
        inner: list[tuple[Term, int]] = []
        if part.value is not None:
            factor *= part.value
            part = one
        elif part.op in ("add", "sub"):
            inner = [(part.args[0], 1), (part.args[1], 1 if part.op == "add" else -1)]
        elif part.op == "not":
            inner = [(part.args[0], -1), (one, -1)]
        elif part.op in ("mul", "shl") and (by := part.args[1].value) is not None:
            inner = [(part.args[0], by if part.op == "mul" else 1 << min(by, part.width))]
        for operand, scale in inner:
            pending[operand] = pending.get(operand, 0) + factor * scale
        if not inner:
            total[part] = total.get(part, 0) + factor
    signed = {part: t.to_signed(factor % (1 << term.width), term.width) for part, factor in total.items()}
    return {part: factor for part, factor in signed.items() if factor}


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
