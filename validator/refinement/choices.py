"""Guessing the source's choices.

Refinement fails only if it fails for every choice of the source, so any guess may serve in a proof. A guess must be a
function of the choice's own arguments and of the inputs, and not of the index at which two results are compared.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import containing, is_lane
from foldproof.semantics.run import SOURCE, TARGET
from foldproof.semantics.terms import Term
from foldproof.semantics.values import same_index

Guess = dict[Term, Term]
"""From a choice, with its arguments, to its value."""


def is_source_choice(term: Term) -> bool:
    return term.op in ("var", "apply") and term.data.startswith(f"{SOURCE}!")


def is_target_choice(term: Term) -> bool:
    return term.op in ("var", "apply") and term.data.startswith(f"{TARGET}!")


def by_structure(pairs: Iterable[tuple[Term, Term]]) -> Guess:
    """Push each of the target's values down through the source's term, until it meets a choice."""
    guess: Guess = {}
    seen, pending = set(), list(pairs)[::-1]
    while pending:
        a, b = pending.pop()
        if a is b or a in seen or a.width != b.width or not a.free:
            continue
        seen.add(a)
        if is_source_choice(a):
            guess[a] = b
        elif a.op == b.op and a.data == b.data and len(a.args) == len(b.args) and a.op not in ("ite", "any_nan"):
            pending += _aligned(a, b)
        elif a.op == "ite":
            parallel = b.op == "ite" and (b.args[0] is a.args[0] or _operators(a) == _operators(b))
            pending += zip(a.args[1:], b.args[1:] if parallel else (b, b), strict=True)
            pending += [(a.args[0], b.args[0])] if b.op == "ite" else []
        elif a.op == "any_nan":
            pending += [(a.args[0], b.args[0] if b.op == "any_nan" else b), (a.args[1], b)]
        else:
            pending += _inverted(a, b)
    return guess


def _operators(term: Term) -> list[str]:
    return [arg.op for arg in term.args]


def _aligned(a: Term, b: Term) -> Iterable[tuple[Term, Term]]:
    """Operands are ordered by age, so those of a commutative operator may have swapped."""
    swapped = len(a.args) == 2 and (
        a.args[0] is b.args[1] or a.args[1] is b.args[0] or _operators(a) == _operators(b)[::-1] != _operators(b)
    )
    return zip(a.args, b.args[::-1] if swapped else b.args, strict=True)


def _inverted(a: Term, wanted: Term) -> list[tuple[Term, Term]]:
    x, y = (*a.args, a, a)[:2]
    if a.op == "not":
        return [(x, ~wanted)]
    if a.op == "xor":
        return [(x, wanted ^ y), (y, wanted ^ x)]
    if a.op == "add":
        return [(x, wanted - y), (y, wanted - x)]
    if a.op == "sub":
        return [(x, wanted + y), (y, x - wanted)]
    if a.op in ("and", "or", "mul", "udiv", "urem", "sdiv", "srem"):
        return [(x, wanted), (y, wanted)]
    if a.op in ("zext", "sext"):
        return [(x, t.zext(wanted, x.width))]
    if a.op == "extract":
        return [(x, t.shl(t.zext(wanted, x.width), a.data))]
    return []


def by_order(ours: Sequence[Term], theirs: Sequence[Term]) -> Guess:
    """The source's k-th choice of a width is the target's k-th."""
    offered = defaultdict(list)
    for choice in theirs:
        offered[choice.width].append(choice)
    guess = {}
    for choice in ours:
        if queue := offered[choice.width]:
            guess[choice] = queue.pop(0) if len(queue) > 1 else queue[0]
    return guess


def _varies(term: Term) -> bool:
    return is_lane(term) or term.op == "bound"


def apply(guess: Guess, roots: Sequence[Term]) -> list[Term]:
    """Replace every choice of the source. What the guess leaves open, or may not say, is 0."""
    cases = defaultdict(list)
    given = [term for choice, value in guess.items() for term in (value, *choice.args)]
    circular, laned = containing(given, is_source_choice), containing(given, is_lane)
    for choice, value in guess.items():
        parts = [value, *choice.args]
        varying = t.subterms(
            [part for part in parts if part in laned or part.free >> 1], lambda term: term in laned or term.free >> 1
        )
        if not any(part in circular for part in parts) and all(
            term in choice.args for term in varying if _varies(term)
        ):
            cases[choice.data].append((choice.args, value))
    exact = {(name, args): value for name, known in cases.items() for args, value in known}

    def chosen(term: Term) -> Term:
        if not is_source_choice(term):
            return term
        known = cases[term.data]
        if all(arg.value is not None for args, _ in known for arg in args) and (term.data, term.args) in exact:
            return exact[term.data, term.args]
        result = t.const(0, term.width)
        for args, value in known:
            lanes = {arg: actual for arg, actual in zip(args, term.args, strict=True) if _varies(arg)}
            if any(arg.free >> 1 for arg in term.args) and any(part.op == "fold" for part in t.subterms([value])):
                continue  # The fold could capture the bound variable.
            *expected, value = t.substitute([*args, value], lanes)
            result = t.ite(same_index(expected, term.args), value, result)
        return result

    return t.rewrite(roots, chosen)
