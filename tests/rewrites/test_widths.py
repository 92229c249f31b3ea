"""The provers for every width, against evaluation at given widths."""

import os
import random
import time
from functools import reduce
from itertools import product

import pytest

from foldproof.rewrites.widths import arithmetic, automaton
from foldproof.rewrites.widths.modulus import ModulusScript
from foldproof.rewrites.widths.open_terms import at_widths, count, tidy
from foldproof.rewrites.widths.positions import PositionScript
from foldproof.semantics import registry
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import IntType
from foldproof.semantics.program import Function, Scope
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.settings import Settings
from foldproof.semantics.terms.term import OpenWidth
from foldproof.semantics.values import Scalar
from foldproof.semantics.world import World
from foldproof.validator.solvers import process
from foldproof.validator.solvers.answers import Budget

ROUNDS = int(os.environ.get("FOLDPROOF_FUZZ", 1))
W, V = OpenWidth(0), OpenWidth(1)
LITERALS = (0, 1, -1, 2, 3, -2, 4, 5, 7, 8, -8, 12, 37, 256)
LINEAR = [t.Term.__add__, t.Term.__sub__, t.Term.__and__, t.Term.__or__, t.Term.__xor__, t.smin, t.umax]
SHIFTS = [t.shl, t.lshr, t.ashr]
OTHERS = [t.Term.__mul__, t.udiv, t.urem, t.sdiv, t.srem, t.umul_high, t.smul_high, *SHIFTS, *SHIFTS]
TESTS = [t.eq, t.eq, t.ult, t.slt, t.uadd_overflow, t.sadd_overflow, t.ssub_overflow]


class Terms:
    """The same seed gives the same term, whatever the widths are."""

    def __init__(self, seed, widths, linear):
        self.random, self.widths, self.linear = random.Random(seed), widths, linear

    def value(self, which, depth):
        pick, width = self.random.choice, self.widths[which]
        kind = pick(["leaf"] if depth == 0 else ["binary"] * 5 + ["literal", "not", "ite", "cast", "bool", "count"])
        if kind == "leaf":
            leaves = [t.symbol(f"{name}{which}", width) for name in "xxyy"]
            leaves += [t.const(pick(LITERALS), width), t.signed_min(width)]
            return pick(leaves if self.linear else [*leaves, t.width_of(width), t.width_of(width) - 1])
        if kind == "cast":
            return pick([t.zext, t.sext])(self.value(pick(range(len(self.widths))), depth - 1), width)
        if kind == "bool":
            return pick([t.zext, t.sext])(self.condition(depth - 1), width)
        a = self.value(which, depth - 1)
        if kind == "literal" and not self.linear and pick([False, True]):
            divided = pick([t.udiv, t.urem, t.sdiv, t.srem])(a, pick([2, 4, 8]))
            return pick([divided, divided, a & (a - 1), a & (a + 1), a & -a])
        if kind == "literal":
            return pick([t.Term.__mul__, t.Term.__and__, *SHIFTS])(a, pick([0, 1, 2, 3, 4, 5]))
        if kind == "not" or (kind == "count" and self.linear):
            return ~a
        if kind == "count":
            return pick([t.ctpop, t.ctlz, t.cttz])(a)
        b = self.value(which, pick(range(depth)))
        if kind == "ite":
            return t.ite(self.condition(depth - 1), a, b)
        return pick(LINEAR if self.linear else LINEAR + OTHERS)(a, b)

    def condition(self, depth):
        pick = self.random.choice
        which = pick(range(len(self.widths)))
        kind, width = pick(["test"] * 6 + ["width", "widths", "amount", "power"]), self.widths[which]
        if kind == "width":
            return pick([t.eq, t.slt, t.sgt])(count(width), pick([1, 2, 3, 4]))
        if kind == "widths":
            return pick([t.eq, t.slt])(count(width), count(pick(self.widths)))
        if kind == "amount":
            return pick([t.eq, t.ult, t.slt])(t.const(pick(LITERALS), width), t.width_of(width) - pick([0, 1]))
        if kind == "power" and not self.linear and pick([False, True]):
            counted = pick([t.ctlz, t.cttz])
            return t.eq(counted(self.value(which, depth)), counted(self.value(which, 0)))
        if kind == "power":
            return t.eq(t.ctpop(self.value(which, depth)), 1)
        tests = TESTS if self.linear else [*TESTS, t.umul_overflow, t.smul_overflow]
        return pick(tests)(self.value(which, depth), self.value(which, pick(range(depth + 1))))


def model_of(values):
    return t.Model({name: t.Table(default=value) for name, value in values.items()})


def true_statement(seed, depths):
    """An open formula that holds at known widths and values, and that names them, so that no other way is left."""
    generator = random.Random(seed)
    sizes = [generator.choice([1, 1, 2, 2, 3, 4, 5, 7]) for _ in range(2)]
    known = {f"{name}{n}": generator.choice([0, 1, -1, 2, generator.getrandbits(7)]) for name in "xy" for n in range(3)}

    def parts(widths):
        terms = Terms(seed, [*widths, 4], linear=False)
        return [terms.value(0, depths[0]), terms.condition(depths[1])]

    widths = dict(zip("012", [*sizes, 4], strict=True))
    values = model_of({name: value % (1 << widths[name[1]]) for name, value in known.items()}).values(parts(sizes))
    facts = [t.eq(term, value) for term, value in zip(parts([W, V]), values, strict=True)]
    facts += [t.eq(symbol, known[symbol.data]) for symbol in t.symbols(facts)]
    facts += [t.eq(count(width), size) for width, size in zip((W, V), sizes, strict=True)]
    order = sorted(zip((*sizes, 4), range(3), (W, V, 4), strict=True))
    facts += [t.slt(count(a), count(b)) for (m, _, a), (n, _, b) in product(order, repeat=2) if m < n]
    formula = tidy(t.all_of(facts))
    assert model_of({name: value % (1 << widths[name[1]]) for name, value in known.items()}).value(
        at_widths(formula, {W: sizes[0], V: sizes[1]})
    )
    return formula


@pytest.mark.parametrize("encoder", [ModulusScript, PositionScript])
def test_no_lemma_denies_a_true_statement(encoder):
    answers = []
    for seed in range(25 * ROUNDS):
        text = encoder(true_statement(seed, (2, 2))).text()
        answers.append(process.solve("z3", text, [], 0.2, time.monotonic() + 30).status)
        assert answers[-1] in ("sat", "unknown"), seed
    assert answers.count("sat") >= len(answers) // 4


def test_the_automaton_denies_no_true_statement():
    decided = 0
    for seed in range(120 * ROUNDS):
        try:
            assert automaton.satisfying_widths(true_statement(seed, (2, 0)), float("inf"), 2000) is not None, seed
            decided += 1
        except OutOfBudget:
            pass
    assert decided >= 30 * ROUNDS


def test_simplifying_around_open_widths_keeps_the_meaning():
    """A term of fixed width is simplified as it is made, although an extension inside it may turn out to truncate."""
    generator = random.Random(0)
    for seed in range(600 * ROUNDS):
        sizes = [generator.choice([1, 2, 3, 4, 5, 9]) for _ in range(2)]

        def build(widths, seed=seed):
            terms = Terms(seed, [*widths, 4, 2], linear=False)
            a, b = (terms.random.choice([t.zext, t.sext])(terms.value(0, 0), 4) for _ in range(2))
            wide = terms.random.choice([t.zext, t.sext])(terms.random.choice(LINEAR + OTHERS)(a, b), 8)
            parts = [terms.value(2, 3), terms.random.choice(TESTS)(a, b), t.extract(wide, seed % 5, 2), t.ult(a, 2)]
            return reduce(t.concat, parts)

        open, closed = at_widths(build([W, V]), {W: sizes[0], V: sizes[1]}), build(sizes)
        model = model_of({each.data: generator.getrandbits(each.width) for each in t.symbols([open, closed])})
        assert model.value(open) == model.value(closed), seed


@pytest.mark.parametrize("dialect", ["arith", "index", "math", "llvm", "spirv"])
def test_an_op_means_at_an_open_width_what_it_means_at_each(dialect):
    def outcome(name, arity, width):
        function = Function(Op("func.func"), Scope(Op("builtin.module")))
        run = Run(World(Settings(), 64), SOURCE, function)
        operands = [Scalar(t.symbol(f"x{n}", width)) for n in range(arity)]
        values = run.apply(name, operands, [IntType(width)] * arity, [IntType(width)])
        return [t.any_of(each.holds for each in run.ub), *(part for v in values for part in (v.poison, v.bits))]

    generator, compared = random.Random(0), 0
    for name, arity in product((name for name in registry.supported() if name.startswith(f"{dialect}.")), (1, 2, 3)):
        try:
            open, closed = outcome(name, arity, W), {width: outcome(name, arity, width) for width in (1, 2, 5, 16)}
        except Exception:  # It takes other operands, or says that it needs a width.
            continue
        compared += 1
        for width, wanted in closed.items():
            found = [at_widths(term, {W: width}) for term in open]
            for _ in range(8):
                model = model_of({f"x{n}": generator.getrandbits(generator.choice([1, width])) for n in range(arity)})
                assert model.values(found) == model.values(wanted), (name, width)
    assert compared >= 4


def satisfiable(formula):
    symbols = t.symbols([formula])
    for values in product(*(range(1 << symbol.width) for symbol in symbols)):
        if model_of({symbol.data: value for symbol, value in zip(symbols, values, strict=True)}).value(formula):
            return True
    return False


def test_the_automaton_finds_exactly_the_narrowest_width():
    outcomes = set()
    for seed in range(100 * ROUNDS):

        def formula(width, seed=seed):
            terms = Terms(seed, [width], linear=True)
            return terms.condition(2) & ~terms.condition(1) & terms.condition(1)

        try:
            found = automaton.satisfying_widths(tidy(formula(W)), float("inf"), 10_000)
        except OutOfBudget:
            continue
        narrowest = next((width for width in (1, 2, 3) if satisfiable(formula(width))), None)
        width = found and found.get(W, 1) if found != {} else 1
        assert width == narrowest or (narrowest is None and width > 3), seed
        outcomes.add(narrowest)
    assert outcomes == {None, 1, 2, 3}


x, y, s = (t.symbol(name, W) for name in "xys")


@pytest.mark.parametrize(
    ("claim", "twin"),
    [
        (t.eq(x * (y + s), x * y + x * s), t.eq(x * (y + s), x * y + s)),
        (t.eq(t.urem(x, y), x - t.udiv(x, y) * y), t.eq(t.srem(x, y), x - t.udiv(x, y) * y)),
        (t.eq(t.lshr(t.shl(x, s), s), x & t.lshr(t.const(-1, W), s)), t.eq(t.ashr(t.shl(x, s), s), x)),
        (t.eq(t.shl(x & y, s), t.shl(x, s) & t.shl(y, s)), t.eq(t.lshr(x + y, s), t.lshr(x, s) + t.lshr(y, s))),
        (t.eq(t.eq(t.ctpop(x), 0), t.eq(x, 0)), t.eq(t.eq(t.ctlz(x), 0), t.eq(x, 0))),
    ],
)
def test_arithmetic_proves_a_claim_and_not_its_twin(claim, twin):
    assert arithmetic.satisfying_widths(tidy(~claim), Budget(time.monotonic() + 60)) is None
    assert arithmetic.satisfying_widths(tidy(~twin), Budget(time.monotonic() + 60)) is not None
