"""Seeded random terms, and their values on every input."""

import itertools

from foldproof.semantics import terms as t
from foldproof.semantics.terms.term import make
from foldproof.validator.solvers.columns import evaluate

ARITHMETIC = ["add", "sub", "mul", "and", "or", "xor"] * 3 + ["udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr"] * 2
ARITHMETIC += ["umul_high", "smul_high"]
COMPARISONS = ["eq", "ult", "slt"] * 4 + [f"{op}_overflow" for op in ("uadd", "sadd", "ssub", "umul", "smul")]


class Grower:
    """Grows terms over a few variables, often reusing parts, so that simplifications find something to match."""

    def __init__(self, rng, width, variables=2, flags=1):
        self.rng, self.width = rng, width
        self.symbols = [t.symbol(f"x{i}", width) for i in range(variables)]
        self.symbols += [t.symbol(f"p{i}", 1) for i in range(flags)]
        self.terms = list(self.symbols)

    def constant(self, width):
        rng = self.rng
        power = 1 << rng.randrange(width)
        return t.const(rng.choice([0, 1, -1, 2, 3, power, power, power - 1, -power, rng.getrandbits(width)]), width)

    def pick(self, width, near=None):
        """A term of this width: often a recent one, or a part of `near`."""
        rng = self.rng
        pool = t.subterms([near])[-5:] if near is not None and rng.random() < 0.4 else self.terms
        pool = [term for term in pool if term.width == width]
        if not pool or (near is not None and rng.random() < 0.3):
            return self.constant(width)
        return rng.choice(pool[-3:] if rng.random() < 0.5 else pool)

    def step(self):
        """An operator with its operands, width and data."""
        rng = self.rng
        a = self.pick(rng.choice(self.terms[-4:] + self.symbols).width)
        width, kind = a.width, rng.random()
        b = self.pick(width, a)
        pair = (a, b) if rng.random() < 0.8 else (b, a)
        wider = rng.choice([self.width, 2 * self.width, width + 1])
        if kind < 0.45:
            return rng.choice(ARITHMETIC), pair, width, None
        if kind < 0.63:
            return rng.choice(COMPARISONS), pair, 1, None
        if kind < 0.75:
            condition = self.pick(1)
            if len(condition.args) == 2 and rng.random() < 0.5:
                pair = tuple(arg - 1 if arg.value and rng.random() < 0.5 else arg for arg in condition.args)
                pair = pair[:: rng.choice([1, -1])]
            return "ite", (condition, *pair), pair[0].width, None
        if kind < 0.84 and width < wider <= 2 * self.width:
            return rng.choice(["zext", "sext"]), (a,), wider, None
        if kind < 0.93 and width > 1:
            size = rng.choice([width // 2, rng.randrange(1, width)])
            return "extract", (a,), size, rng.choice([0, width - size, rng.randint(0, width - size)])
        if kind < 0.95 and width <= self.width:
            return "concat", pair, 2 * width, None
        return rng.choice(["not"] * 6 + ["ctpop", "ctlz", "cttz"]), (a,), width, None

    def keep(self, term):
        if term.value is None:
            self.terms.append(term)
        return term

    def grow(self, steps):
        for _ in range(steps):
            self.keep(make(*self.step()))
        return self

    def formula(self):
        """A condition with premises, like those that refinement asks about. About half can be true."""
        rng = self.rng
        a = rng.choice(self.terms[-3:])
        premises = [self.pick(1) if rng.random() < 0.5 else ~self.pick(1) for _ in range(rng.randrange(4))]
        b = rng.choice(self.terms[-6:])
        premises.append(make(rng.choice(COMPARISONS), (b, self.pick(b.width, b)), 1))
        return t.all_of(premises) & (t.ne(a, self.pick(a.width)) | (self.pick(1) & self.pick(1)))


def everywhere(roots):
    """The column of each subterm, over all values of the symbols."""
    symbols = t.symbols(roots)
    rows = list(itertools.product(*[range(1 << symbol.width) for symbol in symbols]))
    return evaluate(t.subterms(roots), dict(zip(symbols, map(list, zip(*rows, strict=True)), strict=True)), len(rows))
