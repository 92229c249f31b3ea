"""Ops that move a tensor's elements: casts, reshapes, slices, padding and concatenation."""

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import tabulate
from foldproof.semantics.registry import op
from foldproof.semantics.regrouping import Regrouping
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import as_rank, conform, mixed, not_negative, product, total
from foldproof.semantics.slices import Slice
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, in_range, linearize


@op("tensor.cast")
def cast(run: Run, op: Op, tensor: Shaped) -> Shaped:
    return conform(run, tensor, op.type)


@op("tensor.collapse_shape")
def collapse_shape(run: Run, op: Op, tensor: Shaped) -> Shaped:
    regrouping = Regrouping.collapsing(run, op, tensor.shape)
    if not regrouping.groups:
        _same_count(run, (), tensor.shape)
    return conform(run, Shaped(regrouping.shorter(run), lambda index: tensor.at(regrouping.split(index))), op.type)


@op("tensor.expand_shape")
def expand_shape(run: Run, op: Op, tensor: Shaped, *sizes: Value) -> Shaped:
    regrouping = Regrouping.expanding(run, op, tensor.shape, sizes)
    for size, part in zip(tensor.shape, regrouping.parts(), strict=True):
        _same_count(run, (size,), part)
    if not regrouping.groups:
        _same_count(run, (), regrouping.longer)
    return conform(run, Shaped(regrouping.longer, lambda index: tensor.at(regrouping.joined(index))), op.type)


def _same_count(run: Run, old: Index, new: Index) -> None:
    if sorted(old, key=id) != sorted(new, key=id):
        (before, too_many), (after, overflow) = product(run, old), product(run, new)
        run.ub_if(too_many if len(old) > 1 else t.FALSE, "a size is too large for an index")
        run.mismatch_if(t.ne(before, after) | (overflow if len(new) > 1 else t.FALSE), "the number of elements changes")


@op("tensor.reshape")
def reshape(run: Run, op: Op, tensor: Shaped, sizes: Shaped) -> Shaped:
    width, static = run.index_width, getattr(op.type, "shape", None)
    rank = as_rank(run, sizes.shape[0]) if static is None else len(static)
    run.mismatch_if(t.ne(sizes.shape[0], rank), "the number of sizes is not the rank")
    given = not_negative(run, [run.defined(sizes.at([run.index(axis)]), "a size") for axis in range(rank)])
    shape = not_negative(run, [t.sext(size, width) for size in given])
    run.ub_if(
        t.any_of(t.ne(t.sext(a, b.width), b) for a, b in zip(shape, given, strict=True)),
        "a size is too large for an index",
    )
    shape = conform(run, Shaped(shape, tensor.at), op.type).shape
    _same_count(run, tensor.shape, shape)
    if shape == tensor.shape:
        return tensor
    flat = Regrouping([tuple(range(tensor.rank))], tensor.shape, width)
    return Shaped(shape, lambda index: tensor.at(flat.split((linearize(index, shape, width),))))


@op("tensor.extract_slice")
def extract_slice(run: Run, op: Op, *operands: Shaped) -> Shaped:
    return conform(run, Slice.of(run, op, operands, op.type).extract(run, operands[0]), op.type)


@op("tensor.insert_slice")
def insert_slice(run: Run, op: Op, *operands: Shaped) -> Shaped:
    return Slice.of(run, op, operands, op.operands[0].type).insert(run, operands[0], operands[1])


@op("tensor.pad")
def pad(run: Run, op: Op, *operands: Shaped) -> Shaped:
    (tensor,), low, high = op.segments(operands)
    op.ignore("nofold")
    before = not_negative(run, mixed(run, op.integers("static_low"), low, "the padding"), "the padding")
    after = not_negative(run, mixed(run, op.integers("static_high"), high, "the padding"), "the padding")
    if not len(before) == tensor.rank == len(after):
        raise InputError(f"{op.name} needs an amount for each dimension", op.span)
    shape = [total(run, parts) for parts in zip(before, tensor.shape, after, strict=True)]
    shape = list(conform(run, Shaped(shape, tensor.at), op.type).shape)
    padded = [axis for axis in range(tensor.rank) if before[axis].value != 0 or after[axis].value != 0]

    def element(index: Index) -> list[Value]:
        inner = [part - start for part, start in zip(index, before, strict=True)]
        inside = in_range([inner[axis] for axis in padded], [tensor.shape[axis] for axis in padded])
        return run.branch(
            (inside, lambda: [tensor.at(inner)]), (~inside, lambda: run.region(op.regions[0], list(map(Scalar, index))))
        )

    result: Shaped = tabulate(run, shape, element)[0]
    return result


@op("tensor.concat")
def concat(run: Run, op: Op, first: Shaped, *others: Shaped) -> Shaped:
    axis, pieces = op.integer("dim"), (first, *others)
    if any(piece.rank != first.rank for piece in others) or not 0 <= axis < first.rank:
        raise InputError(f"the operands of {op.name} need one rank, above its dimension", op.span)
    unequal = (t.ne(first.shape[a], piece.shape[a]) for piece in others for a in range(first.rank) if a != axis)
    run.mismatch_if(t.any_of(unequal), "the operands differ in another dimension")
    shape = (*first.shape[:axis], total(run, [piece.shape[axis] for piece in pieces]), *first.shape[axis + 1 :])

    def element(index: Index, number: int = 0) -> Scalar:
        piece = pieces[number]
        if number == len(others):
            return piece.at(index)
        later = (*index[:axis], index[axis] - piece.shape[axis], *index[axis + 1 :])
        return either(
            t.ult(index[axis], piece.shape[axis]), lambda: piece.at(index), lambda: element(later, number + 1)
        )

    return conform(run, Shaped(shape, element), op.type)
