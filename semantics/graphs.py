"""Executing a region of several blocks. Each block runs once, or once for each trip, on all the flows that reach it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import islice

from foldproof.semantics import flows, loops, registry
from foldproof.semantics import terms as t
from foldproof.semantics.counted_blocks import Counting, counting
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.flows import Flow
from foldproof.semantics.ir.attributes import DenseArray
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.types import IntType
from foldproof.semantics.loop_forest import Cycle, forest
from foldproof.semantics.loops import Counter, Exits, Loop
from foldproof.semantics.program import FUNCTIONS
from foldproof.semantics.run import TRACE_LIMIT, Dead, Executed, Run, check_attributes
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Scalar, Value

Jumps = Sequence[tuple[Term, Sequence[Value]]]
"""For each successor of a branch: when it is taken, and its arguments. Exactly one is taken."""
_BRANCHES: dict[str, Callable[..., Jumps]] = {}


def branch(*names: str) -> Callable[[Callable[..., Jumps]], Callable[..., Jumps]]:
    """Give a meaning to terminators that have successors."""

    def register(function: Callable[..., Jumps]) -> Callable[..., Jumps]:
        _BRANCHES.update(dict.fromkeys(names, function))
        registry.terminator(*names)
        return function

    return register


def selections(selector: Term, values: Sequence[int]) -> list[Term]:
    """When a switch takes its default, and then each of its cases. Of equal cases, the first is taken."""
    seen, conditions = set(), []
    for value in values:
        case = t.const(value, selector.width)
        conditions.append(FALSE if case in seen else t.eq(selector, case))
        seen.add(case)
    return [~t.any_of(conditions), *conditions]


def run_graph(run: Run, region: Region, arguments: Sequence[Value]) -> list[Value]:
    if region not in run.world.shared:
        run.world.shared[region] = forest(region)
    ends = _once(run, run.world.shared[region], flows.start(run, arguments))
    if set(ends) - {None}:
        raise InputError(f"a branch leaves its region in {run.op.name}", run.op.span)
    return flows.finish(run, ends[None])


def _once(run: Run, cycle: Cycle, entry: Flow, first: Block | None = None) -> dict[Hashable, list[Flow]]:
    """Execute each part once. Gives the flows to the header, to blocks outside, and (under None) out of the region."""
    waiting: dict[Hashable, list[Flow]] = defaultdict(list, {first or cycle.header: [entry]})
    for part in cycle.parts:
        arrived = waiting.pop(part if isinstance(part, Block) else part.header, None)
        if arrived:
            flow = flows.merge(arrived)
            for place, leaving in _block(run, part, flow) if isinstance(part, Block) else _loop(run, part, flow):
                waiting[place].append(leaving)
    return waiting


def _block(run: Run, block: Block, flow: Flow) -> Exits:
    try:
        terminator = run.block(block, flow.resume(run))
        if not terminator.successors and _ends_function_opaquely(run, terminator):
            _opaque(run, terminator)
            return []
        if not terminator.successors:
            return [(None, flow.then(run, run.leave(terminator)))]
        jumps = _jumps(run, terminator)
    except Dead:
        return []
    flow = flow.then(run, ())
    taken = zip(terminator.successors, (flow.when(*jump) for jump in jumps), strict=True)
    return [(successor, onward) for successor, onward in taken if onward]


def _jumps(run: Run, op: Op) -> Jumps:
    if not registry.has(op.name):
        return _opaque(run, op)
    if op.name not in _BRANCHES:
        raise Unsupported(f"the terminator {op.name}")
    outer, run.op = run.op, op
    note = "undefined behaviour"
    try:
        jumps = _BRANCHES[op.name](run, op, *run.operands(op))
        if len(jumps) != len(op.successors):
            raise InputError(f"{op.name} has the wrong number of successors", op.span)
        taken = zip(op.successors, jumps, strict=True)
        note = "".join(f"goes to {block.label}" for block, (condition, _) in taken if condition is TRUE)
    finally:
        run.op = outer
        if run.trace is not None and not run.depth and len(run.trace) < TRACE_LIMIT:
            run.trace.append(Executed(op, (), note, tuple(trip.value or 0 for trip in run.iteration)))
    check_attributes(op)
    return jumps


def _ends_function_opaquely(run: Run, op: Op) -> bool:
    is_outermost = run.op.name in FUNCTIONS and not run.calls
    return is_outermost and not registry.has(op.name) and not (run.memory and run.memory.observed)


def _opaque(run: Run, op: Op) -> Jumps:
    """A terminator with no semantics is an event, whose results say where it goes and with which arguments."""
    taken = [SSA("", argument.type) for block in op.successors for argument in block.arguments]
    counts = DenseArray(IntType(32), tuple(len(block.arguments) for block in op.successors))
    results, attributes = [SSA("", IntType(32)), *taken], {**op.attributes, "successors": counts}
    run.execute(replace(op, results=results, attributes=attributes, successors=()))
    selector, *passed = (run.env.pop(result) for result in results)
    assert isinstance(selector, Scalar)
    conditions, values = selections(selector.bits, range(1, len(op.successors))), iter(passed)
    return [(when, list(islice(values, count))) for when, count in zip(conditions, counts.values, strict=False)]


def _loop(run: Run, cycle: Cycle, entry: Flow) -> Exits:
    """A value that is used after the loop leaves it in the state, so that it is merged like the rest."""
    if cycle not in run.world.shared:
        run.world.shared[cycle] = counting(cycle)
    if (form := run.world.shared[cycle]) and (counter := _counter(run, form, entry)):
        return _counted(run, cycle, form, counter, entry)

    def trip(head: Flow, _: Term) -> tuple[Flow | None, Exits]:
        for value in cycle.escaping:
            run.env.pop(value, None)
        ends = _once(run, cycle, head)
        again = ends.pop(cycle.header, None)
        kept: dict[Hashable, Value] = {value: run.env[value] for value in cycle.escaping if value in run.env}
        exits = [(place, replace(flow, state=flow.state | kept)) for place, left in ends.items() for flow in left]
        return flows.merge(again) if again else None, exits

    exits = loops.policy(run).execute(run, Loop(trip, site=cycle.header), entry)
    if exits and cycle.escaping:
        last = flows.merge([replace(flow, values=()) for _, flow in exits]).state
        run.env.update({value: last[value] for value in cycle.escaping if value in last})
    by_place = defaultdict(list)
    for place, flow in exits:
        state = {key: value for key, value in flow.state.items() if key not in cycle.escaping}
        by_place[place].append(replace(flow, state=state))
    return [(place, flows.merge(left)) for place, left in by_place.items()]


def _counter(run: Run, form: Counting, entry: Flow) -> Counter | None:
    """None unless the loop is the same as a counted one, whose step must be positive and may not wrap."""
    lower, upper, step = entry.values[0], run.env.get(form.upper), run.env.get(form.step)
    if not (isinstance(lower, Scalar) and isinstance(upper, Scalar) and isinstance(step, Scalar)):
        return None
    counter = Counter(lower.bits, upper.bits, step.bits)
    is_safe = step.poison is FALSE and (step.bits.signed or 0) > 0 and counter.overflows(upper.bits - 1) is FALSE
    return counter if is_safe else None


def _counted(run: Run, cycle: Cycle, form: Counting, counter: Counter, entry: Flow) -> Exits:
    into, after = form.branch.successors

    def at_header(value: Term, carried: Sequence[Value], goes_on: Term) -> None:
        run.env.update(zip(cycle.header.arguments, [Scalar(value), *carried], strict=True))
        run.env[form.test.results[0]] = Scalar(goes_on)

    def body(value: Term, carried: list[Value]) -> list[Value]:
        at_header(value, carried, TRUE)
        stepped, *carried = flows.finish(run, _once(run, cycle, flows.start(run, ()), into)[cycle.header])
        run.defined(stepped, "the condition")
        return carried

    outer, run.op = run.op, form.branch
    try:
        lower, *initial = entry.resume(run)
        for bound in (lower, run.env[form.upper]):
            run.defined(bound, "the condition")
        at_header(counter.at(counter.trips), loops.counted(run, counter, initial, body), FALSE)
    except Dead:
        return []
    finally:
        run.op = outer
    return [(after, entry.then(run, ()))]
