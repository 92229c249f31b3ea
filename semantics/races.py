"""Whether two iterations of a parallel loop touch one cell of memory, and one of them writes it.

The loop is probed twice. A probe executes each loop's body once, for a trip that a lane stands for, on arbitrary memory
and carried values. It logs the accesses and leaves no other trace. An access that depends on something arbitrary is
*inexact*: it may not happen. Such a race counts against the target, but excuses no source. A concrete run settles it
from the accesses that really happen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.flows import Flow
from foldproof.semantics.ir.attributes import SymbolRef
from foldproof.semantics.ir.compare import fingerprint
from foldproof.semantics.ir.types import IndexType, MemRefType
from foldproof.semantics.lanes import lane
from foldproof.semantics.loops import Exits, Loop, Unrolling, policy, take_trip
from foldproof.semantics.memory.access import may_overlap, same_cell
from foldproof.semantics.memory.heap import memory_of
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.program import Function
from foldproof.semantics.run import SOURCE, Dead, Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, in_range, same_index

PARALLEL = ("scf.parallel", "scf.forall", "affine.parallel")
MOST_ACCESSES = 400
"""The most accesses of a concrete run that are compared with each other."""
_ARBITRARY = "probed"
_RACE = "two iterations of a parallel loop race on memory"
_MAY_RACE = "two iterations of a parallel loop may race on memory"

Nest = Callable[[], list[Value]]


@dataclass
class Access:
    happens: Term
    iteration: Index
    memref: MemRef
    index: Index
    writes: bool
    atomic: bool
    exact: bool


class Log:
    """The accesses of a parallel loop that is about to execute as `rank` counted loops."""

    def __init__(self, run: Run, rank: int, first_lane: int) -> None:
        self.run = run
        self.accesses: list[Access] = []
        self.next_lane = first_lane
        self.depth = run.depth
        """The run's depth, unless an op is executing a region for all its elements at once."""
        self._trips = slice(len(run.iteration), len(run.iteration) + rank)

    def watch(self, memref: MemRef, index: Index | None, where: Callable[[Index], Term] | None, writes: bool) -> None:
        """With no index, the access is to the cells where a condition holds, or to any cell if there is none."""
        run, happens = self.run, self.run.path
        exact = run.depth == self.depth and (index is not None or where is not None)
        if index is None:
            index = tuple(self.lane(size.width) for size in memref.full_shape)
            happens &= in_range(index, memref.full_shape) & (where(index) if where else TRUE)
        atomic = "atomic" in run.op.name
        self.accesses.append(Access(happens, run.iteration[self._trips], memref, index, writes, atomic, exact))

    def lane(self, width: int) -> Term:
        number = max(self.next_lane, self.run.depth)
        self.next_lane = number + 1
        return lane(number, width)


class Probe(Unrolling):
    def __init__(self, log: Log) -> None:
        super().__init__(probing=True)
        self.log = log

    def takes_whole(self, run: Run, trips: int) -> bool:
        return False

    def execute(self, run: Run, loop: Loop, entry: Flow) -> Exits:
        log = self.log
        if loop.counter is None or run.depth != log.depth:
            raise Unsupported("a loop that cannot be probed")
        number, outer = log.lane(loop.counter.lower.width), run.depth
        run.depth = log.depth = log.next_lane
        head = _arbitrary(run, entry, f"{number.data} in")
        if inside := head.when(t.ult(number, loop.counter.trips), head.values):
            take_trip(run, loop, inside, number)
        run.depth = log.depth = outer
        return [(None, _arbitrary(run, entry, f"{number.data} out"))]


def _arbitrary(run: Run, flow: Flow, name: str) -> Flow:
    def forget(key: object, value: Value) -> Value:
        def scalar(like: Scalar, index: Index = ()) -> Scalar:
            symbol = f"{_ARBITRARY} {name} {key}:{like.width}/{len(index)}"
            return Scalar(t.symbol(symbol, like.width, index), t.symbol(f"{symbol}?", 1, index))

        if isinstance(value, Shaped):
            return Shaped(value.shape, lambda index: scalar(value.at(index), index))
        if isinstance(value, Scalar):
            return scalar(value)
        raise Unsupported("a value that cannot be probed")

    cells = {buffer.cells for buffer in memory_of(run).buffers.values() if not buffer.read_only}
    state = {key: forget(key, value) if key in cells else value for key, value in flow.state.items()}
    return replace(flow, state=state, values=[forget(*numbered) for numbered in enumerate(flow.values)])


def free_of_races(run: Run, rank: int, nest: Nest) -> list[Value]:
    """Execute a parallel loop, given as `rank` counted loops, and state that a race in it is UB."""
    if policy(run).probing:
        return nest()
    try:
        first = _probe(run, rank, nest, run.depth)
        writes = any(access.writes for access in first.accesses)
        second = _probe(run, rank, nest, first.next_lane).accesses if writes else []
        sure, unsure = _races(run, product(first.accesses, second))
    except Unsupported:
        sure, unsure = FALSE, TRUE if run.world.model is not None else _on_trust(run)
    run.ub_if(sure, _RACE)
    if run.world.model is not None and unsure is not FALSE:
        return _watched(run, rank, nest, unsure)
    if run.side != SOURCE:
        run.ub_if(unsure, _RACE)
    return nest()


def _races(run: Run, pairs: Iterable[tuple[Access, Access]]) -> tuple[Term, Term]:
    """When there is surely a race, and when there may be one."""
    sure = unsure = FALSE
    for a, b in pairs:
        if a.writes and not (a.atomic and b.atomic) and may_overlap(a.memref, b.memref):
            race = same_cell(run, a.memref, a.index, b.memref, b.index)
            race &= a.happens & b.happens & ~same_index(a.iteration, b.iteration)
            if a.exact and b.exact and not any(symbol.data.startswith(_ARBITRARY) for symbol in t.symbols([race])):
                sure |= race
            else:
                unsure |= race
    return sure, unsure


def _probe(run: Run, rank: int, nest: Nest, first_lane: int) -> Log:
    log, memory = Log(run, rank, first_lane), memory_of(run)
    saved = run.path, run.state, run.depth, run.world.loops, memory.watcher, dict(memory.buffers), list(memory.stack)
    ub, doubts = len(run.ub), len(run.doubts)
    run.path, run.state, run.world.loops, memory.watcher = TRUE, dict(run.state), Probe(log), log.watch
    try:
        with suppress(Dead):
            nest()
    finally:
        run.path, run.state, run.depth, run.world.loops, memory.watcher, memory.buffers, memory.stack = saved
        del run.ub[ub:], run.doubts[doubts:]
    return log


def _watched(run: Run, rank: int, nest: Nest, unsure: Term) -> list[Value]:
    """The doubt stands unless the loop runs to its end, each trip by itself, and its accesses are few."""
    run.doubt_if(unsure, _MAY_RACE)
    doubt, log, how, memory = run.doubts[-1], Log(run, rank, run.depth), run.world.loops, memory_of(run)
    if run.depth or memory.watcher or (how and how.summaries):
        return nest()
    memory.watcher = log.watch
    try:
        values = nest()
    finally:
        memory.watcher = None
    if len(log.accesses) <= MOST_ACCESSES:
        sure, doubt.holds = _races(run, product(log.accesses, log.accesses))
        run.ub_if(sure, _RACE)
    return values


def _on_trust(run: Run) -> Term:
    """A loop with calls, opaque ops or `while` loops is not probed. That is fair only if none became parallel,
    and is a bound on the proof unless the loop is as it was or names no memory."""
    if run.side != SOURCE:
        source, target = map(_parallel_loops, run.world.functions)
        if target > source:
            raise Unsupported(f"a new {run.op.name} whose accesses to memory cannot be told")
        run.world.assumptions["parallel loops whose accesses to memory cannot be told are free of races"] = None
        values = (value for op in run.op.walk() for value in op.operands)
        before = (op for op in run.world.functions[0].op.walk() if op.name == run.op.name)
        is_kept = any(fingerprint(op)[0] == fingerprint(run.op)[0] for op in before)
        if not is_kept and any(isinstance(value.type, MemRefType) for value in values):
            run.world.bounds["races"] = 0
    return FALSE


def _parallel_loops(function: Function) -> int:
    """How many dimensions the parallel loops of a function and its callees have."""
    reached, total = [function.op], 0
    for op in (op for root in reached for op in root.walk()):
        if op.name in PARALLEL:
            total += sum(isinstance(argument.type, IndexType) for argument in op.regions[0].blocks[0].arguments)
        for attribute in op.attributes.values():
            callee = isinstance(attribute, SymbolRef) and function.scope.resolve(attribute)
            if callee and callee[0] not in reached:
                reached.append(callee[0])
    return total
