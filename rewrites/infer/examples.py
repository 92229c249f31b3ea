"""Values of a rule's constants, each labelled with whether the rule holds for all inputs there."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from foldproof.rewrites import programs
from foldproof.rewrites.checking import edge_values
from foldproof.rewrites.constants import stored
from foldproof.rewrites.instances import Instance
from foldproof.rewrites.rule import Expr, Rule
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.terms import Model, Term
from foldproof.semantics.values import Scalar
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.problem import pose
from foldproof.validator.solvers.ladder import Budget, decide
from foldproof.validator.validate import index_widths

SECONDS_FOR_EACH = 0.5


@dataclass(frozen=True)
class Example:
    holds: bool
    answers: tuple[int, ...]
    """Of each candidate condition."""


class Labeller:
    """For one instance of a rule. Its formulas are made once, and constants are put into them."""

    def __init__(self, rule: Rule, instance: Instance, conditions: Sequence[Expr], options: Options) -> None:
        self.instance = instance
        self.types = {name: stored(instance[each]) for name, each in instance.typing.inputs.items() if name[0] == "C"}
        self.conditions = programs.conditions_as_terms(rule, instance, conditions)
        self.symbols: dict[str, Term] = {}
        self.failures: list[Term] = []
        self.uses: list[Term] = []
        """For each index width, that the source gives a value."""
        if computing := programs.compile_time(rule, instance):
            self.failures.append(pose(self.execute(computing, options, 64)).formula())
        pair = programs.rewrite(rule, instance)
        for width in index_widths(*pair, options):
            execution = self.execute(pair, options, width)
            problem = pose(execution)
            values = (value for _, value in execution.source.results if isinstance(value, Scalar))
            self.failures.append(problem.formula())
            self.uses.append(problem.reaching(t.any_of(~value.poison for value in values)).formula())
            if not execution.world.width_matters:
                break

    def execute(self, pair: programs.Programs, options: Options, width: int) -> Execution:
        execution = Pair(*pair, options, width, Budget(float("inf"))).execute()
        for argument, value in zip(pair[0].arguments, execution.source.arguments, strict=True):
            if argument.name in self.types and isinstance(value, Scalar):
                self.symbols[argument.name] = value.bits
        return execution

    def draws(self, count: int, generator: random.Random) -> Iterator[programs.Constants]:
        """All values of the constants if there are few, and otherwise a mixture of edge values and random ones."""
        sizes = [1 << width_of(type) for type in self.types.values()]
        if prod(sizes) <= count:
            yield from (dict(zip(self.types, values, strict=True)) for values in product(*map(range, sizes)))
            return
        edges = {name: edge_values(type, self.instance) for name, type in self.types.items()}
        for _ in range(count):
            yield {
                name: generator.choice(edges[name])
                if generator.random() < 0.7
                else generator.getrandbits(width_of(type))
                for name, type in self.types.items()
            }

    def label(self, constants: programs.Constants, deadline: float, *, known_wrong: bool = False) -> Example | None:
        """None where the label does not matter, since the rule does not apply or has no value to keep."""
        if time.monotonic() > deadline:
            raise OutOfBudget("out of time")
        values = {symbol: t.const(constants[name], symbol.width) for name, symbol in self.symbols.items()}

        def statuses(formulas: list[Term]) -> Iterator[str]:
            budget = Budget(min(deadline, time.monotonic() + SECONDS_FOR_EACH))
            return (decide(formula, budget).status for formula in t.substitute(formulas, values))

        failing = "sat" if known_wrong else next((each for each in statuses(self.failures) if each != "unsat"), "unsat")
        if failing == "unknown" or (failing == "unsat" and any(each != "sat" for each in statuses(self.uses))):
            return None
        model = Model({name: t.Table(default=bits) for name, bits in constants.items()})
        return Example(failing == "unsat", tuple(model.values(self.conditions)))
