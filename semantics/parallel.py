"""Parallel loops: they execute in index order, and a race on memory is undefined behaviour."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from foldproof.semantics import loops
from foldproof.semantics.loops import Counter
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Value

Body = Callable[[Index, list[Value]], Sequence[Value]]


def in_parallel(run: Run, counters: Sequence[Counter], initial: Sequence[Value], body: Body) -> list[Value]:
    """The body takes the counters' values and the carried values."""

    def nest(index: Index, values: Sequence[Value]) -> list[Value]:
        if len(index) == len(counters):
            return list(body(index, list(values)))
        return loops.counted(run, counters[len(index)], values, lambda at, carried: nest((*index, at), carried))

    loops.ignore_labels(run.op)
    for counter in counters[1:]:
        loops.check_step(run, counter)
    if run.memory and counters:
        from foldproof.semantics.races import free_of_races

        return free_of_races(run, len(counters), lambda: nest((), initial))
    return nest((), initial)
