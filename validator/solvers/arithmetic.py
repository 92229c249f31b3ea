"""A system of constraints on integers, and its SMT-LIB text. A condition is a piece of that text."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from foldproof.semantics.terms.bounds import Interval, product
from foldproof.validator.solvers.polynomials import Monomial, Poly

Number = Poly | int


def negation(condition: str) -> str:
    return {"true": "false", "false": "true"}.get(condition) or f"(not {condition})"


def _numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def expression(poly: Poly, monomial: Callable[[Monomial], str]) -> str:
    parts = [
        _numeral(k) if not m else monomial(m) if k == 1 else f"(* {_numeral(k)} {monomial(m)})"
        for m, k in poly.terms.items()
    ]
    return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "0"


def _multiplied(monomial: Monomial) -> str:
    return f"n{monomial[0]}" if len(monomial) == 1 else f"(* {' '.join(f'n{v}' for v in monomial)})"


class System:
    def __init__(self) -> None:
        self.ranges: list[Interval | None] = []
        """Of each variable."""
        self.definitions: dict[int, Poly] = {}
        """The variables that only name a polynomial over earlier ones, such as remainders."""
        self.names: dict[Poly, str] = {}
        """Every polynomial that a line mentions."""
        self.compared: list[Poly] = []
        """The polynomials that are compared with zero."""
        self.quotients: list[Poly] = []
        self.lines: list[str] = []
        self._functions: dict[Hashable, str] = {}
        self._indicators: dict[str, Poly] = {}
        self._divisions: dict[tuple[Poly, Poly], tuple[Poly, Poly, Poly]] = {}

    def fresh(self, interval: Interval | None = None) -> Poly:
        if interval and interval[0] == interval[1]:
            return Poly.of(interval[0])
        self.ranges.append(interval)
        return Poly.variable(len(self.ranges) - 1)

    def named(self, poly: Poly, interval: Interval | None) -> Poly:
        """A variable for a polynomial that is known, or hereby required, to lie in an interval."""
        known = self.interval(poly)
        if known and interval and known[0] <= interval[1] and interval[0] <= known[1]:
            interval = max(known[0], interval[0]), min(known[1], interval[1])
        variable = self.fresh(interval)
        if variable.constant is None:
            self.definitions[len(self.ranges) - 1] = poly
        else:
            self.require(self.equal(poly, variable))
        return variable

    def interval(self, poly: Poly) -> Interval | None:
        low = high = 0
        for monomial, k in poly.terms.items():
            part = k, k
            for variable in monomial:
                if (known := self.ranges[variable]) is None:
                    return None
                part = product(part, known)
            low, high = low + part[0], high + part[1]
        return low, high

    def name(self, poly: Poly) -> str:
        return self.names.setdefault(poly, f"p{len(self.names)}")

    def less(self, a: Number, b: Number) -> str:
        difference = Poly.of(a) - b
        if (known := self.interval(difference)) and not known[0] < 0 <= known[1]:
            return "true" if known[1] < 0 else "false"
        self.compared.append(difference)
        return f"(< {self.name(difference)} 0)"

    def at_most(self, a: Number, b: Number) -> str:
        return self.less(a, b + 1)

    def equal(self, a: Number, b: Number) -> str:
        difference = Poly.of(a) - b
        if (known := self.interval(difference)) and (known == (0, 0) or not known[0] <= 0 <= known[1]):
            return "true" if known == (0, 0) else "false"
        self.compared += [difference, difference - 1]
        return f"(= {self.name(difference)} 0)"

    def within(self, poly: Poly, low: Number, end: Number) -> str:
        return f"(and {self.at_most(low, poly)} {self.less(poly, end)})"

    def require(self, condition: str, given: str = "true") -> None:
        if condition != "true" and given != "false":
            self.lines.append(f"(assert {condition if given == 'true' else f'(=> {given} {condition})'})")

    def define(self, condition: str) -> str:
        """A short name for a condition."""
        if condition[0] != "(":
            return condition
        self.lines.append(f"(define-fun c{len(self.lines)} () Bool {condition})")
        return f"c{len(self.lines) - 1}"

    def indicator(self, condition: str) -> Poly:
        """1 if the condition holds, and 0 if not."""
        if condition not in self._indicators:
            bit = self._indicators[condition] = self.fresh((0, 1))
            self.require(f"(= {condition} {self.less(0, bit)})")
        return self._indicators[condition]

    def choice(self, condition: str, a: Number, b: Number) -> Poly:
        a, b = Poly.of(a), Poly.of(b)
        if condition in ("true", "false") or a == b:
            return b if condition == "false" else a
        if (step := (a - b).constant) is not None:
            return b + self.indicator(condition) * step
        first, second = self.interval(a), self.interval(b)
        result = self.fresh((min(first[0], second[0]), max(first[1], second[1])) if first and second else None)
        self.require(f"(ite {condition} {self.equal(result, a)} {self.equal(result, b)})")
        return result

    def tie(self, result: Poly, function: Hashable, operands: Sequence[Poly]) -> None:
        """Require a result to be an uninterpreted function of the operands."""
        if function not in self._functions:
            self._functions[function] = f"f{len(self._functions)}"
            self.lines.append(f"(declare-fun {self._functions[function]} ({'Int ' * len(operands)}) Int)")
        self.require(f"(= {self.name(result)} ({self._functions[function]} {' '.join(map(self.name, operands))}))")

    def divide(self, a: Poly, divisor: Number, low: Number = 0) -> tuple[Poly, Poly]:
        """`(q, r)` with `a = q * divisor + r` and `low <= r < low + divisor`. The divisor must be positive."""
        divisor, low = Poly.of(divisor), Poly.of(low)
        key = a - low, divisor
        if key not in self._divisions:
            self._divisions[key] = *self._divide(a, divisor, low), low
        q, r, earlier = self._divisions[key]
        return q, r - earlier + low

    def _divide(self, a: Poly, divisor: Poly, low: Poly) -> tuple[Poly, Poly]:
        size, start = divisor.constant, low.constant
        whole = Poly()
        if size is not None:
            whole = Poly([(m, k // size) for m, k in a.terms.items() if k % size == 0])
            a -= whole * size
        known, sizes = self.interval(a - low), self.interval(divisor)
        bounds = None
        if known and sizes:
            ends = [end // max(size, 1) for end in known for size in sizes]
            bounds = min(ends), max(ends)
        q = self.fresh(bounds)
        if q.constant is not None:
            return whole + q, a - q * divisor
        r = self.named(a - q * divisor, (start, start + sizes[1] - 1) if sizes and start is not None else None)
        self.require(self.within(r, low, low + divisor))
        if size is None:
            self.quotients.append(q)
        return whole + q, r

    def text(self) -> str:
        lines = ["(set-logic ALL)"]
        for variable, known in enumerate(self.ranges):
            lines.append(f"(declare-const n{variable} Int)")
            if known:
                lines.append(f"(assert (<= {_numeral(known[0])} n{variable} {_numeral(known[1])}))")
            if variable in self.definitions:
                lines.append(f"(assert (= n{variable} {expression(self.definitions[variable], _multiplied)}))")
        lines += [f"(define-fun {name} () Int {expression(poly, _multiplied)})" for poly, name in self.names.items()]
        return "\n".join([*lines, *self.lines, "(check-sat)\n"])
