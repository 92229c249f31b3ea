"""A reduction as one term: a state of several terms, stepped a number of times.

`fold[level, k](count, *initial, *stepped)` is component k of the state after `count` steps. In `stepped`,
`bound(level, 0)` is the number of the step and `bound(level, 1 + j)` is component j. A fold's level is one above that of
any fold inside it, so equal bodies give equal terms and no variable is captured.
"""

from collections.abc import Sequence

from foldproof.semantics.terms.term import OPERATORS, Operator, Term, const, make, node
from foldproof.semantics.terms.traverse import substitute, subterms


def bound(level: int, slot: int, width: int) -> Term:
    return node("bound", (), width, (level, slot), 1 << level)


def fold(
    count: Term, step: Term, state: Sequence[Term], initial: Sequence[Term], stepped: Sequence[Term]
) -> list[Term]:
    """Bind the variables `step` and `state` in `stepped`. Each result keeps only the components that it depends on."""
    uses = [set(subterms([term])) for term in stepped]
    results = []
    for wanted in range(len(state)):
        needed = [wanted]
        for j in needed:
            needed += [k for k, variable in enumerate(state) if k not in needed and variable in uses[j]]
        level = 1 + max((term.data[0] for j in needed for term in uses[j] if term.op == "fold"), default=0)
        variables = [step, *(state[j] for j in needed)]
        names = {old: bound(level, slot, old.width) for slot, old in enumerate(variables) if old.value is None}
        body = substitute([stepped[j] for j in needed], names)
        results.append(make("fold", (count, *(initial[j] for j in needed), *body), state[wanted].width, (level, 0)))
    return results


def parts(term: Term) -> tuple[Term, tuple[Term, ...], tuple[Term, ...]]:
    """The count, the initial state and the stepped state."""
    size = len(term.args) // 2
    return term.args[0], term.args[1 : 1 + size], term.args[1 + size :]


def _simplify(args: tuple[Term, ...], width: int, data: tuple[int, int]) -> Term:
    level, size = data[0], len(args) // 2
    count, state, stepped = args[0], list(args[1 : 1 + size]), args[1 + size :]
    variables = [bound(level, 1 + j, term.width) for j, term in enumerate(state)]
    if count.value == 0 or stepped[0] is variables[0]:
        return state[0]
    free = count.free
    for first, later in zip(state, stepped, strict=True):
        free |= first.free | later.free & ~(1 << level)
    if free or count.value is None:
        return node("fold", args, width, data, free)
    for number in range(count.value):
        values = {bound(level, 0, count.width): const(number, count.width), **dict(zip(variables, state, strict=True))}
        state = substitute(stepped, values)
    return state[0]


OPERATORS["fold"] = Operator(simplify=_simplify)
