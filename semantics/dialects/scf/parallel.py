"""`scf.parallel` and `scf.forall`."""

from collections.abc import Sequence

from foldproof.semantics.dialects.affine.indices import mixed
from foldproof.semantics.dialects.scf.structured import counter
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.floating import REDUCTION, permitting
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.loops import Counter
from foldproof.semantics.parallel import in_parallel
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run, check_attributes
from foldproof.semantics.slices import Slice
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value

terminator("scf.reduce", "scf.reduce.return", "scf.forall.in_parallel", "tensor.parallel_insert_slice")


def counters(run: Run, lowers: Sequence[Value], uppers: Sequence[Value], steps: Sequence[Value]) -> list[Counter]:
    if not len(lowers) == len(uppers) == len(steps):
        raise InputError(f"{run.op.name} needs as many lower bounds as upper bounds and steps", run.op.span)
    return [counter(run, *bounds) for bounds in zip(lowers, uppers, steps, strict=True)]


@op("scf.parallel", forwards=True)
def parallel(run: Run, op: Op, *operands: Value) -> list[Value]:
    lowers, uppers, steps, initial = op.segments(operands)
    op.ignore("mapping")

    def body(index: Index, sums: list[Value]) -> list[Value]:
        reduce = run.block(op.regions[0].blocks[0], list(map(Scalar, index)))
        parts = run.leave(reduce)
        if not len(reduce.regions) == len(parts) == len(sums):
            raise InputError(f"{reduce.name} needs a value and a region for each result", reduce.span)
        if not sums:
            return []
        with permitting(run, REDUCTION):
            return [run.region(region, pair)[0] for region, *pair in zip(reduce.regions, sums, parts, strict=True)]

    return in_parallel(run, counters(run, lowers, uppers, steps), initial, body)


@op("scf.forall")
def forall(run: Run, op: Op, *operands: Scalar) -> list[Value]:
    """Each shared tensor is carried with a tensor that tells which of its elements have been written."""
    *dynamic, outputs = op.segments(operands)
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    bounds = counters(run, *(mixed(run, op, name, given) for name, given in zip(names, dynamic, strict=True)))
    op.ignore("mapping")
    block, count = op.regions[0].blocks[0], len(outputs)
    shared = block.arguments[len(bounds) :]

    def body(index: Index, carried: list[Value]) -> list[Value]:
        carried = list(carried)
        ending = run.block(block, [*map(Scalar, index), *carried[:count]])
        for insert in (inner for region in ending.regions for part in region.blocks for inner in part.ops):
            if insert.name != "tensor.parallel_insert_slice" or insert.operands[1] not in shared:
                raise Unsupported(f"this {insert.name} in {ending.name}")
            number = shared.index(insert.operands[1])
            carried[number], carried[count + number] = _insert(run, insert, carried[number], carried[count + number])
        return carried

    return in_parallel(run, bounds, [*outputs, *(_flags(tensor, FALSE) for tensor in outputs)], body)[:count]


def _flags(like: Value, flag: Term) -> Shaped:
    if not isinstance(like, Shaped):
        raise Unsupported("a shared output of scf.forall that is not a tensor")
    element = Scalar(flag)
    return Shaped(like.shape, lambda _: element)


def _insert(run: Run, op: Op, whole: Value, written: Value) -> tuple[Shaped, Shaped]:
    """An element that is written twice is poison."""
    operands = run.operands(op)
    piece = operands[0]
    assert isinstance(piece, Shaped) and isinstance(whole, Shaped) and isinstance(written, Shaped)
    place = Slice.of(run, op, operands, op.operands[0].type)
    check_attributes(op)
    again = place.extract(run, written)
    once = Shaped(piece.shape, lambda index: piece.at(index).poisoned(again.at(index).bits), piece.invalid)
    return place.insert(run, once, whole), place.insert(run, _flags(piece, TRUE), written)
