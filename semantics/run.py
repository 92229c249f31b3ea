"""The executor: one run of one program, on symbolic or concrete inputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from foldproof.semantics import effects, registry
from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.attributes import Attribute
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.types import FloatType, IndexType, IntType, OtherType, ShapedType, Type, element_of
from foldproof.semantics.program import Function, Scope
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.semantics.values import Index, Scalar, Shaped, Value, choose
from foldproof.semantics.world import SOURCE as SOURCE
from foldproof.semantics.world import TARGET as TARGET
from foldproof.semantics.world import World

if TYPE_CHECKING:
    from foldproof.semantics.memory.heap import Memory

HANDLE_WIDTH = 64
"""A value of a type with no meaning here is an opaque handle of this many bits."""
_NOTES = ("bufferization.manual_deallocation",)
"""What passes note on ops for their own use."""
TRACE_LIMIT = 20_000


class Dead(Exception):
    """No run gets past this point. `Run.branch` catches it, and so does whoever starts a run."""


@dataclass(slots=True)
class Condition:
    """Something that happens at an op. If the term mentions lanes, it happens when it holds at any of them."""

    holds: Term
    why: str
    op: Op
    earlier_ub: int = 0
    """For an obligation: how many of the run's UB conditions were found before its loop nest."""


@dataclass(slots=True)
class Executed:
    op: Op
    values: Sequence[Value]
    note: str
    iteration: tuple[int, ...]


class Run:
    def __init__(self, world: World, side: str, function: Function, *, fixed_choices: bool = False) -> None:
        self.world = world
        self.settings = world.settings
        self.side = side
        self.scope: Scope = function.scope
        self.op = function.op
        """The op of the program that is executing."""
        self.env: dict[SSA, Value] = {}
        self.path = TRUE
        """When execution gets here."""
        self.state: dict[Hashable, Value] = {}
        """All that ops can change: memory, variables and the number of events. Branches merge it key by key."""

        self.ub: list[Condition] = []
        self.aborts: list[Condition] = []
        self.doubts: list[Condition] = []
        """A run on which one of these holds is no counterexample."""
        self.obligations: list[Condition] = []
        """A summarised loop means what it does only if none of these can hold."""
        self.cut_off = FALSE
        """When the run went past a bound, and is left out of the claim. `World.loop_bounds` names the bound."""
        self.events: list[effects.Event] = []
        self.output: list[str] = []
        """What a concrete run printed."""
        self.opaque: dict[str, None] = {}
        """The ops that were met and have no semantics."""
        self.memory: Memory | None = None
        """The buffers, once the program has any; see `semantics.memory`."""
        self.relaxed: list[Any] = []
        """The float ops that carry fast-math permissions."""
        self.trace: list[Executed] | None = [] if world.model is not None else None

        self.iteration: Index = ()
        """The trip of each enclosing loop and the lane of each enclosing shaped op. Choices depend on it."""
        self.depth = 0
        """The number of the next free lane: 0 unless a region is executing for all its indices at once."""
        self.calls: tuple[Op, ...] = ()
        """The calls that are under way, outermost first."""
        self.has_choices = False
        self.poison = FALSE
        self._invalid = FALSE
        self._note = ""
        self._fixed_choices = fixed_choices
        self._choices_made = 0
        self._numbers = function.numbers
        effects.start(self)

    # Types and constants.

    @property
    def index_width(self) -> int:
        self.world.width_matters = True
        return self.world.width

    def index(self, value: int) -> Term:
        return t.const(value, self.index_width)

    def width(self, type: Type) -> int:
        """The number of bits of a scalar type, or of a shaped type's elements."""
        if not isinstance(type, IntType):
            type = element_of(type)
        if isinstance(type, IntType):
            return type.width
        if isinstance(type, IndexType):
            return self.index_width
        if isinstance(type, FloatType):
            return FORMATS[type.name].width
        if isinstance(type, OtherType):
            return HANDLE_WIDTH
        raise Unsupported(f"the type {type}")

    # Inputs and choices.

    def symbol(self, name: str, width: int, args: Index = ()) -> Term:
        """An input that both sides share."""
        return self.world.symbol(name, width, args)

    def assume(self, condition: Term) -> None:
        """Check only the inputs on which a condition holds. It must depend on inputs alone."""
        self.world.premises[condition] = None

    def choice(self, width: int) -> Term:
        """Arbitrary bits, new for each execution of the op: some value in the source, and every value in the target."""
        self._choices_made += 1
        self.has_choices = True
        site = ".".join([str(self._numbers.setdefault(op, len(self._numbers))) for op in (*self.calls, self.op)])
        name = f"{self.side}!{site}#{self._choices_made}:{width}/{len(self.iteration)}"
        index = tuple([t.zext(part, self.world.width) for part in self.iteration])
        return self.world.symbol(name, width, index) if self._fixed_choices else t.symbol(name, width, index)

    # What can go wrong.

    def ub_if(self, condition: Term, why: str) -> None:
        if condition is FALSE or (condition := self.path & ~self._invalid & condition) is FALSE:
            return
        self.ub.append(Condition(condition, why, self.op))
        if condition is TRUE and self.trace is not None and not self.depth:
            self.note(f"undefined behaviour: {why}")
            raise Dead

    def defined(self, value: Value, what: str) -> Term:
        """The bits of a scalar that is UB to use when it is poison."""
        if not isinstance(value, Scalar):
            raise InputError(f"{what} of {self.op.name} must be a scalar", self.op.span)
        self.ub_if(value.poison, f"{what} is poison")
        return value.bits

    def poison_if(self, condition: Term, why: str) -> None:
        """For `strict` ops."""
        self.poison |= condition
        if condition is TRUE:
            self.note(f"poison: {why}")

    def mismatch_if(self, condition: Term, why: str) -> None:
        """A dynamic shape mismatch: UB, or poison in every result of the op, by the settings."""
        if self.settings.invalid_shapes == "ub":
            self.ub_if(condition, f"shape mismatch: {why}")
        else:
            self._invalid |= condition

    def abort_if(self, condition: Term, why: str) -> None:
        """A defined end of the run."""
        if condition is FALSE:
            return
        if self.depth:
            raise Unsupported(f"{self.op.name} in a region that runs for each element")
        self.aborts.append(Condition(self.path & condition, why, self.op))
        if condition is TRUE:
            self.note(f"aborts: {why}")
        self.restrict(~condition)

    def doubt_if(self, condition: Term, why: str) -> None:
        if (condition := self.path & condition) is not FALSE:
            self.doubts.append(Condition(condition, why, self.op))

    def note(self, text: str) -> None:
        """Say something about this op in a replay's trace."""
        self._note = text

    # Control.

    def restrict(self, condition: Term) -> None:
        """Only the runs on which the condition holds go on."""
        self.path &= condition
        if self.path is FALSE:
            raise Dead

    def branch(self, *cases: tuple[Term, Callable[[], Sequence[Value]]]) -> list[Value]:
        """Execute each case under its condition and merge the outcomes. Exactly one condition must hold."""
        before, state = self.path, self.state
        outcomes, narrowed = [], False
        for condition, body in cases:
            if condition is TRUE:
                return list(body())
            entry = before & condition
            if entry is FALSE:
                continue
            self.path, self.state = entry, dict(state)
            try:
                values = body()
                outcomes.append((condition, self.path, list(values), self.state))
                narrowed |= self.path is not entry
            except Dead:
                narrowed = True
            self.path, self.state = before, state
        if not outcomes:
            self.restrict(FALSE)
        *others, (_, _, merged, self.state) = outcomes
        for condition, _, values, state in reversed(others):
            merged = [choose(condition, a, b) for a, b in zip(values, merged, strict=True)]
            self.state = merge_states(condition, state, self.state)
        if narrowed:
            self.path = t.any_of(path for _, path, _, _ in outcomes)
        return merged

    @contextmanager
    def at_iteration(self, *trips: Term) -> Iterator[None]:
        """Execute one trip of a loop. Trips count from 0."""
        outer, self.iteration = self.iteration, self.iteration + trips
        try:
            yield
        finally:
            self.iteration = outer

    def block(self, block: Block, arguments: Sequence[Value] = ()) -> Op:
        """Execute a block up to its terminator, and give that."""
        if len(arguments) != len(block.arguments) or not block.ops:
            raise InputError(f"a block of {self.op.name} has the wrong arguments, or no terminator", self.op.span)
        self.env.update(zip(block.arguments, arguments, strict=True))
        for number, op in enumerate(block.ops[:-1]):
            if not number & 63:
                self.world.check_time()
            self.execute(op)
        return block.ops[-1]

    def region(self, region: Region, arguments: Sequence[Value] = ()) -> list[Value]:
        """Execute a region and give what it yields."""
        if len(region.blocks) > 1 or any(op.successors for op in region.blocks[0].ops[-1:]):
            from foldproof.semantics.graphs import run_graph

            return run_graph(self, region, arguments)
        return self.leave(self.block(region.blocks[0], arguments))

    def leave(self, terminator: Op) -> list[Value]:
        """Execute a terminator with no successors, and give what it yields."""
        if terminator.name not in registry.YIELDS:
            if registry.find(terminator.name):
                self.execute(terminator)
            elif terminator.name not in registry.YIELDS:
                raise Unsupported(f"the terminator {terminator.name}")
        check_attributes(terminator)
        values = self.operands(terminator)
        if self.trace is not None and not self.iteration and terminator.name in registry.YIELDS:
            self.trace.append(Executed(terminator, tuple(values), "", ()))
        return values

    def operands(self, op: Op) -> list[Value]:
        try:
            return [self.env[operand] for operand in op.operands]
        except KeyError as missing:
            raise Unsupported(f"{op.name} uses {missing.args[0].name} before it is defined") from None

    def execute(self, op: Op) -> None:
        operands = self.operands(op)
        outer = self.op, self._choices_made, self._invalid, self._note
        self.op, self._choices_made, self._note = op, 0, ""
        results: Sequence[Value] = ()
        meaning = registry.SEMANTICS.get(op.name) or registry.find(op.name) or effects.opaque
        try:
            for operand in operands:
                if isinstance(operand, Shaped) and op.name not in registry.FORWARDS and meaning is not effects.opaque:
                    self._invalid |= operand.invalid
            results = as_values(meaning(self, op, *operands))
            if self._invalid is not outer[2]:
                results = [self._invalidated(*pair) for pair in zip(results, op.results, strict=True)]
            if op.attributes:
                check_attributes(op)
            self.env.update(zip(op.results, results, strict=True))
        except (TypeError, AttributeError, ValueError, IndexError, AssertionError) as fault:
            from foldproof.semantics.malformed import explain

            if not hasattr(fault, "__notes__"):  # Only the innermost op can be the malformed one.
                fault.add_note(f"while executing {op.name} at {op.span}")
                explain(meaning, op, operands, results)
            raise
        finally:
            if self.trace is not None and not self.depth and len(self.trace) < TRACE_LIMIT:
                trips = tuple(trip.value or 0 for trip in self.iteration)
                self.trace.append(Executed(op, results, self._note, trips))
            self.op, self._choices_made, self._invalid, self._note = outer

    def _invalidated(self, value: Value, result: SSA) -> Value:
        value = value.poisoned(self._invalid)
        if isinstance(value, Shaped) and isinstance(result.type, ShapedType) and None in (result.type.shape or [None]):
            return Shaped(value.shape, value.at, value.invalid | self._invalid)
        return value

    def apply(
        self,
        name: str,
        values: Sequence[Value],
        types: Sequence[Type],
        result: Type | Sequence[Type],
        attributes: Mapping[str, Attribute] | None = None,
    ) -> Any:
        """Borrow another op's meaning. Gives one value for one result type, and a list for a sequence of them."""
        results = [SSA("", type) for type in ([result] if isinstance(result, Type) else result)]
        op = Op(name, [SSA("", type) for type in types], results, dict(attributes or {}), span=self.op.span)
        meaning = registry.SEMANTICS.get(name) or registry.find(name)
        if meaning is None:
            raise Unsupported(f"the op {name}")
        outcome = as_values(meaning(self, op, *values))
        check_attributes(op)
        return outcome[0] if isinstance(result, Type) else outcome


def as_values(outcome: Any) -> list[Value]:
    return [outcome] if isinstance(outcome, Value) else list(outcome or ())


def merge_states(condition: Term, a: dict[Hashable, Value], b: dict[Hashable, Value]) -> dict[Hashable, Value]:
    """An entry that one side lacks, such as a buffer allocated on the other, keeps its value."""
    return b | {key: choose(condition, value, b.get(key, value)) for key, value in a.items()}


def check_attributes(op: Op) -> None:
    """Refuse an attribute that was not read, unless its name marks it as one that any pass may discard."""
    if not op.read.issuperset(op.attributes):
        for name in op.attributes.keys() - op.read:
            dialect, dot, _ = name.partition(".")
            foreign = name.startswith("__") or name in _NOTES or (dot and dialect != op.name.partition(".")[0])
            if not foreign or name in op.properties:
                raise Unsupported(f"the attribute {name} on {op.name}")
