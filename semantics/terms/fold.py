"""A reduction as one term: a state of several terms, stepped a number of times.

`fold[level](count, *initial, *stepped)` is the first component of the state after `count` steps. In `stepped`,
`bound(level, 0)` is the number of the step and `bound(level, 1 + j)` is component j. A fold's level is one above that
of any fold inside it, so equal bodies give equal terms and no variable is captured.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import clock
from foldproof.semantics.terms.bitvectors import any_of, eq, ite, ne
from foldproof.semantics.terms.simplify.logic import disjuncts
from foldproof.semantics.terms.term import FALSE, OPERATORS, TRUE, Operator, Term, const, function_of, make, node
from foldproof.semantics.terms.traverse import substitute, subterms

MOST_STEPS = 1 << 26
"""A longer fold is not evaluated."""


def bound(level: int, slot: int, width: int) -> Term:
    return node("bound", (), width, (level, slot), 1 << level)


def fold(
    count: Term, step: Term, state: Sequence[Term], initial: Sequence[Term], stepped: Sequence[Term]
) -> list[Term]:
    """Bind the variables `step` and `state` in `stepped`. Each result keeps only the components that it depends on."""
    unchanged = {old: first for old, first, new in zip(state, initial, stepped, strict=True) if old is new}
    stepped = [new if old is new else substitute([new], unchanged)[0] for old, new in zip(state, stepped, strict=True)]
    uses = [set(subterms([term])) for term in stepped]

    def sources(term: Term) -> list[int]:
        """The components that a term depends on, over any number of steps."""
        used = set(subterms([term]))
        needed = [k for k, variable in enumerate(state) if variable in used]
        for j in needed:
            needed += [k for k, variable in enumerate(state) if k not in needed and variable in uses[j]]
        return needed

    def closed(wanted: int, first: Term, later: Term, needed: list[int]) -> Term:
        others = [j for j in needed if j != wanted]
        variables = [step, state[wanted], *(state[j] for j in others)]
        return _closed(count, variables, [first, *(initial[j] for j in others)], [later, *(stepped[j] for j in others)])

    def ever(wanted: int, cause: Term) -> Term:
        if sources(cause) or step in subterms([cause]):
            return closed(wanted, FALSE, state[wanted] | cause, sources(cause))
        return ne(count, 0) & cause

    def result(wanted: int) -> Term:
        """A flag that stays set is split into one fold for each thing that sets it."""
        flag, later = state[wanted], stepped[wanted]
        if flag.width == 1 and substitute([later], {flag: TRUE})[0] is TRUE:
            (causes,) = substitute([later], {flag: FALSE})
            if wanted not in sources(causes):
                return initial[wanted] | any_of(ever(wanted, cause) for cause in disjuncts(causes))
        return closed(wanted, initial[wanted], later, sources(later))

    return list(map(result, range(len(state))))


def _closed(count: Term, variables: Sequence[Term], initial: Sequence[Term], stepped: Sequence[Term]) -> Term:
    level = 1 + max((term.data for term in subterms(stepped) if term.op == "fold"), default=0)
    names = {old: bound(level, slot, old.width) for slot, old in enumerate(variables) if old.value is None}
    return make("fold", (count, *initial, *substitute(stepped, names)), initial[0].width, level)


def parts(term: Term) -> tuple[Term, tuple[Term, ...], tuple[Term, ...]]:
    """The count, the initial state and the stepped state."""
    size = len(term.args) // 2
    return term.args[0], term.args[1 : 1 + size], term.args[1 + size :]


def _variables(term: Term) -> list[Term]:
    return [bound(term.data, slot, arg.width) for slot, arg in enumerate(term.args[: 1 + len(term.args) // 2])]


def step_from(term: Term, step: Term, state: Sequence[Term]) -> list[Term]:
    """The state after one step of a fold."""
    return substitute(parts(term)[2], dict(zip(_variables(term), (step, *state), strict=True)))


def _simplify(args: tuple[Term, ...], width: int, level: int) -> Term:
    count, size = args[0], len(args) // 2
    free = 0
    for place, arg in enumerate(args):
        free |= arg.free & ~(1 << level) if place > size else arg.free
    term = node("fold", args, width, level, free)
    _, initial, stepped = parts(term)
    variables = _variables(term)
    if count.value == 0 or stepped[0] is variables[1]:
        return initial[0]
    if count.value == 1 or set(variables[1:]).isdisjoint(_inside(term, stepped[:1])):
        return ite(eq(count, 0), initial[0], step_from(term, count - 1, initial)[0])
    return term if free else const(Evaluator().function(term)(*[arg.value for arg in operands(term)]), width)


def _inside(term: Term, roots: Sequence[Term]) -> list[Term]:
    """What one step computes, and the terms that it needs for that, operands first."""
    seen, pending = set(roots), list(roots)
    for part in pending:
        if part.free >> term.data & 1:
            fresh = [arg for arg in dict.fromkeys(operands(part)) if arg not in seen]
            seen.update(fresh)
            pending += fresh
    return sorted(seen, key=lambda part: part.id)


def operands(term: Term) -> tuple[Term, ...]:
    """A term's operands. Those of a fold are its count, its initial state and what is the same in all its steps."""
    return _captures(term) if term.op == "fold" else term.args


@lru_cache(maxsize=1024)
def _captures(term: Term) -> tuple[Term, ...]:
    count, initial, stepped = parts(term)
    return (count, *initial, *(part for part in _inside(term, stepped) if not part.free >> term.data & 1))


class Evaluator:
    """Runs folds on numbers, or on None for one that is not known. An inner fold runs once for each set of operands."""

    def __init__(self) -> None:
        self._functions: dict[Term, Callable[..., Any]] = {}

    def meaning(self, term: Term) -> Callable[..., Any]:
        """What an operator other than `fold` computes."""
        return function_of(term.op, term.width, term.args[0].width, term.data)

    def function(self, term: Term) -> Callable[..., Any]:
        """From the values of `operands(term)` to the term's."""
        if term not in self._functions:
            self._functions[term] = cache(self._loop(term)) if term.op == "fold" else self.meaning(term)
        return self._functions[term]

    def _loop(self, term: Term) -> Callable[..., Any]:
        stepped, variables = parts(term)[2], _variables(term)
        size = len(stepped)
        computed = [part for part in _inside(term, stepped) if part.args and part.free >> term.data & 1]
        slots = {part: slot for slot, part in enumerate([*variables, *operands(term)[1 + size :], *computed])}
        program = [(slots[part], self.function(part), [slots[arg] for arg in operands(part)]) for part in computed]
        results = [slots[part] for part in stepped]

        def loop(count: int | None, *given: Any) -> Any:
            if count is None:
                return None
            if count > MOST_STEPS:
                raise OutOfBudget(f"a reduction of {count} steps is too long to run")
            values = [0, *given, *[0] * len(program)]
            value_of = values.__getitem__
            for values[0] in range(count):
                if not values[0] & 255:
                    clock.check()
                for slot, function, args in program:
                    values[slot] = function(*map(value_of, args))
                values[1 : 1 + size] = map(value_of, results)
            return values[1]

        return loop


OPERATORS["fold"] = Operator(simplify=_simplify)
