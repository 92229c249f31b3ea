"""The formulas of a family of instances, and the two ways to decide one at every width."""

from collections.abc import Callable
from dataclasses import dataclass

from foldproof.rewrites.instances import Instance
from foldproof.rewrites.programs import Programs
from foldproof.rewrites.widths.automaton import satisfying_widths
from foldproof.rewrites.widths.open_terms import tidy
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import Pair
from foldproof.validator.refinement.problem import pose
from foldproof.validator.solvers.ladder import Budget
from foldproof.validator.validate import index_widths


@dataclass(frozen=True)
class Question:
    """At one index width."""

    fails: Term
    """If this cannot hold, the target refines the source."""
    defined: Term
    """If this cannot hold, the source is never defined."""
    assumptions: list[str]


@dataclass(frozen=True)
class Prover:
    name: str
    decide: Callable[[Term, float, Options], dict[int, int] | None]
    """None if a formula holds at no widths, and otherwise widths at which it might. Raises OutOfBudget."""


def questions(programs: Programs, family: Instance, options: Options) -> list[Question]:
    """Raises Unsupported if an op's meaning needs a known width."""
    asked = []
    for width in index_widths(*programs, options):
        execution = Pair(*programs, options, width, Budget(float("inf"))).execute()
        world, runs = execution.world, (execution.source.run, execution.target.run)
        if world.bounds or world.cases or any(run.cut_off is not FALSE for run in runs):
            raise Unsupported("a rule whose ops are checked up to a bound")
        problem = pose(execution).given(family.premise())
        asked.append(Question(tidy(problem.formula()), tidy(problem.reaching(TRUE).formula()), list(world.assumptions)))
        if not world.width_matters:
            break
    return asked


def _by_arithmetic(formula: Term, deadline: float, options: Options) -> dict[int, int] | None:
    from foldproof.rewrites.widths import arithmetic

    return arithmetic.satisfying_widths(formula, Budget(deadline, keep=options.keep))


by_bits = Prover("induction on bits", lambda formula, deadline, _: satisfying_widths(formula, deadline, 30_000))
by_more_bits = Prover(by_bits.name, lambda formula, deadline, _: satisfying_widths(formula, deadline, 2_000_000))
by_arithmetic = Prover("symbolic modulus", _by_arithmetic)
