"""Restate a formula with only the operators that can be computed one bit at a time, from the lowest bit up.

What cannot be restated becomes a fresh variable. So the result is satisfiable at any widths where the formula is.
"""

from functools import reduce

from foldproof.rewrites.widths.open_terms import COUNT_WIDTH, at_widths, count, is_open, number, open_widths
from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import node

BITWISE = frozenset({"const", "literal", "signed_min", "var", "not", "and", "or", "xor", "add", "sub"})
TESTS = frozenset({"eq", "ult", "slt", "uadd_overflow", "sadd_overflow", "ssub_overflow"})
LONGEST_SHIFT = 8
"""Shifting by n bits takes 2^n states."""
LARGEST_THRESHOLD = 5000
_POWERS: dict[int | None, int] = {1 << bits: bits for bits in range(1, LONGEST_SHIFT + 1)}


def is_condition(term: Term) -> bool:
    return term.width == 1


def serial(formula: Term) -> Term:
    """A condition that steers a wider term is a variable in the result, since the lowest bit already depends on it."""
    streams = _Streams()
    [formula] = t.rewrite([formula], _settle_widths)
    done: dict[Term, Term] = {}
    for term in t.subterms([formula]):  # Not `rewrite`, whose simplifications may bring other operators back.
        done[term] = streams.restate(node(term.op, tuple(done[arg] for arg in term.args), term.width, term.data))
    return reduce(lambda a, b: node("and", (a, b), 1), streams.facts, done[formula])


class _Streams:
    def __init__(self) -> None:
        self.facts: list[Term] = []

    def restate(self, term: Term) -> Term:
        op, args, width = term.op, term.args, term.width
        if op == "apply":
            return _fresh(term)
        if op in BITWISE or op in TESTS or (is_condition(term) and all(map(is_condition, args))):
            return term
        if op == "ite":
            return self.choose(*args)
        if op in ("zext", "sext") or (op == "extract" and term.data == 0):
            if is_condition(term):
                one = t.const(1, args[0].width)
                return node("eq", (node("and", (args[0], one), one.width), one), 1)
            if is_condition(args[0]):
                return self.choose(args[0], t.const(1 if op == "zext" else -1, width), t.const(0, width))
            return term
        if not is_open(width):
            return _fresh(term)
        if op == "mul" and (factor := number(args[1])) is not None and abs(factor) >> LONGEST_SHIFT == 0:
            return _times(args[0], factor)
        if op in ("shl", "lshr", "ashr"):
            return self.shift(term)
        if op in ("udiv", "urem", "sdiv", "srem") and number(args[1]) in _POWERS:
            self.divide(term)
        if op == "width":
            self.facts.append(t.ne(_fresh(term), 0))
        if op in ("ctpop", "ctlz", "cttz"):
            self.count(op, args[0], _fresh(term))
        return _fresh(term)

    def divide(self, term: Term) -> None:
        """By a small power of two, at the widths where that is a positive number."""
        value, divisor = term.args
        bits, signed = _POWERS[number(divisor)], term.op[0] == "s"
        zero = t.const(0, term.width)
        quotient = value + self.choose(t.slt(value, 0), divisor - 1, zero) if signed else value
        if term.op.endswith("rem"):
            quotient = value - (quotient & -divisor)
        else:
            for _ in range(bits):
                quotient = self.shift_once("ashr" if signed else "lshr", quotient)
        self.facts.append(t.implies(_wider_than(term.width, bits + signed), t.eq(_fresh(term), quotient)))

    def count(self, op: str, value: Term, result: Term) -> None:
        """When a bit count is 0, and when a population is 1."""
        none = {"ctpop": t.eq(value, 0), "ctlz": t.slt(value, 0), "cttz": t.ne(value & 1, 0)}[op]
        self.facts.append(t.eq(t.eq(result, 0), none))
        if op == "ctpop":
            self.facts.append(t.eq(t.eq(result, 1), _has_one_bit(value)))

    def choose(self, condition: Term, a: Term, b: Term) -> Term:
        if condition.value is not None:
            return a if condition.value else b
        if condition.op == "not":
            return self.choose(condition.args[0], b, a)
        if condition.op != "var":
            self.facts.append(node("eq", (_fresh(condition), condition), 1))
            condition = _fresh(condition)
        return node("ite", (condition, a, b), a.width)

    def shift(self, term: Term) -> Term:
        (value, amount), width = term.args, term.width
        zero = t.const(0, width)
        if amount is _fresh(t.width_of(width)) - 1:
            moved = t.ne(value & 1, 0) if term.op == "shl" else t.slt(value, 0)
            filled = t.signed_min(width) if term.op == "shl" else t.const(1 if term.op == "lshr" else -1, width)
            return self.choose(moved, filled, zero)
        literal = number(amount)
        if literal is None or not 0 <= literal <= LONGEST_SHIFT:
            self.facts.append(t.implies(t.eq(amount, 0), t.eq(_fresh(term), value)))
            return _fresh(term)
        steps = [value]
        for _ in range(literal):
            steps.append(self.shift_once(term.op, steps[-1]))
        result = steps[literal]
        for bits in reversed(range(1, literal.bit_length())):
            # At a width of `bits` or less, the literal wraps.
            result = self.choose(_wider_than(width, bits), result, steps[literal % (1 << bits)])
        return result

    def shift_once(self, op: str, value: Term) -> Term:
        if op == "shl":
            return value + value
        half = _fresh(t.lshr(value, 1))
        self.facts += [t.eq(half + half, value & -2), ~t.slt(half, 0)]
        return half | value & t.signed_min(value.width) if op == "ashr" else half


def _fresh(term: Term) -> Term:
    return t.symbol(f"stream!{term.id}", term.width)


def _times(value: Term, factor: int) -> Term:
    if factor <= 1:
        return -_times(value, -factor) if factor < 0 else value if factor else t.const(0, value.width)
    half = _times(value, factor // 2)
    return half + half + value if factor % 2 else half + half


def _has_one_bit(value: Term) -> Term:
    return t.ne(value, 0) & t.eq(value & (value - 1), 0)


def _wider_than(width: int, bits: int) -> Term:
    return t.ne(t.const(1 << bits, width), 0)


def _narrower(a: int, b: int) -> Term:
    return t.ne(t.zext(t.const(-1, a), b), -1)


def _settle_widths(term: Term) -> Term:
    """A comparison of widths, or of bit counts, in terms of bits."""
    if term.op not in ("eq", "ult", "slt"):
        return term
    a, b = term.args
    if term.op == "eq" and a.op == "ctpop" and number(b) == 1:
        return _has_one_bit(a.args[0])
    if term.op == "eq" and a.op == b.op and a.op in ("cttz", "ctlz"):
        p, q = a.args[0], b.args[0]
        return t.eq(p & -p, q & -q) if a.op == "cttz" else t.ule(p ^ q, p & q)
    sizes = _size(a), _size(b)
    if sizes[0] is None or sizes[1] is None:
        return term
    widths = open_widths(term)
    if len(widths) == 2 and {a, b} == set(map(count, widths)):
        x, y = a.args[0].width, b.args[0].width
        return ~_narrower(x, y) & ~_narrower(y, x) if term.op == "eq" else _narrower(x, y)
    # Both sides are linear in the width. From here on neither wraps, and their order is fixed.
    limit = sizes[0] + sizes[1] + 8
    if len(widths) != 1 or limit > LARGEST_THRESHOLD:
        return term
    [width] = widths
    answers = [at_widths(term, {width: bits}) for bits in range(1, limit + 1)]
    result = answers[0]
    for bits in range(1, limit):
        if answers[bits] is not answers[bits - 1]:
            result ^= _wider_than(width, bits)
    return result


def _size(term: Term) -> int | None:
    """If a term is a sum of numbers and widths, a bound on the sum of the magnitudes of its coefficients."""
    if (value := number(term)) is not None:
        return abs(value)
    if term.op == "width" or (term.op == "zext" and term.width == COUNT_WIDTH and term.args[0].op == "width"):
        return 1
    if term.op in ("add", "sub") and (a := _size(term.args[0])) is not None and (b := _size(term.args[1])) is not None:
        return a + b
    if term.op == "mul" and (factor := number(term.args[1])) is not None and (a := _size(term.args[0])) is not None:
        return a * abs(factor)
    return None
