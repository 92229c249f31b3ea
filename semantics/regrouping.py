"""Reshapes that join or split neighbouring dimensions, for tensors and memrefs alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.attributes import ArrayAttr
from foldproof.semantics.ir.ops import Op, integers_of
from foldproof.semantics.ir.types import MemRefType, TensorType
from foldproof.semantics.sizes import mixed, not_negative, product
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Value, delinearize, linearize

if TYPE_CHECKING:
    from foldproof.semantics.run import Run


@dataclass(frozen=True)
class Regrouping:
    groups: list[tuple[int, ...]]
    """For each dimension of the shorter shape, those of the longer one that it stands for."""
    longer: Index
    width: int

    @classmethod
    def collapsing(cls, run: Run, op: Op, shape: Index) -> Regrouping:
        return cls(_groups(op, len(_static_shape(op)), len(shape)), shape, run.index_width)

    @classmethod
    def expanding(cls, run: Run, op: Op, shape: Index, sizes: Sequence[Value]) -> Regrouping:
        static = _static_shape(op)
        groups = _groups(op, len(shape), len(static))
        if "static_output_shape" in op.attributes:
            longer = not_negative(run, mixed(run, op.integers("static_output_shape"), sizes, "a size"))
        else:  # Before MLIR 19, a group had at most one dynamic size, which took what the others left.
            known = cls(groups, tuple(run.index(1 if size is None else size) for size in static), run.index_width)
            left = [t.udiv(size, product(run, part)[0]) for size, part in zip(shape, known.parts(), strict=True)]
            dynamic = [size for size, group in zip(left, groups, strict=True) for axis in group if static[axis] is None]
            longer = shape_of(run, op.type, dynamic)
        return cls(groups, longer, run.index_width)

    def parts(self, of: Sequence[Term] | None = None) -> list[Index]:
        """The longer shape, or something else with a term for each of its dimensions, group by group."""
        terms = self.longer if of is None else of
        return [tuple(terms[axis] for axis in group) for group in self.groups]

    def shorter(self, run: Run) -> Index:
        """A product that is too large for an index is UB."""
        products = [product(run, part) if len(part) > 1 else (part[0], t.FALSE) for part in self.parts()]
        run.ub_if(t.any_of(overflow for _, overflow in products), "a size is too large for an index")
        return tuple(size for size, _ in products)

    def joined(self, index: Index) -> Index:
        return tuple(linearize(*pair, self.width) for pair in zip(self.parts(index), self.parts(), strict=True))

    def split(self, index: Index) -> Index:
        zero, parts = t.const(0, self.width), list[Term]()
        for position, sizes in zip(index, self.parts(), strict=True):
            ones = next((axis for axis, size in enumerate(sizes) if size.value != 1), len(sizes))
            parts += (zero,) * ones + delinearize(position, sizes[ones:])  # Leading sizes of 1 need no division.
        return tuple(parts) or (zero,) * len(self.longer)


def _static_shape(op: Op) -> tuple[int | None, ...]:
    if not isinstance(op.type, TensorType | MemRefType) or op.type.shape is None:
        raise InputError(f"{op.name} gives a ranked type", op.span)
    return op.type.shape


def _groups(op: Op, few: int, many: int) -> list[tuple[int, ...]]:
    groups = [integers_of(group) for group in op.need("reassociation", ArrayAttr).items]
    if len(groups) != few or (groups and [axis for group in groups for axis in group] != list(range(many))):
        raise InputError(f"the reassociation of {op.name} does not fit its types", op.span)
    return groups
