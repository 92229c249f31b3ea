"""Reading off a loop body's terms which cells it writes and reads, and which trip writes a given cell.

The trip that writes a cell is a guess, which `summary` turns into a condition to be proved. The rest is complete.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import containing
from foldproof.semantics.linear import as_sum, from_sum
from foldproof.semantics.terms import FALSE, TRUE, Term, fold
from foldproof.semantics.terms.traverse import rebuild
from foldproof.semantics.values import Chosen, Index, Scalar, linearize

_LINEAR = ("add", "sub", "not")


def written(new: Scalar, old: Scalar) -> tuple[Term, Scalar]:
    """When the new scalar is not simply the old one, passed through selections, and what it is then."""
    known: dict[Scalar, tuple[Term, Scalar]] = {}

    def split(value: Scalar) -> tuple[Term, Scalar]:
        if value.bits is old.bits and value.poison is old.poison:
            return FALSE, value
        if not isinstance(value, Chosen):
            return TRUE, value
        if value not in known:
            (a, then), (b, otherwise) = split(value.then), split(value.otherwise)
            what = then if b is FALSE else otherwise if a is FALSE else then.choose(value.condition, otherwise)
            known[value] = t.ite(value.condition, a, b), what
        return known[value]

    return split(new)


def mentions(term: Term, variables: Container[Term]) -> bool:
    return any(symbol in variables for symbol in t.symbols([term]))


def owner(condition: Term, trip: Term, cell: Index, shape: Index) -> list[Term] | None:
    """The one trip that may write a cell, if the condition for a write ties the two together.

    After it come conditions that hold of any quotient, which the simplifier cannot see.
    """
    places = set(cell)
    placed = containing([condition], places.__contains__)
    tied = [term for term in containing([condition], lambda symbol: symbol is trip) if term in placed]
    differences = [term.args[0] - term.args[1] for term in tied if term.op == "eq" and term.args[0].width > 1]
    operands = [
        arg for term in tied if term.op not in _LINEAR and term.width != 0 for arg in term.args if arg.op in _LINEAR
    ]
    orders = [term.args[0] - term.args[1] for term in tied if term.op in ("ult", "slt")]
    found = [solved for term in (*differences, *operands, *orders) if (solved := _solve(term, trip, places))]
    if found:
        rest, _, step = found[0]
        offset = max(offset for other, offset, other_step in found if other is rest and other_step is step)
        quotient = t.udiv(rest + offset, step)
        truths = [t.ult(rest + offset - quotient * step, step)] if step.value else []
        return [t.zext(quotient, trip.width), *truths]
    equalities = [term for term in tied if term.op == "eq"]
    axes = [axis for axis, part in enumerate(cell) if any(mentions(term, {part}) for term in equalities)]
    if len(axes) > 1:
        position = linearize([cell[axis] for axis in axes], [shape[axis] for axis in axes], cell[0].width)
        return [t.zext(position, trip.width)]
    return None


def _solve(term: Term, trip: Term, places: set[Term]) -> tuple[Term, int, Term] | None:
    """Write a term, or its negation, as `rest + offset - step * trip`."""
    parts = as_sum(term)
    steps = [part for part in parts if mentions(part, {trip})]
    if len(steps) != 1:
        return None
    (part,) = steps
    factor = parts.pop(part)
    scale = t.const(1, term.width)
    if part.op == "mul":
        scale, part = part.args if mentions(part.args[1], {trip}) else part.args[::-1]
    if (part.args[0] if part.op in ("zext", "sext", "extract") else part) is not trip or mentions(
        scale, {trip, *places}
    ):
        return None
    if factor > 0:
        parts = {other: -times for other, times in parts.items()}
    offset = parts.pop(t.const(1, term.width), 0)
    rest = from_sum(parts, term.width)
    return (rest, offset, scale * abs(factor)) if mentions(rest, places) else None


def tainted(roots: Sequence[Term], names: Container[str]) -> dict[Term, None]:
    return containing(roots, lambda symbol: symbol.data in names)


def _opened(term: Term) -> tuple[Term, list[Term], list[Term]]:
    """A fold's step and state as variables, and its body over them."""
    count, initial, _ = fold.parts(term)
    step = t.symbol(f"step of {term.id}", count.width)
    state = [t.symbol(f"state {number} of {term.id}", part.width) for number, part in enumerate(initial)]
    return step, state, fold.step_from(term, step, state)


def reads(roots: dict[Term, Term], names: Container[str]) -> Iterator[tuple[Term, Term]]:
    """Each use of a named symbol, with a condition without which its value cannot matter. Each root has one too."""
    inside = tainted(list(roots), names)
    guards = {term: guard for term, guard in roots.items() if term in inside}

    def reach(term: Term, guard: Term) -> None:
        if term in inside:
            guards[term] = guards.get(term, FALSE) | guard

    for term in reversed(inside):
        guard = guards.get(term, FALSE)
        if guard is FALSE:
            continue
        if term.op == "fold":
            count, initial, _ = fold.parts(term)
            step, _, body = _opened(term)
            in_range = TRUE if count in inside else t.ult(step, count)
            yield from reads(dict.fromkeys(body, guard & in_range), names)
            for part in (count, *initial):
                reach(part, guard)
        elif term.op == "ite" and term.args[0] not in inside:
            reach(term.args[1], guard & term.args[0])
            reach(term.args[2], guard & ~term.args[0])
        else:
            if term.op in ("var", "apply") and term.data in names:
                yield term, guard
            if term.op in ("and", "or") and term.width == 1:
                guard &= t.all_of(arg if term.op == "and" else ~arg for arg in term.args if arg not in inside)
            for arg in term.args:
                reach(arg, guard)


def replaced(roots: Sequence[Term], names: Container[str], value: Callable[[Term, Index], Term]) -> list[Term]:
    """Replace each use of a named symbol by `value(use, new arguments)`. Folds are opened, so nothing is captured."""
    inside = tainted(roots, names)
    done: dict[Term, Term] = {}
    for term in t.subterms(roots, lambda term: term in inside and term.op != "fold"):
        if term in inside and term.op == "fold":
            count, initial, _ = fold.parts(term)
            step, state, body = _opened(term)
            count, *rest = replaced([count, *initial, *body], names, value)
            done[term] = fold.fold(count, step, state, rest[: len(state)], rest[len(state) :])[0]
        elif term in inside:
            args = tuple([done.get(arg, arg) for arg in term.args])
            done[term] = (
                value(term, args) if term.op in ("var", "apply") and term.data in names else rebuild(term, args)
            )
    return [done.get(root, root) for root in roots]
