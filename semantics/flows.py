"""Control in flight: runs that have taken an edge, and wait to be merged with others where it leads."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from foldproof.semantics.run import Run, merge_states
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Value, choose


class Route:
    """The decisions that led here. Routes are told apart by what follows their common start, so terms stay small."""

    __slots__ = ("before", "decision", "length", "narrowed", "path")

    def __init__(self, path: Term, before: Route | None = None, decision: Term = TRUE, narrowed: bool = False) -> None:
        self.path = path
        self.before = before
        self.decision = decision
        self.narrowed = narrowed
        """Whether some runs that took this step have ended since."""
        self.length: int = before.length + 1 if before else 0


@dataclass(slots=True)
class Flow:
    route: Route
    state: dict[Hashable, Value]
    values: Sequence[Value]

    @property
    def path(self) -> Term:
        return self.route.path

    def resume(self, run: Run) -> list[Value]:
        run.path, run.state = self.route.path, dict(self.state)
        return list(self.values)

    def then(self, run: Run, values: Sequence[Value]) -> Flow:
        """Where a run that resumed this flow has got to."""
        same = run.path is self.route.path
        return Flow(self.route if same else Route(run.path, self.route, narrowed=True), run.state, values)

    def when(self, condition: Term, values: Sequence[Value]) -> Flow | None:
        """The runs on which a condition holds, if there may be any."""
        if condition is TRUE:
            return Flow(self.route, self.state, values)
        path = self.route.path & condition
        return None if path is FALSE else Flow(Route(path, self.route, condition), self.state, values)


def start(run: Run, values: Sequence[Value]) -> Flow:
    return Flow(Route(run.path), run.state, values)


def merge(flows: Sequence[Flow]) -> Flow:
    """One flow for several that exclude each other, given in the order in which they parted."""
    merged = flows[-1]
    for flow in reversed(flows[:-1]):
        condition, route = _join(flow.route, merged.route)
        values = [choose(condition, a, b) for a, b in zip(flow.values, merged.values, strict=True)]
        merged = Flow(route, merge_states(condition, flow.state, merged.state), values)
    return merged


def finish(run: Run, flows: Sequence[Flow]) -> list[Value]:
    """Go on from all the flows that left a region or a loop."""
    if not flows:
        run.restrict(FALSE)
    return merge(flows).resume(run)


def _join(first: Route, second: Route) -> tuple[Term, Route]:
    """What tells the first route from the second, and the route of both."""
    ends, taken, narrowed = [first, second], [TRUE, TRUE], False
    while ends[0] is not ends[1]:
        side = int(ends[1].length > ends[0].length)
        step = ends[side]
        assert step.before is not None
        ends[side], taken[side], narrowed = step.before, step.decision & taken[side], narrowed or step.narrowed
    common, either = ends[0], taken[0] | taken[1]
    if narrowed:
        return taken[0], Route(first.path | second.path, common, either, narrowed=True)
    return taken[0], common if either is TRUE else Route(common.path & either, common, either)
