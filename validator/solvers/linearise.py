"""Nonlinear constraints as linear ones, in which each monomial is a variable of its own.

What multiplication means comes back one lemma at a time. Every lemma says that two inequalities multiply:
`f >= 0 and g >= 0` gives `f * g >= 0`. The factors are what the system itself compares, and the differences of
quotients, and a lemma is added only when a model of the linear system breaks it. The system is first solved over the
reals, which is much quicker, with a lemma `f <= c or f >= c + 1` where a model falls between two integers.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise, product
from math import floor, gcd

from foldproof.validator.solvers.arithmetic import System, expression
from foldproof.validator.solvers.polynomials import Monomial, Poly

MOST_LEMMAS = 20
"""In one round."""
MOST_MONOMIALS = 16
MOST_FACTORS = 400
MOST_PAIRS = 3000
MOST_WIDENINGS = 3
_NEAR_ZERO = (-2, -1, 0, 1, 2)

Rational = int | Fraction
Bound = tuple[int, int]
"""A constant, and the sign that a factor minus that constant has."""
Lemma = tuple[Poly, Bound, Poly, Bound]


def _divisors(monomial: Monomial) -> Iterator[tuple[Monomial, Monomial]]:
    """Each way to write a monomial as a product, but for 1 times itself."""
    for size in range(1, len(monomial) + 1):
        for places in combinations(range(len(monomial)), size):
            yield tuple(monomial[i] for i in places), tuple(v for i, v in enumerate(monomial) if i not in places)


class Linearisation:
    def __init__(self, system: System) -> None:
        self.monomials: dict[Monomial, str] = {}
        self.over_reals = True
        self._lines = ["(set-logic QF_UFLIA)"]
        self._factors: dict[Poly, list[int]] = {}
        """Polynomials with no constant term, and the sorted constants to compare each with."""
        self._pairs: dict[tuple[Poly, Poly], Poly] = {}
        """The factors whose product has no new monomial, and that product."""
        self._widenings = 0
        self._state(system)
        self._degree = max(map(len, self.monomials), default=0)
        for factor, thresholds in self._factors.items():
            for low, high in pairwise(thresholds):
                if high == low + 1:
                    self._add_gap(factor, low)
        for variable in [monomial for monomial in self.monomials if len(monomial) == 1]:
            self._add_factor(Poly([(variable, 1)]), (-1, 0, 1))
        self._add_cofactors(system.quotients)
        self._find_pairs()

    def text(self) -> str:
        text = "\n".join([*self._lines, "(check-sat)\n"])
        return text.replace("Int", "Real").replace("LIA", "LRA") if self.over_reals else text

    def _state(self, system: System) -> None:
        """Write the system with its definitions multiplied out, so that equal polynomials are equal sums."""
        expanded: dict[int, Poly] = {}
        for variable, known in enumerate(system.ranges):
            if variable in system.definitions:
                definition = system.definitions[variable].substitute(expanded)
                if len(definition.terms) <= MOST_MONOMIALS and definition.degree <= 4:
                    expanded[variable] = definition
                else:
                    self._lines.append(f"(assert (= {self._name((variable,))} {self._text(definition)}))")
            poly = expanded.get(variable, Poly.variable(variable))
            if known:
                self._lines.append(
                    f"(assert (<= {' '.join(self._text(Poly.of(p)) for p in (known[0], poly, known[1]))}))"
                )
                self._add_factor(poly, known)
        for poly, name in system.names.items():
            self._lines.append(f"(define-fun {name} () Int {self._text(poly.substitute(expanded))})")
        self._lines += system.lines
        for poly in dict.fromkeys(system.compared):
            self._add_factor(poly.substitute(expanded), (-1, 0))

    def _text(self, poly: Poly) -> str:
        return expression(poly, self._name)

    def _name(self, monomial: Monomial) -> str:
        if monomial not in self.monomials:
            self.monomials[monomial] = name = "m" + "_".join(map(str, monomial))
            self._lines.append(f"(declare-const {name} Int)")
        return self.monomials[monomial]

    def _add_factor(self, poly: Poly, values: Sequence[int]) -> None:
        """Note that it matters whether a polynomial is above or below these values."""
        terms = sorted((monomial, k) for monomial, k in poly.terms.items() if monomial)
        if not terms:
            return
        for monomial, _ in terms:
            self._name(monomial)
        scale = gcd(*[k for _, k in terms]) * (1 if terms[0][1] > 0 else -1)
        thresholds = self._factors.setdefault(Poly((monomial, k // scale) for monomial, k in terms), [])
        for value in values:
            shifted = value - poly.terms.get((), 0)
            for threshold in {shifted // scale, -(-shifted // scale)} - set(thresholds):
                insort(thresholds, threshold)

    def _add_cofactors(self, quotients: list[Poly]) -> None:
        """Where a compared polynomial is `c * b + rest`, it matters whether `c` is near zero, or near another such."""
        cofactors: dict[Monomial, dict[Poly, None]] = {}
        for factor in [factor for factor in self._factors if factor.degree > 1]:
            parts: dict[Monomial, dict[Monomial, int]] = {}
            for monomial, k in factor.terms.items():
                for divisor, rest in _divisors(monomial):
                    if rest:
                        parts.setdefault(divisor, {})[rest] = k
            for divisor, part in parts.items():
                self._add_factor(Poly([(divisor, 1)]), (-1, 0, 1))
                self._add_factor(Poly(part.items()), _NEAR_ZERO)
                cofactors.setdefault(divisor, {})[Poly(part.items())] = None
        for group in [quotients, *cofactors.values()]:
            for a, b in combinations(group, 2):
                if len(self._factors) < MOST_FACTORS:
                    self._add_factor(a - b, _NEAR_ZERO)
                    self._add_factor(a + b, _NEAR_ZERO)

    def _candidates(self, missing: int) -> Iterator[tuple[Poly, Poly]]:
        """Pairs of factors whose product has at most this many monomials that are new, and one that is not."""
        partners: dict[Monomial, set[Monomial]] = {monomial: set() for monomial in self.monomials}
        for monomial in self.monomials:
            for divisor, rest in _divisors(monomial):
                if rest:
                    partners.setdefault(divisor, set()).add(rest)
        useful = [(f, f.degree) for f in self._factors if sum(not partners[m] for m in f.terms) <= missing]
        useful.sort(key=lambda item: len(item[0].terms))
        for (a, first), (b, second) in combinations_with_replacement(useful[:MOST_FACTORS], 2):
            if first + second <= self._degree + (self._widenings > 1):
                new = sum(len(b.terms.keys() - partners[monomial]) for monomial in a.terms)
                if new <= missing and new < len(a.terms) * len(b.terms) and (a, b) not in self._pairs:
                    yield a, b

    def _find_pairs(self) -> None:
        for a, b in self._candidates(0):
            if len(self._pairs) < MOST_PAIRS:
                self._pairs[a, b] = a * b

    def refine(self, values: Sequence[Rational]) -> bool:
        """Rule out a model, which gives a value to each of `monomials`. False if nothing more can be done."""
        model = dict(zip(self.monomials, values, strict=True))

        def value(poly: Poly) -> Rational:
            return sum(k * model[monomial] for monomial, k in poly.terms.items())

        worth = {factor: value(factor) for factor in self._factors}
        wrong = {(a, b): found for (a, b), ab in self._pairs.items() if (found := value(ab)) != worth[a] * worth[b]}
        broken = [
            (a, (c, first), b, (d, second))
            for (a, b), ab in wrong.items()
            for (c, first), (d, second) in product(self._nearest(a, worth[a]), self._nearest(b, worth[b]))
            if first * second * (ab - c * worth[b] - d * worth[a] + c * d) < 0
        ]
        # Lemmas about the ends of a type's range are seldom the ones needed, and slow the solver.
        broken = [lemma for lemma in broken if max(abs(lemma[1][0]), abs(lemma[3][0])) < 1000] or broken
        for lemma in sorted(broken, key=lambda lemma: len(lemma[0].terms) * len(lemma[2].terms))[:MOST_LEMMAS]:
            self._add_product(lemma)
        between = {factor: floor(found) for factor, found in worth.items() if found.denominator != 1}
        gaps = [
            (factor, low) for factor, low in between.items() if not {low, low + 1}.isdisjoint(self._factors[factor])
        ]
        if broken:
            return True
        for factor, low in gaps:
            self._add_gap(factor, low)
        if gaps or (wrong and self._widen()):
            return True
        if between:
            self.over_reals = False
        return bool(between)

    def _widen(self) -> bool:
        """Bring in the monomials that would complete a product."""
        if self._widenings == MOST_WIDENINGS or len(self._pairs) >= MOST_PAIRS:
            return False
        self._widenings += 1
        for a, b in list(self._candidates(1)):
            self._text(a * b)
        self._find_pairs()
        return True

    def _nearest(self, factor: Poly, value: Rational) -> list[Bound]:
        """The tightest bounds that a value meets."""
        thresholds = self._factors[factor]
        below, above = bisect_right(thresholds, value), bisect_left(thresholds, value)
        return [(c, 1) for c in thresholds[below - 1 : below]] + [(c, -1) for c in thresholds[above : above + 1]]

    def _add_product(self, lemma: Lemma) -> None:
        a, (c, first), b, (d, second) = lemma
        f, g = (a - c) * first, (b - d) * second
        cases = f"(<= {self._text(f + 1)} 0) (<= {self._text(g + 1)} 0) (>= {self._text(f * g)} 0)"
        self._lines.append(f"(assert (or {cases}))")

    def _add_gap(self, factor: Poly, low: int) -> None:
        text = self._text(factor - low)
        self._lines.append(f"(assert (or (<= {text} 0) (>= {text} 1)))")
