"""Folds that say "at some step", such as when a sum is poison. They get a witness, or are tried at likely steps."""

from collections import defaultdict

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Term, fold
from foldproof.validator.reductions.opening import Loops, Names, at, is_simple, mentions, reads, solve
from foldproof.validator.solvers.smtlib import outside_folds

MOST_INSTANCES = 80
HELPS, HINDERS = 1, 2


def is_any(term: Term) -> bool:
    return is_simple(term) and term.args[1] is FALSE and fold.step_from(term, term.args[0], [TRUE])[0] is TRUE


def _signs(formula: Term) -> dict[Term, int]:
    """For each such fold, whether its being true can help to make the formula true, or hinder that, or both."""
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
    return {term: sign for term, sign in signs.items() if is_any(term)}


def _opened(term: Term, names: Names) -> tuple[Loops, Term]:
    """Variables, and a condition that holds for some values of them exactly when the fold does."""
    step = names.fresh(term.args[0].width)
    loops: Loops = ((step, term.args[0]),)
    (condition,) = fold.step_from(term, step, [FALSE])
    inner = {part: _opened(part, names) for part, sign in _signs(condition).items() if sign == HELPS}
    condition = at(condition, {part: opened for part, (_, opened) in inner.items()})
    return sum((more for more, _ in inner.values()), loops), t.ult(step, term.args[0]) & condition


def instantiated(formula: Term, names: Names) -> Term:
    """A formula that can hold exactly when this one can, and tells a solver more."""
    signs = _signs(formula)
    opened = {term: _opened(term, names) for term in signs}
    witnesses = [opened[term] for term, sign in signs.items() if sign & HELPS]
    known = defaultdict(list)
    for read in reads(formula, *(condition for _, condition in witnesses)):
        if not read.free >> 1:
            known[read.data].append(read)
    replacements = {}
    for term, sign in signs.items():
        loops, condition = opened[term]
        replacements[term] = term & condition if sign & HELPS else term
        if sign & HINDERS:
            steps = [variable for variable, _ in loops]
            patterns = [read for read in reads(condition) if mentions(read, steps) and not read.free >> 1]
            found = [solve(steps, zip(a.args, b.args, strict=True)) for a in patterns for b in known[a.data]]
            if not patterns:
                found = [{step: size - 1 for step, size in loops}]
                found += [dict(zip(steps, (step for step, _ in other), strict=False)) for other, _ in witnesses]
            first = {step: t.const(0, step.width) for step in steps}
            fitting = (b for b in [{}, *found] if all(step.width == value.width for step, value in b.items()))
            instances = dict.fromkeys(at(condition, first | binding) for binding in fitting)
            replacements[term] |= t.any_of(list(instances)[:MOST_INSTANCES])
    return at(formula, replacements)
