"""Proving that a formula cannot hold, by making one term of the reductions in it that are equal."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Term, fold
from foldproof.validator.reductions import has_folds, matching
from foldproof.validator.reductions.chains import Chains
from foldproof.validator.reductions.combiners import operation
from foldproof.validator.reductions.matching import Obstacles
from foldproof.validator.reductions.opening import Names, at, closed_terms, inputs_of, is_simple
from foldproof.validator.reductions.quantifiers import instantiated, is_any
from foldproof.validator.solvers.ladder import Answer, Budget, decide

FEW = 6
"""With no more folds than this, those that read different inputs are compared too."""

Candidate = tuple[Term, Term, str, Iterator[Obstacles]]
"""A term, another that it may replace, the kind of proof, and the ways to give one."""


class Prover:
    def __init__(self, budget: Budget) -> None:
        self.budget, self.names = budget, Names()
        self.leads: list[Term] = []
        """Formulas that could hold, and so stood in the way of a proof. A counterexample may be near their models."""
        self._answers: dict[Term, Answer] = {}

    def decide(self, formula: Term, share: float = 1.0) -> Answer:
        """Only `unsat` is final."""
        if formula not in self._answers:
            plain = self._merged(instantiated(formula, self.names)) if has_folds(formula) else formula
            now = time.monotonic()
            answer = decide(
                _with_short_runs(plain), replace(self.budget, deadline=now + share * (self.budget.deadline - now))
            )
            if answer.status == "sat":
                self.leads.append(plain)
            self._answers[formula] = answer
        return self._answers[formula]

    def _merged(self, formula: Term) -> Term:
        """Inner reductions come first, since merging them may make outer ones the same term."""
        tried: set[tuple[Term, Term, str]] = set()
        while True:
            terms = closed_terms([formula])
            relevance = _relevance(terms)
            merged: dict[Term, Term] = {}
            for pairs in self._candidates(terms):
                for kept, dropped, kind, ways in pairs:
                    if time.monotonic() > self.budget.deadline:
                        return at(formula, merged)
                    if (kept, dropped, kind) not in tried and dropped not in merged and kept not in merged:
                        tried.add((kept, dropped, kind))
                        if any(self._clear(relevance[dropped], obstacles) for obstacles in ways):
                            merged[dropped] = kept
                if merged:
                    break
            if not merged:
                return formula
            formula = at(formula, merged)

    def _clear(self, context: Term, obstacles: Obstacles) -> bool:
        return TRUE not in obstacles and all(self.decide(context & one, 0.5).status == "unsat" for one in obstacles)

    def _candidates(self, terms: list[Term]) -> Iterator[Iterator[Candidate]]:
        """For each group of folds over the same inputs: terms that may be equal, and the ways to show it."""
        folds = [term for term in terms if term.op == "fold" and not is_any(term)]
        groups = defaultdict(list)
        for term in folds:
            groups[inputs_of(term), term.width].append(term)
        for (inputs, width), group in groups.items():
            yield self._in_step(group) if len(group) <= FEW else iter(())
            yield self._rearranged(terms, group, Chains(inputs, width, self.names))
            yield self._in_step(group)
        if len(folds) <= FEW:
            yield self._in_step(folds)

    def _in_step(self, folds: list[Term]) -> Iterator[Candidate]:
        for older, newer in combinations(folds, 2):
            yield older, newer, "in step", matching.in_step(older, newer, self.names)

    def _rearranged(self, terms: list[Term], group: list[Term], chains: Chains) -> Iterator[Candidate]:
        above = set(filter(is_simple, group))
        for term in terms:
            if term.width == chains.state.width and not above.isdisjoint(fold.operands(term)):
                above.add(term)
        found = {term: chains.of(term) for term in terms if term in above and chains.of(term).nests}
        wholes = [term for term, chain in found.items() if is_simple(term) and len(chain.nests) == 1]
        for whole in wholes[:FEW]:
            operators = {operation(found[whole].nests[0].step)[0], "fma", "sub", "ite"}
            passed = set(found[whole].parts)
            for term, chain in reversed(found.items()):
                fits = all(operation(nest.step)[0] in operators for nest in chain.nests)
                if fits and term not in passed and whole not in chain.parts:
                    passed |= chain.parts
                    yield whole, term, "rearranged", matching.rearranged(found[whole], chain, chains)


def _relevance(terms: list[Term]) -> dict[Term, Term]:
    """For each term that holds a fold, a condition without one, outside which its value does not change the last's."""
    holders: set[Term] = set()
    for term in terms:
        if term.op == "fold" or not holders.isdisjoint(term.args):
            holders.add(term)
    relevance = defaultdict(lambda: FALSE, {terms[-1]: TRUE})
    for term in filter(holders.__contains__, reversed(terms)):
        for place, arg in enumerate(fold.operands(term)):
            condition = TRUE
            if term.op == "ite" and place and term.args[0] not in holders:
                condition = term.args[0] if place == 1 else ~term.args[0]
            elif term.op in ("and", "or") and term.width == 1:
                other = term.args[1 - place] if term.op == "and" else ~term.args[1 - place]
                facts = t.conjuncts(other) if arg in holders else []
                condition = t.all_of(f for f in facts if (f.args[0] if f.op == "not" else f) not in holders)
            if arg in holders:
                relevance[arg] |= relevance[term] & condition
    return relevance


def _with_short_runs(formula: Term) -> Term:
    """Say what each fold is if it takes no step, or one."""
    facts = [formula]
    for term in t.subterms([formula], lambda term: term.op != "fold"):
        if term.op == "fold" and term.args[0].value is None and not is_any(term):
            count, first, _ = fold.parts(term)
            facts.append(t.ne(count, 0) | t.eq(term, first[0]))
            facts.append(t.ne(count, 1) | t.eq(term, fold.step_from(term, t.const(0, count.width), first)[0]))
    return t.all_of(facts)
