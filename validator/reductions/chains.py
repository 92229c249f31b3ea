"""A reduction as a first value and a list of loop nests, however it was tiled, split or peeled."""

from __future__ import annotations

from dataclasses import dataclass, replace

from foldproof.semantics import terms as t
from foldproof.semantics.linear import as_sum, from_sum
from foldproof.semantics.terms import TRUE, Term, clock, fold
from foldproof.semantics.terms.traverse import rebuild
from foldproof.validator.reductions.combiners import ASSOCIATIVE, combined, operation, summand
from foldproof.validator.reductions.opening import Loops, Names, at, inputs_of, is_simple, mentions, reads, within

MOST_NESTS = 160


@dataclass(frozen=True)
class Nest:
    """At each point of the loops where the guard holds, the state becomes `step`."""

    step: Term
    loops: Loops = ()
    guard: Term = TRUE
    place: tuple[Term | int, ...] = ()
    """Steps are taken in the lexicographic order of their places."""

    @property
    def variables(self) -> list[Term]:
        return [variable for variable, _ in self.loops]

    @property
    def runs(self) -> Term:
        return within(self.loops) & self.guard


@dataclass(frozen=True)
class Chain:
    first: Term
    nests: tuple[Nest, ...] = ()
    parts: frozenset[Term] = frozenset()
    """The terms that hold the state on the way."""

    def then(self, term: Term, nests: list[Nest], parts: frozenset[Term] = frozenset()) -> Chain:
        placed = (replace(nest, place=(len(self.nests), *nest.place)) for nest in nests)
        return Chain(self.first, (*self.nests, *placed), self.parts | parts | {term})


class Chains:
    """Takes apart the reductions over one set of inputs. Their steps are terms in `state`."""

    def __init__(self, inputs: frozenset[str], width: int, names: Names) -> None:
        self.inputs, self.names, self.state = inputs, names, names.fresh(width)
        self._known: dict[tuple[Term, Term | None], Chain] = {}

    def of(self, term: Term, first: Term | None = None) -> Chain:
        """Goes back no further than `first`."""
        if (term, first) not in self._known:
            clock.check()
            chain = None if first is not None and term.id <= first.id else self._take_apart(term, first)
            self._known[term, first] = chain if chain and len(chain.nests) <= MOST_NESTS else Chain(term)
        return self._known[term, first]

    def _take_apart(self, term: Term, first: Term | None) -> Chain | None:
        if is_simple(term) and inputs_of(term) == self.inputs:
            return self.of(term.args[1], first).then(term, self._loop(term))
        if operation(term)[0] == "ite":
            condition, kept, changed = term.args
            if kept.id > changed.id:
                condition, kept, changed = ~condition, changed, kept
            inner = self.of(changed, kept)
            if inner.first is kept:
                nests = [replace(nest, guard=~condition & nest.guard) for nest in inner.nests]
                return self.of(kept, first).then(term, nests, inner.parts)
        elif peeled := self._peeled(term, first):
            return self.of(peeled[0], first).then(term, [Nest(step, place=(n,)) for n, step in enumerate(peeled[1])])
        return None

    def _loop(self, term: Term) -> list[Nest]:
        step, state = self.names.fresh(term.args[0].width), self.names.fresh(term.width)
        (body,) = fold.step_from(term, step, [state])
        inner = self.of(body, state)
        nests = list(inner.nests)
        if inner.first is not state or any(
            mentions(part, [state]) for nest in nests for part in (nest.step, nest.runs)
        ):
            nests = [Nest(at(body, {state: self.state}))]
        return [replace(nest, loops=((step, term.args[0]), *nest.loops), place=(step, *nest.place)) for nest in nests]

    def _is_summand(self, term: Term, first: Term | None) -> bool:
        if first is not None and first in t.subterms([term], lambda part: part.id > first.id):
            return False
        return bool(self.inputs) and self.inputs <= {read.data for read in reads(term)}

    def _peeled(self, term: Term, first: Term | None) -> tuple[Term, list[Term]] | None:
        """The state before the steps that are spelled out at the top of a term, and those steps."""
        op = operation(term)[0]
        parts = as_sum(term) if op in ("add", "sub") else {}
        if parts and not any(part.op in ("add", "sub") for part in parts):
            added = [part for part in parts if self._is_summand(part, first)]
            for part in added[:]:
                if parts[part] == 1 and len(added) == len(parts) and self.of(part, first).nests:
                    added.remove(part)
            rest = from_sum({part: parts[part] for part in parts if part not in added}, term.width)
            return (rest, [self.state + part * parts[part] for part in added]) if added else None
        if op == "fma":
            return term.args[2], [rebuild(term, (*term.args[:2], self.state))]
        if op in ASSOCIATIVE:
            summands = [arg for arg in term.args[-2:] if self._is_summand(arg, first)]
            if summands:
                last = min(summands, key=lambda arg: (operation(arg) == operation(term), -arg.id))
                rest = term.args[-1] if term.args[-2] is last else term.args[-2]
                return rest, [combined(term, self.state, last)]
        return None

    def ungrouped(self, chain: Chain) -> Chain:
        """With each partial sum spelled out as steps of the whole. This keeps the value only if they regroup."""
        nests = []
        for nest in chain.nests:
            added = summand(nest.step, self.state)
            inner = Chain(nest.step) if added is None else self.of(added)
            op = operation(nest.step)
            if not inner.nests or any(operation(part.step) != op or part.step is nest.step for part in inner.nests):
                nests.append(nest)
                continue
            inner = self.ungrouped(inner)
            start = combined(nest.step, self.state, inner.first)
            for part in (Nest(start), *inner.nests):
                nests.append(Nest(part.step, nest.loops + part.loops, nest.guard & part.guard))
        return replace(chain, nests=tuple(nests))
