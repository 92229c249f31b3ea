"""Deciding a problem, whose choices and lanes are quantified, through queries that have no quantifier.

Each round asks for an input that beats all the guesses so far, then checks it against every choice and lane of the
source. A choice or a lane that defeats the input becomes the next guess.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import containing, is_lane, lanes_in
from foldproof.semantics.terms import FALSE, TRUE, Model, Term
from foldproof.validator.reductions import decide_with_reductions
from foldproof.validator.refinement.choices import Guess, is_source_choice
from foldproof.validator.refinement.problem import Problem
from foldproof.validator.solvers.ladder import Answer, Budget

MOST_ROUNDS = 40
MOST_INEXACT = 2
"""Rounds on models that rest on an abstraction, from which little can be learnt."""


def ask(formula: Term, budget: Budget) -> Answer:
    if formula is FALSE:
        return Answer("unsat", "same term")
    return Answer("sat", "testing", Model()) if formula is TRUE else decide_with_reductions(formula, budget)


def search(problem: Problem, budget: Budget) -> Answer:
    """A `sat` answer that is exact holds for every choice and lane of the source."""
    if problem.goal is FALSE:
        return ask(FALSE, budget)
    guess = problem.first_guess()
    formula = problem.premise & problem.instance(guess)
    quantified = guess is not None or bool(lanes_in(*problem.hazards))
    lanes = lanes_in(problem.goal) if quantified else []
    copies: list[dict[Term, Term]] = [{lane: lane for lane in lanes}]
    costly = list(problem.costly_premises)
    inexact = 0
    for number in range(1, MOST_ROUNDS + 1):
        answer = ask(formula, budget)
        model = answer.model
        if answer.status != "sat" or model is None:
            return answer
        if costly and not all(model.values(costly)):
            formula, costly = formula & t.all_of(costly), []
            continue
        if not quantified:
            return answer
        inexact += not answer.exact
        if inexact > MOST_INEXACT or (not answer.exact and any(term.op == "fold" for term in t.subterms([formula]))):
            return answer
        places = [dict(zip(copy, _constants(model, list(copy.values())), strict=True)) for copy in copies]
        hazards = with_inputs(model, problem.hazards)
        defeat = ask(t.any_of(hazards), budget)
        if defeat.status == "unsat" and guess is not None:
            goals = with_inputs(model, [t.substitute([problem.goal], place)[0] for place in places])
            defeat = ask(~t.any_of(goals), budget)
            hazards = []
        if defeat.status == "unsat":
            return answer
        if defeat.model is None or time.monotonic() > budget.deadline:
            return replace(defeat, status="unknown", model=None, reason=defeat.reason or "out of time")
        lesson = _Lesson(problem, model, defeat.model, general=number % 4 != 0)
        hit = [problem.hazards[i] for i, value in enumerate(defeat.model.values(hazards)) if value][:4]
        extra = [lesson.at_lanes(hazard) for hazard in hit]
        if guess is None:
            formula &= ~t.any_of(extra)
            continue
        instance = problem.instance(lesson.guess(), extra)
        copy = {lane: t.symbol(f"place {number} {lane.data}", lane.width) for lane in lanes_in(instance)}
        copies.append({lane: copy.get(lane, lane) for lane in lanes})
        formula &= t.substitute([instance], copy)[0]
    return Answer("unknown", "search", reason="no guess at the source's choices, or at the lanes of its UB, settled it")


def with_inputs(model: Model, terms: Sequence[Term]) -> list[Term]:
    """Fix everything but the lanes and the source's choices."""

    def fill(term: Term) -> Term:
        if term.op in ("var", "apply") and not is_lane(term) and not is_source_choice(term):
            return model.term(term.data, term.width, term.args)
        return term

    return t.rewrite(terms, fill)


def _constants(model: Model, terms: Sequence[Term]) -> list[Term]:
    return [t.const(value, term.width) for term, value in zip(terms, model.values(terms), strict=True)]


class _Lesson:
    """Turns the values that defeated one input into terms that have those values on it, and may defeat others too."""

    def __init__(self, problem: Problem, model: Model, defeat: Model, *, general: bool) -> None:
        self.problem = problem
        self.defeat = defeat
        self.anywhere: dict[tuple[int, int], Term] = {}
        self.lane_free: dict[tuple[int, int], Term] = {}
        terms = t.subterms([problem.goal, *problem.hazards], lambda term: term.op != "fold") if general else []
        chosen, laned = containing(terms, is_source_choice), containing(terms, is_lane)
        reducing = {term for term in terms if term.op == "fold"}
        for term in terms if reducing else ():
            if not reducing.isdisjoint(term.args):
                reducing.add(term)
        usable = [term for term in terms if term.free == 1 and term not in chosen and term not in reducing]
        indices = {arg for term in usable if term.op == "apply" for arg in term.args}
        usable.sort(key=lambda term: (is_lane(term), term in indices))
        for term, value in zip(usable, model.values(usable), strict=True):
            self.anywhere[term.width, value] = term
            if term not in laned:
                self.lane_free[term.width, value] = term

    def at_lanes(self, hazard: Term) -> Term:
        lanes = lanes_in(hazard)
        values = _constants(self.defeat, lanes)
        terms = [self.anywhere.get((value.width, value.data), value) for value in values]
        return t.substitute([hazard], dict(zip(lanes, terms, strict=True)))[0]

    def guess(self) -> Guess:
        guess = {}
        chosen = filter(is_source_choice, t.symbols([self.problem.goal, *self.problem.hazards]))
        for choice in {choice.data: choice for choice in chosen}.values():
            table = self.defeat.tables.get(choice.data) or t.Table()
            widths = [arg.width for arg in choice.args]
            everywhere = tuple(t.symbol(f"lane of {number}", width) for number, width in enumerate(widths))
            cases = [(everywhere, table.default)]
            cases += [(tuple(map(t.const, key, widths)), value) for key, value in table.entries.items()]
            for args, value in cases:
                term = self.lane_free.get((choice.width, value), t.const(value, choice.width))
                guess[t.symbol(choice.data, choice.width, args)] = term
        return guess
