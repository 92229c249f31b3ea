"""The verdict on a pair with fast-math flags: a strict proof, one modulo rewrites, or an exact counterexample."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.float_relaxed import ROUNDING, is_exact, strict
from foldproof.semantics.values import Scalar, Shaped
from foldproof.validator.fastmath.align import Alignment
from foldproof.validator.fastmath.forms import operation_of
from foldproof.validator.reductions import has_folds, unordered
from foldproof.validator.refinement import finding
from foldproof.validator.refinement.compare import Comparison
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import Problem, compare, pose
from foldproof.validator.refinement.search import ask, search
from foldproof.validator.result import Result

ASSUMPTION = "float expressions were rewritten as the source's fast-math flags, or its unordered reductions, permit"
STRICT_SHARE = 0.02
"""Of the time that is left, how much goes on showing that a proof did not need its rewrites."""
_GAINED = "the target has a fast-math flag, or an unordered reduction, where the source has none"
_ROUNDS = "no rewrite that the source's fast-math flags permit was found to give the target, and no exact run differs"


def judge(pair: Pair, execution: Execution) -> Result:
    comparison = compare(execution)
    target = _target_terms(execution, comparison)
    alignment = Alignment(target, execution.world.check_time)
    dropped = _pose(execution, comparison, alignment.dropped)
    if execution.source.run.relaxed and has_folds(dropped.goal):
        found = unordered.judge(pair, execution, target, partial(_pose, execution, comparison))
        return found or finding.undecided(execution, _ROUNDS)
    rewritten = dropped if dropped.goal is t.FALSE else _pose(execution, comparison, alignment.rewritten)
    answer = search(rewritten, pair.budget.part(0.6))
    if rewritten.goal is not dropped.goal:
        if answer.status != "unsat":
            answer = search(dropped, pair.budget.part(0.3))
        elif ask(dropped.formula(), pair.budget.part(STRICT_SHARE)).status != "unsat":
            result = finding.holds(pair, execution, rewritten, answer)
            result.assumptions.append(ASSUMPTION)
            return result
    if answer.status == "unsat":
        return finding.holds(pair, execution, dropped, answer)

    plain = _pose(execution, comparison, lambda terms: t.rewrite(terms, strict))
    if not execution.source.run.relaxed:
        result = finding.judge(pair, execution, plain)
        return Result("", "unknown", _GAINED) if result.verdict in ("proved", "bounded", "vacuous") else result
    return (
        unordered.judge(pair, execution, target, partial(_pose, execution, comparison))
        or _exact_difference(pair, execution, replace(plain, goal=plain.goal & _free_of_rounding(dropped.goal)))
        or finding.undecided(execution, answer.reason if answer.status == "unknown" else _ROUNDS)
    )


def _exact_difference(pair: Pair, execution: Execution, problem: Problem) -> Result | None:
    """Ask a solver for inputs on which nothing rounds, when small numbers have shown no difference."""
    result = finding.judge(replace(pair, budget=pair.budget.part(0.3)), execution, problem)
    return result if result.verdict == "refuted" else None


def _target_terms(execution: Execution, comparison: Comparison) -> list[Term]:
    run = execution.target.run
    terms = [run.path, run.cut_off, *(condition.holds for condition in (*run.ub, *run.aborts))]
    terms += [term for event in run.events for term in (event.happens, event.position)]
    for seen in (*execution.target.seen, *(seen for event in run.events for seen in event.seen)):
        terms += [seen.when, *((*seen.value.shape, seen.value.invalid) if isinstance(seen.value, Shaped) else ())]
    return terms + [term for match in comparison.matches for term in (match.target.bits, match.target.poison)]


def _pose(execution: Execution, comparison: Comparison, change: Callable[[Sequence[Term]], list[Term]]) -> Problem:
    """The problem after one change to all of its terms."""
    run = execution.source.run
    terms = [
        run.cut_off,
        *(condition.holds for condition in run.ub),
        *(failure.holds for failure in comparison.failures),
    ]
    for match in comparison.matches:
        terms += [match.when, match.source.bits, match.source.poison, match.target.bits, match.target.poison]
    new = dict(zip(terms, change(terms), strict=True))
    changed = Comparison()
    changed.failures = [replace(failure, holds=new[failure.holds]) for failure in comparison.failures]
    for match in comparison.matches:
        source, target = (Scalar(new[value.bits], new[value.poison]) for value in (match.source, match.target))
        changed.matches.append(replace(match, when=new[match.when], source=source, target=target))
    problem = pose(execution, changed)
    return replace(problem, hazards=[new[hazard] for hazard in problem.hazards])


def _free_of_rounding(goal: Term) -> Term:
    """This only steers the search. Whether a counterexample counts is settled when it is replayed."""
    conditions = []
    for term in t.subterms([goal], lambda term: term.op != "fold"):
        op, data = operation_of(term)
        if op in ROUNDING - {"ffunction"}:
            conditions.append(is_exact(op, term.args, term.width, data))
    return t.rewrite([t.all_of(conditions)], strict)[0]
