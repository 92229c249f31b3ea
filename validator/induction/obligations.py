"""What must be impossible for the guesses to be invariants, and for the target to refine the source under them.

Under a wrong guess, the source may seem to have UB that no real run has. So each obligation takes for granted only what
the source does *before* the point that it is about, and the proof is an induction over the two runs in step.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import lanes_in, lanes_of
from foldproof.semantics.run import SOURCE, TARGET
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Scalar, Shaped, in_range
from foldproof.validator.induction.cuts import Cut, Guess, Leaf, Limit, Slot, differs, owners
from foldproof.validator.refinement import choices
from foldproof.validator.refinement.execution import Execution
from foldproof.validator.refinement.problem import Problem, compare

END = 1 << 62


@dataclass(frozen=True)
class Point:
    """How far both runs have got: the source's UB conditions so far, and each side's moment."""

    ub: int
    source: int
    target: int
    first_trips: bool = False


@dataclass
class Obligation:
    failure: Term
    point: Point
    tests: tuple[Cut, Slot, Guess | Limit] | None = None
    """The guess that is wrong if the failure can happen."""
    is_on_entry: bool = False


class Obligations:
    def __init__(self, execution: Execution, cuts: dict[str, list[Cut]]) -> None:
        self.execution = execution
        self.ours, self.theirs = cuts[SOURCE], cuts[TARGET]
        self.is_hopeless = False
        """Whether a loop with no partner has effects. No proof may be given then."""
        self._wanted: list[tuple[Term, Term]] = []
        self.of_guesses = [each for cut in (*self.theirs, *self.ours) for each in self._guesses(cut)]
        self.of_control = [each for cut in (*self.theirs, *self.ours) for each in self._control(cut)]
        self.of_refinement = self._refinement()
        everything = [*self.of_guesses, *self.of_control, self.of_refinement]
        self._hazards = [condition.holds for condition in execution.source.run.ub]
        self._invariants = {cut: [*cut.facts, *_limits(cut)] for cut in (*self.theirs, *self.ours)}
        terms = [*self._hazards, *(each.failure for each in everything)]
        terms += [term for cut, known in self._invariants.items() for term in (cut.again, *known, *cut.costly_facts)]
        self._chosen = dict(zip(terms, self._choose(terms), strict=True))

    def failure(self, obligation: Obligation) -> Term:
        return self._chosen[obligation.failure]

    def problem(self, obligation: Obligation) -> Problem:
        """A loop with no partner has made its last trip by the time that the other program goes on."""
        point, world, chosen = obligation.point, self.execution.world, self._chosen
        hazards = [chosen[hazard] for hazard in self._hazards[: point.ub]]
        if point.first_trips:
            hazards += self._on_first_trips(hazards)
        hazards += [chosen[cut.again] for cut in self.ours if not cut.partner and cut.closed < point.source]
        ended = [~cut.again for cut in self.theirs if not cut.partner and cut.closed < point.target]
        begun = [cut for cut in self.ours if cut.opened < point.source]
        begun += [cut for cut in self.theirs if cut.opened < point.target]
        premise = t.all_of(
            [*world.premises, *(chosen[fact] for cut in begun for fact in self._invariants[cut]), *ended]
        )
        costly = [*world.costly_premises, *(chosen[fact] for cut in begun for fact in cut.costly_facts)]
        return Problem(premise, hazards, chosen[obligation.failure], costly)

    def _on_first_trips(self, hazards: Sequence[Term]) -> Iterator[Term]:
        """The source has no UB on a loop's first trip either, which is what lets the target hoist an op."""
        for cut in self.ours:
            inner = [other for other in self.ours if cut.opened <= other.opened < cut.closed]
            zeros = {other.number: t.const(0, other.number.width) for other in inner}
            names = {own.name for other in inner for own in (other, other.partner) if own}
            names |= {other.name for other in self.theirs if not other.partner}
            for hazard in t.substitute(hazards[cut.ub_before : cut.ub_after], zeros):
                if hazard is not FALSE and names.isdisjoint(owners(hazard)):
                    yield hazard

    def on_last_trips(self) -> list[Term]:
        """UB that the source has on the last trips of counted loops. It tells a vacuous proof, and is used in none."""
        source = self.execution.source.run
        if source.events or source.aborts:
            return []
        hazards = [self._chosen[hazard] for hazard in self._hazards]
        for cut in reversed(self.ours):
            if cut.counter and not cut.is_phase:
                trips, inside = cut.counter.trips, slice(cut.ub_before, cut.ub_after)
                last = {cut.number: t.zext(trips - 1, cut.number.width)}
                hazards[inside] = [t.ne(trips, 0) & hazard for hazard in t.substitute(hazards[inside], last)]
        return [hazard for hazard in hazards if not owners(hazard)]

    def _start(self, cut: Cut) -> Point:
        if cut in self.ours:
            return Point(cut.ub_before, cut.opened, cut.partner.opened if cut.partner else 0)
        return self._start(cut.partner) if cut.partner else self._before_next_pair(cut.opened, cut.opened)

    def _end(self, cut: Cut) -> Point:
        if cut in self.ours:
            return Point(cut.ub_after, cut.closed, cut.partner.closed if cut.partner else 0)
        return self._end(cut.partner) if cut.partner else self._before_next_pair(cut.opened, cut.closed)

    def _before_next_pair(self, opened: int, moment: int) -> Point:
        """For a loop of the target alone, the source may run on until it would need the target's values."""
        for cut in self.ours:
            if cut.partner and cut.partner.opened > opened:
                return Point(cut.ub_before, cut.opened, moment, first_trips=True)
        return Point(END, END, moment, first_trips=True)

    def _guesses(self, cut: Cut) -> Iterator[Obligation]:
        start, end = self._start(cut), self._end(cut)
        for slot in cut.slots.values():
            kind, twin, tests = slot.guess.kind, slot.twin, (cut, slot, slot.guess)
            exactly = kind != "refined"
            if twin:
                yield Obligation(self._differs(cut.entered, slot.initial, twin.initial, exactly), start, tests, True)
            after, expected = slot.after, twin.after if twin else slot.expected
            if after is not None and expected is not None:
                if kind == "linear or poison":
                    assert isinstance(after, Scalar) and isinstance(expected, Scalar)
                    expected = Scalar(expected.bits, after.poison)
                yield Obligation(self._differs(cut.again, after, expected, exactly), end, tests)
            for limit in slot.limits:
                yield Obligation(
                    cut.entered & ~limit.holds(slot.initial, slot.initial), start, (cut, slot, limit), True
                )
                if after:
                    yield Obligation(cut.again & ~limit.holds(after, slot.initial), end, (cut, slot, limit))

    def _differs(self, when: Term, ours: Leaf, theirs: Leaf, exactly: bool) -> Term:
        if ours is theirs:
            return FALSE
        if isinstance(ours, Shaped) and isinstance(theirs, Shaped):
            index = lanes_of(ours.shape)
            when, ours, theirs = when & in_range(index, ours.shape), ours.at(index), theirs.at(index)
        assert isinstance(ours, Scalar) and isinstance(theirs, Scalar)
        self._wanted.append((ours.bits, theirs.bits))
        return when & differs(ours, theirs, exactly=exactly)

    def _control(self, cut: Cut) -> Iterator[Obligation]:
        """Partners start and go round together, so the target ends whenever the source does."""
        if cut.partner is None:
            yield from self._alone(cut)
        elif cut in self.ours:
            yield Obligation(cut.entered ^ cut.partner.entered, self._start(cut))
            yield Obligation((cut.again ^ cut.partner.again) | cut.impossible, self._end(cut))
            yield Obligation(cut.overrun, Point(cut.ub_after, cut.closed + 1, cut.partner.closed + 1))

    def _alone(self, cut: Cut) -> Iterator[Obligation]:
        """A counted loop ends. Any other loop of the source ends too, or has UB, if it has no effects."""
        changed = {key.place for key, slot in cut.slots.items() if not key.is_carried and slot.guess.kind != "kept"}
        memory = self.execution.source.run.memory
        shows = memory and not changed.isdisjoint(buffer.cells for buffer in memory.observed)
        if cut.has_events or shows or (cut in self.ours and cut.counter is None and changed):
            self.is_hopeless = True
        if cut in self.theirs:
            ub = self.execution.target.run.ub[: cut.ub_after]
            known = {condition.holds for condition in self.execution.source.run.ub[: self._end(cut).ub]}
            yield Obligation(t.any_of(each.holds for each in ub if each.holds not in known), self._end(cut))
            if cut.counter is None:
                yield Obligation(cut.again, self._end(cut))

    def _refinement(self) -> Obligation:
        comparison = compare(self.execution)
        self._wanted += [(match.source.bits, match.target.bits) for match in comparison.matches]
        failures = comparison.finish([match.source.bits for match in comparison.matches])
        return Obligation(t.any_of(failure.holds for failure in failures), Point(END, END, END, first_trips=True))

    def _choose(self, terms: list[Term]) -> list[Term]:
        """Fix the source's choices, once for all obligations. A choice may not look ahead to a later loop's trips."""
        if self.execution.source.run.relaxed and not self.execution.target.run.relaxed:
            from foldproof.semantics.terms.float_relaxed import strict

            terms = t.rewrite(terms, strict)
        guess = Problem(TRUE, [*terms, *(b for _, b in self._wanted)], FALSE, wanted=self._wanted).first_guess()
        if guess is None:
            return terms
        guess = {choice: value.args[1] if value.op == "any_nan" else value for choice, value in guess.items()}
        moments = {own.name: cut.opened for cut in self.ours for own in (cut, cut.partner) if own}
        computed = {term.args[1]: term.args[0] for term in t.subterms(terms) if term.op == "any_nan"}

        def allowed(choice: Term, value: Term) -> bool:
            made = max((moments.get(name, -1) for name in owners(*choice.args, computed.get(choice, TRUE))), default=-1)
            return all(moments.get(name, END) <= made for name in owners(value))

        return choices.apply(dict(_at_any_index(*pair) for pair in guess.items() if allowed(*pair)), terms)


def _at_any_index(choice: Term, value: Term) -> tuple[Term, Term]:
    """A guess that was made at a computed index, such as one into a slice, serves every index."""
    computed = {arg: t.symbol(f"lane of {n}", arg.width) for n, arg in enumerate(choice.args) if lanes_in(arg)}
    choice, value = t.substitute([choice, value], computed)
    return choice, value


def _limits(cut: Cut) -> list[Term]:
    held = (limit.holds(slot.head, slot.initial) for slot in cut.slots.values() for limit in slot.limits)
    return [t.implies(cut.entered, holds) for holds in held]
