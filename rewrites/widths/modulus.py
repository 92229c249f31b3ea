"""The integer encoding at open widths, where each modulus is an unknown power of two.

All that is known of those powers is a few lemmas, each true of 2^n. So `unsat` holds at every width, and `sat` may not.
"""

from __future__ import annotations

from itertools import combinations

from foldproof.rewrites.widths.open_terms import is_open, narrower_pairs, number, open_widths
from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.validator.solvers.integers import IntegerScript
from foldproof.validator.solvers.polynomials import Poly

WIDEST = 2**24 - 1
"""Of MLIR's integer types."""
LARGEST_KNOWN_POWER = 4096
SHIFTS = ("shl", "lshr", "ashr")
BIT_COUNTS = ("ctlz", "cttz", "ctpop")


def _step(term: Term, base: Term) -> int | None:
    """The literal that a term adds to another, if that is what it does."""
    if term.op in ("add", "sub") and term.args[0] is base and (amount := number(term.args[1])) is not None:
        return amount if term.op == "add" else -amount
    return None


class ModulusScript(IntegerScript):
    def __init__(self, formula: Term) -> None:
        self.sizes: dict[int, Poly] = {}
        """Each open width as a number."""
        self.powers: dict[Poly, Poly] = {}
        """From an exponent, which is never negative, to 2 to that power."""
        self._narrower = narrower_pairs(formula)
        self._masks: list[tuple[Poly, Poly, Poly, int]] = []
        self._distances: dict[Term, Poly] = {}
        self._counted: dict[Term, dict[str, Poly]] = {}
        super().__init__(formula)
        self._relate_masks()
        self._relate_parities(formula)
        self._relate_powers(formula)

    def wanted(self) -> list[str]:
        return self._sizes_wanted

    def size(self, width: int) -> Poly:
        if not is_open(width):
            return Poly.of(width)
        if width not in self.sizes:
            self.sizes[width] = self.fresh((1, WIDEST))
        return self.sizes[width]

    def half(self, width: int) -> Poly:
        return self.two_to(self.size(width) - 1) if is_open(width) else super().half(width)

    def two_to(self, exponent: Poly) -> Poly:
        if exponent not in self.powers:
            power = self.powers[exponent] = self.fresh()
            self.require(self.less(exponent, power))
        return self.powers[exponent]

    def power(self, amount: Term) -> Poly:
        return self.two_to(self.distance(amount)) if is_open(amount.width) else super().power(amount)

    def distance(self, amount: Term) -> Poly:
        """A shift amount, or the width if that is less."""
        if amount not in self._distances:
            value, size = self.value(amount), self.size(amount.width)
            self._distances[amount] = self.choice(self.less(value, size), value, size)
        return self._distances[amount]

    def wrap(self, poly: Poly, width: int, signed: bool) -> Poly:
        if not is_open(width) or (poly, width, signed) in self._wrapped:
            return super().wrap(poly, width, signed)
        half = self.half(width)
        if poly.constant in (0, -1 if signed else 1):
            return poly
        result = self._wrapped[poly, width, signed] = self.remainder(poly, width, signed)
        for turns in (-1, 0, 1):  # Linear facts that spare the solver most products.
            near = poly + half * (2 * turns)
            self.require(self.equal(result, near), given=self.in_range(near, width, signed))
        return result

    def remainder(self, poly: Poly, width: int, signed: bool) -> Poly:
        return super().wrap(poly, width, signed)

    def fitting(self, poly: Poly, width: int, *readings: bool) -> Poly:
        """Note that a polynomial is the value itself, read as unsigned (False) or as signed (True)."""
        for signed in readings:
            self._wrapped[poly, width, signed] = poly
        return poly

    def encode(self, term: Term) -> Poly | str:
        op, width = term.op, term.width
        if op == "literal":
            return Poly.of(term.data)
        if op == "signed_min":
            return self.fitting(-self.half(width), width, True)
        if op == "width":
            return self.fitting(self.size(width), width, False)
        if op in ("zext", "sext"):
            [value] = term.args
            if (width, value.width) in self._narrower:
                return self.residue(value)
            if (value.width, width) in self._narrower and is_open(width):
                readings = (True,) if op == "sext" else (False, True)
                return self.fitting(self.value(value, op == "sext"), width, *readings)
        if not is_open(width):
            return super().encode(term)
        if op in BIT_COUNTS:
            return self.counts(term.args[0])[op]
        if op in ("lshr", "ashr", "urem", "srem", "umul_high", "smul_high"):
            result = super().encode(term)
            assert isinstance(result, Poly)
            return self.fitting(result, width, op in ("ashr", "srem", "smul_high"))
        return super().encode(term)

    def conjunction(self, a: Term, b: Term) -> Poly:
        if not is_open(a.width):
            return super().conjunction(a, b)
        for kept, other in ((a, b), (b, a)):
            if other.op == "not" or (other.op == "xor" and number(other.args[1]) == -1):
                return self.residue(kept) - self.conjunction(kept, other.args[0])
        x, mask = self.value(a), number(b)
        if mask is not None:
            low = mask if mask >= 0 else ~mask
            edges = [bit for bit in range(low.bit_length() + 1) if (low ^ low << 1) >> bit & 1]
            if len(edges) <= 4:
                part = sum((self.divide(x, 1 << bit)[1] * (-1) ** (n + 1) for n, bit in enumerate(edges)), Poly())
                return self.fitting(part if mask >= 0 else x - part, a.width, False)
        both, y = self.any_conjunction(a, b), self.value(b)
        self.tie(both, ("and", a.width), [y, x])
        self.require(self.equal(both, x), given=self.equal(x, y))
        self._masks += [(both, x, y, a.width), (both, y, x, a.width)]
        for kept, other in ((a, b), (b, a)):
            if _step(other, kept) == -1 or _step(kept, other) == 1:
                self.require(f"(= {self.equal(both, 0)} {self.at_most(self.counts(kept)['ctpop'], 1)})")
            elif other.op == "sub" and number(other.args[0]) == 0 and other.args[1] is kept:
                self.require(f"(= {self.equal(both, self.value(kept))} {self.at_most(self.counts(kept)['ctpop'], 1)})")
        return self.fitting(both, a.width, False)

    def _relate_masks(self) -> None:
        for both, x, mask, width in self._masks:
            modulus = 2 * self.half(width)
            self.require(self.equal(both, x), given=self.equal(mask, modulus - 1))
            for power in list(self.powers.values()):
                low = self.divide(x, power)[1]
                self.require(self.equal(both, low), given=self.equal(mask, power - 1))
                self.require(self.equal(both, x - low), given=self.equal(mask, modulus - power))

    def _relate_parities(self, formula: Term) -> None:
        """Only odd factors give an odd product, and an odd factor has an inverse."""
        terms = [term for term in t.subterms([formula]) if is_open(term.width)]
        if not any(term.op == "and" and number(term.args[1]) == 1 for term in terms):
            return
        for term in (term for term in terms if term.op == "mul"):
            a, b, product = map(self.value, (*term.args, term))
            odd_a, odd_b, odd = (self.equal(self.divide(each, 2)[1], 1) for each in (a, b, product))
            self.require(f"(= {odd} (and {odd_a} {odd_b}))")
            for is_odd, other in ((odd_a, b), (odd_b, a)):
                self.require(f"(= {self.equal(product, 0)} {self.equal(other, 0)})", given=is_odd)

    def counts(self, term: Term) -> dict[str, Poly]:
        if term not in self._counted:
            x, size = self.value(term), self.size(term.width)
            counts = {op: self.fitting(self.fresh((0, WIDEST)), term.width, False) for op in BIT_COUNTS}
            self._counted[term] = counts
            zero, some = self.equal(x, 0), self.less(0, x)
            for op, count in counts.items():
                self.tie(count, (op, term.width), [x])
                self.require(self.at_most(count, size))
                self.require(f"(= {zero} {self.equal(count, 0 if op == 'ctpop' else size)})")
            self.require(f"(= {self.equal(counts['ctpop'], size)} {self.equal(x, 2 * self.half(term.width) - 1)})")
            highest = self.choice(zero, 0, size - 1 - counts["ctlz"])
            top = self.two_to(highest)
            self.require(self.within(x, top, 2 * top), given=some)
            self.require(self.at_most(counts["cttz"], highest), given=some)
            self.require(f"(= {self.equal(counts['cttz'], 0)} {self.equal(self.divide(x, 2)[1], 1)})")
            for only_one in (self.equal(counts["ctpop"], 1), self.equal(counts["cttz"], highest)):
                self.require(f"(= {only_one} {self.equal(x, top)})", given=some)
        return self._counted[term]

    def _relate_powers(self, formula: Term) -> None:
        """Powers are ordered as their exponents are, and the smaller divides the larger."""
        for width in open_widths(formula):
            self.half(width)
        pairs = list(self.powers.items())
        for (e, p), (f, q) in combinations(pairs, 2):
            gap = self.choice(self.less(e, f), f - e, e - f)
            self.factor(self.less(e, f), p, q, self.two_to(gap))
        for (e, p), (f, q) in combinations(self.powers.items(), 2):
            for low, high, small, large in ((e, f, p, q), (f, e, q, p)):
                self.require(self.at_most(2 * small, large), given=self.less(low, high))
                self.require(self.at_most(large, 2 * small), given=self.at_most(high, low + 1))
            self.require(self.equal(p, q), given=self.equal(e, f))

        marks = {0, 1, 2}
        for term in t.subterms([formula]):
            value = abs(number(term) or 0)
            marks |= {value.bit_length(), value} if is_open(term.width) else {value, term.width - 1, term.width}
        marks |= {mark - 1 for mark in marks if mark}
        for exponent, power in list(self.powers.items()):
            for mark in sorted(mark for mark in marks if 0 <= mark <= LARGEST_KNOWN_POWER):
                self.require(self.at_most(power, 1 << mark), given=self.at_most(exponent, mark))
                self.require(self.at_most(2 << mark, power), given=self.less(mark, exponent))
                if mark and (exponent, power) in pairs:
                    self.multiple(self.at_most(mark, exponent), power, 1 << mark)
        self._sizes_wanted = [self.name(size) for size in self.sizes.values()]

    def factor(self, first_is_smaller: str, first: Poly, second: Poly, ratio: Poly) -> None:
        up, down = self.equal(second, first * ratio), self.equal(first, second * ratio)
        self.require(f"(ite {first_is_smaller} {up} {down})")

    def multiple(self, condition: str, power: Poly, divisor: int) -> None:
        self.require(self.equal(power, self.fresh() * divisor), given=condition)
