"""Every simplification gives a term equal to the one asked for: exhaustively when narrow, and by a solver when wide."""

import math
import random

import pytest
from random_terms import Grower, everywhere

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, bounds
from foldproof.semantics.terms.term import OpenWidth, make, node
from foldproof.validator.solvers import process
from foldproof.validator.solvers.smtlib import Script


def steps(seed, width, count, variables):
    """Pairs of an operator applied as given, and as simplified."""
    grower = Grower(random.Random(seed), width, variables, flags=3 if width == 1 else 1)
    for _ in range(count):
        step = grower.step()
        yield node(*step), grower.keep(make(*step))


def differ(pairs):
    """Whether a solver finds an input on which the two terms of some pair differ. Nothing here is simplified."""
    formula = FALSE
    for a, b in pairs:
        formula = node("or", (formula, node("not", (node("eq", (a, b), 1),), 1)), 1)
    solver = "bitwuzla" if process.installed("bitwuzla") else "z3"
    return {"sat": True, "unsat": False}[process.solve(solver, Script(formula).text(), [], 60, math.inf).status]


@pytest.mark.parametrize(("width", "variables"), [(1, 3), (2, 3), (3, 2), (4, 2), (6, 1)])
def test_random_operators_and_their_bounds_on_every_input(width, variables):
    for seed in range(250):
        pairs = list(steps(seed, width, 30, variables))
        columns = everywhere([term for pair in pairs for term in pair])
        for given, simplified in pairs:
            assert (given.width, columns[given]) == (simplified.width, columns[simplified]), (given, simplified)
        for term, column in columns.items():
            (low, high), (least, most) = bounds.unsigned(term), bounds.signed(term)
            for value in set(column):
                assert low <= value <= high and least <= t.to_signed(value, term.width) <= most, term
                assert not value & ~bounds.possible_ones(term), term


def test_random_operators_against_a_solver():
    for seed in range(150):
        pairs = [(a, b) for a, b in steps(seed, 5, 12, 2) if a is not b]
        assert not differ(pairs), pairs


def test_the_solver_would_notice():
    x = t.symbol("x", 8)
    assert differ([(t.sdiv(x, 2), t.ashr(x, 1))])


def rewrites(w):
    """An operator on simplified operands, and the term that it must give."""
    x, y, z = (t.symbol(name, w) for name in "xyz")
    p, q, r = (t.symbol(name, 1) for name in "pqr")
    i, j = t.symbol("i", 2), t.symbol("j", 1)
    row, column, k = t.zext(i, w), t.zext(j, w), lambda value: t.const(value, w)
    wide, half = 2 * w, w // 2
    return [
        (("add", (x + y, z), w), x + (z + y)),
        (("sub", (x + y + 3, x + 1), w), y + 2),
        (("sub", (k(-1), x), w), ~x),
        (("mul", (x + 1, k(4)), w), t.shl(x, 2) + 4),
        (("mul", (x * 3, -y), w), x * y * -3),
        (("eq", (x + y + 1, y + x + 2), 1), FALSE),
        (("eq", (x - y, k(0)), 1), t.eq(x, y)),
        (("eq", (x * 3, k(6)), 1), t.eq(x, 2)),
        (("eq", (x * 2, y * 4 + 1), 1), node("eq", (x * 2, y * 4 + 1), 1)),
        (("eq", (x * 2 + y, y + 1), 1), FALSE),
        (("eq", (x, t.sext(t.zext(x, half), w)), 1), t.sge(x, -1 << (half - 1)) & t.slt(x, 1 << (half - 1))),
        (("eq", (x, t.lshr(t.shl(x, 2), 2)), 1), t.ult(x, 1 << (w - 2))),
        (("ult", (row + 1, row + 2), 1), TRUE),
        (("ult", (t.udiv(x, 3), k(2)), 1), t.ult(x, 6)),
        (("slt", (t.sext(x, wide), t.sext(y, wide)), 1), t.slt(x, y)),
        (("or", (p | q, r | p), 1), (r | q) | p),
        (("and", (~(p | q | r), q | p), 1), FALSE),
        (("and", (p, p | q), 1), p),
        (("and", (~p, ~q), 1), ~(p | q)),
        (("and", (x ^ 8, k(7)), w), x & 7),
        (("and", ((x & 6) | 8, k(3)), w), x & 2),
        (("xor", (x ^ y ^ 5, ~x), w), y ^ ~5),
        (("udiv", (row * 3 + column, k(3)), w), row),
        (("urem", (row * 3 + column, k(3)), w), column),
        (("lshr", (row * 2 + column, k(1)), w), row),
        (("udiv", (t.udiv(x, 3), k(3)), w), t.udiv(x, 9)),
        (("urem", (t.urem(x, 6), k(3)), w), t.urem(x, 3)),
        (("udiv", (t.zext(x, wide), t.const(3, wide)), wide), t.zext(t.udiv(x, 3), wide)),
        (("ite", (t.slt(y, x), y, x), w), t.smin(x, y)),
        (("ite", (t.slt(k(3), x), k(3), x), w), t.smin(x, k(3))),
        (("sext", (t.extract(t.ashr(x, w - 2) * t.ashr(y, w - 1), 0, 3),), w), t.ashr(x, w - 2) * t.ashr(y, w - 1)),
        (("extract", (t.zext(x, wide) * t.zext(y, wide),), w, w), t.umul_high(x, y)),
        (("extract", (t.sext(x, wide) + t.sext(y, wide),), w, 0), x + y),
        (("concat", (t.extract(x, 2, w - 2), t.extract(x, 0, 2)), w), x),
        (("concat", (t.extract(x, 2, 2), t.concat(t.extract(x, 0, 2), i)), 6), t.concat(t.extract(x, 0, 4), i)),
    ]


@pytest.mark.parametrize("width", [4, 32])
def test_rewrites_happen_and_are_right(width):
    for step, expected in rewrites(width):
        assert make(*step) is expected, step
        if width == 4:
            columns = everywhere([node(*step), expected])
            assert columns[node(*step)] == columns[expected], step
        elif "div" not in repr(step) and "rem" not in repr(step) and step[0] != "mul":
            assert not differ([(node(*step), expected)]), step


@pytest.mark.parametrize("op", ["and", "or", "xor", "add", "sub"])
def test_chains_longer_than_a_form_stay_right(op):
    rng = random.Random(op)
    x, y = t.symbol("x", 3), t.symbol("y", 3)
    atoms = [t.udiv(x + k, y + m) for k in range(5) for m in range(5)]
    given = simplified = x
    for _ in range(60):
        atom = rng.choice(atoms) ^ rng.choice([0, 0, -1])
        given, simplified = node(op, (given, atom), 3), make(op, (simplified, atom), 3)
        columns = everywhere([given, simplified])
        assert columns[given] == columns[simplified]


def test_a_deep_term_needs_no_deep_recursion():
    x = term = t.symbol("x", 32)
    for number in range(3000):
        term = t.ite(t.symbol(f"c{number}", 1), t.const(number, 32), term) if number % 50 else (term ^ x) + 1
    assert t.eq(term, 1 << 20).value is None
    assert t.extract(term, 0, 8).width == 8


def test_open_widths_are_left_alone():
    x = t.symbol("x", OpenWidth(0))
    assert (x - x).op == "sub"
    assert t.eq(t.zext(x, 8), t.sext(x, 8)).op == "eq"


def test_conjuncts_see_through_de_morgan():
    p, q, r = (t.symbol(name, 1) for name in "pqr")
    assert set(t.conjuncts(~p & q & ~r)) == {~p, q, ~r}
    assert set(t.disjuncts(~p | q)) == {~p, q}
