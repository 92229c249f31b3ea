"""Executing a source and a target on the same inputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from foldproof.semantics import boundary
from foldproof.semantics.conversions import convert
from foldproof.semantics.effects import Seen, seen_of
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import Origin, unknown
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType, Type
from foldproof.semantics.loops import Unrolling
from foldproof.semantics.program import Function
from foldproof.semantics.run import SOURCE, TARGET, Dead, Run
from foldproof.semantics.terms import FALSE, Model
from foldproof.semantics.values import Value
from foldproof.semantics.world import World
from foldproof.validator.options import Options
from foldproof.validator.solvers.ladder import Budget


@dataclass
class Outcome:
    """One program's run. It returns when `run.path` holds."""

    run: Run
    arguments: list[Value]
    results: list[tuple[Type, Value]]
    seen: list[Seen]
    """What the caller can see after a return: the results, then memory."""


@dataclass
class Execution:
    world: World
    source: Outcome
    target: Outcome


@dataclass(frozen=True)
class Pair:
    """A question at one index width."""

    source: Function
    target: Function
    options: Options
    width: int
    budget: Budget
    picks: dict[str, int] = field(default_factory=dict)
    unsummarized: frozenset[Op] = frozenset()
    tried: dict[object, object] = field(default_factory=dict)
    """What the strategy learnt at the other index width."""

    def execute(
        self, model: Model | None = None, *, loops: Unrolling | None = None, one_source_run: bool = False
    ) -> Execution:
        """With a model, the inputs and the target's choices are concrete; with `one_source_run`, the source's too."""
        if len(self.source.arguments) != len(self.target.arguments):
            raise Unsupported("the number of arguments changed")
        world = World(self.options, self.width, self.budget.deadline, model, self.picks, loops)
        world.functions, world.unsummarized = (self.source, self.target), self.unsummarized
        source = run_function(world, SOURCE, self.source, self.source, fixed_choices=one_source_run)
        target = run_function(world, TARGET, self.target, self.source, fixed_choices=model is not None)
        return Execution(world, source, target)


def argument_origin(world: World, source: Function, number: int) -> Origin:
    """When two programs are compared, poison for a `llvm.noundef` argument is left out rather than found to be UB."""
    never_poison = len(world.functions) > 1 and boundary.NOUNDEF in boundary.attributes_of(
        source.op, "arg_attrs", number
    )
    return Origin(f"arg{number}", may_be_poison=world.settings.poison_inputs and not never_poison, argument=number)


def run_function(world: World, side: str, function: Function, source: Function, *, fixed_choices: bool) -> Outcome:
    """Inputs and results have the source's types, and are converted where the function's own differ."""
    run = Run(world, side, function, fixed_choices=fixed_choices)
    if function.scope.globals:
        from foldproof.semantics.memory.boundary import add_mutable_globals

        add_mutable_globals(run, function.scope)
    arguments = []
    for number, (given, taken) in enumerate(zip(source.arguments, function.arguments, strict=True)):
        value = unknown(run, given.type, argument_origin(world, source, number))
        writable = boundary.attributes_of(source.op, "arg_attrs", number).get("bufferization.writable")
        arguments.append(_convert(run, value, given.type, taken.type, writable=getattr(writable, "value", 1) != 0))
    try:
        boundary.cross(run, function.op, "arg_attrs", arguments)
        values = run.region(function.op.regions[0], arguments)
        boundary.cross(run, function.op, "res_attrs", values)
        results = _as_results(run, values, function.result_types, source.result_types)
        seen = seen_of(run, "result", results)
    except Dead:
        run.path = FALSE
        return Outcome(run, arguments, [], [])
    if run.memory:
        seen += run.memory.at_return([value for _, value in results])
    return Outcome(run, arguments, results, seen)


def _as_results(run: Run, values: list[Value], own: Sequence[Type], wanted: Sequence[Type]) -> list[tuple[Type, Value]]:
    if len(values) != len(own):
        raise Unsupported("a function that returns in an unknown way")
    if len(own) != len(wanted):
        raise Unsupported("the number of results changed")
    return [(new, _convert(run, value, old, new)) for value, old, new in zip(values, own, wanted, strict=True)]


def _convert(run: Run, value: Value, old: Type, new: Type, *, writable: bool = True) -> Value:
    if old != new and (isinstance(old, MemRefType) or isinstance(new, MemRefType)):
        from foldproof.semantics.memory.boundary import convert_buffer

        return convert_buffer(run, value, old, new, writable=writable)
    return value if old == new else convert(run, value, old, new)
