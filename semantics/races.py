"""Whether two iterations of a parallel loop touch one cell of memory, and one of them writes it.

The loop is probed twice. A probe executes each loop's body once, for a trip that a lane stands for, on arbitrary memory
and carried values. It logs the accesses and leaves no other trace. An access that depends on something arbitrary is
*inexact*: it may not happen. Such a race counts against the target, but excuses no source and confirms no replay.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.flows import Flow
from foldproof.semantics.lanes import lane
from foldproof.semantics.loops import Exits, Loop, Unrolling, take_trip
from foldproof.semantics.memory.access import may_overlap, same_cell
from foldproof.semantics.memory.views import MemRef
from foldproof.semantics.run import SOURCE, Dead, Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, in_range, same_index

PARALLEL = ("scf.parallel", "scf.forall", "affine.parallel")
_ARBITRARY = "probed"
_RACE = "two iterations of a parallel loop race on memory"


@dataclass
class Access:
    happens: Term
    memref: MemRef
    index: Index
    writes: bool
    atomic: bool
    exact: bool


class Probe(Unrolling):
    def __init__(self, run: Run, first_lane: int) -> None:
        super().__init__()
        self.run = run
        self.next_lane = first_lane
        self.trips: list[Term] = []
        self.accesses: list[Access] = []
        self._depth = 0

    def watch(self, memref: MemRef, index: Index | None, where: Callable[[Index], Term] | None, writes: bool) -> None:
        """With no index, the access is to the cells where a condition holds, or to any cell if there is none."""
        run, happens = self.run, self.run.path
        exact = run.depth == self._depth and (index is not None or where is not None)
        if index is None:
            shape = memref.through(run.memory.cells, 0).shape
            index = tuple(self._lane(size.width) for size in shape)
            happens &= in_range(index, shape) & (where(index) if where else TRUE)
        self.accesses.append(Access(happens, memref, index, writes, "atomic" in run.op.name, exact))

    def _lane(self, width: int) -> Term:
        number = max(self.next_lane, self.run.depth)
        self.next_lane = number + 1
        return lane(number, width)

    def takes_whole(self, run: Run, trips: int) -> bool:
        return False

    def execute(self, run: Run, loop: Loop, entry: Flow) -> Exits:
        if loop.counter is None or (self.trips and run.depth != self._depth):
            raise Unsupported("a loop that cannot be probed")
        number = self._lane(loop.counter.lower.width)
        self.trips.append(number)
        outer = run.depth, self._depth
        run.depth = self._depth = self.next_lane
        if head := self._arbitrary(entry, f"{number.data} in").when(t.ult(number, loop.counter.trips), ()):
            take_trip(run, loop, replace(head, values=self._arbitrary(entry, number.data).values), number)
        run.depth, self._depth = outer
        return [(None, self._arbitrary(entry, f"{number.data} out"))]

    def _arbitrary(self, flow: Flow, name: str) -> Flow:
        def forget(key: object, value: Value) -> Value:
            def scalar(like: Scalar, index: Index = ()) -> Scalar:
                symbol = f"{_ARBITRARY} {name} {key}:{like.width}/{len(index)}"
                return Scalar(t.symbol(symbol, like.width, index), t.symbol(f"{symbol}?", 1, index))

            if isinstance(value, Shaped):
                return Shaped(value.shape, lambda index: scalar(value.at(index), index))
            if isinstance(value, Scalar):
                return scalar(value)
            raise Unsupported("a value that cannot be probed")

        cells = {buffer.cells for buffer in self.run.memory.buffers.values() if not buffer.read_only}
        state = {key: forget(key, value) if key in cells else value for key, value in flow.state.items()}
        return Flow(flow.route, state, [forget(*numbered) for numbered in enumerate(flow.values)])


def check_races(run: Run, rank: int, nest: Callable[[], object]) -> None:
    """`nest` executes the parallel loop as `rank` counted loops."""
    if isinstance(run.world.loops, Probe):
        return
    try:
        first = _probe(run, nest, run.depth)
        if not any(access.writes for access in first.accesses):
            return
        second = _probe(run, nest, first.next_lane)
    except Unsupported:
        _take_on_trust(run)
        return
    apart = ~same_index(first.trips[:rank], second.trips[:rank])
    sure = unsure = FALSE
    for a, b in product(first.accesses, second.accesses):
        if a.writes and not (a.atomic and b.atomic) and may_overlap(a.memref, b.memref):
            race = a.happens & b.happens & apart & same_cell(run, a.memref, a.index, b.memref, b.index)
            if a.exact and b.exact and not any(symbol.data.startswith(_ARBITRARY) for symbol in t.symbols([race])):
                sure |= race
            else:
                unsure |= race
    run.ub_if(sure, _RACE)
    if run.world.model is not None:
        run.doubt_if(unsure, "two iterations of a parallel loop may race on memory")
    elif run.side != SOURCE:
        run.ub_if(unsure, _RACE)


def _probe(run: Run, nest: Callable[[], object], first_lane: int) -> Probe:
    probe, memory = Probe(run, first_lane), run.memory
    saved = run.path, run.state, run.depth, run.world.loops, memory.watcher, dict(memory.buffers), list(memory.stack)
    ub, doubts = len(run.ub), len(run.doubts)
    run.path, run.state, run.world.loops, memory.watcher = TRUE, dict(run.state), probe, probe.watch
    try:
        nest()
    except Dead:
        pass
    finally:
        run.path, run.state, run.depth, run.world.loops, memory.watcher, memory.buffers, memory.stack = saved
        del run.ub[ub:], run.doubts[doubts:]
    return probe


def _take_on_trust(run: Run) -> None:
    """A loop with calls, opaque ops or `while` loops is not probed. That is fair only if it was parallel before."""
    source = run.world.functions[0].scope.op if run.world.functions else run.op
    if run.side != SOURCE:
        if not any(op.name in PARALLEL for op in source.walk()):
            raise Unsupported(f"a new {run.op.name} whose accesses to memory cannot be told")
        run.world.assumptions["parallel loops whose accesses to memory cannot be told are free of races"] = None
    run.doubt_if(TRUE, f"it cannot be told whether the iterations of {run.op.name} race on memory")
