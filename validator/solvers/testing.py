"""Looks for a model by running the formula: on chosen values first, then by solving it backwards."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from foldproof.semantics.terms import TRUE, Model, Term, symbol
from foldproof.semantics.terms.term import function_of
from foldproof.semantics.terms.traverse import outside_folds, rebuild
from foldproof.validator.solvers import floats
from foldproof.validator.solvers.columns import Columns, evaluate, is_input
from foldproof.validator.solvers.inverses import operand_guesses
from foldproof.validator.solvers.smtlib import model_terms, read_model

FIRST_ROWS = 40
MOST_CELLS = 400_000
"""Rows times terms in one round."""


@lru_cache(maxsize=256)
def _edges(width: int) -> list[int]:
    half, root = 1 << (width - 1), 1 << (width // 2)
    values = (
        0,
        1,
        -1,
        2,
        -2,
        3,
        half,
        half - 1,
        half + 1,
        half - 2,
        half >> 1,
        root,
        root - 1,
        -root,
        width,
        width - 1,
    )
    return [value % (1 << width) for value in values]


def _any_value(width: int, rng: random.Random) -> int:
    """Long and short values are alike likely, so that products often fit."""
    kind = rng.random()
    if kind < 0.3:
        return rng.choice(_edges(width))
    value = rng.getrandbits(width if kind < 0.5 else rng.randint(1, width if kind < 0.75 else min(width, 5)))
    return -value % (1 << width) if rng.random() < 0.25 else value


@lru_cache(maxsize=4096)
def _first_column(width: int, position: int) -> list[int]:
    """The same for every formula, and simplest first. Conditions are mostly poison flags, so they start false."""
    rng = random.Random(position)
    if width == 1:
        return [int(row >= 24 and rng.random() < 0.3) for row in range(FIRST_ROWS)]
    small = [0, 1, position + 1, *rng.choices(range(4), k=5), *rng.choices(range(-3, 6), k=6)]
    column = [value % (1 << width) for value in small] + rng.choices(_edges(width), k=6)
    return column + [_any_value(width, rng) for _ in range(FIRST_ROWS - len(column))]


class Tester:
    """Each round of testing goes on from the last."""

    def __init__(self, formula: Term) -> None:
        self.formula = formula
        self.terms = outside_folds([formula])
        self.inputs = sorted(filter(is_input, self.terms), key=lambda term: str(term.data) if term.op == "var" else "~")
        self.columns: Columns = {}
        self._rng = random.Random(0)
        self._pools: dict[int, list[int]] = {}
        self._most_rows = max(8, MOST_CELLS // len(self.terms))

    def first(self) -> Iterator[Model]:
        """Models among simple values, edge values and the formula's constants."""
        inputs, rows = {}, FIRST_ROWS + FIRST_ROWS // 2
        stride = -(-rows // self._most_rows)
        for position, term in enumerate(self.inputs):
            special = self._rng.choices(self._pool(term.width), k=FIRST_ROWS // 2)
            inputs[term] = (_first_column(term.width, position % 1000) + special)[::stride]
        return self._run(inputs, len(range(0, rows, stride)))

    def search(self, deadline: float, rounds: int, rows: int = 48) -> Iterator[Model]:
        """Start from random rows. In each round, change one input of each row towards what the formula needs."""
        rows = min(rows, self._most_rows)
        inputs = {term: [self._draw(term.width) for _ in range(rows)] for term in self.inputs}
        comparisons = [term for term in self.terms if term.op in ("eq", "ult", "slt")]
        for number in range(rounds):
            yield from self._run(inputs, rows)
            if time.monotonic() > deadline:
                return
            stuck = [term for term in comparisons if len(set(self.columns[term])) == 1] or comparisons
            inputs = {term: list(self.columns[term]) for term in self.inputs}
            for row in range(rows):
                goal = self._rng.choice(stuck) if stuck and (number + row) % 6 == 0 else self.formula
                term, value = self._trace(goal, 1 - self.columns[goal][row], row)
                inputs[term][row] = value

    def _run(self, inputs: Columns, rows: int) -> Iterator[Model]:
        self.columns = columns = evaluate(self.terms, inputs, rows)
        if any(columns[self.formula]):
            symbols = [term for term in self.inputs if term.op in ("var", "apply")]
            wanted = model_terms(symbols)
            for row, holds in enumerate(columns[self.formula]):
                if holds:
                    yield read_model(symbols, [int(columns[term][row]) for term in wanted])

    def _draw(self, width: int) -> int:
        rng = self._rng
        if width == 1:
            return int(rng.random() < 0.15)
        return rng.choice(self._pool(width)) if rng.random() < 0.4 else _any_value(width, rng)

    def _pool(self, width: int) -> Sequence[int]:
        """Values that the formula itself suggests."""
        if not self._pools:
            constants: dict[int, set[int]] = defaultdict(set)
            for term in self.terms:
                if term.signed is not None and term.width > 1:
                    constants[0].update((term.signed, term.signed + 1, term.signed - 1, -term.signed))
                elif term.data is not None and term.args:
                    constants[term.args[0].width].update(floats.edge_values(term))
            self._pools = {-key: sorted(values) for key, values in constants.items()} | {1: [0, 0, 0, 1]}
        if width not in self._pools:
            values = self._pools.get(-width) or chain(self._pools.get(0, ()), _edges(width)[:8])
            self._pools[width] = [value % (1 << width) for value in values]
        return self._pools[width]

    def _trace(self, term: Term, wanted: int, row: int) -> tuple[Term, int]:
        """Follow a wanted value down from a term to one input."""
        while not is_input(term):
            values = [self.columns[arg][row] for arg in term.args]
            places = [i for i, arg in enumerate(term.args) if arg.value is None]
            self._rng.shuffle(places)
            place, wanted = self._choose(term, wanted, values, places)
            term = term.args[place]
        return term, wanted

    def _choose(self, term: Term, wanted: int, values: list[int], places: list[int]) -> tuple[int, int]:
        """An operand and a new value for it, with which the term is as wanted if that can be found."""
        rng, function = self._rng, function_of(term.op, term.width, term.args[0].width, term.data)
        if term.op == "ite" and places[0] != 0 and 0 in places and rng.random() < 0.1:
            return 0, 1 - values[0]
        for place in places:
            width = term.args[place].width
            guesses = operand_guesses(term, place, wanted, values, rng)
            for guess in chain(guesses, (self._draw(width) for _ in range(4 if width > 1 else 0))):
                guess %= 1 << width
                if guess != values[place] and function(*values[:place], guess, *values[place + 1 :]) == wanted:
                    return place, guess
        if term.op in ("and", "or") and term.width == 1:
            return next((place for place in places if values[place] != wanted), places[0]), wanted
        width = term.args[places[0]].width
        return places[0], self._draw(width) if width > 1 else 1 - values[places[0]]


def is_uncertain(term: Term) -> bool:
    """Whether a term's value is too costly to work out, or not the only value that the program may compute."""
    return term.op == "frelaxed" or (is_input(term) and term.op not in ("var", "apply"))


def outcome(formula: Term, model: Model) -> bool | None:
    """The formula's value under a model, or None if it rests on uncertain terms."""
    done: dict[Term, Term] = {}
    for term in outside_folds([formula]):
        if is_uncertain(term):
            done[term] = symbol(f"uncertain {term.id}", term.width)
        elif term.op in ("var", "apply"):
            done[term] = model.term(term.data, term.width, tuple([done[arg] for arg in term.args]))
        else:
            done[term] = rebuild(term, tuple([done[arg] for arg in term.args]))
    return None if done[formula].value is None else done[formula] is TRUE
