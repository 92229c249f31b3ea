"""Folds that say "at some step", such as when a sum is poison. They get a witness, or are tried at likely steps."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Term, clock, fold
from foldproof.semantics.terms.traverse import outside_folds, replaced
from foldproof.validator.reductions.opening import Binding, Loops, Names, at, is_simple, mentions, reads, solve

MOST_INSTANCES, FEWEST_EACH = 600, 4
"""For all the folds of a formula together, and for each however many there are."""
HELPS, HINDERS = 1, 2


def is_any(term: Term) -> bool:
    return is_simple(term) and term.args[1] is FALSE and fold.step_from(term, term.args[0], [TRUE])[0] is TRUE


def polarities(formula: Term) -> dict[Term, int]:
    """For each term outside folds, whether its being true can help the formula to be true, or hinder that, or both."""
    signs = defaultdict(int, {formula: HELPS})
    for term in reversed(outside_folds([formula])):
        sign = signs[term]
        for place, arg in enumerate(term.args if term.op != "fold" else ()):
            if term.width == 1 and (term.op in ("and", "or") or (term.op == "ite" and place)):
                signs[arg] |= sign
            elif term.width == 1 and term.op == "not" and sign != HELPS | HINDERS:
                signs[arg] |= HELPS + HINDERS - sign
            else:
                signs[arg] = HELPS | HINDERS
    return signs


def _signs(formula: Term) -> dict[Term, int]:
    return {term: sign for term, sign in polarities(formula).items() if is_any(term)}


def _opened(term: Term, names: Names) -> tuple[Loops, Term]:
    """Variables, and a condition that holds for some values of them exactly when the fold does."""
    step = names.fresh(term.args[0].width)
    loops: Loops = ((step, term.args[0]),)
    (condition,) = fold.step_from(term, step, [FALSE])
    inner = {part: _opened(part, names) for part, sign in _signs(condition).items() if sign == HELPS}
    condition = replaced(condition, {part: opened for part, (_, opened) in inner.items()})
    return sum((more for more, _ in inner.values()), loops), t.ult(step, term.args[0]) & condition


def instantiated(formula: Term, names: Names) -> Term:
    """A formula that can hold if this one can. Each such fold gives way to a few of its steps."""
    signs = _signs(formula)
    opened = {term: _opened(term, names) for term in signs}
    witnesses = [opened[term] for term, sign in signs.items() if sign & HELPS]
    known = defaultdict(list)
    for read in reads(formula, *(condition for _, condition in witnesses)):
        if not read.free >> 1:
            known[read.data].append(read)
    replacements, most = {}, max(FEWEST_EACH, MOST_INSTANCES // (len(signs) or 1))
    for term, sign in signs.items():
        clock.check()
        loops, condition = opened[term]
        replacements[term] = condition if sign & HELPS else FALSE
        if sign & HINDERS:
            first = {step: t.const(0, step.width) for step, _ in loops}
            points = [{}, *islice(_likely(loops, condition, known, [other for other, _ in witnesses]), most)]
            replacements[term] |= t.any_of(dict.fromkeys(at(condition, first | point) for point in points))
    return replaced(formula, replacements)


def _likely(loops: Loops, condition: Term, known: dict[str, list[Term]], witnesses: list[Loops]) -> Iterator[Binding]:
    """Points at which a condition reads what is read elsewhere or, if it reads nothing, those of the witnesses."""
    steps = [step for step, _ in loops]
    patterns = [read for read in reads(condition) if mentions(read, steps) and not read.free >> 1]
    for pattern in patterns:
        fixed = [(axis, arg) for axis, arg in enumerate(pattern.args) if not mentions(arg, steps)]
        others = [
            read
            for read in known[pattern.data]
            if read is not pattern and all(t.eq(arg, read.args[axis]) is not FALSE for axis, arg in fixed)
        ]
        distance = {read: sum(arg is not read.args[axis] for axis, arg in fixed) for read in others}
        for read in sorted(others, key=distance.__getitem__):
            yield solve(steps, zip(pattern.args, read.args, strict=True))
    if not patterns:
        yield {step: size - 1 for step, size in loops}
        for other in witnesses:
            yield {step: t.zext(theirs, step.width) for step, (theirs, _) in zip(steps, other, strict=False)}
