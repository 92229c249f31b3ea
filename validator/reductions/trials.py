"""Looking for a model by running the folds, on inputs that keep float arithmetic exact."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import Model, Table, Term, bounds, clock, fold
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.semantics.terms.float_relaxed import ROUNDING, is_exact
from foldproof.semantics.terms.floats import COSTLY
from foldproof.validator.reductions.combiners import operation
from foldproof.validator.solvers.ladder import Budget, decide

LIMITS = (2, 8, 256)
"""The sizes to which a model is held, in turn."""
MOST_LEADS, MOST_POISONED, MOST_DRAWN = 4, 4, 4096
_MOVES = ("ite", "xor", "and", "any_nan", "fcanonical", "fold")


class _Exact(fold.Evaluator):
    """Evaluates under a model. A float that is rounded or not finite is None, and so is whatever it decides."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self.values: dict[Term, int | None] = {}

    def meaning(self, term: Term) -> Callable[..., Any]:
        function = self.model.tables.get(term.data, Table()) if term.op == "apply" else super().meaning(term)
        op, data = operation(term)
        if term.op == "ite":
            return lambda c, a, b: a if a == b else None if c is None else a if c else b
        if op in ("and", "or") and term.width == 1:
            settles = int(op == "or")
            return lambda a, b: settles if settles in (a, b) else None if None in (a, b) else 1 - settles
        if op not in ROUNDING:
            return lambda *args: None if None in args else function(*args)

        @cache
        def exactly(*args: Any) -> int | None:
            if None in args:
                return None
            operands = tuple(t.const(value, arg.width) for value, arg in zip(args, term.args, strict=True))
            return function(*args) if is_exact(op, operands, term.width, data).value else None

        return exactly

    def value(self, term: Term) -> int | None:
        """Only what the result depends on is evaluated."""
        if term.value is not None or term.op == "var":
            return self.model.term(term.data, term.width).value if term.value is None else term.value
        if term not in self.values:
            operands = fold.operands(term)
            first = self.value(operands[0])
            if term.op == "ite" and first is not None:
                self.values[term] = self.value(operands[2 - first])
            elif term.width == 1 and (term.op, first) in (("and", 0), ("or", 1)):
                self.values[term] = first
            else:
                self.values[term] = self.function(term)(first, *map(self.value, operands[1:]))
        return self.values[term]


@dataclass(eq=False)
class _Drawn(Table):
    """Draws an entry for each element when it is first read."""

    draw: Callable[[], int] = int

    def __call__(self, *key: int) -> int:
        if key and key not in self.entries and len(self.entries) < MOST_DRAWN:
            self.entries[key] = self.draw()
        return super().__call__(*key)


def _formats(formula: Term) -> dict[str, FloatFormat]:
    """The inputs that are used as floats."""
    formats = {}
    for term in t.subterms([formula]):
        op, data = operation(term)
        if (op in COSTLY and op != "ffrom_int") or op == "any_nan":
            format = data if op == "any_nan" else data[0]
            for source in t.subterms(term.args, lambda inner: inner.op in _MOVES and inner.width > 1):
                if source.op in ("var", "apply") and source.width == format.width:
                    formats[source.data] = format
    return formats


def _variations(formula: Term, model: Model) -> Iterator[Model]:
    """A model with other data: small numbers at the elements that it names, and the same number everywhere else."""
    formats, rng = _formats(formula), random.Random(0)
    symbols = t.symbols([formula])
    positions = {symbol.data for read in symbols for symbol in t.symbols(read.args)}
    data = {
        symbol.data: symbol.width
        for symbol in symbols
        if symbol.width > 1 and symbol.data not in positions and (symbol.args or symbol.data in formats)
    }

    def bits(name: str, number: float) -> int:
        if name in formats:
            return formats[name].from_float(number)
        return int(number) % (1 << data[name]) if math.isfinite(number) else 1

    def draw(name: str) -> int:
        return bits(name, rng.randint(-4, 4))

    def filled(default: float, most: int) -> dict[str, Table]:
        named = {name: model.tables.get(name, Table()).entries for name in data}
        return {
            name: Table({key: bits(name, rng.randint(1, most)) for key in named[name] if most}, bits(name, default))
            for name in data
        }

    defined = {name: table for name, table in model.tables.items() if not name.endswith("?")}
    yield Model(defined | filled(0, 3))
    # Only a sum of nothing but -0 shows whether a +0 was added to it.
    zeros = {name: Table(default=bits(name, -0.0)) for name in data if name in formats}
    for name in ("", *zeros) if zeros else ():
        yield Model(defined | zeros | ({name: Table(default=bits(name, 1))} if name else {}))
    yield from (Model(defined | filled(*how)) for how in ((0, 9), (1, 5)))
    plain = defined | filled(0, 1)
    tables = ((name, model.tables.get(name + mark, Table())) for mark in ("?", "") for name in data)
    places = list(dict.fromkeys((name, key) for name, table in tables for key in table.entries))
    yield from (Model(plain | {f"{name}?": Table({key: 1})}) for name, key in places[:MOST_POISONED])
    yield from (Model(model.tables | filled(0, 1)), model)
    yield from (Model(defined | filled(special, 0)) for special in (math.nan, math.inf) if formats)
    arity = {symbol.data: len(symbol.args) for symbol in symbols if symbol.args and symbol.data in data}
    if arity:  # Equal elements hide some faults, such as a lost step whose input a clamp has flattened.
        drawn = {name: _Drawn({(0,) * n: bits(name, 1)}, 0, partial(draw, name)) for name, n in arity.items()}
        yield Model(defined | filled(1, 5) | drawn)
    # Sums of these show the order in which they were rounded.
    yield from (Model(defined | filled(fraction, 4096)) for fraction in (0.1, 1 / 3) if formats)


def _starts(formula: Term, leads: Sequence[Term], sizes: Sequence[Term], budget: Budget) -> Iterator[Model]:
    """Models of what stood in the way of a proof, in which sizes are small and folds short."""
    counts = [term.args[0] for term in t.subterms([formula]) if term.op == "fold" and not term.args[0].free >> 1]
    unbounded = [size for size in (*sizes, *counts) if size.value is None and bounds.unsigned(size)[1] > LIMITS[-1]]
    for lead in dict.fromkeys([*leads[: MOST_LEADS // 2], *leads[-MOST_LEADS // 2 :]]):
        for limit in LIMITS if unbounded else LIMITS[:1]:
            model = decide(lead & t.all_of(t.ule(size, limit) for size in unbounded), budget.part(0.3)).model
            if model is not None:
                yield model
                break


def _runs(
    formula: Term, leads: Sequence[Term], sizes: Sequence[Term], budget: Budget, holds: Callable[[Model], object]
) -> Iterator[Model]:
    for start in _starts(formula, leads, sizes, replace(budget, cross_check=False, keep=None)):
        for model in _variations(formula, start):
            if time.monotonic() > budget.deadline:
                return
            try:
                with clock.until(budget.deadline):
                    found = holds(model)
            except OutOfBudget:
                break
            if found:
                yield Model({name: Table(table.entries, table.default) for name, table in model.tables.items()})


def exact_runs(formula: Term, leads: Sequence[Term], sizes: Sequence[Term], budget: Budget) -> Iterator[Model]:
    """Models in which a formula holds however floats are rounded."""
    return _runs(formula, leads, sizes, budget, lambda model: _Exact(model).value(formula))


def some_run(formula: Term, leads: Sequence[Term], budget: Budget) -> Model | None:
    return next(_runs(formula, leads, (), budget, lambda model: model.value(formula)), None)
