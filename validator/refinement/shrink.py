"""Making a counterexample simple: no poison where a plain value will do, small shapes, small numbers."""

import time
from collections.abc import Iterator
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import is_lane
from foldproof.semantics.terms import Model, Term
from foldproof.semantics.world import World
from foldproof.validator.refinement.problem import Problem
from foldproof.validator.refinement.search import search
from foldproof.validator.solvers.ladder import Answer, Budget

SECONDS = 1.0
SIZE_LIMITS = (1, 2, 4, 16)
PLAIN = range(-2, 3)


def simpler(problem: Problem, world: World, answer: Answer, budget: Budget) -> Model:
    """The model is a candidate: only a replay shows that it is still a counterexample."""
    assert answer.model is not None
    now = time.monotonic()
    budget = replace(budget, deadline=now + min(SECONDS, (budget.deadline - now) / 3), cross_check=False, keep=None)
    model = answer.model
    symbols = t.symbols([problem.goal, *problem.hazards])
    flags = [symbol for symbol in symbols if symbol.data.endswith("?") and not symbol.free >> 1]
    wishes = [[t.all_of(t.ule(size, limit) for size in world.sizes) for limit in SIZE_LIMITS]]
    wishes += [[~t.any_of(flags)], *([premise] for premise in world.wishes)]
    for alternatives in wishes:
        for wish in alternatives:
            found = model if _surely(model, wish) else search(problem.given(wish), budget).model
            if found is not None:
                model, problem = found, problem.given(wish)
                break
    if not answer.exact:
        return model
    formula = None
    for symbol in {symbol.data: symbol for symbol in symbols if not is_lane(symbol)}.values():
        for candidate in _smaller(model, symbol):
            formula = problem.formula() & t.all_of(problem.costly_premises) if formula is None else formula
            if time.monotonic() > budget.deadline:
                return model
            if model.with_value(symbol.data, candidate).value(formula):
                model = model.with_value(symbol.data, candidate)
                break
    return model


def _surely(model: Model, wish: Term) -> bool:
    return wish is t.TRUE or bool(model.value(wish))


def _smaller(model: Model, symbol: Term) -> Iterator[int]:
    """Values to try for a variable, or for a function everywhere."""
    table, width = model.tables.get(symbol.data), symbol.width
    if table is None or (
        not table.entries and (table.default == 0 or (width > 1 and t.to_signed(table.default, width) in PLAIN))
    ):
        return
    top = 1 << (width - 1)
    candidates = [0, 1, -1, 2, -2]
    if table.entries:
        candidates.append(table.default)
    elif (size := abs(t.to_signed(table.default, width))) > 4:
        candidates += [1 << shift for shift in (2, 3, 4, 7, 8, 15, 16, 31, 32) if 1 << shift < size]
        candidates += [top, top - 1]
    for value in dict.fromkeys(value % (2 * top) for value in candidates):
        if value == table.default and not table.entries:
            return
        yield value
