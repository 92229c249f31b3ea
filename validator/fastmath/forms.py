"""Normal forms of float expressions: two have the same form when some flags permit rewriting one into the other.

A form is a sum of products, each with a rational coefficient. Without `reassoc` each operation is sealed into one
factor, so only fusing and reciprocals are left. Without `nsz` as well, nothing that could change the sign of a zero is
done: products are not distributed over sums, and terms do not cancel.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from fractions import Fraction
from itertools import product

from foldproof.semantics.terms import Term, subterms
from foldproof.semantics.terms.float_bits import is_free_zero
from foldproof.semantics.terms.float_formats import NEAREST, FloatFormat
from foldproof.semantics.terms.float_simplify import is_negation

Product = frozenset[tuple[Hashable, int]]
"""Factors, each with its power."""
Form = frozenset[tuple[Product, Fraction]]

MOST_PRODUCTS = 256
"""A product of sums is not expanded into more than this."""
_ONE: Product = frozenset()
_ZERO: Product = frozenset({("zero", 1)})
"""With the coefficient 1 or -1, a zero of that sign."""


def operation_of(term: Term) -> tuple[str, object]:
    """The operator and its data, whether or not it is relaxed."""
    return (term.data.op, term.data.data) if term.op == "frelaxed" else (term.op, term.data)


class Forms:
    """The forms of one side's terms of one format, under one set of flags.

    `is_open` says which operations may be looked into. With `rounds`, constants fold as a compiler folds them, and
    otherwise exactly.
    """

    def __init__(
        self,
        format: FloatFormat,
        flags: frozenset[str],
        is_open: Callable[[Term], bool],
        *,
        is_source: bool,
        rounds: bool = False,
    ) -> None:
        self.format, self.flags, self.rounds = format, flags, rounds
        self._is_open, self._is_source = is_open, is_source
        self._regroups = "reassoc" in flags
        self._cancels = self._regroups and "nsz" in flags
        self._operators = {"fadd", "fmul"} | ({"fdiv"} if "arcp" in flags else set())
        self._operators |= {"fma"} if "contract" in flags else set()
        self._known: dict[Term, Form] = {}
        self._cancelled: dict[Term, frozenset[Product]] = {}
        self._cancelling: set[Product] = set()

    def opens(self, term: Term) -> bool:
        if term.width != self.format.width:
            return False
        if is_negation(self.format, term):
            return True
        if term.op == "ite":
            # The source may leave alone the sign of a zero that `nsz` frees. The target may fuse, or not, as it likes.
            return is_free_zero(self.format, term) if self._is_source else self._is_open(term)
        op, data = operation_of(term)
        return op in self._operators and data == (self.format, NEAREST) and self._is_open(term)

    def of(self, root: Term) -> Form:
        for term in subterms([root], lambda term: term not in self._known and self.opens(term)):
            if term not in self._known:
                operands = term.args if self.opens(term) else ()
                self._cancelling = {factors for arg in operands for factors in self._cancelled[arg]}
                self._known[term] = self._operation(term) if operands else self._leaf(term)
                self._cancelled[term] = frozenset(self._cancelling)
        return self._known[root]

    def cancelled(self, root: Term) -> frozenset[Product]:
        """The products that an expression both adds and subtracts."""
        self.of(root)
        return self._cancelled[root]

    def _leaf(self, term: Term) -> Form:
        if term.value is None or not self.format.is_finite(term.value):
            return _factor(term)
        if value := _number(self.format, term.value):
            return frozenset({(_ONE, value)})
        return frozenset({(_ZERO, Fraction(-1 if self.format.is_negative(term.value) else 1))})

    def _operation(self, term: Term) -> Form:
        op, (a, b, *rest) = operation_of(term)[0], [self._known[arg] for arg in term.args]
        if op == "ite":
            return rest[0] if self._is_source or b == rest[0] else _factor(term)
        if op == "xor":
            return self._times(a, frozenset({(_ONE, Fraction(-1))}))
        if op == "fadd":
            return self._sum(a, b)
        if op == "fdiv":
            return self._product(a, self._reciprocal(b))
        return self._sum(self._product(a, b), rest[0]) if rest else self._product(a, b)

    def _sum(self, a: Form, b: Form) -> Form:
        if not self._regroups:
            return _factor(("+", frozenset({a, b})))
        return self._collected([*a, *b])

    def _collected(self, parts: list[tuple[Product, Fraction]]) -> Form:
        totals: dict[tuple[Product, bool], Fraction] = {}
        has_zero = False
        for factors, coefficient in parts:
            if factors == _ZERO:
                has_zero |= coefficient > 0
                continue
            key = factors, coefficient < 0 and factors != _ONE and not self._cancels
            if totals.get(key, 0) * coefficient < 0:
                self._cancelling.add(factors)
            totals[key] = self._folded(totals[key] + coefficient) if key in totals else coefficient
        kept = [(factors, total) for (factors, _), total in totals.items() if total]
        has_zero = not totals[_ONE, False] if (_ONE, False) in totals else has_zero
        if has_zero and not self._cancels:
            kept.append((_ZERO, Fraction(1)))
        return frozenset(kept)

    def _product(self, a: Form, b: Form) -> Form:
        one = frozenset({(_ONE, Fraction(1))})
        if self._regroups or one in (a, b):
            return self._times(a, b)
        (x, p), (y, q) = _single(a), _single(b)
        sealed = _factor(("*", frozenset({(x, abs(p)), (y, abs(q))})))
        return self._times(sealed, frozenset({(_ONE, Fraction(1 if p * q > 0 else -1))}))

    def _times(self, a: Form, b: Form) -> Form:
        distributes = self._cancels and len(a) * len(b) <= MOST_PRODUCTS
        pairs = product(a, b) if distributes else [(_single(a), _single(b))]
        parts = [(_merged(x, y), self._folded(p * q)) for (x, p), (y, q) in pairs]
        return self._collected(parts) if distributes else frozenset(parts)

    def _reciprocal(self, a: Form) -> Form:
        factors, coefficient = _single(a)
        return frozenset({(_ONE, self._folded(1 / coefficient))}) if factors == _ONE else _factor(("1/", a))

    def _folded(self, value: Fraction) -> Fraction:
        """A constant that would overflow, or underflow to 0, stays exact."""
        if not self.rounds:
            return value
        bits = self.format.round_ratio(*value.as_integer_ratio())
        return (_number(self.format, bits) or value) if self.format.is_finite(bits) else value


def _number(format: FloatFormat, bits: int) -> Fraction:
    significand, exponent = format.decode(bits)
    return significand * Fraction(2) ** exponent


def _factor(factor: Hashable) -> Form:
    return frozenset({(frozenset({(factor, 1)}), Fraction(1))})


def _single(form: Form) -> tuple[Product, Fraction]:
    """A form as one product."""
    return next(iter(form if len(form) == 1 else _factor(form)))


def _merged(a: Product, b: Product) -> Product:
    return frozenset((Counter(dict(a)) + Counter(dict(b))).items()) if a and b else a or b
