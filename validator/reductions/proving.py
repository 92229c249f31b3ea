"""Proving that a formula cannot hold, by making one term of the reductions in it that are equal."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import combinations

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Term, fold
from foldproof.semantics.terms.traverse import outside_folds
from foldproof.validator.reductions import has_folds, matching
from foldproof.validator.reductions.chains import Chains
from foldproof.validator.reductions.combiners import operation
from foldproof.validator.reductions.matching import Obstacles
from foldproof.validator.reductions.opening import Names, at, closed_terms, inputs_of, is_simple, reads
from foldproof.validator.reductions.quantifiers import HELPS, HINDERS, instantiated, is_any, polarities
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
        self._failed: set[tuple[Term, Term, str]] = set()

    def decide(self, formula: Term, share: float = 1.0) -> Answer:
        """Only `unsat` is final."""
        if formula not in self._answers:
            plain = formula
            if has_folds(formula):
                plain = self._merged(instantiated(self._merged(_with_equal_inputs_merged(formula)), self.names))
            answer = decide(_with_short_runs(plain), self.budget.part(share))
            if answer.status == "sat":
                self.leads.append(plain)
            self._answers[formula] = answer
        return self._answers[formula]

    def _merged(self, formula: Term) -> Term:
        """Inner reductions come first, since merging them may make outer ones the same term."""
        while True:
            terms = closed_terms([formula])
            relevance = cache(partial(_relevance, terms))
            for candidates in self._candidates(terms):
                if merged := self._equal(candidates, relevance):
                    formula = at(formula, merged)
                    break
            else:
                return formula

    def _equal(self, candidates: Iterator[Candidate], relevance: Callable[[], dict[Term, Term]]) -> dict[Term, Term]:
        merged: dict[Term, Term] = {}
        gone: set[Term] = set()
        for kept, dropped, kind, ways in candidates:
            if time.monotonic() > self.budget.deadline:
                break
            if kept in gone or dropped in gone or (kept, dropped, kind) in self._failed:
                continue
            if any(self._clear(relevance()[dropped], obstacles) for obstacles in ways):
                merged[dropped] = kept
                gone |= set(closed_terms([dropped])).difference(closed_terms([kept]))
            else:
                self._failed.add((kept, dropped, kind))
        return merged

    def _clear(self, context: Term, obstacles: Obstacles) -> bool:
        nested = list(filter(has_folds, obstacles))
        plain = t.any_of(obstacle for obstacle in obstacles if obstacle not in nested)
        return all(self.decide(context & obstacle, 0.5).status == "unsat" for obstacle in (plain, *nested))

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
            same_count = t.eq(older.args[0], t.zext(newer.args[0], older.args[0].width))
            if same_count is not FALSE and not _plainly_apart(older, newer):
                yield older, newer, "in step", matching.in_step(older, newer, self.names)

    def _rearranged(self, terms: list[Term], group: list[Term], chains: Chains) -> Iterator[Candidate]:
        above = set(filter(is_simple, group))
        combiners = {operation(nest.step) for term in above for nest in chains.of(term).nests}
        for term in terms:
            if term.width == chains.state.width and not above.isdisjoint(fold.operands(term)):
                above.add(term)
        listed = (term for term in terms if term in above or (term.op != "ite" and operation(term) in combiners))
        found = {term: chains.of(term) for term in listed if chains.of(term).nests}
        wholes = [term for term, chain in found.items() if is_simple(term) and len(chain.nests) == 1]
        for whole in wholes:
            operators = {operation(found[whole].nests[0].step)[0], "fma", "sub", "ite"}
            passed = set(found[whole].parts)
            for term, chain in reversed(found.items()):
                fits = all(operation(nest.step)[0] in operators for nest in chain.nests)
                if fits and term not in passed and whole not in chain.parts and not _plainly_apart(whole, term):
                    passed |= chain.parts
                    kept, dropped = (whole, term) if term in above else (term, whole)
                    yield kept, dropped, "rearranged", matching.rearranged(found[whole], chain, chains)


@lru_cache(maxsize=4096)
def _fixed_positions(term: Term) -> dict[tuple[str, int], set[int | None]]:
    """For each axis of each input that a term reads, the positions. None stands for any that is not a constant."""
    positions = defaultdict(set)
    for read in reads(term):
        for axis, position in enumerate(read.args):
            positions[read.data, axis].add(position.value)
    return dict(positions)


def _plainly_apart(a: Term, b: Term) -> bool:
    """Whether two terms read different rows of an input, and so are not worth comparing."""
    ours, theirs = _fixed_positions(a), _fixed_positions(b)
    return any(
        None not in ours[key] | theirs[key] and ours[key].isdisjoint(theirs[key]) for key in ours.keys() & theirs
    )


def _relevance(terms: list[Term]) -> dict[Term, Term]:
    """For each term that holds a fold, a condition without one, outside which its value does not change the last's."""
    holders: set[Term] = set()
    for term in terms:
        if term.op == "fold" or not holders.isdisjoint(term.args):
            holders.add(term)
    relevance = defaultdict(lambda: FALSE, {terms[-1]: TRUE})
    signs, plain = polarities(terms[-1]), set(terms) - holders
    for term in filter(holders.__contains__, reversed(terms)):
        for place, arg in enumerate(fold.operands(term)):
            if arg not in holders:
                continue
            condition = TRUE
            if term.op == "ite" and place and term.args[0] not in holders:
                condition = term.args[0] if place == 1 else ~term.args[0]
            elif term.width == 1 and signs[term] & {"and": HELPS, "or": HINDERS}.get(term.op, 0):
                facts = t.conjuncts(term.args[1 - place] if term.op == "and" else ~term.args[1 - place])
                condition = t.all_of(f for f in facts if (f.args[0] if f.op == "not" else f) in plain)
            relevance[arg] |= relevance[term] & condition
    return relevance


def _with_equal_inputs_merged(formula: Term) -> Term:
    """Within folds too, give one name to variables that the formula says are equal."""
    kept = []
    while True:
        for fact in t.conjuncts(formula):
            if fact.op == "eq" and all(arg.op in ("var", "const") for arg in fact.args):
                older, newer = sorted(fact.args, key=lambda arg: (arg.value is None, arg.id))
                kept.append(fact)
                (formula,) = t.substitute([formula], {newer: older})
                break
        else:
            return t.all_of([formula, *kept])


def _with_short_runs(formula: Term) -> Term:
    """Say what each fold is if it takes no step, or one."""
    facts = [formula]
    for term in outside_folds([formula]):
        if term.op == "fold" and term.args[0].value is None and not is_any(term):
            count, first, _ = fold.parts(term)
            facts.append(t.ne(count, 0) | t.eq(term, first[0]))
            facts.append(t.ne(count, 1) | t.eq(term, fold.step_from(term, t.const(0, count.width), first)[0]))
    return t.all_of(facts)
