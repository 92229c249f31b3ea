"""The NaN that the source computed matches any NaN.

The bits of a computed NaN are a choice of the source. Where a choice only ends up in one result, the source can always
pick the target's bits, so the comparison needs no quantifier. Each float element of a shaped result picks for itself.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.terms import TRUE, Term
from foldproof.validator.refinement.choices import is_source_choice


def _carriers(term: Term) -> tuple[Term, ...]:
    """The operands whose bits the term passes on, whole or with its sign flipped."""
    if term.op == "ite":
        return term.args[1:]
    if term.op == "xor" and term.args[1].value and term.args[1].value == 1 << (term.width - 1):
        return term.args[:1]
    return ()


def _surface(root: Term) -> Iterator[Term]:
    seen, pending = {root}, [root]
    while pending:
        term = pending.pop()
        yield term
        fresh = [arg for arg in _carriers(term) if arg not in seen]
        seen.update(fresh)
        pending += fresh


def free_choices(results: Sequence[tuple[Term, int]], others: Callable[[], list[Term]]) -> set[Term]:
    """The NaN choices that nothing but a result depends on. Each result comes with its `Match.uses`."""
    uses: Counter[Term] = Counter()
    in_elements: set[str] = set()
    buried = []
    for bits, times in results:
        for term in _surface(bits):
            if term.op == "any_nan" and is_source_choice(term.args[1]):
                choice = term.args[1]
                uses[choice] += times if all(arg.value is not None for arg in choice.args) else 2 * times
                in_elements.update(() if times else [choice.data])
                buried += [term.args[0], *choice.args]
            else:
                buried += [arg for arg in term.args if arg not in _carriers(term)] if _carriers(term) else [term]
    if not uses:
        return set()
    bound = {symbol.data for symbol in t.symbols([*buried, *others()])}
    return {
        choice
        for choice, number in uses.items()
        if number <= (choice.data not in in_elements) and choice.data not in bound
    }


def allows(source: Term, target: Term, free: Container[Term]) -> Term:
    """When some value of the free choices makes the source's bits equal to the target's."""
    if source is target:
        return TRUE
    if not free or not any(term.op == "any_nan" and term.args[1] in free for term in _surface(source)):
        return t.eq(source, target)
    if alike(source, target, free.__contains__):
        return TRUE
    from foldproof.semantics.terms.floats import is_nan, strip_nan

    known: dict[tuple[Term, Term], Term] = {}

    def match(a: Term, b: Term) -> Term:
        if (a, b) not in known:
            if a.op == "any_nan" and a.args[1] in free:
                computed, plain = a.args[0], strip_nan(a.data, b)
                same = t.ite(is_nan(a.data, computed), is_nan(a.data, plain), t.eq(computed, plain))
                known[a, b] = TRUE if computed is plain else same
            elif a.op == "ite":
                known[a, b] = t.ite(a.args[0], match(a.args[1], b), match(a.args[2], b))
            else:
                known[a, b] = match(a.args[0], b ^ a.args[1]) if _carriers(a) else t.eq(a, b)
        return known[a, b]

    return match(source, target)


def alike(source: Term, target: Term, is_free: Callable[[Term], bool] = is_source_choice) -> bool:
    """Whether the terms are the same but for free choices on the source's surface."""
    seen, pending = set(), [(source, target)]
    while pending:
        a, b = pair = pending.pop()
        if a is b or pair in seen:
            continue
        seen.add(pair)
        if (
            a.op == "any_nan"
            and is_free(a.args[1])
            and b.op == "any_nan"
            and (a.args[0], a.data) == (b.args[0], b.data)
        ):
            continue
        if (
            a.op != b.op
            or not _carriers(a)
            or a.args[0 if a.op == "ite" else 1] is not b.args[0 if a.op == "ite" else 1]
        ):
            return False
        pending += zip(_carriers(a), _carriers(b), strict=True)
    return True
