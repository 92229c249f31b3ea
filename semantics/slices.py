"""A strided box inside a shaped value, and reading or replacing what it holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import Type
from foldproof.semantics.sizes import mixed, not_negative
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either

if TYPE_CHECKING:
    from foldproof.semantics.run import Run


@dataclass(frozen=True)
class Slice:
    offsets: Index
    sizes: Index
    strides: Index
    kept: tuple[int, ...]
    """The axes that the slice's own type has. The others have size 1."""

    @classmethod
    def of(cls, run: Run, op: Op, operands: Sequence[Value], type: Type) -> Slice:
        """The slice that an op's `static_offsets`, `static_sizes`, `static_strides` and last operands describe."""
        *_, offsets, sizes, strides = op.segments(operands)
        static = op.integers("static_sizes")
        wanted = list(getattr(type, "shape", None) or ())
        kept: list[int] = []
        for axis, size in enumerate(static):
            rest = wanted[len(kept) :]
            if size != 1 or rest[:1] == [1] or len(rest) >= len(static) - axis:
                kept.append(axis)
        box = cls(
            mixed(run, op.integers("static_offsets"), offsets, "an offset"),
            not_negative(run, mixed(run, static, sizes, "a size")),
            mixed(run, op.integers("static_strides"), strides, "a stride"),
            tuple(kept),
        )
        if len(kept) != len(wanted) or not len(box.offsets) == len(static) == len(box.strides):
            raise InputError(f"the offsets, sizes and strides of {op.name} do not fit {type}", op.span)
        return box

    @property
    def shape(self) -> Index:
        return tuple(self.sizes[axis] for axis in self.kept)

    def check(self, run: Run, shape: Index) -> None:
        """Each axis must lie within a shape. One with no elements may start at the end, but no further."""
        if len(shape) != len(self.sizes):
            raise InputError(f"{run.op.name} needs an offset for each dimension", run.op.span)
        run.ub_if(t.any_of(map(_outside, self.offsets, self.sizes, self.strides, shape)), "the slice is out of bounds")

    def position(self, index: Index) -> Index:
        """Where an element of the slice lies."""
        position = list(self.offsets)
        for axis, part in zip(self.kept, index, strict=True):
            position[axis] += part * self.strides[axis]
        return tuple(position)

    def locate(self, position: Index) -> tuple[Term, Index]:
        """When a position lies in the slice, and at which of its elements."""
        found = list(map(_locate, position, self.offsets, self.sizes, self.strides))
        return t.all_of(inside for inside, _ in found), tuple(found[axis][1] for axis in self.kept)

    def extract(self, run: Run, source: Shaped) -> Shaped:
        self.check(run, source.shape)
        return Shaped(self.shape, lambda index: source.at(self.position(index)))

    def insert(self, run: Run, piece: Shaped, destination: Shaped) -> Shaped:
        self.check(run, destination.shape)
        run.mismatch_if(t.any_of(map(t.ne, piece.shape, self.shape)), "the inserted tensor has other sizes")

        def element(position: Index) -> Scalar:
            inside, index = self.locate(position)
            return either(inside, lambda: piece.at(index), lambda: destination.at(position))

        return Shaped(destination.shape, element)


def _outside(offset: Term, size: Term, stride: Term, extent: Term) -> Term:
    if stride.value == 1:
        return t.ugt(offset, extent) | t.ugt(size, extent - offset)
    last = offset + (size - 1) * stride
    touched = t.uge(offset, extent) | t.smul_overflow(size - 1, stride) | t.uge(last, extent)
    return t.ite(t.eq(size, 0), t.ugt(offset, extent), touched)


def _locate(position: Term, offset: Term, size: Term, stride: Term) -> tuple[Term, Term]:
    """With a stride of 0, the last element is the one that stays."""
    distance = position - offset
    if size.value == 1:
        return t.eq(position, offset), size - 1
    if (stride.signed or 0) > 0:
        part = t.udiv(distance, stride)
        return t.eq(t.urem(distance, stride), 0) & t.ult(part, size), part
    part = t.ite(t.eq(stride, 0), size - 1, t.sdiv(distance, stride))
    return t.eq(t.srem(distance, stride), 0) & t.ult(part, size), part
