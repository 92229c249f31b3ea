"""The loops of a structured op, and the index at which each operand is used in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.attributes import AffineExpr
from foldproof.semantics.ir.types import MemRefType
from foldproof.semantics.lanes import each_index
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import is_empty
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index

Map = tuple[AffineExpr, ...]


@dataclass(frozen=True)
class Loops:
    maps: Sequence[Map]
    """For each operand."""
    reduces: Sequence[bool]
    """For each loop."""


def dims(numbers: Sequence[int]) -> Map:
    return tuple(AffineExpr("dim", number) for number in numbers)


def mentioned(map: Map) -> list[int]:
    """The loops in a map, in the order in which they first appear."""
    found = (number for part in map for number in ([part.value] if part.kind == "dim" else mentioned(part.operands)))
    return list(dict.fromkeys(found))


def applied(map: Map, point: Sequence[Term], width: int) -> Index:
    return tuple(_value(part, point, width) for part in map)


def _value(part: AffineExpr, point: Sequence[Term], width: int) -> Term:
    if not part.operands:
        return point[part.value] if part.kind == "dim" else t.const(part.value, width)
    a, b = applied(part.operands, point, width)
    if part.kind in "+*":
        return a + b if part.kind == "+" else a * b
    if (b.signed or 0) <= 0:
        raise Unsupported("an indexing map whose divisor is not a positive constant")
    if _rises(part.operands[0]):
        return t.urem(a, b) if part.kind == "mod" else t.udiv(a if part.kind == "floordiv" else a + b - 1, b)
    return {"floordiv": t.floordiv, "ceildiv": t.ceildiv, "mod": t.floormod}[part.kind](a, b)


def _rises(part: AffineExpr) -> bool:
    """Whether an expression is never negative, and is largest in the last iteration."""
    return part.kind != "mod" and part.value >= 0 and all(map(_rises, part.operands))


def mismatch_if(run: Run, condition: Term, why: str) -> None:
    """On an op with a buffer, a shape mismatch is UB under any settings."""
    if any(isinstance(operand.type, MemRefType) for operand in run.op.operands):
        run.ub_if(condition, f"shape mismatch: {why}")
    else:
        run.mismatch_if(condition, why)


def extents(run: Run, loops: Loops, shapes: Sequence[Index]) -> Index:
    """The trip count of each loop. Sizes that disagree with it are a shape mismatch."""
    if [len(map) for map in loops.maps] != [len(shape) for shape in shapes]:
        raise InputError(f"the indexing maps of {run.op.name} do not fit its operands", run.op.span)
    uses = [use for map, shape in zip(loops.maps, shapes, strict=True) for use in zip(map, shape, strict=True)]
    space = []
    for loop in dims(range(len(loops.reduces))):
        sizes = sorted((size for part, size in uses if part == loop), key=lambda size: size.value is None)
        if not sizes:
            raise InputError(f"no operand of {run.op.name} gives the size of loop {loop.value}", run.op.span)
        mismatch_if(run, t.any_of(t.ne(size, sizes[0]) for size in sizes), f"the sizes for loop {loop.value} differ")
        space.append(sizes[0])
    wide = 2 * run.index_width
    for part, size in uses:
        if part.kind == "dim":
            continue
        if _rises(part):
            last = _value(part, [t.zext(extent, wide) - 1 for extent in space], wide)
            mismatch_if(run, ~is_empty(space) & t.uge(last, t.zext(size, wide)), f"the index {part} is out of range")
            continue
        with each_index(run, space) as point:
            position = _value(part, [t.zext(step, wide) for step in point], wide)
            run.ub_if(t.uge(position, t.zext(size, wide)), f"the index {part} is out of range")
    return tuple(space)
