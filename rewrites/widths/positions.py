"""Shifts and bitwise operators at open widths, as statements about the bit at each position.

Two terms that are not equal differ at some position, and two that are agree at any position that matters. Products are
left out, so the query is linear.
"""

from __future__ import annotations

from foldproof.rewrites.widths.modulus import SHIFTS, ModulusScript
from foldproof.rewrites.widths.open_terms import is_open, number
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import Term
from foldproof.validator.solvers.arithmetic import negation
from foldproof.validator.solvers.polynomials import Poly

MOST_BITS = 20_000
LONGEST_LITERAL = 130


class PositionScript(ModulusScript):
    def __init__(self, formula: Term) -> None:
        self._bits: dict[tuple[Term, Poly], str] = {}
        super().__init__(formula)
        self.lines.append("(declare-fun bit (Int Int) Bool)")
        terms = t.subterms([formula])
        tests = [term for term in terms if term.op == "eq" and term.args[0].width != 1]
        places = []
        for test in tests:
            a, b = test.args
            places.append(place := self.fresh())
            differs = f"(and {self.inside(place, a)} (xor {self.bit(a, place)} {self.bit(b, place)}))"
            self.require(differs, given=negation(self.condition(test)))
        for term in (arg for user in terms if user.op in ("slt", "sext", "ashr") for arg in user.args):
            if term.width != 1:
                places.append(top := self.size(term.width) - 1)
                self.require(f"(= {self.bit(term, top)} {self.less(self.value(term, True), 0)})")

        distances = [self.distance(term.args[1]) for term in terms if term.op in SHIFTS]
        read = dict.fromkeys([*places, *(place for _, place in self._bits)])
        moved = (place + distance * sign for place in read for distance in distances for sign in (1, -1))
        for place in dict.fromkeys([*read, *moved]):
            for test in tests:
                a, b = test.args
                applies = f"(and {self.condition(test)} {self.inside(place, a)})"
                self.require(f"(= {self.bit(a, place)} {self.bit(b, place)})", given=applies)

    def inside(self, place: Poly, term: Term) -> str:
        return self.within(place, 0, self.size(term.width))

    def encode(self, term: Term) -> Poly | str:
        linear = term.op == "mul" and number(term.args[1]) is not None
        costly = term.op in (*SHIFTS, "mul", "udiv", "urem", "sdiv", "srem", "and", "or", "xor") and not linear
        return self.unknown(term) if costly and is_open(term.width) else super().encode(term)

    def remainder(self, poly: Poly, width: int, signed: bool) -> Poly:
        result = self.fresh()
        self.require(self.in_range(result, width, signed))
        return result

    def factor(self, first_is_smaller: str, first: Poly, second: Poly, ratio: Poly) -> None:
        pass

    def multiple(self, condition: str, power: Poly, divisor: int) -> None:
        pass

    def bit(self, term: Term, place: Poly) -> str:
        """Whether a bit is set. It means something only at a place inside the term."""
        if (term, place) not in self._bits:
            if len(self._bits) > MOST_BITS:
                raise OutOfBudget("too many positions")
            self._bits[term, place] = self.define(self._bit(term, place))
        return self._bits[term, place]

    def _bit(self, term: Term, place: Poly) -> str:
        op, args, size = term.op, term.args, self.size(term.width)
        if term.width == 1:
            return self.condition(term)
        if (value := number(term)) is not None and value.bit_length() <= LONGEST_LITERAL:
            edges = [bit for bit in range(value.bit_length() + 1) if (value ^ value << 1) >> bit & 1]
            return f"(xor false false {' '.join(self.at_most(edge, place) for edge in edges)})"
        if op in ("not", "and", "or", "xor"):
            return f"({op} {' '.join(self.bit(arg, place) for arg in args)})"
        if op == "ite":
            return f"(ite {self.condition(args[0])} {self.bit(args[1], place)} {self.bit(args[2], place)})"
        if op == "signed_min":
            return self.equal(place, size - 1)
        if op == "shl":
            below = place - self.distance(args[1])
            return f"(and {self.at_most(0, below)} {self.bit(args[0], below)})"
        if op in ("lshr", "ashr", "zext", "sext"):
            origin, end = place + (self.distance(args[1]) if op in SHIFTS else 0), self.size(args[0].width)
            fill = self.bit(args[0], end - 1) if op in ("ashr", "sext") else "false"
            return f"(ite {self.less(origin, end)} {self.bit(args[0], origin)} {fill})"
        less_one = op in ("add", "sub") and number(args[1]) == (1 if op == "sub" else -1)
        if less_one and args[0].op == "shl" and number(args[0].args[0]) == 1:
            return self.less(place, self.distance(args[0].args[1]))
        return f"(bit {self.name(self.value(term))} {self.name(place)})"
