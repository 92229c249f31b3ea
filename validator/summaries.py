"""Settling a pair whose loop nests are summarised as index functions."""

from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.loops import Unrolling
from foldproof.semantics.run import Condition
from foldproof.semantics.terms import Model
from foldproof.validator.refinement.choices import is_source_choice
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import Problem
from foldproof.validator.refinement.search import search

FUEL = 300
"""The trips that may be unrolled, of loops that have no summary."""
MOST_ATTEMPTS = 4


def summarized(pair: Pair, model: Model | None = None, *, one_source_run: bool = False) -> Execution | None:
    """An execution in which every summary is proved right. Raises `TooLong` if the other loops cannot be unrolled."""
    for _ in range(MOST_ATTEMPTS):
        policy = Unrolling(bound=0, fuel=FUEL, summaries=True)
        execution = pair.execute(model, loops=policy, one_source_run=one_source_run)
        if not policy.summarized:
            return None
        wrong = _wrong_summary(pair, execution)
        if wrong is None:
            return execution
        pair = replace(pair, unsummarized=pair.unsummarized | {wrong})
    return None


def _wrong_summary(pair: Pair, execution: Execution) -> Op | None:
    """A loop whose obligations were not proved.

    The source's may lean only on UB that was found before their nest, since what is found inside it rests on the
    summary.
    """
    source, target = execution.source.run, execution.target.run
    groups: dict[tuple[Op, int], list[Condition]] = {}
    for obligation in source.obligations:
        groups.setdefault((obligation.op, obligation.earlier_ub), []).append(obligation)
    for obligation in target.obligations:
        groups.setdefault((obligation.op, len(source.ub)), []).append(obligation)
    premise = t.all_of(execution.world.premises)
    proved = set()
    for (op, known), obligations in groups.items():
        goal = t.any_of(obligation.holds for obligation in obligations)
        (goal,) = t.rewrite([goal], _for_any_choice)
        hazards = [condition.holds for condition in source.ub[:known]]
        problem = Problem(premise, hazards, goal, list(execution.world.costly_premises))
        if goal not in proved and search(problem, pair.budget).status != "unsat":
            return op
        proved.add(goal)
    return None


def _for_any_choice(term: t.Term) -> t.Term:
    """A summary must be right whatever the source chooses."""
    return t.symbol(f"any {term.data}", term.width, term.args) if is_source_choice(term) else term
