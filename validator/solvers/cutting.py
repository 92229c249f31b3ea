"""Large formulas, in which the two sides differ in a few places and share the rest."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heappop, heappush

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.traverse import outside_folds, rebuilt, replaced
from foldproof.validator.solvers.columns import Columns, evaluate, is_input
from foldproof.validator.solvers.normalise import goal_and_premises

WINDOWS = (5, 8, 12, 20, 40, 100)
MOST_PREMISES = 100
MOST_MISSES = 30
MOST_PASSES = 6
ROWS = 12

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


class Windows:
    """Small parts of a formula. If a part has no model, neither has the whole."""

    def __init__(self, premises: Iterable[Term]) -> None:
        self._about: dict[Term, list[tuple[Term, list[Term]]]] = defaultdict(list)
        for premise in premises:
            top = _top(premise, 4)
            for subject in {premise, *(arg for term in top for arg in term.args if arg.value is None)}:
                self._about[subject].append((premise, top))

    def around(self, goal: Term, size: int) -> Term:
        """The top of a goal, with the premises that speak of it. The terms below become variables."""
        inside = _top(goal, size)
        touched = dict.fromkeys(arg for term in inside for arg in term.args)
        premises = dict(about for term in touched for about in self._about.get(term, ())[:MOST_PREMISES])
        chosen = sorted(premises, key=lambda p: sum(a not in touched for term in premises[p] for a in term.args))
        chosen = chosen[: min(2 * size, MOST_PREMISES)]
        opened = {*inside, *(term for premise in chosen for term in premises[premise])}
        done: dict[Term, Term] = {}
        for term in t.subterms([goal, *chosen], opened.__contains__):
            cut = term.args and term not in opened
            done[term] = t.symbol(f"cut {len(done)}", term.width) if cut else rebuilt(term, done)
        return t.all_of(done[term] for term in (goal, *chosen))


def merge_equal_values(formula: Term, decide: Decider, deadline: float) -> Term:
    """Replace values of one side by values of the other that are provably equal. The formula keeps its models.

    What is computed from such a value then becomes the same term on both sides.
    """
    for _ in range(MOST_PASSES):
        before = formula
        for merge in (_Merger.merge_first_change, _Merger.merge_twins):
            merger = _Merger(formula, decide, deadline)
            if _equations(merger.goal) and time.monotonic() < deadline:
                formula = merge(merger)
        if formula is before:
            break
    return formula


def _equations(goal: Term) -> list[Term]:
    """The comparisons of two computed values that a goal is made of."""
    skeleton = t.subterms([goal], lambda term: term.width == 1 and term.op in ("and", "or", "not", "xor", "ite"))
    return [term for term in skeleton if term.op == "eq" and all(arg.value is None for arg in term.args)]


class _Merger:
    def __init__(self, formula: Term, decide: Decider, deadline: float) -> None:
        self._formula = formula
        self.goal, self._premises = goal_and_premises(formula)
        self._windows = [Windows([]), Windows(self._premises)]
        self._decide, self._deadline = decide, deadline
        self._misses: set[tuple[Term, Term]] = set()

    def _proved_equal(self, a: Term, b: Term, sizes: Sequence[int] = WINDOWS) -> bool:
        if len(self._misses) > MOST_MISSES or (a, b) in self._misses or time.monotonic() > self._deadline:
            return False
        parts = (window.around(t.ne(a, b), size) for size in sizes for window in self._windows)
        if next((status for status in map(self._decide, parts) if status != "sat"), None) == "unsat":
            return True
        self._misses.add((a, b))
        return False

    def merge_twins(self) -> Term:
        """Twins agree on some random rows. If those rows are all alike, that says too little."""
        older = [min(term.args, key=lambda arg: arg.id) for term in _equations(self.goal)]
        base = dict.fromkeys(outside_folds([*self._premises, *older]))
        columns = _sample(outside_folds([self.goal, *self._premises]))
        alike: dict[Hashable, list[Term]] = defaultdict(list)
        for term in base:
            alike[term.width, *columns[term]].append(term)
        done: dict[Term, Term] = {}
        for term in outside_folds([self.goal]):
            done[term] = new = term if term in base else rebuilt(term, done)
            if new not in base and new.args and len(set(columns[term])) > 1:
                twins = alike.get((term.width, *columns[term]), [])
                twins = [] if term.width == 1 and len(twins) > 1 else twins[:1] + twins[1:][-1:]
                done[term] = next((twin for twin in twins if self._proved_equal(twin, new)), new)
        return self._formula if done[self.goal] is self.goal else t.all_of(self._premises) & done[self.goal]

    def merge_first_change(self) -> Term:
        """A division may cancel only under premises that random rows seldom meet. Try the first on each side."""
        left, right = (set(outside_folds([side])) for side in _equations(self.goal)[-1].args)
        ours, theirs = (
            sorted(filter(_divides, only), key=lambda term: term.id)[:2] for only in (left - right, right - left)
        )
        for term in [*ours, *theirs]:
            near = [arg for part in _top(term, 4) for arg in part.args]
            for other in dict.fromkeys([*near, t.const(0, term.width), *(ours if term in theirs else ())]):
                if other.width == term.width and self._proved_equal(term, other, WINDOWS[:2]):
                    return replaced(self._formula, {term: other}) & t.eq(term, other)
        return self._formula


def _divides(term: Term) -> bool:
    return term.op in ("udiv", "urem", "sdiv", "srem", "lshr", "ashr")


def _sample(terms: list[Term]) -> Columns:
    draw = random.Random(0).getrandbits
    inputs = {term: [draw(term.width) for _ in range(ROWS)] for term in filter(is_input, terms)}
    return evaluate(terms, inputs, ROWS)
