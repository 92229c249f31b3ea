"""Rewriting the source, as its flags permit, to look like the target.

A relaxed term of the target is never changed. A solver knows nothing of its value, so a proof needs the source to
have become that very term: this is why a target that gains a flag is not proved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term, float_bits, floats
from foldproof.semantics.terms.float_formats import NEAREST, FloatFormat
from foldproof.semantics.terms.float_relaxed import REWRITES, relaxed, strict
from foldproof.semantics.terms.float_simplify import is_negation
from foldproof.semantics.terms.traverse import rebuild
from foldproof.validator.fastmath.forms import Form, Forms, operation_of

_SUBSETS = (frozenset({"reassoc", "contract"}), frozenset({"reassoc"}), frozenset({"contract"}), frozenset({"arcp"}))
"""The flags to try when not all the ops of an expression have those of its last."""
_POISONS = {"nnan": float_bits.is_nan, "ninf": float_bits.is_infinite}


class Alignment:
    """Changes the relaxed terms that only the source has."""

    def __init__(self, target: Sequence[Term], check_time: Callable[[], None]) -> None:
        self._theirs = dict.fromkeys(t.subterms(target))
        self._check_time = check_time
        self._may_fuse = any(term.op == "ite" and "fma" in _operators(term.args) for term in self._theirs)
        """Whether the target leaves a fusion open, as `fmuladd` does. A twin is then only half of the match."""
        self._their_flags: dict[tuple[str, object], dict[frozenset[str], None]] = defaultdict(dict)
        for term in self._theirs:
            if term.op == "frelaxed":
                self._their_flags[operation_of(term)][term.data.flags] = None

    def dropped(self, terms: Sequence[Term]) -> list[Term]:
        """Give up permissions, and rewrite nothing. A term with no twin takes flags that the target's like it have."""
        return self._changed(terms, lambda term: (self._twins(term) or list(self._weaker(term)))[0])

    def rewritten(self, terms: Sequence[Term]) -> list[Term]:
        """Inner expressions are matched first, since they are the leaves of outer ones."""
        twinned = self._twinned(terms)
        if not self._may_fuse and not any(map(self._is_ours, t.subterms(twinned))):
            return twinned
        terms = list(terms)
        while True:
            self._check_time()
            changed = t.substitute(terms, self._matches(terms))
            if changed == terms:
                changed = self._twinned(terms)
            if changed == terms:
                changed = self._changed(terms, _unrounded)
            if changed == terms:
                return self.dropped(terms)
            terms = changed

    def _twinned(self, terms: Sequence[Term]) -> list[Term]:
        return self._changed(terms, lambda term: next(iter(self._twins(term)), term))

    def _is_ours(self, term: Term) -> bool:
        return term.op == "frelaxed" and term not in self._theirs

    def _changed(self, roots: Sequence[Term], change: Callable[[Term], Term]) -> list[Term]:
        """Change each of our terms, from the bottom up."""
        done: dict[Term, Term] = {}
        for term in t.subterms(roots, lambda term: term not in self._theirs):
            new = term if term in self._theirs else rebuild(term, tuple(done[arg] for arg in term.args))
            done[term] = change(new) if self._is_ours(new) else new
        return [done[root] for root in roots]

    def _weaker(self, term: Term) -> Iterator[Term]:
        """The same operation with each set of flags that the target uses and that it permits, and then with none."""
        for flags in self._their_flags[operation_of(term)]:
            if flags & REWRITES <= term.data.flags:
                yield relaxed(term.data.op, term.args, term.width, term.data.data, flags)
        yield strict(term)

    def _twins(self, term: Term) -> list[Term]:
        return [twin for twin in self._weaker(term) if twin in self._theirs]

    def _matches(self, roots: Sequence[Term]) -> dict[Term, Term]:
        groups = defaultdict(list)
        for term in filter(self._is_ours, t.subterms(roots)):
            for flags in dict.fromkeys([term.data.flags, *(few for few in _SUBSETS if few <= term.data.flags)]):
                groups[term.data.data[0], flags].append(term)
        matches: dict[Term, Term] = {}
        for (format, flags), ours in sorted(groups.items(), key=lambda group: -len(group[0][1])):
            if unmatched := [term for term in ours if term not in matches]:
                matches |= self._matches_under(format, flags, unmatched)
        return matches

    def _matches_under(self, format: FloatFormat, flags: frozenset[str], ours: list[Term]) -> dict[Term, Term]:
        def may_rewrite(term: Term) -> bool:
            """A fused operation is not split again, unless it may be regrouped."""
            return term.op == "frelaxed" and flags <= term.data.flags and (term.data.op != "fma" or "reassoc" in flags)

        exact, rounded = (Forms(format, flags, may_rewrite, is_source=True, rounds=rounds) for rounds in (False, True))
        ours = list(filter(exact.opens, ours))
        leaves = {term for term in t.subterms(ours, exact.opens) if not exact.opens(term)}

        def may_result(term: Term) -> bool:
            return term not in leaves and (term.op != "frelaxed" or term.data.flags & REWRITES <= flags)

        theirs = Forms(format, flags, may_result, is_source=False)
        offered: dict[Form, list[Term]] = defaultdict(list)
        for term in self._theirs if ours else ():
            if term in leaves or theirs.opens(term):
                self._check_time()
                alike = offered[theirs.of(term)]
                alike.insert(len(alike) if is_negation(format, term) else 0, term)
        matches = {}
        for term in ours:
            self._check_time()
            found = (match for forms in (exact, rounded) if forms.of(term) for match in offered[forms.of(term)])
            # Terms may be cancelled, but not brought in: `x + z - z` loses what `x` has.
            match = next((match for match in found if theirs.cancelled(match) <= exact.cancelled(term)), None)
            if match is not None:
                matches[term] = match = match if match.op == "ite" else next(iter(self._twins(term)), match)
                for flag in flags & _POISONS.keys():
                    matches |= _widened(_POISONS[flag], format, term, t.subterms([match], theirs.opens))
        return matches


def _operators(terms: Sequence[Term]) -> list[str]:
    return [operation_of(term)[0] for term in terms]


def _widened(
    test: Callable[[FloatFormat, Term], Term], format: FloatFormat, old: Term, steps: list[Term]
) -> dict[Term, Term]:
    """A rewritten expression keeps `nnan` or `ninf` on each new step, so a test of its result covers them all."""
    before, after = test(format, old), t.any_of(test(format, step) for step in steps if step.width == format.width)
    if before.value is not None:
        return {}
    return {before.args[0]: ~after} if before.op == "not" else {before: after}


def _unrounded(term: Term) -> Term:
    """Under `contract`, a conversion may skip the rounding of the conversion before it."""
    inner = term.args[0]
    if all(x.op == "frelaxed" and x.data.op == "fconvert" and "contract" in x.data.flags for x in (term, inner)):
        first, _, _ = inner.data.data
        middle, last, mode = term.data.data
        if middle is inner.data.data[1] and mode == NEAREST:
            return floats.convert(first, last, inner.args[0])
    return term
