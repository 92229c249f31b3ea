"""Each rung, run alone, agrees with exhaustive evaluation at 1 to 4 bits."""

import math
import random
from collections import Counter
from functools import cache

import pytest
from random_terms import Grower, everywhere

from foldproof.semantics import terms as t
from foldproof.validator.solvers import cutting, ladder, normalise, process, rungs
from foldproof.validator.solvers.answers import Budget
from foldproof.validator.solvers.integer_rungs import Integers, Lemmas, SecondOpinion
from foldproof.validator.solvers.limits import within_limits
from foldproof.validator.solvers.rungs import Abstraction, BitVectors, Search, best_of
from foldproof.validator.solvers.testing import Tester as FirstRows

PATIENT = Budget(math.inf)


@cache
def formulas(count):
    """Seeded formulas that the simplifier left open, each with whether it has a model."""
    found, seed = [], 0
    while len(found) < count:
        rng = random.Random(seed := seed + 1)
        width = 1 + len(found) % 4
        formula = Grower(rng, width, 3 if width < 3 else 2).grow(rng.randint(6, 25)).formula()
        if formula.value is None:
            found.append((formula, any(everywhere([formula])[formula])))
    return found


def outcomes(attempt, count):
    statuses = Counter()
    for formula, has_model in formulas(count):
        answer = attempt(formula)
        statuses[answer and answer.status] += 1
        if answer:
            assert answer.status == ("sat" if has_model else "unsat"), formula
            assert not has_model or (answer.exact and answer.model.value(formula)), formula
    return statuses


@pytest.mark.parametrize(("solver", "count"), [("bitwuzla", 400), ("z3", 120)])
def test_bit_vectors(solver, count):
    if not process.installed(solver):
        pytest.skip(f"{solver} is not installed")
    assert not outcomes(lambda formula: BitVectors(formula, PATIENT, solver).attempt(60), count)[None]


@pytest.mark.parametrize(("rung", "count"), [(Integers, 250), (Lemmas, 250), (SecondOpinion, 40)])
def test_integers(rung, count):
    if not process.installed(rung.solver):
        pytest.skip(f"{rung.solver} is not installed")
    statuses = outcomes(lambda formula: rung(formula, PATIENT).attempt(5), count)
    assert statuses[None] < count / 5 and statuses["unsat"] > count / 5


def test_abstraction(monkeypatch):
    monkeypatch.setattr(rungs, "WIDE", 0)
    statuses = outcomes(lambda formula: Abstraction(formula, PATIENT).attempt(60), 300)
    assert statuses["sat"] > 20 and statuses["unsat"] > 20


@pytest.mark.parametrize(
    "attempt", [lambda f: best_of(f, FirstRows(f).first()), lambda f: Search(f, PATIENT).attempt(0.005)]
)
def test_testing(attempt):
    assert outcomes(attempt, 200)["sat"] > 0.8 * sum(has_model for _, has_model in formulas(200))


def test_the_whole_ladder_with_every_formula_taken_as_large_and_costly(monkeypatch):
    monkeypatch.setattr(ladder, "LARGE", 0)
    monkeypatch.setattr(rungs, "WIDE", 0)
    monkeypatch.setattr(FirstRows, "first", lambda self: iter(()))
    assert not outcomes(lambda formula: ladder.decide(formula, Budget(1e12)), 150)[None]


def test_splitting():
    def attempt(formula):
        conditions = [term.args[0] for term in t.subterms([formula]) if term.op == "ite"][:2]
        return ladder._Split(formula, PATIENT, conditions).attempt(100)

    assert not outcomes(attempt, 150)[None]


def exhaustively(part):
    return "sat" if any(everywhere([part])[part]) else "unsat"


def small_parts(part):
    return exhaustively(part) if sum(symbol.width for symbol in t.symbols([part])) <= 12 else "unknown"


@pytest.mark.parametrize(
    "change",
    [
        normalise.in_context,
        normalise.merge_polynomials,
        within_limits,
        lambda formula: t.any_of(normalise.cases(formula)),
        lambda formula: cutting.merge_equal_values(formula, small_parts, math.inf),
    ],
)
def test_normalising_keeps_the_models(change):
    changed = 0
    for formula, _ in formulas(1000):
        simpler = change(formula)
        columns = everywhere([formula, simpler])
        assert columns[formula] == columns[simpler], formula
        changed += simpler is not formula
    assert changed >= 10


def test_a_window_has_a_model_if_its_formula_has():
    for formula, has_model in formulas(400):
        goal, premises = normalise.goal_and_premises(formula)
        assert not has_model or small_parts(cutting.Windows(premises).around(goal, 3)) != "unsat", formula
