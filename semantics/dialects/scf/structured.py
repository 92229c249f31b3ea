"""Conditionals and sequential loops."""

from collections.abc import Sequence
from functools import partial

from foldproof.semantics import loops
from foldproof.semantics.graphs import selections
from foldproof.semantics.ir.ops import Op, Region
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Value

terminator("scf.yield", "scf.condition")


def one_of(run: Run, conditions: Sequence[Term], regions: Sequence[Region], names: Sequence[str]) -> list[Value]:
    """Execute the region whose condition holds. One that is empty does nothing."""
    for condition, name in zip(conditions, names, strict=True):
        if condition is TRUE:
            run.note(f"takes {name}")
    bodies = [partial(run.region, region) if region.blocks else list for region in regions]
    return run.branch(*zip(conditions, bodies, strict=True))


def if_else(run: Run, op: Op, condition: Term) -> list[Value]:
    return one_of(run, [condition, ~condition], op.regions, ["the then branch", "the else branch"])


@op("scf.if")
def if_(run: Run, op: Op, condition: Value) -> list[Value]:
    return if_else(run, op, run.defined(condition, "the condition"))


@op("scf.index_switch")
def index_switch(run: Run, op: Op, selector: Value) -> list[Value]:
    cases = op.integers("cases")
    default, *others = selections(run.defined(selector, "the selector"), cases)
    names = [*(f"case {case}" for case in cases), "the default"]
    return one_of(run, [*others, default], [*op.regions[1:], op.regions[0]], names)


@op("scf.execute_region")
def execute_region(run: Run, op: Op) -> list[Value]:
    op.ignore("no_inline")
    return run.region(op.regions[0])


def counter(run: Run, lower: Value, upper: Value, step: Value, *, signed: bool = True) -> loops.Counter:
    return loops.Counter(
        run.defined(lower, "the loop's lower bound"),
        run.defined(upper, "the loop's upper bound"),
        run.defined(step, "the loop's step"),
        signed,
    )


@op("scf.for", forwards=True)
def for_(run: Run, op: Op, lower: Value, upper: Value, step: Value, *initial: Value) -> list[Value]:
    loops.ignore_labels(op)
    bounds = counter(run, lower, upper, step, signed=not op.has("unsignedCmp"))
    return loops.counted(run, bounds, initial, loops.body_of(run, op.regions[0]))


@op("scf.while", forwards=True)
def while_(run: Run, op: Op, *initial: Value) -> list[Value]:
    def test(values: list[Value]) -> tuple[Term, list[Value]]:
        condition, *passed = run.region(op.regions[0], values)
        return run.defined(condition, "the loop's condition"), passed

    loops.ignore_labels(op)
    return loops.repeat(run, initial, test, partial(run.region, op.regions[1]))
