"""The one place through which all loops execute. `World.loops` says how: by default they are unrolled."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from foldproof.semantics import flows
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.flows import Flow
from foldproof.semantics.ir.ops import Op, Region
from foldproof.semantics.run import Dead, Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Scalar, Value

NUMBER_WIDTH = 64
"""The width of the trip number of a loop that is not counted."""
SURE_TRIPS = 8
"""Such a loop may never end, so it is followed for at most this many times the bound, even where it surely goes on."""
Exits = list[tuple[Hashable, Flow]]
"""The flows that leave a loop, each with the place to which it goes."""
Body = Callable[[Term, list[Value]], Sequence[Value]]


class TooLong(OutOfBudget):
    """The loops need more trips than the policy allows."""


@dataclass
class Counter:
    """Goes from `lower` by a positive `step`, while it is below `upper`."""

    lower: Term
    upper: Term
    step: Term
    signed: bool = True

    def below(self, a: Term, b: Term) -> Term:
        return t.slt(a, b) if self.signed else t.ult(a, b)

    def at(self, number: Term) -> Term:
        return self.lower + t.zext(number, self.lower.width) * self.step

    def goes_on(self, number: Term) -> Term:
        """Whether there is another trip after this many."""
        return self.below(self.at(number), self.upper)

    def overflows(self, value: Term) -> Term:
        """Whether the step after a trip leaves the type's range."""
        overflow = t.sadd_overflow if self.signed else t.uadd_overflow
        if self.step.value == 1 or overflow(self.upper - 1, self.step) is FALSE:
            return FALSE
        return overflow(value, self.step)

    @cached_property
    def trips(self) -> Term:
        span = self.upper - self.lower
        trips = span if self.step.value == 1 else t.udiv(span - 1, self.step) + 1
        if self.step.value == 1 and self.below(self.upper, self.lower) is FALSE:
            return span
        return t.ite(self.below(self.lower, self.upper), trips, t.const(0, span.width))


@dataclass
class Loop:
    """`trip` takes the flow at the head and the trip's number. It gives the flow back to the head, and the exits."""

    trip: Callable[[Flow, Term], tuple[Flow | None, Exits]]
    counter: Counter | None = None
    site: Hashable = None
    """What tells it from other loops of the same op."""


@dataclass
class Unrolling:
    """Follows each loop for as long as it surely goes on, and for `bound` trips more."""

    bound: int = 8
    fuel: float = float("inf")
    """The number of trips that all the loops of one run may take together."""
    summaries: bool = False
    """Whether a counted loop is first offered to `nests.summarize`."""
    probing: bool = False
    """Whether the code is only being searched for its accesses to memory, so that prints and aborts do not count."""
    spent: dict[Run, int] = field(default_factory=dict)
    summarized: int = 0
    repeats: int = 1
    """The product of the constant trip counts of the loops that are under way."""

    def spend(self, run: Run, trips: int) -> None:
        self.spent[run] = self.spent.get(run, 0) + trips
        if self.spent[run] > self.fuel:
            raise TooLong("the loops are too long to unroll")

    def takes_whole(self, run: Run, trips: int) -> bool:
        """Whether a loop with this constant trip count is simply run."""
        if trips * self.repeats > self.fuel:
            raise TooLong("the loops are too long to unroll")
        self.spend(run, trips)
        return True

    def execute(self, run: Run, loop: Loop, entry: Flow) -> Exits:
        exits: Exits = []
        head, earlier, doubtful = entry, entry, 0
        width = loop.counter.lower.width if loop.counter else NUMBER_WIDTH
        for number in count():
            self.spend(run, 1)
            run.world.check_time()
            if loop.counter and doubtful >= self.bound:
                more = loop.counter.goes_on(t.const(number, width))
                exits += [(None, done) for done in [head.when(~more, head.values)] if done]
                self.cut_off(run, head.path & more)
                break
            again, left = take_trip(run, loop, head, t.const(number, max(width, NUMBER_WIDTH)))
            exits += left
            doubtful += bool(left)
            if again is None:
                break
            head = again
            if not loop.counter and _same(head, earlier):
                head.resume(run)
                with suppress(Dead):
                    run.ub_if(TRUE, "the loop never ends, and has no effects")
                break
            if not number & (number + 1):
                earlier = head
            is_long = not loop.counter and run.world.model is None and 0 < SURE_TRIPS * self.bound <= number
            if doubtful > self.bound or is_long:
                self.cut_off(run, head.path)
                break
        return exits

    def cut_off(self, run: Run, condition: Term, what: str = "trips") -> None:
        if condition is FALSE:
            return
        if not self.bound or run.depth:
            raise TooLong("a loop's trip count is not constant")
        run.cut_off |= condition
        run.world.loop_bounds[what] = self.bound


def _same(a: Flow, b: Flow) -> bool:
    """Whether a loop has come back to where it was."""
    if a.path is not b.path or a.state.keys() != b.state.keys():
        return False
    pairs = [*zip(a.values, b.values, strict=True), *((value, b.state[key]) for key, value in a.state.items())]
    return all(
        x is y or (isinstance(x, Scalar) and isinstance(y, Scalar) and x.bits is y.bits and x.poison is y.poison)
        for x, y in pairs
    )


def policy(run: Run) -> Unrolling:
    if run.world.loops is None:
        run.world.loops = Unrolling()
    chosen: Unrolling = run.world.loops
    return chosen


def take_trip(run: Run, loop: Loop, head: Flow, number: Term) -> tuple[Flow | None, Exits]:
    with run.at_iteration(number):
        return loop.trip(head, number)


def onward(run: Run, flow: Flow | None, code: Callable[[list[Value]], Sequence[Value]]) -> Flow | None:
    """A flow after it has passed through some code, if any of it does."""
    try:
        return flow and flow.then(run, code(flow.resume(run)))
    except Dead:
        return None


def repeat(
    run: Run,
    initial: Sequence[Value],
    test: Callable[[list[Value]], tuple[Term, Sequence[Value]]],
    body: Callable[[list[Value]], Sequence[Value]],
) -> list[Value]:
    """A `while` loop. The test gives the values for the body, or for after the loop."""

    def trip(head: Flow, _: Term) -> tuple[Flow | None, Exits]:
        try:
            more, values = test(head.resume(run))
        except Dead:
            return None, []
        tested = head.then(run, values)
        done = tested.when(~more, values)
        return onward(run, tested.when(more, values), body), [(None, done)] if done else []

    return _to_the_end(run, Loop(trip), initial)


def body_of(run: Run, region: Region) -> Body:
    """The body of a counted loop whose region takes the counter and then the carried values."""
    return lambda value, carried: run.region(region, [Scalar(value), *carried])


def ignore_labels(op: Op) -> None:
    """Passes and transform scripts mark loops with attributes. Those that are not properties mean nothing."""
    op.ignore(*op.attributes.keys() - op.properties)


def check_step(run: Run, counter: Counter) -> Term:
    wrong = ~counter.below(t.const(0, counter.step.width), counter.step)
    run.ub_if(wrong, "the loop's step is not positive")
    return wrong


def counted(run: Run, counter: Counter, initial: Sequence[Value], body: Body) -> list[Value]:
    """A `for` loop. The body takes the counter's value and the carried values."""
    if check_step(run, counter) is TRUE:
        return list(initial)
    how, trips, body = policy(run), counter.trips, _scoped(run, body)

    def at_the_end(values: list[Value]) -> list[Value]:
        run.ub_if(t.ne(trips, 0) & counter.overflows(counter.at(trips - 1)), "the loop's counter overflows")
        return values

    if how.summaries and trips.value not in (0, 1):
        from foldproof.semantics.nests import summarize

        summary = summarize(run, trips, list(initial), lambda number, values: list(body(counter.at(number), values)))
        if summary is not None:
            how.summarized += 1
            return at_the_end(summary)
    if trips.value is not None and how.takes_whole(run, trips.value):
        return at_the_end(_each_trip(run, counter, trips.value, list(initial), body))

    def trip(head: Flow, number: Term) -> tuple[Flow | None, Exits]:
        value, more = counter.at(number), counter.goes_on(number)

        def step(values: list[Value]) -> Sequence[Value]:
            results = body(value, values)
            overflow = counter.overflows(value)
            run.ub_if(overflow, "the loop's counter overflows")
            if overflow is TRUE and not run.depth:
                raise Dead
            return results

        done = head.when(~more, head.values)
        return onward(run, head.when(more, head.values), step), [(None, done)] if done else []

    return _to_the_end(run, Loop(trip, counter), initial)


def _scoped(run: Run, body: Body) -> Body:
    """What a trip allocates on the stack dies at its end."""
    key = "allocates", run.op
    if key not in run.world.shared:
        run.world.shared[key] = any(op.name == "memref.alloca" for op in run.op.walk())
    if not run.world.shared[key]:
        return body
    from foldproof.semantics.memory.heap import stack_scope

    return stack_scope(run)(body)


def _each_trip(run: Run, counter: Counter, trips: int, values: list[Value], body: Body) -> list[Value]:
    how = policy(run)
    outer, width = (run.iteration, how.repeats), counter.lower.width
    how.repeats *= trips
    try:
        for number in range(trips):
            run.world.check_time()
            trip = t.const(number, width)
            run.iteration = (*outer[0], trip)
            values = list(body(counter.at(trip), values))
    finally:
        run.iteration, how.repeats = outer
    return values


def _to_the_end(run: Run, loop: Loop, initial: Sequence[Value]) -> list[Value]:
    return flows.finish(run, [flow for _, flow in policy(run).execute(run, loop, flows.start(run, initial))])
