"""Quotients, remainders and the high halves of products."""

from foldproof.semantics.terms import bounds
from foldproof.semantics.terms.bitvectors import ashr, eq, ite, lshr, slt, udiv, urem, zext
from foldproof.semantics.terms.simplify.rules import Args, exponent, extended, ordered, rule, with_constant
from foldproof.semantics.terms.simplify.sums import Linear, build, linear
from foldproof.semantics.terms.term import Term, const, node, to_signed


def split_multiple(a: Term, divisor: int) -> tuple[Term, Term] | None:
    """`(q, r)` such that `a` is `q * divisor + r` as unsigned integers, if part of the sum `a` divides evenly."""
    width, (atoms, constant) = a.width, linear(a)
    if a.op == "not" or (constant < divisor and all(to_signed(k, width) % divisor for k in atoms.values())):
        return None
    whole = {atom: to_signed(k, width) // divisor for atom, k in atoms.items() if to_signed(k, width) % divisor == 0}
    rest = {atom: to_signed(k, width) for atom, k in atoms.items() if atom not in whole}
    carry, constant = divmod(to_signed(constant, width), divisor)
    (low, high), (least, most) = _range((whole, carry)), _range((rest, constant))
    if low < 0 or least < 0 or (high * divisor + most) >> width:
        return None
    mask = (1 << width) - 1
    quotient = build(({atom: k & mask for atom, k in whole.items()}, carry & mask), width)
    return quotient, build(({atom: atoms[atom] for atom in rest}, constant), width)


def _range(form: Linear) -> bounds.Interval:
    parts = [bounds.product(bounds.unsigned(atom), (k, k)) for atom, k in form[0].items()]
    return form[1] + sum(low for low, _ in parts), form[1] + sum(high for _, high in parts)


def _narrowed(a: Term, b: Term) -> tuple[Term, Term] | None:
    """The operands of an unsigned division, before they were extended. The divisor is not zero."""
    x = extended(a, "zext")
    if x is None or not b.value or b.value >> x.width:
        return None
    return x, const(b.value, x.width)


@rule("udiv")
def _udiv(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if width == 1:
        return a | ~b
    if a is b or a.value == 0:
        return ite(eq(b, 0), const(-1, width), const(a is b, width))
    if bounds.unsigned(a)[1] < bounds.unsigned(b)[0]:
        return const(0, width)
    if not b.value:
        return None if b.value is None else const(-1, width)
    if (shift := exponent(b.value)) is not None:
        return lshr(a, shift)
    if (inner := with_constant(a, "udiv")) and not inner * b.value >> width:
        return udiv(a.args[0], inner * b.value)
    if narrow := _narrowed(a, b):
        return zext(udiv(*narrow), width)
    parts = split_multiple(a, b.value)
    return parts[0] + udiv(parts[1], b) if parts else None


@rule("urem")
def _urem(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if a is b or a.value == 0:
        return const(0, width)
    if b.value == 0 or bounds.unsigned(a)[1] < bounds.unsigned(b)[0] or (a.op == "urem" and a.args[1] is b):
        return a
    if b.value is None:
        return None
    if exponent(b.value) is not None:
        parts = split_multiple(a, b.value)
        return (parts[1] if parts else a) & (b.value - 1)
    if (inner := with_constant(a, "urem")) and inner % b.value == 0:
        return urem(a.args[0], b)
    if narrow := _narrowed(a, b):
        return zext(urem(*narrow), width)
    parts = split_multiple(a, b.value)
    return urem(parts[1], b) if parts else None


@rule("sdiv")
def _sdiv(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if b.signed in (1, -1):
        return a * b
    if a is b:
        return ite(eq(b, 0), const(-1, width), const(1, width))
    return udiv(a, b) if bounds.non_negative(a) and bounds.non_negative(b) else None


@rule("srem")
def _srem(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if a is b or b.signed in (1, -1):
        return const(0, width)
    if b.value == 0 or a.value == 0 or (a.op == "srem" and a.args[1] is b):
        return a
    return urem(a, b) if bounds.non_negative(a) and bounds.non_negative(b) else None


@rule("umul_high")
def _umul_high(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if not bounds.unsigned(a)[1] * bounds.unsigned(b)[1] >> width:
        return const(0, width)
    shift = exponent(b.value)
    return node("umul_high", (a, b), width) if shift is None else lshr(a, width - shift)


@rule("smul_high")
def _smul_high(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if b.value == 0:
        return b
    shift = exponent(b.value)
    if shift is None or slt(b, 0).value:
        return node("smul_high", (a, b), width)
    return ashr(a, min(width - shift, width - 1))
