"""Polynomials with integer coefficients, over numbered variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

Monomial = tuple[int, ...]
"""The sorted numbers of the variables that are multiplied."""
MOST_PRODUCTS = 2500


class TooLarge(Exception):
    """A product would have too many monomials."""


class Poly:
    """Never changed once made."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        self._hash = 0
        self.terms: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            if total := self.terms.get(monomial, 0) + coefficient:
                self.terms[monomial] = total
            else:
                self.terms.pop(monomial, None)

    @staticmethod
    def variable(number: int) -> Poly:
        return Poly([((number,), 1)])

    @staticmethod
    def of(value: Poly | int) -> Poly:
        return value if isinstance(value, Poly) else Poly([((), value)])

    def __add__(self, other: Poly | int) -> Poly:
        return Poly([*self.terms.items(), *Poly.of(other).terms.items()])

    def __mul__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            return Poly([(monomial, k * other) for monomial, k in self.terms.items()])
        if len(self.terms) * len(other.terms) > MOST_PRODUCTS:
            raise TooLarge
        return Poly([(tuple(sorted(m + n)), j * k) for m, j in self.terms.items() for n, k in other.terms.items()])

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | int) -> Poly:
        return self + -other

    def __rsub__(self, other: int) -> Poly:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        self._hash = self._hash or hash(frozenset(self.terms.items()))
        return self._hash

    def __repr__(self) -> str:
        return " + ".join("*".join([str(k), *(f"n{v}" for v in m)]) for m, k in self.terms.items()) or "0"

    @property
    def constant(self) -> int | None:
        """The value of a polynomial with no variable."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    def modulo(self, modulus: int) -> Poly:
        """The congruent polynomial whose coefficients are nearest to zero."""
        half = modulus // 2
        return Poly([(monomial, (k + half) % modulus - half) for monomial, k in self.terms.items()])

    def substitute(self, replacements: Mapping[int, Poly]) -> Poly:
        terms: list[tuple[Monomial, int]] = []
        for monomial, k in self.terms.items():
            product = Poly([(tuple(v for v in monomial if v not in replacements), k)])
            for v in monomial:
                if v in replacements:
                    product *= replacements[v]
            terms += product.terms.items()
        return Poly(terms)
