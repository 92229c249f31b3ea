"""Terms as polynomials over the integers, where wide products and quotients are no harder than narrow ones.

Each term has a polynomial that is congruent to it modulo 2^width. It is wrapped into range only where an operator
needs the value itself, and not where an interval or a premise shows that it is in range already. Operators with no
arithmetic meaning are uninterpreted, so `unsat` always holds, and a model must be checked.
"""

from collections import defaultdict

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term, bounds
from foldproof.semantics.terms.bounds import Interval
from foldproof.semantics.terms.traverse import outside_folds
from foldproof.validator.solvers.arithmetic import System, negation
from foldproof.validator.solvers.limits import limits_of
from foldproof.validator.solvers.polynomials import Poly
from foldproof.validator.solvers.smtlib import model_terms

MOST_MONOMIALS = 40
MOST_RUNS = 4
"""Runs of ones in a mask that is taken apart by division."""
_SIGNED = {"slt", "sdiv", "srem", "ashr", "sext", "smul_high", "sadd_overflow", "ssub_overflow", "smul_overflow"}
_UNSIGNED = {"ult", "udiv", "urem", "lshr", "zext", "umul_high", "uadd_overflow", "umul_overflow"}
_RING = {"add": Poly.__add__, "sub": Poly.__sub__, "mul": Poly.__mul__}


class IntegerScript(System):
    def __init__(self, formula: Term) -> None:
        super().__init__()
        self.congruent: dict[Term, Poly] = {}
        self.conditions: dict[Term, str] = {}
        self.symbols: list[Term] = []
        self._wrapped: dict[tuple[Poly, int, bool], Poly] = {}
        self._powers: dict[Poly, Poly] = {}
        self._truncations: dict[tuple[Poly, Poly], tuple[Poly, Poly]] = {}
        terms, facts = outside_folds([formula]), t.conjuncts(formula)
        self._facts = set(facts)
        self._lean = _leanings(terms)
        self._limits = limits_of(facts)
        exact = defaultdict(list)
        for fact in facts:
            if fact.op == "not" and (test := fact.args[0]).op.endswith("_overflow"):
                exact[max(test.args, key=lambda arg: arg.id)].append(test)
        for term in terms:
            self._add(term)
            for test in exact.get(term, ()):
                self._stays_in_range(test)
        self.require(self.condition(formula))
        self._wanted = [self.name(self.residue(term)) for term in model_terms(self.symbols)]

    def wanted(self) -> list[str]:
        return self._wanted

    def half(self, width: int) -> Poly:
        """2^(width - 1)."""
        return Poly.of((1 << width) >> 1)

    def condition(self, term: Term) -> str:
        if term not in self.conditions:
            self.conditions[term] = self.define(negation(self.equal(self.value(term), 0)))
        return self.conditions[term]

    def residue(self, term: Term) -> Poly:
        """A polynomial that is congruent to the term."""
        if term not in self.congruent:
            self.congruent[term] = self.choice(self.conditions[term], 1, 0)
        return self.congruent[term]

    def value(self, term: Term, signed: bool = False) -> Poly:
        return self.wrap(self.residue(term), term.width, signed)

    def wrap(self, poly: Poly, width: int, signed: bool) -> Poly:
        """The unsigned or the signed value that is congruent to a polynomial."""
        known = self._unwrapped(poly, width, signed)
        if known is None:
            poly, half = self._reduced(poly, width), self.half(width)
            other = self._wrapped.get((poly, width, not signed))
            known = self.divide(poly if other is None else other, 2 * half, -half * signed)[1]
            self._wrapped[poly, width, signed] = known
        return known

    def _reduced(self, poly: Poly, width: int) -> Poly:
        return poly.modulo(1 << width) if type(width) is int else poly

    def _unwrapped(self, poly: Poly, width: int, signed: bool) -> Poly | None:
        """The value, if it takes no new wrap."""
        reduced = self._reduced(poly, width)
        if type(width) is int:
            for candidate in (poly, reduced, self._wrapped.get((reduced, width, not signed))):
                if candidate is not None and (known := self.interval(candidate)):
                    low, high = (end + signed * ((1 << width) >> 1) >> width for end in known)
                    if low == high:
                        return candidate - (low << width)
        return self._wrapped.get((reduced, width, signed))

    def in_range(self, poly: Poly, width: int, signed: bool) -> str:
        half = self.half(width)
        return self.within(poly, -half, half) if signed else self.within(poly, 0, 2 * half)

    def window(self, width: int, signed: bool) -> Interval | None:
        if type(width) is not int:
            return None
        return (-1 << (width - 1), ~(-1 << (width - 1))) if signed else (0, (1 << width) - 1)

    def _stays_in_range(self, test: Term) -> None:
        """The formula says that this operation does not overflow, so its result needs no wrap."""
        (a, b), signed, operation = test.args, test.op[0] == "s", _RING[test.op[1:4]]
        result = self.named(operation(self.value(a, signed), self.value(b, signed)), self.window(a.width, signed))
        self._wrapped[self._reduced(operation(self.residue(a), self.residue(b)), a.width), a.width, signed] = result

    def _add(self, term: Term) -> None:
        encoded = self.encode(term)
        if isinstance(encoded, str):
            self.conditions[term] = self.define(encoded)
            return
        self.congruent[term] = encoded
        if len(encoded.terms) > MOST_MONOMIALS or encoded.degree > 4:
            self.congruent[term] = self.value(term, self._lean[term] > 0)
        if term in self._limits and term.args and term.op != "apply":
            signed, limits = self._range(term)
            self.congruent[term] = self.named(self.value(term, signed), limits)

    def _range(self, term: Term) -> tuple[bool, Interval | None]:
        """The reading in which the formula says most about a term, and the term's values in it."""
        lean = self._lean[term] > 0
        if term not in self._limits:
            return lean, self.window(term.width, lean)
        ranges = self._limits[term]
        signed = min(
            (lean, not lean), key=lambda signed: ranges[signed][1] - ranges[signed][0] > (1 << term.width) // 2
        )
        return signed, ranges[signed]

    def encode(self, term: Term) -> Poly | str:
        """A polynomial that is congruent to the term or, for width 1, perhaps a condition."""
        op, args, width = term.op, term.args, term.width
        if term.value is not None:
            return Poly.of(t.to_signed(term.value, width) if width > 1 else term.value)
        if op in ("var", "apply"):
            self.symbols.append(term)
            return self.unknown(term)
        if width == 1 and op in ("not", "and", "or", "xor", "ite"):
            return f"({op} {' '.join(map(self.condition, args))})"
        a, b, signed = args[0], args[-1], op in _SIGNED
        match op:
            case "add" | "sub" | "mul":
                return _RING[op](self.residue(a), self.residue(b))
            case "not":
                return -self.residue(a) - 1
            case "ite":
                signed = self._reading(args[1], b, self._lean[term] > 0)
                return self.choice(self.condition(a), self.value(args[1], signed), self.value(b, signed))
            case "eq":
                return self._equal(a, b)
            case "ult" | "slt":
                return self.less(self.value(a, signed), self.value(b, signed))
            case "uadd_overflow" | "sadd_overflow" | "ssub_overflow" | "umul_overflow" | "smul_overflow":
                exact = _RING[op[1:4]](self.value(a, signed), self.value(b, signed))
                return negation(self.in_range(exact, a.width, signed))
            case "umul_high" | "smul_high":
                return self.divide(self.value(a, signed) * self.value(b, signed), 2 * self.half(width))[0]
            case "udiv" | "urem" | "sdiv" | "srem":
                return self._division(self.value(a, signed), self.value(b, signed), b)[op.endswith("rem")]
            case "zext" | "sext":
                return self.value(a, signed)
            case "extract":
                return self._slice(a, term.data)
            case "concat":
                return self.residue(a) * (1 << b.width) + self.value(b)
            case "shl":
                return self.residue(a) * self.power(b)
            case "lshr" | "ashr":
                return self.divide(self.value(a, signed), self.power(b))[0]
            case "and":
                return self.conjunction(a, b)
            case "or" | "xor":
                return self.residue(a) + self.residue(b) - self.conjunction(a, b) * (1 if op == "or" else 2)
        return self.unknown(term)

    def unknown(self, term: Term) -> Poly:
        """An uninterpreted function of the term's operands."""
        args = () if term.op == "fold" else term.args
        signed, limits = self._range(term)
        result = self.fresh(limits)
        if limits is None:
            self.require(self.in_range(result, term.width, signed))
        self._wrapped[result, term.width, signed] = result
        if args:
            function = (term.op, term.data, term.width, *[arg.width for arg in args])
            self.tie(self.wrap(result, term.width, False), function, [self.value(arg) for arg in args])
        return result

    def _reading(self, a: Term, b: Term, lean: bool) -> bool:
        """Whether to read two terms as signed, so as to need the fewest wraps."""
        return min((lean, not lean), key=lambda signed: self._new_wraps(a, b, signed))

    def _new_wraps(self, a: Term, b: Term, signed: bool) -> int:
        return sum(self._unwrapped(self.residue(term), term.width, signed) is None for term in (a, b))

    def _equal(self, a: Term, b: Term) -> str:
        signed = self._reading(a, b, self._lean[a] + self._lean[b] > 0)
        if self._new_wraps(a, b, signed) == 0 or b.value is not None:
            return self.equal(self.value(a, signed), self.value(b, signed))
        difference = self._reduced(self.residue(a) - self.residue(b), a.width)
        known = self.interval(difference)
        if type(a.width) is not int or not known or max(-known[0], known[1]) >> a.width:
            difference = self.wrap(difference, a.width, True)
        return self.equal(difference, 0)

    def _division(self, x: Poly, y: Poly, divisor: Term) -> tuple[Poly, Poly]:
        """The quotient, rounded toward zero, and the remainder. `y` is the value of `divisor`."""
        if self.less(x, 0) == "false" and self.less(0, y) == "true":
            return self.divide(x, y)
        if (x, y) not in self._truncations:
            self._truncations[x, y] = self._truncation(x, y, divisor)
        return self._truncations[x, y]

    def _truncation(self, x: Poly, y: Poly, divisor: Term) -> tuple[Poly, Poly]:
        known, divisors = self.interval(x), self.interval(y)
        negative, zero = self.less(x, 0), "false" if t.ne(divisor, 0) in self._facts else self.equal(y, 0)
        quotients = remainders = None
        if known and divisors:
            low, high, least = min(known[0], 0), max(known[1], 0), max(divisors[0], -divisors[1], 1)
            most = max(-low, high) if zero != "false" else max(-divisors[0], divisors[1]) - 1
            remainders = max(low, -most), min(high, most)
            if divisors[0] < 0:
                low, high = min(low, -high), max(high, -low)
            quotients = -(-low // least), high // least
        q = self.fresh(quotients)
        r = self.named(x - q * y, remainders)
        self.quotients.append(q)
        self.require(f"(ite {negative} {self.at_most(r, 0)} {self.at_most(0, r)})")
        self.require(self.within(r, 1 - y, y), given=self.less(0, y))
        self.require(self.within(r, y + 1, -y), given=self.less(y, 0))
        self.require(f"(ite {negative} {self.at_most(x, r)} {self.at_most(r, x)})")
        self.require(f"(ite {negative} {self.within(q, x, 1 - x)} {self.within(q, -x, x + 1)})")
        return self.choice(zero, self.choice(negative, 1, -1) if zero != "false" else 0, q), r

    def _slice(self, a: Term, low: int) -> Poly:
        """Congruent to the bits of a term from `low` up. Bits past its width do not matter."""
        return self.divide(self._best(a), 1 << low)[0] if low else self.residue(a)

    def _best(self, a: Term) -> Poly:
        """The term's value if that is at hand, or else its residue."""
        for signed in (False, True):
            if (known := self._unwrapped(self.residue(a), a.width, signed)) is not None:
                return known
        return self.residue(a)

    def power(self, amount: Term) -> Poly:
        """2 to the power of a shift amount, or of the width if that is less. It is exact near the ends of its range."""
        width = amount.width
        if amount.value is not None:
            return Poly.of(1 << min(amount.value, width))
        exponent = self.value(amount)
        if exponent not in self._powers:
            low, high = (min(end, width) for end in self.interval(exponent) or (0, width))
            power = self._powers[exponent] = self.fresh((1 << max(low, 0), 1 << high))
            self.tie(power, ("power", width), [exponent])
            steps = range(max(low, 0), high + 1)
            for k in steps if len(steps) <= 12 else (*steps[:2], *steps[-3:]):
                self.require(self.at_most(1 << k, power), given=self.at_most(k, exponent))
                self.require(self.at_most(power, 1 << k), given=self.at_most(exponent, k))
        return self._powers[exponent]

    def conjunction(self, a: Term, b: Term) -> Poly:
        """Congruent to the bitwise `and` of two terms."""
        width = a.width
        if not bounds.possible_ones(a) & bounds.possible_ones(b):
            return Poly()
        for x, mask in ((a, b), (b, a)):
            if mask.value is not None and len(runs := _runs(mask.value)) <= MOST_RUNS:
                source = self._best(x)
                return sum(
                    (self._low_bits(source, end, width) - self._low_bits(source, low, width) for low, end in runs),
                    Poly(),
                )
            if bounds.signed(mask) == (-1, 0):
                return self.choice(self.equal(self.value(mask, True), 0), 0, self._best(x))
            for power, keeps_low_bits in ((mask + 1, True), (-mask, False)):
                if self._is_power_of_two(power):
                    size = self.wrap(self.residue(mask) + 1 if keeps_low_bits else -self.residue(mask), width, False)
                    low_bits = self._division(self.value(x), size, power)[1]
                    return low_bits if keeps_low_bits else self.value(x) - low_bits
        return self.any_conjunction(a, b)

    def _is_power_of_two(self, term: Term) -> bool:
        """Zero counts as one."""
        if any(power.op == "shl" and power.args[0].signed == sign for power, sign in ((term, 1), (-term, -1))):
            return True
        return not self._facts.isdisjoint((t.eq(term & (term - 1), 0), t.eq(t.ctpop(term), 1)))

    def _low_bits(self, source: Poly, count: int, width: int) -> Poly:
        return source if count == width else self.divide(source, 1 << count)[1]

    def any_conjunction(self, a: Term, b: Term) -> Poly:
        """An uninterpreted `and`, of which the bounds and the sign are known."""
        x, y, half = self.value(a), self.value(b), self.half(a.width)
        both = self.fresh(self.window(a.width, False))
        self.tie(both, ("and", a.width), [x, y])
        self.require(f"(and {self.within(both, 0, x + 1)} {self.at_most(both, y)})")
        first, second = self.at_most(half, x), self.at_most(half, y)
        for combined, connective in ((both, "and"), (x + y - both, "or"), (x + y - 2 * both, "xor")):
            self.require(self.less(combined, 2 * half))
            self.require(f"(= {self.at_most(half, combined)} ({connective} {first} {second}))")
        return both


def _runs(mask: int) -> list[tuple[int, int]]:
    """The first bit and the end of each run of ones."""
    edges = [bit for bit in range(mask.bit_length() + 1) if (mask ^ mask << 1) >> bit & 1]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _leanings(terms: list[Term]) -> dict[Term, int]:
    """Above zero for a term that is mostly read as signed."""
    lean: dict[Term, int] = defaultdict(int)
    for term in reversed(terms):
        weight = 1 if term.op in ("ult", "slt") else 3
        vote = weight if term.op in _SIGNED else -weight if term.op in _UNSIGNED else max(-3, min(lean[term], 3))
        for arg in term.args:
            lean[arg] += vote
    return lean
