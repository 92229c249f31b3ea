"""Shifts, extensions and slices. A left shift by a constant is a product, so that sums see through it."""

from foldproof.semantics.terms import bounds
from foldproof.semantics.terms.bitvectors import ashr, concat, extract, ite, lshr, sext, zext
from foldproof.semantics.terms.simplify.division import split_multiple
from foldproof.semantics.terms.simplify.rules import Args, exponent, extended, rule, with_constant
from foldproof.semantics.terms.term import Term, const, make


@rule("shl")
def _shl(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if a.value == 0 or bounds.unsigned(b)[0] >= width:
        return const(0, width)
    return None if b.value is None else a * (1 << b.value)


@rule("lshr")
def _lshr(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    if bounds.unsigned(b)[0] >= bounds.unsigned(a)[1].bit_length():
        return const(0, width)
    if not b.value:
        return a if b.value == 0 else None
    if (inner := with_constant(a, "lshr")) is not None:
        return lshr(a.args[0], min(inner + b.value, width))
    if with_constant(a, "mul") == 1 << b.value:
        return a.args[0] & ((1 << (width - b.value)) - 1)
    if (narrow := extended(a, "zext")) is not None:
        return zext(lshr(narrow, b.value), width)
    parts = split_multiple(a, 1 << b.value)
    return parts[0] + lshr(parts[1], b) if parts else None


@rule("ashr")
def _ashr(args: Args, width: int, _: None) -> Term | None:
    a, b = args
    low, high = bounds.signed(a)
    if b.value == 0 or (low >= -1 and high <= 0):
        return a
    if low >= 0:
        return lshr(a, b)
    if b.value is None:
        return None
    if b.value >= width:
        return ashr(a, width - 1)
    if (inner := with_constant(a, "ashr")) is not None:
        return ashr(a.args[0], min(inner + b.value, width - 1))
    if with_constant(a, "mul") == 1 << b.value:
        return sext(extract(a.args[0], 0, width - b.value), width)
    narrow = extended(a, "sext")
    return None if narrow is None else sext(ashr(narrow, min(b.value, narrow.width - 1)), width)


@rule("zext")
def _zext(args: Args, width: int, _: None) -> Term | None:
    a = args[0]
    if a.width == 1:
        return ite(a, const(1, width), const(0, width))
    if (inner := extended(a, "zext")) is not None:
        return zext(inner, width)
    if a.op == "extract" and a.args[0].width == width:
        return lshr(a.args[0], a.data) & ((1 << a.width) - 1)
    return None


@rule("sext")
def _sext(args: Args, width: int, _: None) -> Term | None:
    a = args[0]
    if a.width == 1:
        return ite(a, const(-1, width), const(0, width))
    if (inner := extended(a, "sext")) is not None:
        return sext(inner, width)
    if a.op == "extract" and a.data == 0 and a.args[0].width == width:
        low, high = bounds.signed(a.args[0])
        if -low <= 1 << (a.width - 1) > high:
            return a.args[0]
    return zext(a, width) if bounds.non_negative(a) else None


@rule("extract")
def _extract(args: Args, width: int, low: int) -> Term | None:
    a, end = args[0], low + width
    if not bounds.possible_ones(a) >> low & ((1 << width) - 1):
        return const(0, width)
    if (inner := extended(a, "zext", "sext")) is not None:
        start = min(low, inner.width - 1)
        if start == low or a.op == "sext":
            return (zext if a.op == "zext" else sext)(extract(inner, start, min(end, inner.width) - start), width)
    match a.op:
        case "extract":
            return extract(a.args[0], a.data + low, width)
        case "concat":
            high, rest = a.args
            if end <= rest.width:
                return extract(rest, low, width)
            if low >= rest.width:
                return extract(high, low - rest.width, width)
        case "lshr" | "ashr" if (shift := a.args[1].value) is not None and end + shift <= a.width:
            return extract(a.args[0], low + shift, width)
        case "not":
            return ~extract(a.args[0], low, width)
        case "ite" if all(map(_narrows, a.args[1:])):
            return ite(a.args[0], extract(a.args[1], low, width), extract(a.args[2], low, width))
        case "mul" if (shift := exponent(a.args[1].value)) is not None and shift <= low:
            return extract(a.args[0], low - shift, width)
        case "mul" if low == width:
            return _high_half(a, width)
        case "add" | "sub" | "mul" if low:
            return None
        case "add" | "sub" | "mul" | "and" | "or" | "xor" if any(map(_narrows, a.args)):
            return make(a.op, (extract(a.args[0], low, width), extract(a.args[1], low, width)), width)
    return None


def _narrows(term: Term) -> bool:
    return term.op in ("const", "zext", "sext", "concat")


def _high_half(product: Term, width: int) -> Term | None:
    a, b = product.args
    x = extended(a, "zext", "sext")
    y = extended(b, "zext", "sext") if b.value is None else const(b.value, width)
    if x is None or y is None or not x.width == y.width == width or make(a.op, (y,), a.width) is not b:
        return None
    return make("umul_high" if a.op == "zext" else "smul_high", (x, y), width)


@rule("concat")
def _concat(args: Args, width: int, _: None) -> Term | None:
    high, low = args
    if high.value == 0:
        return zext(low, width)
    if high.op == low.op == "extract" and high.args[0] is low.args[0] and high.data == low.data + low.width:
        return extract(low.args[0], low.data, width)
    if high.op == "extract" and low.op == "concat" and low.args[0].op == "extract":
        joined = concat(high, low.args[0])
        return None if joined.op == "concat" else concat(joined, low.args[1])
    return None
