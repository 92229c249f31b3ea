"""Equality, order and overflow. A comparison with a constant has the constant second."""

from collections.abc import Callable

from foldproof.semantics.terms import bounds
from foldproof.semantics.terms.bitvectors import eq, ite, sgt, slt, ugt, ult
from foldproof.semantics.terms.simplify.rules import Args, exponent, extended, ordered, rule, with_constant
from foldproof.semantics.terms.simplify.sums import build, combine, linear
from foldproof.semantics.terms.term import FALSE, TRUE, Term, const, make, node, to_signed

View = Callable[[Term], bounds.Interval]


@rule("eq")
def _eq(args: Args, _: int, __: None) -> Term:
    a, b = ordered(args)
    if a is b:
        return TRUE
    if a.width == 1:
        return ~(a ^ b)
    if _apart(bounds.unsigned(a), bounds.unsigned(b)) or _apart(bounds.signed(a), bounds.signed(b)):
        return FALSE
    simpler = _cancel(a, b)
    if simpler is None:
        simpler = _equal_terms(a, b) if b.value is None else _equal_constant(a, b.value)
    return node("eq", (a, b), 1) if simpler is None else simpler


def _apart(a: bounds.Interval, b: bounds.Interval) -> bool:
    return a[1] < b[0] or b[1] < a[0]


def _cancel(a: Term, b: Term) -> Term | None:
    """Drop what the two sides of an equation between sums have in common."""
    width, left, right = a.width, linear(a), linear(b)
    if left[0].keys().isdisjoint(right[0]) and not (left[1] and right[1]) and (right[0] or a in left[0]):
        return None
    atoms, constant = combine(left, right, -1, width)
    ones = 0
    for coefficient in atoms.values():
        ones |= coefficient
    if bounds.trailing_zeros(constant, width) < bounds.trailing_zeros(ones, width):
        return FALSE
    if not atoms:
        return TRUE
    if len(atoms) == 1 and ones & 1:
        (atom,) = atoms
        sides = atom, const(-constant * pow(ones, -1, 1 << width), width)
    else:
        if to_signed(atoms[min(atoms, key=lambda atom: atom.id)], width) < 0:
            atoms, constant = combine(({}, 0), (atoms, constant), -1, width)
        added = {atom: k for atom, k in atoms.items() if to_signed(k, width) > 0 or k == 1 << (width - 1)}
        sides = build((added, 0), width), build(combine((added, 0), (atoms, constant), -1, width), width)
    return None if a in sides and b in sides else eq(*sides)


def _equal_constant(a: Term, k: int) -> Term | None:
    if k & ~bounds.possible_ones(a):
        return FALSE
    if (inner := extended(a, "zext", "sext")) is not None:
        fits = make(a.op, (const(k, inner.width),), a.width).value == k
        return eq(inner, k) if fits else FALSE
    if a.op == "xor" and (k == 0 or a.args[1].value is not None):
        return eq(a.args[0], a.args[1] ^ k)
    if a.op == "concat":
        high, low = a.args
        return eq(high, k >> low.width) & eq(low, k)
    return _through_choice("eq", a, const(k, a.width))


def _equal_terms(a: Term, b: Term) -> Term | None:
    if a.op == b.op:
        x, y = extended(a, "zext", "sext"), extended(b, "zext", "sext")
        if x is not None and y is not None and x.width == y.width:
            return eq(x, y)
        if a.op == "xor" and a.args[1] is b.args[1]:
            return eq(a.args[0], b.args[0])
        if a.op == "ite" and a.args[0] is b.args[0] and (a.args[1] is b.args[1] or a.args[2] is b.args[2]):
            return ite(a.args[0], eq(a.args[1], b.args[1]), eq(a.args[2], b.args[2]))
    # The newer side may be the older one, cut to fewer bits and extended again.
    if b.op == "and" and b.args[0] is a and (mask := b.args[1].value) and exponent(mask + 1):
        return ~ugt(a, mask)
    if b.op == "sext" and (cut := b.args[0]).op == "extract" and cut.args[0] is a and cut.data == 0:
        return ~_outside(a, -1 << (cut.width - 1), ~(-1 << (cut.width - 1)))
    if b.op == "ite" and (b.args[1] is a or b.args[2] is a):
        return ite(b.args[0], eq(a, b.args[1]), eq(a, b.args[2]))
    return None


def _through_choice(op: str, a: Term, b: Term) -> Term | None:
    if a.op == "ite" and b.value is not None and (a.args[1].value is not None or a.args[2].value is not None):
        return ite(a.args[0], make(op, (a.args[1], b), 1), make(op, (a.args[2], b), 1))
    return None


def _less(op: str, view: View, a: Term, b: Term) -> Term | None:
    width = a.width
    if width == 1:
        return ~a & b if op == "ult" else a & ~b
    (low, high), (least, most) = view(a), view(b)
    if a is b or high < least or low >= most:
        return TRUE if high < least else FALSE
    if a.value is not None:
        return ~make(op, (b, a + 1), 1)
    if b.value is not None:
        if most in (low + 1, high):
            return eq(a, low) if most == low + 1 else ~eq(a, high)
    elif (left := linear(a))[0] == (right := linear(b))[0]:
        step = to_signed((right[1] - left[1]) % (1 << width), width)
        first = 0 if op == "ult" else -1 << (width - 1)
        if first <= low + step and high + step < first + (1 << width):
            return TRUE if step > 0 else FALSE
    if op == "slt" and min(low, least) >= 0:
        return ult(a, b)
    if (inner := extended(a, "zext", "sext")) is not None and (op == "ult" or a.op == "sext"):
        other = extended(b, a.op) if b.value is None else const(b.value, inner.width)
        if other is not None and other.width == inner.width and make(a.op, (other,), width) is b:
            return make(op, (inner, other), 1)
    if a.op == b.op == "not":
        return make(op, (b.args[0], a.args[0]), 1)
    if op == "ult" and b.value is not None and (divisor := with_constant(a, "udiv")):
        return ult(a.args[0], b.value * divisor) if not b.value * divisor >> width else None
    return _through_choice(op, a, b)


rule("ult")(lambda args, _, __: _less("ult", bounds.unsigned, *args))
rule("slt")(lambda args, _, __: _less("slt", bounds.signed, *args))


def _outside(a: Term, low: int, high: int) -> Term:
    """Whether a signed value is below `low` or above `high`, which lie on either side of 0 or -1."""
    half = 1 << (a.width - 1)
    return slt(a, max(low, -half)) | sgt(a, min(high, half - 1))


def _overflow(op: str, a: Term, b: Term, result: bounds.Interval, first: int) -> Term:
    """An overflow test that is false if the exact result fits the type that starts at `first`."""
    return FALSE if first <= result[0] and result[1] < first + (1 << a.width) else node(op, (a, b), 1)


@rule("uadd_overflow")
def _uadd_overflow(args: Args, _: int, __: None) -> Term:
    a, b = ordered(args)
    if b.value is not None:
        return ugt(a, ~b)
    return _overflow("uadd_overflow", a, b, (0, bounds.unsigned(a)[1] + bounds.unsigned(b)[1]), 0)


@rule("umul_overflow")
def _umul_overflow(args: Args, _: int, __: None) -> Term:
    a, b = ordered(args)
    if b.value is not None:
        return ugt(a, ((1 << a.width) - 1) // b.value) if b.value else FALSE
    return _overflow("umul_overflow", a, b, (0, bounds.unsigned(a)[1] * bounds.unsigned(b)[1]), 0)


@rule("sadd_overflow")
def _sadd_overflow(args: Args, _: int, __: None) -> Term:
    a, b = ordered(args)
    half = 1 << (a.width - 1)
    if b.signed is not None:
        return _outside(a, -half - b.signed, half - 1 - b.signed)
    (low, high), (least, most) = bounds.signed(a), bounds.signed(b)
    return _overflow("sadd_overflow", a, b, (low + least, high + most), -half)


@rule("ssub_overflow")
def _ssub_overflow(args: Args, _: int, __: None) -> Term:
    a, b = args
    half = 1 << (a.width - 1)
    if b.signed is not None:
        return _outside(a, -half + b.signed, half - 1 + b.signed)
    if a.signed is not None:
        return _outside(b, a.signed - half + 1, a.signed + half)
    (low, high), (least, most) = bounds.signed(a), bounds.signed(b)
    return FALSE if a is b else _overflow("ssub_overflow", a, b, (low - most, high - least), -half)


@rule("smul_overflow")
def _smul_overflow(args: Args, _: int, __: None) -> Term:
    a, b = ordered(args)
    half, k = 1 << (a.width - 1), b.signed
    if k is None:
        return _overflow("smul_overflow", a, b, bounds.product(bounds.signed(a), bounds.signed(b)), -half)
    if k > 0:
        return _outside(a, -(half // k), (half - 1) // k)
    return _outside(a, -((half - 1) // -k), half // -k) if k else FALSE
