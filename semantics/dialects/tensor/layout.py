"""Ops that move a tensor's elements: casts, reshapes, slices, padding and concatenation."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.attributes import ArrayAttr
from foldproof.semantics.ir.ops import Op, integers_of
from foldproof.semantics.ir.types import TensorType
from foldproof.semantics.lanes import tabulate
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import as_rank, conform, mixed, not_negative, product, total
from foldproof.semantics.slices import Slice
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, delinearize, either, in_range, linearize

Groups = list[tuple[int, ...]]


@op("tensor.cast")
def cast(run: Run, op: Op, tensor: Shaped) -> Shaped:
    return conform(run, tensor, op.type)


def _groups(op: Op, few: int, many: int) -> Groups:
    """For each dimension of the shorter shape, those of the longer one that it stands for."""
    groups = [integers_of(group) for group in op.need("reassociation", ArrayAttr).items]
    if len(groups) != few or (groups and [axis for group in groups for axis in group] != list(range(many))):
        raise InputError(f"the reassociation of {op.name} does not fit its types", op.span)
    return groups


def _of(parts: Sequence[Term], group: Sequence[int]) -> Index:
    return tuple(parts[axis] for axis in group)


def _index_at(position: Term, shape: Index) -> Index:
    """Leading sizes of 1 need no division."""
    ones = next((axis for axis, size in enumerate(shape) if size.value != 1), len(shape))
    return (t.const(0, position.width),) * ones + delinearize(position, shape[ones:])


def _static_shape(op: Op) -> tuple[int | None, ...]:
    if not isinstance(op.type, TensorType) or op.type.shape is None:
        raise InputError(f"{op.name} gives a ranked tensor", op.span)
    return op.type.shape


@op("tensor.collapse_shape")
def collapse_shape(run: Run, op: Op, tensor: Shaped) -> Shaped:
    groups, shape = _groups(op, len(_static_shape(op)), tensor.rank), []
    for group in groups:
        size, overflow = product(run, _of(tensor.shape, group))
        run.ub_if(overflow if len(group) > 1 else t.FALSE, "a size is too large for an index")
        shape.append(size)
    origin = (run.index(0),) * tensor.rank
    if not groups:
        run.mismatch_if(t.any_of(t.ne(size, 1) for size in tensor.shape), "the tensor has not just one element")

    def element(index: Index) -> Scalar:
        parts = (_index_at(part, _of(tensor.shape, group)) for part, group in zip(index, groups, strict=True))
        return tensor.at(sum(parts, ()) or origin)

    return conform(run, Shaped(shape, element), op.type)


@op("tensor.expand_shape")
def expand_shape(run: Run, op: Op, tensor: Shaped, *sizes: Value) -> Shaped:
    static, width = _static_shape(op), run.index_width
    groups = _groups(op, tensor.rank, len(static))
    if "static_output_shape" in op.attributes:
        shape = not_negative(run, mixed(run, op.integers("static_output_shape"), sizes, "a size"))
    else:
        # Before MLIR 19, a group had at most one dynamic size, which took what the others left.
        known = [run.index(1 if size is None else size) for size in static]
        left = [
            t.udiv(size, product(run, _of(known, group))[0]) for size, group in zip(tensor.shape, groups, strict=True)
        ]
        shape = shape_of(
            run, op.type, [n for n, group in zip(left, groups, strict=True) for a in group if static[a] is None]
        )
    for size, group in zip(tensor.shape, groups, strict=True):
        _same_count(run, (size,), _of(shape, group))
    if not groups:
        _same_count(run, (), shape)

    def element(index: Index) -> Scalar:
        return tensor.at([linearize(_of(index, group), _of(shape, group), width) for group in groups])

    return conform(run, Shaped(shape, element), op.type)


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
    return Shaped(shape, lambda index: tensor.at(_index_at(linearize(index, shape, width), tensor.shape)))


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
        inside = in_range(_of(inner, padded), _of(tensor.shape, padded))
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
