"""Spelling out the steps of folds."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term, bounds, clock, fold
from foldproof.semantics.terms.traverse import outside_folds, rebuild

MOST_STEPS = 600


class Unroller:
    """A fold that may take over `MOST_STEPS` steps is taken to stop after `cap`, which `assumed` then states."""

    def __init__(self, cap: int | None = None) -> None:
        self.cap = cap
        self.assumed = t.TRUE
        self._done: dict[Term, Term] = {}
        self._steps: dict[Term, int] = {}

    def _trips(self, term: Term) -> int:
        least, most = bounds.unsigned(term.args[0])
        return max(least, self.cap) if self.cap is not None and most > MOST_STEPS else most

    def steps(self, terms: Sequence[Term]) -> int:
        """How many would be spelled out."""
        folds = [term for term in outside_folds(terms) if term.op == "fold"]
        for term in folds:
            if term not in self._steps:
                count, first, stepped = fold.parts(term)
                self._steps[term] = self.steps([count, *first]) + self._trips(term) * max(1, self.steps(stepped))
        return sum(self._steps[term] for term in folds)

    def unrolled(self, roots: Sequence[Term]) -> list[Term]:
        done = self._done
        for term in t.subterms(roots, lambda term: term.op != "fold" and term not in done):
            if term not in done:
                new = self._fold(term) if term.op == "fold" else rebuild(term, tuple(done[arg] for arg in term.args))
                done[term] = done[new] = new
        return [done[root] for root in roots]

    def _fold(self, term: Term) -> Term:
        count, *state = self.unrolled([term.args[0], *fold.parts(term)[1]])
        self.assumed &= t.ule(count, self._trips(term))
        for number in range(self._trips(term)):
            clock.check()
            step = t.const(number, count.width)
            stepped = self.unrolled(fold.step_from(term, step, state))
            state = [t.ite(t.ult(step, count), new, old) for new, old in zip(stepped, state, strict=True)]
        return state[0]
