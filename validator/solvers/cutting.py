"""Large formulas, in which the two sides differ in a few places and share the rest."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import combinations

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.simplify.sums import linear
from foldproof.semantics.terms.traverse import outside_folds, rebuilt, replaced
from foldproof.validator.solvers.columns import Columns, evaluate, is_input
from foldproof.validator.solvers.normalise import goal_and_premises, is_connective

LEVELS = (0, 1, 2, 4)
MOST_UNSHARED = 100
MOST_PREMISES = 100
MOST_MISSES = 30
MOST_PASSES = 6
ROWS = 12
_ORDERS = ("eq", "ult", "slt")

Decider = Callable[[Term], str]
"""The status of a small formula, given little time."""


def _top(root: Term, most: int) -> list[Term]:
    """Terms with operands, the newest first. What two terms share is older than both, and so is reached last."""
    found: list[Term] = []
    seen, pending = {root}, [(0, root)]
    while pending and len(found) < most:
        _, term = heappop(pending)
        if term.args and term.op != "fold":
            found.append(term)
            for arg in set(term.args) - seen:
                heappush(pending, (-arg.id, arg))
            seen.update(term.args)
    return found


def _unshared(a: Term, b: Term, levels: int) -> list[Term]:
    """Terms come newest first, so all the users of one have been seen when its turn comes."""
    found: list[Term] = []
    sides, depth = {a: 1, b: 2}, {a: 0, b: 0}
    pending = sorted([(-a.id, a), (-b.id, b)])
    while pending and len(found) < MOST_UNSHARED:
        _, term = heappop(pending)
        below = depth[term] + (sides[term] == 3)
        if term.args and term.op != "fold" and below <= levels:
            found.append(term)
            for arg in term.args:
                if arg not in sides:
                    heappush(pending, (-arg.id, arg))
                sides[arg], depth[arg] = sides.get(arg, 0) | sides[term], min(depth.get(arg, below), below)
    return found


class Windows:
    """Small parts of a formula. If a part has no model, neither has the whole."""

    def __init__(self, premises: Iterable[Term]) -> None:
        self._about: dict[Term, list[tuple[Term, list[Term]]]] = defaultdict(list)
        for premise in premises:
            top = _top(premise, 4)
            for subject in {premise, *(arg for term in top for arg in term.args if arg.value is None)}:
                self._about[subject].append((premise, top))

    def around(self, goal: Term, size: int) -> Term:
        """The top of a goal, with the premises that speak of it."""
        (goal,), premises = self._cut([goal], _top(goal, size))
        return premises & goal

    def apart(self, a: Term, b: Term, levels: int) -> Term:
        """That two terms differ, given what they do not share and so many levels of what they do."""
        (a, b), premises = self._cut([a, b], _unshared(a, b, levels))
        return premises & t.ne(a, b)

    def _cut(self, roots: list[Term], inside: list[Term]) -> tuple[list[Term], Term]:
        """The terms below those inside become variables."""
        touched = dict.fromkeys(arg for term in inside for arg in term.args)
        premises = dict(about for term in touched for about in self._about.get(term, ())[:MOST_PREMISES])
        chosen = sorted(premises, key=lambda p: sum(a not in touched for term in premises[p] for a in term.args))
        chosen = chosen[: min(2 * len(inside), MOST_PREMISES)]
        opened = {*inside, *(term for premise in chosen for term in premises[premise])}
        done: dict[Term, Term] = {}
        for term in t.subterms([*roots, *chosen], opened.__contains__):
            cut = term.args and term not in opened
            done[term] = t.symbol(f"cut {len(done)}", term.width) if cut else rebuilt(term, done)
        return [done[root] for root in roots], t.all_of(done[premise] for premise in chosen)


def merge_equal_values(formula: Term, decide: Decider, deadline: float) -> Term:
    """Replace values of one side by values of the other that are provably equal. The formula keeps its models.

    What is computed from such a value then becomes the same term on both sides.
    """
    for _ in range(MOST_PASSES):
        before = formula
        for merge in (_Merger.merge_first_change, _Merger.merge_twins):
            merger = _Merger(formula, decide, deadline)
            if merger.goal.value is None and time.monotonic() < deadline:
                formula = merge(merger)
        if formula is before:
            break
    return formula


def _equations(goal: Term) -> list[Term]:
    """The comparisons of two computed values that a goal is made of."""
    skeleton = t.subterms([goal], is_connective)
    return [term for term in skeleton if term.op == "eq" and all(arg.value is None for arg in term.args)]


def _summands(equation: Term) -> list[Term]:
    """What an equation compares, the oldest first. Cancelling may have moved summands from one side to the other."""
    atoms = {atom for side in equation.args for atom in linear(side)[0] if atom.args}
    return sorted(atoms, key=lambda atom: atom.id)


def _older_side(equation: Term, columns: Columns) -> list[Term]:
    atoms = _summands(equation)
    return atoms[:1] + [a for a, b in combinations(atoms, 2) if columns.get(a) == columns.get(b)]


class _Merger:
    def __init__(self, formula: Term, decide: Decider, deadline: float) -> None:
        self._formula = formula
        self.goal, self._premises = goal_and_premises(formula)
        self._windows = [Windows([]), Windows(self._premises)]
        self._decide, self._deadline = decide, deadline
        self._misses: set[tuple[Term, Term]] = set()

    def _proved_equal(self, a: Term, b: Term, depths: Sequence[int] = LEVELS) -> bool:
        if a is b or len(self._misses) > MOST_MISSES or (a, b) in self._misses or time.monotonic() > self._deadline:
            return False
        parts = (window.apart(a, b, levels) for levels in depths for window in self._windows)
        if next((status for status in map(self._decide, parts) if status != "sat"), None) == "unsat":
            return True
        self._misses.add((a, b))
        return False

    def merge_twins(self) -> Term:
        """Twins agree on some random rows. If those rows are all alike, that says too little."""
        columns = _sample(outside_folds([self.goal, *self._premises]))
        older = [term for equation in _equations(self.goal) for term in _older_side(equation, columns)]
        base = dict.fromkeys(outside_folds([*self._premises, *older]))
        alike: dict[Hashable, list[Term]] = defaultdict(list)
        for term in base:
            if term in columns and not is_connective(term):
                alike[term.width, *columns[term]].append(term)
        done: dict[Term, Term] = {}
        for term in outside_folds([self.goal]):
            done[term] = new = term if term in base else rebuilt(term, done)
            if new not in base and new.args and not is_connective(new) and len(set(columns[term])) > 1:
                twins = alike.get((term.width, *columns[term]), [])
                if term.width == 1:  # Unrelated conditions often agree on a few rows.
                    twins = [twin for twin in twins if not set(twin.args).isdisjoint(new.args) and new.op in _ORDERS]
                twins = twins[:1] + twins[1:][-1:]
                done[term] = next((twin for twin in twins if self._proved_equal(twin, new)), new)
        return self._formula if done[self.goal] is self.goal else t.all_of(self._premises) & done[self.goal]

    def merge_first_change(self) -> Term:
        """A division may cancel only under premises that random rows seldom meet. Try the first on each side."""
        compared = [side for equation in _equations(self.goal)[-1:] for side in _summands(equation)]
        left, right = set(outside_folds(compared[:1])), set(outside_folds(compared[-1:]))
        ours, theirs = (
            sorted(filter(_divides, only), key=lambda term: term.id)[:2] for only in (left - right, right - left)
        )
        for term in [*ours, *theirs]:
            near = [arg for part in _top(term, 4) for arg in part.args]
            for other in dict.fromkeys([*near, t.const(0, term.width), *(ours if term in theirs else ())]):
                if other.width == term.width and self._proved_equal(term, other, LEVELS[:2]):
                    return t.eq(term, other) & replaced(self._formula, {term: other})
        return self._formula


def _divides(term: Term) -> bool:
    return term.op in ("udiv", "urem", "sdiv", "srem", "lshr", "ashr")


def _sample(terms: list[Term]) -> Columns:
    draw = random.Random(0).getrandbits
    inputs = {term: [draw(term.width) for _ in range(ROWS)] for term in filter(is_input, terms)}
    return evaluate(terms, inputs, ROWS)
