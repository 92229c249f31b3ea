"""The search for a proof by induction. A failure shows nothing about the programs."""

from __future__ import annotations

import time
from dataclasses import replace

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.run import SOURCE, TARGET
from foldproof.semantics.terms import FALSE
from foldproof.semantics.values import Shaped
from foldproof.semantics.world import World
from foldproof.validator.induction.cutting import Attempt, Cutting
from foldproof.validator.induction.obligations import Obligation, Obligations
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair, run_function
from foldproof.validator.refinement.search import search
from foldproof.validator.result import Result
from foldproof.validator.solvers.ladder import Answer

MOST_ATTEMPTS, MOST_ROUNDS = 6, 40
MOST_UNROLLED = 32


def prove(pair: Pair) -> tuple[Result, Execution] | None:
    """Tries the likeliest pairing of loops, then unrolling short ones that had no partner, then other pairings."""
    attempts = [Attempt()]
    for attempt in attempts:
        cutting = Cutting(attempt)
        try:
            _execute(pair, cutting)
            if proof := _prove(pair, attempt):
                return proof
        except Unsupported:
            pass
        if attempt is attempts[0]:
            attempts += _others(cutting)[: MOST_ATTEMPTS - 1]
    return None


def _others(first: Cutting) -> list[Attempt]:
    cuts = [cut for side in first.cuts.values() for cut in side]
    counts = [(cut, cut.counter.trips.value) for cut in cuts if cut.counter]
    short = [(cut, trips) for cut, trips in counts if trips is not None and trips <= MOST_UNROLLED]
    limits = {max((trips for cut, trips in short if not cut.partner), default=0), max((n for _, n in short), default=0)}
    attempts = [Attempt(limit) for limit in sorted(limits) if limit]
    plans = first.attempt.alternatives
    if len(first.cuts[SOURCE]) != len(first.cuts[TARGET]) or any(cut.overrun is not FALSE for cut in cuts):
        attempts += [Attempt(departure=(name, plan)) for plan in (1, 2) for name in plans if plan < plans[name]]
    return attempts


def _execute(pair: Pair, cutting: Cutting) -> Execution:
    world = World(pair.options, pair.width, pair.budget.deadline, picks=pair.picks, loops=cutting)
    world.functions = pair.source, pair.target
    target = run_function(world, TARGET, pair.target, pair.source, fixed_choices=False)
    source = run_function(world, SOURCE, pair.source, pair.source, fixed_choices=False)
    return Execution(world, source, target)


def _prove(pair: Pair, attempt: Attempt) -> tuple[Result, Execution] | None:
    attempt.guesses.surveying = False
    for _ in range(MOST_ROUNDS):
        cutting = Cutting(attempt)
        execution = _execute(pair, cutting)
        obligations = Obligations(execution, cutting.cuts)
        if _weaken(pair, attempt, obligations):
            continue
        for obligation in (*obligations.of_control, obligations.of_refinement):
            problem = obligations.problem(obligation)
            if search(problem, pair.budget).status != "unsat":
                return None
        return finding.holds(pair, execution, problem, Answer("unsat", "induction")), execution
    return None


def _weaken(pair: Pair, attempt: Attempt, obligations: Obligations) -> bool:
    """Drop the guesses that fail. The source's lean on the target's, so they are tried only once those stand."""

    def stage(obligation: Obligation) -> int:
        assert obligation.slot is not None
        return 0 if obligation.slot.guess.kind == "kept" else 1 if obligation.cut in obligations.theirs else 2

    for current in range(3):
        due = [each for each in obligations.of_guesses if each.failure is not FALSE and stage(each) == current]
        failed = [each for each in due if not _holds(pair, obligations, each)]
        for obligation in failed:
            assert obligation.cut is not None and obligation.slot is not None
            attempt.guesses.reject(obligation.cut, obligation.slot)
        if failed:
            return True
    return False


def _holds(pair: Pair, obligations: Obligations, obligation: Obligation) -> bool:
    slot, problem = obligation.slot, obligations.problem(obligation)
    assert slot is not None
    kept = slot.guess.kind == "kept"
    if kept and isinstance(slot.initial, Shaped) and not slot.key.is_carried:
        return problem.goal is FALSE
    obligations.execution.world.check_time()
    now = time.monotonic()
    budget = replace(pair.budget, deadline=now + (pair.budget.deadline - now) * (0.1 if kept else 0.5))
    return search(problem, budget).status == "unsat"
