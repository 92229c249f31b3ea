"""Decide a formula at every width by reading its variables one bit at a time.

All that the lower bits leave behind is a few carries and the state of each comparison. There are finitely many such
states, whatever the widths, so visiting each one that can be reached is an induction over the bit position. Any open
width may end at any position. The formula is satisfiable only if it holds in a state where all of them have ended.

Each value below is a truth table in an int, with one lane for each way to choose the next bit of every variable.
"""

import time
from collections.abc import Iterator
from itertools import product

from foldproof.rewrites.widths.open_terms import is_open, number, open_widths
from foldproof.rewrites.widths.streams import TESTS, is_condition, serial
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import function_of

MOST_VARIABLES = 14
MOST_GUESSES = 10

State = int
"""One bit for each slot of the automaton."""
Clock = tuple[int, ...]
"""What the position decides: the bit of each constant, and whether each fixed width goes on, or ends here."""


def satisfying_widths(formula: Term, deadline: float, most_moves: int) -> dict[int, int] | None:
    """None if no widths satisfy the formula. Otherwise the narrowest at which it may be satisfiable."""
    return _Automaton(serial(formula)).search(deadline, most_moves)


def _tables(variables: int) -> tuple[int, list[int]]:
    """The truth table of `true`, and of each variable."""
    if variables > MOST_VARIABLES:
        raise OutOfBudget("too many variables to try all their bits")
    everything = (1 << (1 << variables)) - 1
    return everything, [everything // ((1 << (1 << i)) + 1) for i in range(variables)]


def _conjuncts(formula: Term) -> list[Term]:
    return t.subterms([formula], lambda term: term.op == "and")


class _Automaton:
    def __init__(self, formula: Term) -> None:
        terms = t.subterms([formula])
        self.formula = formula
        self.tests = [term for term in terms if term.op in TESTS and not is_condition(term.args[0])]
        self.streams = [term for term in terms if not is_condition(term)]
        self.logic = [term for term in terms if is_condition(term) and term not in self.tests]
        self.required = {term for term in _conjuncts(formula) if term.op == "eq"}
        self.open = open_widths(formula)
        self.fixed = sorted({term.width for term in self.streams if not is_open(term.width)})
        self.numbers = {term: value for term in self.streams if (value := number(term)) is not None}
        self.horizon = max([0, *self.fixed, *(value.bit_length() for value in self.numbers.values())])

        guesses = list(dict.fromkeys(term.args[0] for term in self.streams if term.op == "ite"))
        if len(guesses) > MOST_GUESSES:
            raise OutOfBudget("too many conditions to guess")
        self.guesses = len(guesses)
        carriers = [term for term in self.streams if term.op in ("add", "sub", "sext")]
        slots: list[Term | int] = [*guesses, *self.open, *self.tests, *carriers]
        self.slot = {owner: position for position, owner in enumerate(slots)}

        variables: list[Term | int] = [*self.open, *(term for term in self.streams if term.op == "var")]
        self.true, tables = _tables(len(variables))
        self.input = dict(zip(variables, tables, strict=True))
        unknowns = [term for term in self.logic if term.op == "var" and term not in self.slot]
        self.any_way, tables = _tables(len(unknowns))
        self.unknown = dict(zip(unknowns, tables, strict=True))

    def search(self, deadline: float, most_moves: int) -> dict[int, int] | None:
        running = sum(1 << self.slot[width] for width in self.open)
        verdict_bits = (1 << self.guesses + len(self.open) + len(self.tests)) - 1
        frontier: dict[State, dict[int, int]] = {running | guessed: {} for guessed in range(1 << self.guesses)}
        moves: dict[tuple[Clock, State], list[State]] = {}
        seen: set[State] = set()
        rejected: set[State] = set()
        position = 0
        while frontier:
            clock, following = self.clock(position), {}
            position += 1
            for state, ended in frontier.items():
                if most_moves < 0 or time.monotonic() > deadline:
                    raise OutOfBudget("too many states")
                if (clock, state) not in moves:
                    moves[clock, state] = list(self.successors(state, clock))
                    most_moves -= len(moves[clock, state])
                for after in moves[clock, state]:
                    if after in following or after in seen:
                        continue
                    widths = {width: position for width in self.open if not after >> self.slot[width] & 1} | ended
                    if after & running or position < max(self.fixed, default=0):
                        following[after] = widths
                    elif after & verdict_bits not in rejected:
                        if self.accepts(after):
                            return widths
                        rejected.add(after & verdict_bits)
            if position >= self.horizon:  # From here on the clock stands still, so no state needs a second visit.
                seen.update(following)
            frontier = following
        return None

    def clock(self, position: int) -> Clock:
        bits = (value >> position & 1 for value in self.numbers.values())
        return (*bits, *(min(max(width - position, 0), 2) for width in self.fixed))

    def successors(self, state: State, clock: Clock) -> Iterator[State]:
        true = self.true
        now = {owner: true * (state >> position & 1) for owner, position in self.slot.items()}
        live = {width: now[width] for width in self.open}
        last = {width: now[width] & self.input[width] for width in self.open}
        for width, left in zip(self.fixed, clock[len(self.numbers) :], strict=True):
            live[width], last[width] = true * (left > 0), true * (left == 1)
        after = now | {width: live[width] & ~last[width] for width in self.open}
        bit = {term: true * value for term, value in zip(self.numbers, clock, strict=False)}

        # The bits of a stream past its width mean nothing. Whatever reads a stream looks only while it is live.
        for term in self.streams:
            op, args = term.op, term.args
            if op in ("add", "sub"):
                a, b, carry = bit[args[0]], bit[args[1]], now[term]
                bit[term] = a ^ b ^ carry
                after[term] = _majority(a if op == "add" else true ^ a, b, carry) & live[term.width] & ~last[term.width]
            elif op == "var":
                bit[term] = self.input[term]
            elif op == "and":
                bit[term] = bit[args[0]] & bit[args[1]]
            elif op == "or":
                bit[term] = bit[args[0]] | bit[args[1]]
            elif op == "xor":
                bit[term] = bit[args[0]] ^ bit[args[1]]
            elif op == "not":
                bit[term] = true ^ bit[args[0]]
            elif op == "ite":
                bit[term] = bit[args[1] if now[args[0]] else args[2]]
            elif op == "signed_min":
                bit[term] = last[term.width]
            elif op in ("zext", "extract"):
                bit[term] = bit[args[0]] & live[args[0].width]
            elif op == "sext":
                after[term] = bit[term] = bit[args[0]] if live[args[0].width] else now[term]

        lanes = true
        for test in self.tests:
            width = test.args[0].width
            if live[width]:
                after[test] = _advance(test.op, bit[test.args[0]], bit[test.args[1]], now[test], last[width], true)
                if test in self.required:
                    lanes &= ~after[test]

        groups = [(lanes, 0)] if lanes else []
        for position, table in enumerate(after.values()):
            if table:
                groups = [
                    (part, value | flag)
                    for group, value in groups
                    for part, flag in ((group & table, 1 << position), (group & ~table, 0))
                    if part
                ]
        return (value for _, value in groups)

    def accepts(self, state: State) -> bool:
        true = self.any_way
        value = dict(self.unknown)
        for test in self.tests:
            value[test] = true * ((state >> self.slot[test] & 1) != (test.op == "eq"))
        for term in self.logic:
            if term.value is not None:
                value[term] = true * term.value
            elif term in self.slot:
                value[term] = true * (state >> self.slot[term] & 1)
            elif term.args:
                function, table = function_of(term.op, 1, 1, term.data), 0
                for row in product((0, 1), repeat=len(term.args)):
                    lanes = true * bool(function(*row))
                    for arg, wanted in zip(term.args, row, strict=True):
                        lanes &= value[arg] if wanted else ~value[arg]
                    table |= lanes
                value[term] = table
        return value[self.formula] != 0


def _majority(a: int, b: int, c: int) -> int:
    return a & b | c & (a | b)


def _advance(op: str, a: int, b: int, state: int, last: int, true: int) -> int:
    """A test's slot after one more bit. It ends as the answer, or for `eq` as whether the operands differ."""
    if op == "eq":
        return state | a ^ b
    if op == "slt":
        a, b = a ^ last, b ^ last
    carry = _majority(a if op.endswith("add_overflow") else true ^ a, b, state)
    return carry ^ state & last if op in ("sadd_overflow", "ssub_overflow") else carry
