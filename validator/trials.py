"""Refuting by running both programs on inputs that make their loops long."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import islice, product
from random import Random

from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.ir.types import FloatType, IndexType, IntType, MemRefType, ShapedType, Type, element_of
from foldproof.semantics.loops import TooLong, Unrolling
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
TRIPS_PER_SECOND = 5000
"""A run of a fixed length is begun only if it can end in time at this rate."""
VARIED_CELLS, EXTREME_TRIALS = 256, 24


def refute(pair: Pair) -> tuple[Result, Execution] | None:
    for model, fuel in _trials(pair):
        try:
            execution = pair.execute(model, loops=Unrolling(fuel=fuel), one_source_run=True)
        except TooLong:
            continue
        if execution.source.run.opaque or execution.target.run.opaque:
            continue
        problem = pose(execution)
        if problem.goal is not FALSE and problem.premise is not FALSE and TRUE not in problem.hazards:
            result = refutation(pair, model, "testing")
            if result.verdict == "refuted":
                return result, execution
    return None


def _trials(pair: Pair) -> Iterator[tuple[Model, float]]:
    """Inputs, each with the trips that its runs may take: long loops, and then short ones with extreme bounds."""
    random = Random(0)
    overlapping = bool(pair.picks.get(ALIASING))
    sized = any(_decides_length(argument.type) for argument in pair.source.arguments)
    for count in _counts(pair) if sized else (0,):
        for integers in ([count], [0, 1, 1, count]) if sized else ([count],):
            for stagger in (0, 1, -1) if overlapping else (0,):
                model = _inputs(pair, count, integers, random)
                model.tables |= _overlaps(pair, stagger, random) if overlapping else {}
                yield model, FUEL if sized else TRIPS_PER_SECOND * (pair.budget.deadline - time.monotonic())
    half = 1 << (pair.width - 1)
    for _ in range(EXTREME_TRIALS if sized and not overlapping else 0):
        yield _inputs(pair, 3, [0, 1, 1, 2, 2 * half - 1, half, half - 1, half >> 1], random), 32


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


def _inputs(pair: Pair, count: int, integers: list[int], random: Random) -> Model:
    """Each dynamic size is the count, and each integer one of those given."""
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
            model.tables[name] = Table(default=_fit(type, random.choice(integers)))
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
