"""Walking and rewriting terms, without recursion."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter

from foldproof.semantics.terms.term import Term, make, symbol


def subterms(roots: Iterable[Term], enter: Callable[[Term], object] | None = None) -> list[Term]:
    """Each term under the roots once, operands first. Only terms that pass `enter` have their operands visited."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        term = pending.pop()
        if enter is None or enter(term):
            for arg in term.args:
                if arg not in seen:
                    seen.add(arg)
                    pending.append(arg)
    return sorted(seen, key=attrgetter("id"))


def symbols(roots: Iterable[Term]) -> list[Term]:
    """The variables, and the applications of uninterpreted functions."""
    return [term for term in subterms(roots, lambda term: term.free & 1) if term.op in ("var", "apply")]


def rebuild(term: Term, args: tuple[Term, ...]) -> Term:
    """The same operator on other operands."""
    if args == term.args:
        return term
    return symbol(term.data, term.width, args) if term.op == "apply" else make(term.op, args, term.width, term.data)


def rewrite(roots: Sequence[Term], change: Callable[[Term], Term]) -> list[Term]:
    """Rebuild terms from the bottom up, passing each rebuilt term through `change`."""
    done: dict[Term, Term] = {}
    for term in subterms(roots):
        done[term] = change(rebuild(term, tuple([done[arg] for arg in term.args])))
    return [done[root] for root in roots]


def substitute(roots: Sequence[Term], replacements: Mapping[Term, Term]) -> list[Term]:
    """Replace terms that are not constants, all at once."""
    done = {old: new for old, new in replacements.items() if old is not new}
    if not done:
        return list(roots)
    oldest = min(term.id for term in done)
    kinds = 0
    for term in done:
        kinds |= term.free

    def may_change(term: Term) -> bool:
        return term.id > oldest and term.free & kinds != 0 and term not in done

    for term in subterms(roots, may_change):
        if may_change(term):
            done[term] = rebuild(term, tuple([done.get(arg, arg) for arg in term.args]))
    return [done.get(root, root) for root in roots]


def outside_folds(roots: Sequence[Term]) -> list[Term]:
    """The subterms, with each fold taken as one opaque value."""
    return subterms(roots, lambda term: term.op != "fold")


def rebuilt(term: Term, done: Mapping[Term, Term]) -> Term:
    """A step of a walk over `outside_folds`: the term on what became of its operands."""
    return term if term.op == "fold" or not term.args else rebuild(term, tuple([done[arg] for arg in term.args]))


def replaced(formula: Term, replacements: Mapping[Term, Term]) -> Term:
    """Like `substitute`, but folds stay as they are."""
    done = dict(replacements)
    for term in outside_folds([formula]):
        if term not in done:
            done[term] = rebuilt(term, done)
    return done[formula]
