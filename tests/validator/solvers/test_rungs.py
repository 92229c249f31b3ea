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
from foldproof.validator.solvers.integers import IntegerScript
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


@pytest.mark.parametrize(("solver", "count"), [("bitwuzla", 400), ("z3", 80)])
def test_bit_vectors(solver, count):
    if not process.installed(solver):
        pytest.skip(f"{solver} is not installed")
    assert not outcomes(lambda formula: BitVectors(formula, PATIENT, solver).attempt(60), count)[None]


@pytest.mark.parametrize(("rung", "count"), [(Integers, 160), (Lemmas, 160), (SecondOpinion, 30)])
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


def limited(seed):
    """A formula whose premises limit its inputs, and rule out overflows."""
    rng = random.Random(seed)
    grower = Grower(rng, rng.choice([3, 4]))
    x, y, _ = grower.symbols
    grower.keep(x * rng.randint(2, 4) + y)
    formula = grower.grow(rng.randint(3, 12)).formula()
    for a in (x, y, rng.choice(grower.terms)):
        test = rng.choice([t.ult, t.ult, t.sle, t.sge, t.ne, t.umul_overflow, t.smul_overflow, t.ssub_overflow])
        fact = test(a, grower.pick(a.width, a) if rng.random() < 0.4 else rng.randint(-2, 4))
        formula &= ~fact if fact.op.endswith("overflow") else fact
    return formula


def rewritten(seed):
    """That a term differs from itself with one part computed another way, which is sometimes wrong."""
    rng = random.Random(seed)
    grower = Grower(rng, 3)
    x, y, _ = grower.symbols
    old, new = rng.choice([(x ^ y, (x | y) & ~(x & y)), (t.udiv(x * y, y), x), (t.urem(x, y), x - t.sdiv(x, y) * y)])
    grower.keep(old)
    result = grower.grow(12).terms[-1]
    premise = rng.choice([t.TRUE, t.ne(y, 0) & ~t.umul_overflow(x, y)])
    return premise & t.ne(result, t.substitute([result], {old: new})[0])


@pytest.mark.parametrize(
    ("change", "formula_of"),
    [
        (normalise.in_context, limited),
        (within_limits, limited),
        (lambda formula: t.any_of(normalise.cases(formula)), limited),
        (lambda formula: cutting.merge_equal_values(formula, small_parts, math.inf), rewritten),
    ],
)
def test_normalising_keeps_the_models(change, formula_of):
    changed = 0
    for formula in map(formula_of, range(400)):
        if formula.value is None:
            simpler = change(formula)
            columns = everywhere([formula, simpler])
            assert columns[formula] == columns[simpler], formula
            changed += simpler is not formula
    assert changed >= 10


def test_a_polynomial_has_the_values_of_its_term():
    for seed in range(150):
        forms = normalise._Forms()
        polys = {term: forms.of(term) for term in Grower(random.Random(seed), 3).grow(20).terms if term.width > 1}
        columns = {term.id: column for term, column in everywhere(list(forms._forms)).items()}
        for term, poly in polys.items():
            for row, value in enumerate(columns[term.id]):
                total = sum(k * math.prod(columns[atom][row] for atom in m) for m, k in poly.terms.items())
                assert total % (1 << term.width) == value, term


def test_the_integer_encoding_loses_no_model():
    """A proof would be false if it lost them all, so the tests above seldom notice one that is lost."""
    for seed in range(400):
        formula = limited(seed)
        if formula.value is None and any((columns := everywhere([formula]))[formula]):
            row = random.Random(seed).choice([row for row, holds in enumerate(columns[formula]) if holds])
            script = IntegerScript(formula)
            for symbol in script.symbols:
                script.require(script.equal(script.value(symbol), columns[symbol][row]))
            assert process.solve("z3", script.text(), [], 60, math.inf).status == "sat", formula


def test_a_window_has_a_model_if_its_formula_has():
    for formula, has_model in formulas(400):
        goal, premises = normalise.goal_and_premises(formula)
        assert not has_model or small_parts(cutting.Windows(premises).around(goal, 3)) != "unsat", formula
