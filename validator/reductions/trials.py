"""Looking for a model by running the folds, on inputs that keep float arithmetic exact."""

import random
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Table, Term, fold
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.semantics.terms.float_relaxed import ROUNDING, is_exact
from foldproof.semantics.terms.floats import COSTLY
from foldproof.validator.reductions.combiners import operation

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


def exact_value(formula: Term, model: Model) -> int | None:
    """The value of a formula, or None if that depends on how floats are rounded."""
    return _Exact(model).value(formula)


def _formats(formula: Term) -> dict[str, FloatFormat]:
    """The inputs that are used as floats."""
    formats = {}
    for term in t.subterms([formula]):
        op, data = operation(term)
        if (op in COSTLY and op != "ffrom_int") or op == "any_nan":
            format = data if op == "any_nan" else data[0]
            for part in t.subterms(term.args, lambda part: part.op in _MOVES and part.width == format.width):  # noqa: B023
                if part.op in ("var", "apply") and part.width == format.width:
                    formats[part.data] = format
    return formats


def variations(formula: Term, model: Model) -> Iterator[Model]:
    """A model with other data: small numbers at the elements that it names, and the same number everywhere else."""
    formats, rng = _formats(formula), random.Random(0)
    symbols = t.symbols([formula])
    positions = {part.data for read in symbols for part in t.symbols(read.args)}
    data = {
        symbol.data: symbol.width
        for symbol in symbols
        if symbol.width > 1 and symbol.data not in positions and (symbol.args or symbol.data in formats)
    }

    def bits(name: str, number: float) -> int:
        return formats[name].from_float(number) if name in formats else int(number) % (1 << data[name])

    def filled(default: float, most: int) -> Model:
        tables = {}
        for name in data:
            named = model.tables.get(name, Table()).entries
            tables[name] = Table({key: bits(name, rng.randint(1, most)) for key in named}, bits(name, default))
        return Model(model.tables | tables)

    yield from (filled(0, 3), filled(1, 5), filled(0, 9), model)
    # Only a sum of nothing but -0 shows whether a +0 was added to it.
    zeros = {name: Table(default=bits(name, -0.0)) for name in data if name in formats}
    for name in ("", *zeros) if zeros else ():
        yield Model(model.tables | zeros | ({name: Table(default=bits(name, 1))} if name else {}))
