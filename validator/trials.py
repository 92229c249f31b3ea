"""Refuting by running both programs on inputs that make their loops long."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from random import Random

from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.ir.types import FloatType, IndexType, IntType, MemRefType, ShapedType, Type, element_of
from foldproof.semantics.loops import Unrolling
from foldproof.semantics.terms import FALSE, TRUE, Model, Table
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.semantics.world import ALIASING
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.finding import refutation
from foldproof.validator.refinement.problem import pose
from foldproof.validator.result import Result

USUAL_COUNT, LARGEST_COUNT = 13, 2000
FUEL = 4000
"""The trips of one run whose inputs decide how long it is."""
VARIED_CELLS = 256


def refute(pair: Pair) -> tuple[Result, Execution] | None:
    random = Random(0)
    overlapping = bool(pair.picks.get(ALIASING))
    sized = any(_decides_length(argument.type) for argument in pair.source.arguments)
    variants = list(product((False, True) if sized else (False,), (0, 1, -1) if overlapping else (0,)))
    for count in _counts(pair) if sized else (0,):
        for mixed, stagger in variants:
            model = _inputs(pair, count, random, mixed=mixed)
            if overlapping:
                model.tables |= _overlaps(pair, stagger, random)
            try:
                execution = pair.execute(model, loops=Unrolling(fuel=FUEL if sized else 10 * FUEL), one_source_run=True)
            except OutOfBudget:
                break
            if execution.source.run.opaque or execution.target.run.opaque:
                return None
            problem = pose(execution)
            if problem.goal is not FALSE and problem.premise is not FALSE and TRUE not in problem.hazards:
                result = refutation(pair, model, "testing")
                if result.verdict == "refuted":
                    return result, execution
    return None


def _counts(pair: Pair) -> Iterator[int]:
    """A fault on a late trip is likely to be at a number that only one of the programs mentions."""
    ours, theirs = (
        {
            attribute.value
            for op in function.op.walk()
            for attribute in op.attributes.values()
            if isinstance(attribute, IntAttr) and USUAL_COUNT - 2 < attribute.value < LARGEST_COUNT
        }
        for function in (pair.source, pair.target)
    )
    yield USUAL_COUNT
    yield from (value + 2 for value in sorted(ours ^ theirs)[:2])


def _inputs(pair: Pair, count: int, random: Random, *, mixed: bool) -> Model:
    """Integers and sizes are the count, or if mixed, some of the integers are 0 or 1."""
    model = Model()
    for number, argument in enumerate(pair.source.arguments):
        name, type = f"arg{number}", argument.type
        if isinstance(type, ShapedType):
            shape = [count if size is None else size for size in type.shape or ()]
            model.tables |= {f"{name}.size{axis}": Table(default=size) for axis, size in enumerate(shape)}
            cells = islice(product(*map(range, shape)), VARIED_CELLS if shape else 0)
            entries = {cell: _small(element_of(type), random) for cell in cells}
            model.tables[name] = Table(entries, _small(element_of(type), random))
        elif isinstance(type, FloatType):
            model.tables[name] = Table(default=_small(type, random))
        else:
            model.tables[name] = Table(default=_fit(type, random.choice((0, 1, 1, count)) if mixed else count))
    return model


def _overlaps(pair: Pair, stagger: int, random: Random) -> dict[str, Table]:
    """Each memref argument starts this many elements after the one before."""
    tables = {}
    memrefs = [argument for argument in pair.source.arguments if isinstance(argument.type, MemRefType)]
    for number, argument in enumerate(memrefs):
        element = element_of(argument.type)
        tables[f"base of {argument.name}"] = Table(default=len(memrefs) + number * stagger)
        cells: dict[tuple[int, ...], int] = {(address,): _small(element, random) for address in range(4 * VARIED_CELLS)}
        tables[f"memory.{element}"] = Table(cells, _small(element, random))
    return tables


def _decides_length(type: Type) -> bool:
    return None in (type.shape or ()) if isinstance(type, ShapedType) else isinstance(type, IntType | IndexType)


def _small(type: Type, random: Random) -> int:
    value = random.randrange(1, 8)
    return FORMATS[type.name].from_float(value) if isinstance(type, FloatType) else _fit(type, value)


def _fit(type: Type, value: int) -> int:
    return value % (1 << type.width) if isinstance(type, IntType) else value
