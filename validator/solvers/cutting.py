"""Large formulas, in which the two sides differ in a few places and share the rest."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.traverse import outside_folds, rebuilt
from foldproof.validator.solvers.columns import Columns, evaluate, is_input
from foldproof.validator.solvers.normalise import goal_and_premises

WINDOWS = (5, 8, 12, 20, 40, 100)
MOST_PREMISES = 100
MOST_MISSES = 30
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
    """Replace each value of one side by a value of the other that is provably equal, from the inputs on.

    What is computed from it then becomes the same term on both sides. The formula keeps its models.
    """
    goal, premises = goal_and_premises(formula)
    terms = outside_folds([goal])
    skeleton = t.subterms([goal], lambda term: term.width == 1 and term.op in ("and", "or", "not", "xor", "ite"))
    older = [min(term.args, key=lambda arg: arg.id) for term in skeleton if term.op == "eq"]
    base = _Base(outside_folds([*premises, *older]), _sample(outside_folds([goal, *premises])))
    windows = [Windows([]), Windows(premises)]
    done: dict[Term, Term] = {}
    misses: set[tuple[Term, Term]] = set()

    def proved_equal(ours: Term, theirs: Term) -> bool:
        if len(misses) > MOST_MISSES or (ours, theirs) in misses or time.monotonic() > deadline:
            return False
        parts = (window.around(t.ne(ours, theirs), size) for size in WINDOWS for window in windows)
        if next((status for status in map(decide, parts) if status != "sat"), None) == "unsat":
            return True
        misses.add((ours, theirs))
        return False

    for term in terms:
        done[term] = new = term if term in base.terms else rebuilt(term, done)
        if new in base.terms or not new.args or new.op == "fold":
            continue
        twin = next((twin for twin in base.twins(term) if proved_equal(twin, new)), None)
        if twin is None:
            twin = next((user for user, *pair in base.relatives(term, new) if proved_equal(*pair)), new)
        done[term] = twin
    return formula if done[goal] is goal else t.all_of(premises) & done[goal]


def _sample(terms: list[Term]) -> Columns:
    """Random rows, some of them of small values, on which flagged arithmetic does not overflow."""
    draw = random.Random(0).getrandbits
    inputs = {
        term: [draw(term.width if row % 4 else min(term.width, 4)) for row in range(ROWS)]
        for term in filter(is_input, terms)
    }
    return evaluate(terms, inputs, ROWS)


class _Base:
    """The values of one side, indexed by what they compute on random rows and by how they are built."""

    def __init__(self, terms: list[Term], columns: Columns) -> None:
        self.terms = set(terms)
        self._columns = columns
        self._by_value: dict[Hashable, list[Term]] = defaultdict(list)
        self._by_shape: dict[Hashable, Term] = {}
        for term in terms:
            self._by_value[term.width, *self._columns[term]].append(term)
            if term.op != "fold":
                self._by_shape.update((shape, term) for shape, _ in _shapes(term))

    def twins(self, term: Term) -> list[Term]:
        """Terms that agree with one on every row. If the rows are all alike, that says too little."""
        column = self._columns[term]
        found = self._by_value.get((term.width, *column), []) if len(set(column)) > 1 else []
        return [] if term.width == 1 and len(found) > 1 else found[:1] + found[1:][-1:]

    def relatives(self, term: Term, new: Term) -> Iterator[tuple[Term, Term, Term]]:
        """Terms that differ from `new` in one operand, with both operands. They may be equal under the premises."""
        for shape, theirs in _shapes(new):
            user = self._by_shape.get(shape)
            if user is None or theirs in self.terms or len(new.args) < 2 or user.width == 1:
                continue
            if any(a == b for a, b in zip(self._columns[user], self._columns[term], strict=True)):
                yield user, dict(_shapes(user))[shape], theirs


_COMMUTATIVE = ("add", "mul", "and", "or", "xor", "eq")


def _shapes(term: Term) -> Iterator[tuple[Hashable, Term]]:
    """The term with a hole in place of each operand, and that operand."""
    for place, arg in enumerate(term.args):
        if arg.value is None:
            others = term.args[:place] + term.args[place + 1 :]
            yield (term.op, term.data, term.width, arg.width, others, term.op in _COMMUTATIVE or place), arg
