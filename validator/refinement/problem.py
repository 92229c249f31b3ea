"""Refinement as a formula: some input on which, whatever the source chooses, it is defined and the target fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import containing, lanes_in
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.validator.refinement import choices, instances
from foldproof.validator.refinement.choices import Guess
from foldproof.validator.refinement.compare import Comparison, Failure
from foldproof.validator.refinement.execution import Execution


@dataclass(frozen=True)
class Problem:
    """Exists inputs: `premise`, and for all choices of the source: no hazard at any lane, and `goal` at some lane."""

    premise: Term
    hazards: Sequence[Term]
    goal: Term
    costly_premises: Sequence[Term] = ()
    failures: Sequence[Failure] = ()
    wanted: Sequence[tuple[Term, Term]] = field(default=(), repr=False)
    """Terms of the source, each with the target's term that it should equal. Choices are guessed from them."""

    def given(self, premise: Term) -> Problem:
        return replace(self, premise=self.premise & premise)

    def reaching(self, goal: Term) -> Problem:
        """Whether the source can be defined while something else holds."""
        return replace(self, goal=goal, failures=(), wanted=())

    def first_guess(self) -> Guess | None:
        """None if the source has no choice that matters."""
        symbols = t.symbols([self.goal, *self.hazards])
        ours = list(filter(choices.is_source_choice, symbols))
        if not ours:
            return None
        guess = choices.by_order(ours, list(filter(choices.is_target_choice, symbols)))
        pushed = choices.by_structure(self.wanted)
        circular = containing(pushed.values(), choices.is_source_choice)
        return guess | {choice: value for choice, value in pushed.items() if value not in circular}

    def instance(self, guess: Guess | None, extra_hazards: Sequence[Term] = ()) -> Term:
        """The formula under one guess, without the premise. If it cannot hold, neither can the problem."""
        goal, *hazards = terms = [self.goal, *self.hazards, *extra_hazards]
        if guess is not None:
            goal, *hazards = choices.apply(guess, terms)
        if hazards and goal is not FALSE and lanes_in(*hazards):
            general = [hazard for hazard in hazards[: len(self.hazards)] if lanes_in(hazard)]
            hazards += instances.likely(general, goal)
        return ~t.any_of(dict.fromkeys(hazards)) & goal

    def formula(self) -> Term:
        """A formula with no quantifier. If it cannot hold, the target refines the source."""
        return self.premise & self.instance(self.first_guess())


def compare(execution: Execution) -> Comparison:
    """The questions of refinement: new UB, then aborts, events, and what a return shows."""
    source, target = execution.source.run, execution.target.run
    comparison = Comparison()
    comparison.new_ub(source, target)
    finished = ~target.cut_off
    aborts = comparison.aborts(finished, source, target) if source.aborts or target.aborts else FALSE
    if source.events or target.events:
        compared = TRUE if source.settings.asserts == "ordered" else ~aborts
        comparison.events(finished & compared, source.events, target.events)
    comparison.seen(source.path & target.path, execution.source.seen, execution.target.seen)
    return comparison


def pose(execution: Execution, comparison: Comparison | None = None) -> Problem:
    world, source = execution.world, execution.source.run
    comparison = comparison or compare(execution)
    hazards = [condition.holds for condition in source.ub]
    if source.cut_off is not FALSE:
        hazards.append(source.cut_off)
    failures = comparison.finish(hazards)
    wanted = [(match.source.bits, match.target.bits) for match in comparison.matches]
    goal = t.any_of(failure.holds for failure in failures)
    return Problem(t.all_of(world.premises), hazards, goal, list(world.costly_premises), failures, wanted)
