"""The search for a proof by induction. A failure shows nothing about the programs."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget, Unsupported
from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.run import SOURCE, TARGET
from foldproof.semantics.terms import FALSE
from foldproof.semantics.values import Shaped
from foldproof.semantics.world import World
from foldproof.validator.induction.cuts import Guess, Limit
from foldproof.validator.induction.cutting import Attempt, Cutting
from foldproof.validator.induction.guesses import Guesses
from foldproof.validator.induction.obligations import Obligation, Obligations, Point
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair, run_function
from foldproof.validator.refinement.search import search
from foldproof.validator.result import Result
from foldproof.validator.solvers.ladder import Answer

MOST_ATTEMPTS, MOST_ROUNDS = 6, 40
MOST_UNROLLED, MOST_CONSTANTS = 32, 6
GUESS_SHARE, LONG_SHOT_SHARE = 0.15, 0.01
"""The part of the timeout that checking one guess may take."""


class Induction:
    """Can be called again with more time. After its second turn it only goes on with a likely attempt."""

    def __init__(self) -> None:
        self._attempts = [Attempt()]
        self._is_first = True
        self._turns = 0

    def __call__(self, pair: Pair) -> tuple[Result, Execution] | None:
        self._turns += 1
        if self._turns > 2:
            self._attempts = [attempt for attempt in self._attempts[:1] if not attempt.departure]
        while self._attempts:
            cutting = Cutting(self._attempts[0])
            try:
                if cutting.attempt.guesses.surveying:
                    _execute(pair, cutting)
                    cutting.attempt.guesses.surveying = False
                if self._is_first:
                    self._attempts += _others(pair, cutting)[: MOST_ATTEMPTS - 1]
                    self._is_first = False
                if proof := _prove(pair, cutting.attempt):
                    return proof
            except Unsupported:
                pass
            del self._attempts[0]
        return None


def _others(pair: Pair, first: Cutting) -> list[Attempt]:
    """After the likeliest pairing: unrolling short loops, other pairings, and limits on scalars."""
    cuts = [cut for side in first.cuts.values() for cut in side]
    counts = [(cut, cut.counter.trips.value) for cut in cuts if cut.counter]
    short = [(cut, trips) for cut, trips in counts if trips is not None and trips <= MOST_UNROLLED]
    lone = max((trips for cut, trips in short if not cut.partner), default=0)
    attempts = [Attempt(lone)] if lone else []
    if any(not cut.partner and not cut.counter for cut in cuts):
        attempts.append(Attempt(unrolled=0))
    plans = first.attempt.alternatives
    if not all(cut.partner and cut.entered is cut.partner.entered and cut.overrun is FALSE for cut in cuts):
        attempts += [Attempt(departure=(name, plan)) for plan in (1, 2) for name in plans if plan < plans[name]]
    if any(key.is_carried and slot.guess.kind == "free" for cut in cuts for key, slot in cut.slots.items()):
        attempts.insert(min(len(attempts), 2), Attempt(guesses=Guesses(_constants(pair))))
    return attempts


def _constants(pair: Pair) -> list[int]:
    values = (op.attributes.get("value") for function in (pair.source, pair.target) for op in function.op.walk())
    return list(dict.fromkeys([0, *(value.value for value in values if isinstance(value, IntAttr))]))[:MOST_CONSTANTS]


def _execute(pair: Pair, cutting: Cutting) -> Execution:
    world = World(pair.options, pair.width, pair.budget.deadline, picks=pair.picks, loops=cutting)
    world.functions = pair.source, pair.target
    target = run_function(world, TARGET, pair.target, pair.source, fixed_choices=False)
    source = run_function(world, SOURCE, pair.source, pair.source, fixed_choices=False)
    return Execution(world, source, target)


def _prove(pair: Pair, attempt: Attempt) -> tuple[Result, Execution] | None:
    for _ in range(MOST_ROUNDS):
        cutting = Cutting(attempt)
        execution = _execute(pair, cutting)
        if cutting.is_stale:
            continue
        obligations = Obligations(execution, cutting.cuts)
        if _weaken(pair, attempt, obligations):
            continue
        if obligations.is_hopeless or any(
            _fails(pair, attempt, obligations, each) for each in (*obligations.of_control, obligations.of_refinement)
        ):
            return None
        problem = obligations.problem(obligations.of_refinement)
        problem = replace(problem, hazards=[*problem.hazards, *obligations.on_last_trips()])
        method = "induction" if obligations.ours or obligations.theirs else "unrolling"
        return finding.holds(pair, execution, problem, Answer("unsat", method)), execution
    return None


def _weaken(pair: Pair, attempt: Attempt, obligations: Obligations) -> bool:
    """Drop the guesses that fail. A wrong one can make a right one fail, so those that lean on others come last."""
    stages: list[list[Obligation]] = [[], [], [], []]
    for obligation in obligations.of_guesses:
        assert obligation.tests is not None
        cut, slot, guess = obligation.tests
        follows = slot.twin is not None and not obligation.is_on_entry
        stages[0 if guess == Guess("kept") else 1 if cut in obligations.theirs else 2 + follows].append(obligation)
    for stage in stages[:1] if obligations.is_hopeless else stages:
        failed = set()
        limits: dict[Point, list[Obligation]] = defaultdict(list)
        for obligation in stage:
            assert obligation.tests is not None
            if isinstance(obligation.tests[2], Limit):
                limits[obligation.point].append(obligation)
            elif obligation.tests not in failed and _fails(pair, attempt, obligations, obligation):
                failed.add(obligation.tests)
                attempt.guesses.reject(*obligation.tests)
        for obligation in (each for group in limits.values() for each in _failing(pair, obligations, group)):
            assert obligation.tests is not None
            failed.add(obligation.tests)
            attempt.guesses.reject(*obligation.tests)
        if failed:
            return True
    return False


def _failing(pair: Pair, obligations: Obligations, group: list[Obligation]) -> Iterator[Obligation]:
    """Limits are many, so those at one point are asked about together. Each answer rules out all that it breaks."""
    problem = obligations.problem(group[0])
    goals = list(dict.fromkeys(map(obligations.failure, group)))
    while goals:
        answer = search(problem.reaching(t.any_of(goals)), pair.budget)
        if answer.status == "unsat":
            break
        if answer.model is None:
            raise OutOfBudget("out of time")
        broken = {goal for goal, value in zip(goals, answer.model.values(goals), strict=True) if value} or set(goals)
        yield from (obligation for obligation in group if obligations.failure(obligation) in broken)
        goals = [goal for goal in goals if goal not in broken]


def _fails(pair: Pair, attempt: Attempt, obligations: Obligations, obligation: Obligation) -> bool:
    """A guess that is too hard to check is dropped, but only once it has had a fair turn."""
    if obligations.failure(obligation) is FALSE:
        return False
    problem, budget = obligations.problem(obligation), pair.budget
    key = problem.premise, problem.goal, tuple(problem.hazards), tuple(problem.costly_premises)
    if key in attempt.proved:
        return False
    if obligation.tests:
        _, slot, guess = obligation.tests
        share = LONG_SHOT_SHARE if guess == Guess("kept") and isinstance(slot.initial, Shaped) else GUESS_SHARE
        budget = replace(budget, deadline=min(budget.deadline, time.monotonic() + share * pair.options.timeout))
    answer = search(problem, budget)
    if answer.status == "unknown" and time.monotonic() >= pair.budget.deadline:
        raise OutOfBudget("out of time")
    if answer.status == "unsat":
        attempt.proved.add(key)
    return answer.status != "unsat"
