"""The sizes that ops on tensors and buffers are given, compute, and must agree on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import RANKS, check_fits, element_width
from foldproof.semantics.ir.attributes import DYNAMIC
from foldproof.semantics.ir.types import TensorType, Type
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Index, Shaped, Value

if TYPE_CHECKING:
    from foldproof.semantics.run import Run


def mixed(run: Run, static: Sequence[int], dynamic: Sequence[Value], what: str) -> Index:
    """A list of constants whose gaps operands fill. A poison operand is UB."""
    if list(static).count(DYNAMIC) != len(dynamic):
        raise InputError(f"{run.op.name} has the wrong number of operands for {what}", run.op.span)
    given = iter(dynamic)
    return tuple(run.defined(next(given), what) if item == DYNAMIC else run.index(item) for item in static)


def not_negative(run: Run, sizes: Sequence[Term], what: str = "a size") -> Index:
    run.ub_if(t.any_of(t.slt(size, 0) for size in sizes), f"{what} is negative")
    return tuple(sizes)


def is_empty(shape: Sequence[Term]) -> Term:
    return t.any_of(t.eq(size, 0) for size in shape)


def product(run: Run, sizes: Sequence[Term]) -> tuple[Term, Term]:
    """The product of sizes, and when it is too large for a size."""
    total, overflow = run.index(1), FALSE
    for size in sorted(sizes, key=lambda size: (size.value is None, size.id)):
        total, overflow = total * size, overflow | t.umul_overflow(total, size)
    return total, (overflow | t.slt(total, 0)) & ~is_empty(sizes)


def total(run: Run, sizes: Sequence[Term]) -> Term:
    """The sum of sizes. One that is too large for a size is UB."""
    result = run.index(0)
    for number, size in enumerate(sizes):
        result += size
        run.ub_if(t.slt(result, 0) if number else FALSE, "a size is too large for an index")
    return result


def conform(run: Run, value: Shaped, type: Type) -> Shaped:
    """A value as one of a tensor type. A size unlike the type's is a shape mismatch."""
    if not isinstance(type, TensorType):
        raise InputError(f"{run.op.name} needs a tensor type, not {type}", run.op.span)
    element_width(run, type)
    if type.shape is None:
        return value
    check_fits(run, type.shape)
    if len(type.shape) != value.rank:
        element = value.at([run.index(0)] * value.rank)
        run.mismatch_if(t.TRUE, f"the rank is not that of {type}")
        return Shaped([run.index(size or 0) for size in type.shape], lambda _: element)
    shape = tuple(
        size if static is None else run.index(static) for size, static in zip(value.shape, type.shape, strict=True)
    )
    run.mismatch_if(t.any_of(map(t.ne, value.shape, shape)), f"the sizes are not those of {type}")
    return value if shape == value.shape else Shaped(shape, value.at)


def as_rank(run: Run, length: Term) -> int:
    """The rank that the length of a list of sizes gives. If that is an input, each small rank is checked in turn."""
    if length.value is not None:
        return length.value
    name = length.args[0] if length.op == "zext" else length
    if name not in run.world.sizes:
        raise Unsupported(f"{run.op.name} with a rank that the program computes")
    rank = run.world.pick(f"rank given by {name.data}", RANKS)
    run.assume(t.eq(length, rank))
    return rank
