"""Running one function on concrete arguments."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from foldproof.semantics.errors import InputError, OutOfBudget, Unsupported
from foldproof.semantics.ir.types import MemRefType, VectorType
from foldproof.semantics.program import Function
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import FALSE, Model, Table, clock
from foldproof.semantics.world import World
from foldproof.validator import literals
from foldproof.validator.arguments import parse
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import run_function
from foldproof.validator.refinement.search import ask
from foldproof.validator.solvers.ladder import Budget
from foldproof.validator.validate import deep_recursion, index_widths


@dataclass
class Evaluation:
    values: list[str]
    output: str = ""
    """What the function printed."""
    ub: str | None = None
    abort: str | None = None
    memory: dict[str, str] | None = None
    """The final contents of each memref argument."""


def evaluate(function: Function, arguments: Sequence[str], options: Options) -> Evaluation:
    """Choices are 0, and so is what an unknown function returns. Raises InputError, Unsupported or OutOfBudget."""
    if len(arguments) != len(function.arguments):
        expected = ", ".join(f"{argument.name}: {argument.type}" for argument in function.arguments) or "no arguments"
        raise InputError(f"@{function.name} takes {expected}, but {len(arguments)} were given", function.op.span)
    budget = Budget(time.monotonic() + options.timeout)
    model = Model()
    world = World(
        replace(options, poison_inputs=True), index_widths(function, function, options)[0], budget.deadline, model
    )
    world.functions = (function,)
    _assign(world, model, function, arguments)
    with deep_recursion(), clock.until(budget.deadline):
        return _evaluate(world, function, budget)


def _evaluate(world: World, function: Function, budget: Budget) -> Evaluation:
    outcome = run_function(world, SOURCE, function, function, fixed_choices=True)
    run = outcome.run
    if run.opaque:
        raise Unsupported(f"the op {next(iter(run.opaque))} has no semantics here")
    evaluation = Evaluation([], "".join(run.output))
    for condition in run.ub:
        answer = ask(condition.holds, budget)
        if answer.status != "unsat":
            if answer.status == "unknown" or not answer.exact:
                raise OutOfBudget(f"could not tell whether {condition.why}")
            return replace(evaluation, ub=f"{condition.op.span}: {condition.why}")
    if run.cut_off is not FALSE:
        raise OutOfBudget("the run did not end within the limit on loops and calls")
    if run.aborts:
        return replace(evaluation, abort=run.aborts[-1].why)
    evaluation.values = [literals.show(type, value, run=run) for type, value in outcome.results]
    buffers = [
        pair for pair in zip(function.arguments, outcome.arguments, strict=True) if isinstance(pair[0].type, MemRefType)
    ]
    evaluation.memory = {name.name: literals.show(name.type, value, run=run) for name, value in buffers} or None
    return evaluation


def _assign(world: World, model: Model, function: Function, arguments: Sequence[str]) -> None:
    widths = Run(world, SOURCE, function)
    for number, (argument, text) in enumerate(zip(function.arguments, arguments, strict=True)):
        type = argument.type
        if isinstance(type, MemRefType) and isinstance(type.element, VectorType) and type.shape is not None:
            type = MemRefType(type.shape + type.element.shape, type.element.element)
        try:
            tables, sizes = parse(text, type, widths.width(type), f"arg{number}")
        except InputError as error:
            raise InputError(f"argument {argument.name}: {error.message}", function.op.span) from None
        model.tables |= tables
        if sizes is not None:
            world.picks[f"rank of arg{number}"] = len(sizes)
            if isinstance(type, VectorType):
                for axis in type.scalable:
                    model.tables["vscale"] = Table(default=max(sizes[axis] // type.shape[axis] - 1, 0))
