"""Strided layouts: from an index to an address, and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.attributes import AffineExpr, AffineMap, StridedLayout
from foldproof.semantics.ir.types import MemRefType
from foldproof.semantics.linear import divided
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, delinearize, in_range

Located = tuple[Term, Index]
"""Whether there is such an index, and the index."""


@dataclass(frozen=True)
class Layout:
    offset: Term
    strides: Index

    def address(self, index: Sequence[Term]) -> Term:
        address = self.offset
        for position, stride in zip(index, self.strides, strict=True):
            address += position * stride
        return address

    def choose(self, condition: Term, other: Layout) -> Layout:
        strides = (t.ite(condition, a, b) for a, b in zip(self.strides, other.strides, strict=True))
        return Layout(t.ite(condition, self.offset, other.offset), tuple(strides))

    def locate(self, shape: Index, address: Term, unknown: Callable[[int, Index], Term]) -> Located:
        """The index in range that has an address. No two have the same one.

        Where the strides do not say how to find it, `unknown` gives each part as an uninterpreted function. One such
        function is the true inverse, so a proof still holds, and a replay knows the strides.
        """
        distance = address - self.offset
        axes = self.nesting(shape)
        if self.strides == row_major(shape, address.width):
            index = delinearize(distance, shape)
        elif axes is not None:
            parts, rest = {}, distance
            for axis in axes:
                stride = self.strides[axis]
                backward = (stride.signed or 0) < 0
                rest -= (shape[axis] - 1) * stride if backward else 0
            for axis in axes:
                backward = (self.strides[axis].signed or 0) < 0
                step = -self.strides[axis] if backward else self.strides[axis]
                parts[axis] = shape[axis] - 1 - t.udiv(rest, step) if backward else t.udiv(rest, step)
                rest = t.urem(rest, step)
            index = tuple(parts.get(axis, t.const(0, address.width)) for axis in range(len(shape)))
        elif all(term.value is not None for term in (*shape, *self.strides)):
            raise Unsupported("a layout whose strides interleave or overlap")
        else:
            index = tuple(unknown(axis, (distance, *shape, *self.strides)) for axis in range(len(shape)))
        found = in_range(index, shape) & t.eq(self.address(index), address)
        if distance.value is not None or (plain := self._read_off(distance)) is None:
            return found, index
        fits = in_range(plain, shape)
        return fits | found, tuple(t.ite(fits, a, b) for a, b in zip(plain, index, strict=True))

    def _read_off(self, distance: Term) -> Index | None:
        """An index with this address, if the address is written as a sum of multiples of the strides."""
        parts = {}
        order = sorted(range(len(self.strides)), key=lambda axis: -abs(self.strides[axis].signed or 1 << 64))
        for axis in order:
            parts[axis], distance = divided(distance, self.strides[axis])
        return tuple(parts[axis] for axis in range(len(parts))) if distance.value == 0 else None

    def nesting(self, shape: Index) -> list[int] | None:
        """The axes from the largest stride down, if the strides are known and each steps over all the smaller ones."""
        axes = [axis for axis, size in enumerate(shape) if size.value not in (0, 1)]
        if any(self.strides[axis].value is None for axis in axes):
            return None
        axes.sort(key=lambda axis: abs(self.strides[axis].signed or 0))
        span: int | None = 0
        for axis in axes:
            step, size = abs(self.strides[axis].signed or 0), shape[axis].value
            if span is None or step <= span:
                return None
            span = None if size is None else span + step * (size - 1)
        return axes[::-1]


def row_major(shape: Sequence[Term], width: int) -> Index:
    strides, stride = [], t.const(1, width)
    for size in reversed(shape):
        strides.append(stride)
        stride *= size
    return tuple(reversed(strides))


def contiguous(shape: Sequence[Term], width: int) -> Layout:
    return Layout(t.const(0, width), row_major(shape, width))


def is_identity(type: MemRefType) -> bool:
    layout = type.layout
    return layout is None or (
        isinstance(layout, AffineMap) and layout.results == tuple(AffineExpr("dim", dim) for dim in range(layout.dims))
    )


def declared(type: MemRefType) -> StridedLayout | None:
    """What a ranked type that is not the identity says of its layout. None if that is not strided."""
    layout = type.layout
    if isinstance(layout, StridedLayout):
        return layout
    if not isinstance(layout, AffineMap) or len(layout.results) != 1:
        return None
    factors = _factors(layout.results[0])
    if factors is None:
        return None
    return StridedLayout(tuple(factors.get(dim, 0) for dim in range(layout.dims)), factors.get(-1, 0))


def _factors(expression: AffineExpr) -> dict[int, int | None] | None:
    """The factor of each dimension, with the constant part under -1. A factor that involves a symbol is None."""
    if expression.kind in ("dim", "symbol", "constant"):
        value = expression.value
        return {value: 1} if expression.kind == "dim" else {-1: value if expression.kind == "constant" else None}
    a, b = (_factors(operand) for operand in expression.operands)
    if a is None or b is None or expression.kind not in ("+", "*"):
        return None
    if expression.kind == "+":
        pairs = {key: (a.get(key, 0), b.get(key, 0)) for key in a.keys() | b.keys()}
        return {key: None if x is None or y is None else x + y for key, (x, y) in pairs.items()}
    a, b = (a, b) if b.keys() == {-1} else (b, a)
    scale = b.get(-1)
    return (
        {key: None if x is None or scale is None else x * scale for key, x in a.items()} if b.keys() == {-1} else None
    )
