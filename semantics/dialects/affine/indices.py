"""The affine ops that compute indices."""

from collections.abc import Callable, Sequence
from functools import reduce

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.affine.maps import ASSUMPTION, divide, evaluate_map
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import DYNAMIC, AffineMap
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Scalar, Value


def extreme(run: Run, pick: Callable[[Term, Term], Term], values: Sequence[Scalar]) -> Scalar:
    if not values:
        raise InputError(f"a map of {run.op.name} has no results", run.op.span)
    return Scalar(reduce(pick, [value.bits for value in values]), t.any_of(value.poison for value in values))


@op("affine.apply")
def apply(run: Run, op: Op, *operands: Value) -> list[Scalar]:
    return evaluate_map(run, op.need("map", AffineMap), operands)


@op("affine.min")
def minimum(run: Run, op: Op, *operands: Value) -> Scalar:
    return extreme(run, t.smin, apply(run, op, *operands))


@op("affine.max")
def maximum(run: Run, op: Op, *operands: Value) -> Scalar:
    return extreme(run, t.smax, apply(run, op, *operands))


def mixed(run: Run, op: Op, name: str, dynamic: Sequence[Scalar]) -> list[Scalar]:
    """A list of indices, some of which the attribute leaves to operands."""
    static, given = op.integers(name), iter(dynamic)
    if static.count(DYNAMIC) != len(dynamic):
        raise InputError(f"{name} of {op.name} does not match its operands", op.span)
    return [next(given) if value == DYNAMIC else Scalar(run.index(value)) for value in static]


def _basis(run: Run, op: Op, dynamic: Sequence[Scalar], rank: int) -> tuple[Scalar | None, list[Scalar]]:
    """The outer bound, if there is one, and the other elements."""
    basis = mixed(run, op, "static_basis", dynamic)
    if not rank or len(basis) not in (rank, rank - 1):
        raise InputError(f"the basis of {op.name} has the wrong length", op.span)
    return (basis[0], basis[1:]) if len(basis) == rank else (None, basis)


@op("affine.delinearize_index")
def delinearize_index(run: Run, op: Op, position: Scalar, *dynamic: Scalar) -> list[Scalar]:
    outer, inner = _basis(run, op, dynamic, len(op.results))
    product = run.index(1)
    for size in reversed([outer, *inner] if outer else inner):
        run.ub_if(size.poison | t.sle(size.bits, 0), "a basis element is poison or not positive")
        if run.side == SOURCE and (overflow := t.smul_overflow(product, size.bits)) is not FALSE:
            run.world.assumptions[ASSUMPTION] = None
            run.ub_if(overflow, "the product of the basis overflows")
        product *= size.bits
    rest, parts = position.bits, []
    for size in reversed(inner):
        parts.append(t.urem(rest, size.bits) if outer else divide("mod", rest, size.bits))
        rest = t.udiv(rest, size.bits) if outer else divide("floordiv", rest, size.bits)
    outside = t.slt(position.bits, 0) | t.uge(rest, outer.bits) if outer else FALSE
    return [Scalar(part, position.poison | outside) for part in (rest, *reversed(parts))]


@op("affine.linearize_index")
def linearize_index(run: Run, op: Op, *operands: Scalar) -> Scalar:
    index, dynamic = op.segments(operands)
    outer, inner = _basis(run, op, dynamic, len(index))
    poison = t.any_of(value.poison for value in (*index, *inner))
    strides = [run.index(1)]
    for size in reversed(inner):
        poison |= t.smul_overflow(strides[0], size.bits)
        strides.insert(0, strides[0] * size.bits)
    total = run.index(0)
    for part, stride in zip(index, strides, strict=True):
        poison |= t.smul_overflow(part.bits, stride) | t.sadd_overflow(total, part.bits * stride)
        total += part.bits * stride
    if op.has("disjoint"):
        for part, bound in zip(index, (outer, *inner), strict=True):
            if bound:
                poison |= bound.poison | t.slt(part.bits, 0) | t.sge(part.bits, bound.bits)
    return Scalar(total, poison)
