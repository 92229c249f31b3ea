"""The steps of a replay, and the first one at which the target parts from the source."""

from collections.abc import Sequence

from foldproof.semantics.run import Executed, Run
from foldproof.validator import literals
from foldproof.validator.refinement.compare import Failure
from foldproof.validator.result import Step

MOST_STEPS = 400
"""A longer trace keeps its start, its end, and the steps around the parting."""


def traces(
    source: Run, target: Run, failure: Failure, index: literals.Place | None, inputs: set[str]
) -> tuple[list[Step], list[Step]]:
    ours, theirs = ([_step(done, index) for done in run.trace or ()] for run in (source, target))
    known = inputs | {value for step in ours for value in step.values.values()}
    parting = _parting(target.trace or [], theirs, ours, failure, known)
    if parting is not None:
        theirs[parting].parts = True
        theirs[parting].note = theirs[parting].note or (failure.why if failure.op else "")
    trip = () if parting is None else theirs[parting].iteration
    twin = next((number for number, step in enumerate(ours) if step.iteration == trip), None)
    return _shortened(ours, twin), _shortened(theirs, parting)


def _step(done: Executed, index: literals.Place | None) -> Step:
    """A terminator shows what it yields, by position."""
    named = [(result.name, result.type) for result in done.op.results]
    named = named or [(f"#{number}", operand.type) for number, operand in enumerate(done.op.operands)]
    values = {
        name: literals.show(type, value, index, brief=True)
        for (name, type), value in zip(named, done.values, strict=False)
    }
    return Step(done.op.span, done.op.name, values, done.note, done.iteration)


def _parting(
    trace: Sequence[Executed], steps: list[Step], source: list[Step], failure: Failure, known: set[str]
) -> int | None:
    """The op to blame, or else the first that leads to the fault and gives a value that the source has nowhere."""
    if failure.op is not None:
        return max((number for number, done in enumerate(trace) if done.op is failure.op), default=None)
    leading = _leading_to_the_end(trace, steps, source)
    if failure.kind == "poison":
        for number in leading:
            if steps[number].note.startswith("poison"):
                return number
    final = set(steps[-1].values.values()) if steps else set()
    for number in leading:
        values = set(steps[number].values.values())
        if not values <= known and (trace[number].op.operands or values <= final):
            return number
    giving = [number for number in leading if final.intersection(steps[number].values.values())]
    return next(iter(giving), len(steps) - 1 if steps else None)


def _leading_to_the_end(trace: Sequence[Executed], steps: list[Step], source: list[Step]) -> list[int]:
    """The steps on which the results that differ depend. In a program with regions or memory, that may be any."""
    if not trace or any(done.op.regions or done.op.successors or not done.op.results for done in trace[:-1]):
        return list(range(len(trace)))
    end = trace[-1].op
    expected = set(source[-1].values.values()) if source else set()
    needed = {value for number, value in enumerate(end.operands) if steps[-1].values.get(f"#{number}") not in expected}
    needed = needed or set(end.operands)
    leading = []
    for number in reversed(range(len(trace) - 1)):
        if not needed.isdisjoint(trace[number].op.results):
            needed.update(trace[number].op.operands)
            leading.append(number)
    return leading[::-1]


def _shortened(steps: list[Step], focus: int | None) -> list[Step]:
    if len(steps) <= MOST_STEPS:
        return steps
    part = MOST_STEPS // 4
    centres = (0, len(steps), focus or 0)
    return [step for number, step in enumerate(steps) if any(abs(number - centre) <= part for centre in centres)]
