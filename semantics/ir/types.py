"""MLIR's types. They are immutable, compare by value, and print as MLIR writes them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldproof.semantics.ir.attributes import Attribute


class Type:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class IntType(Type):
    width: int
    sign: str = ""
    """`s` for `si8`, `u` for `ui8`, and empty for the signless `i8`."""

    def __str__(self) -> str:
        return f"{self.sign}i{self.width}"


@dataclass(frozen=True, slots=True)
class IndexType(Type):
    def __str__(self) -> str:
        return "index"


@dataclass(frozen=True, slots=True)
class FloatType(Type):
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class VectorType(Type):
    shape: tuple[int, ...]
    element: Type
    scalable: frozenset[int] = frozenset()
    """The dimensions whose size is multiplied by `vscale`."""

    def __str__(self) -> str:
        sizes = (f"[{size}]x" if axis in self.scalable else f"{size}x" for axis, size in enumerate(self.shape))
        return f"vector<{''.join(sizes)}{self.element}>"


@dataclass(frozen=True, slots=True)
class TensorType(Type):
    shape: tuple[int | None, ...] | None
    """A size of None is dynamic, and a shape of None is unranked."""
    element: Type
    encoding: Attribute | None = None

    def __str__(self) -> str:
        return f"tensor<{_sizes(self.shape)}{listed(filter(None, (self.element, self.encoding)))}>"


@dataclass(frozen=True, slots=True)
class MemRefType(Type):
    shape: tuple[int | None, ...] | None
    element: Type
    layout: Attribute | None = None
    space: Attribute | None = None

    def __str__(self) -> str:
        return f"memref<{_sizes(self.shape)}{listed(filter(None, (self.element, self.layout, self.space)))}>"


@dataclass(frozen=True, slots=True)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        bare = len(self.results) == 1 and not isinstance(self.results[0], FunctionType)
        return f"({listed(self.inputs)}) -> " + (str(self.results[0]) if bare else f"({listed(self.results)})")


@dataclass(frozen=True, slots=True)
class OtherType(Type):
    """A dialect's type, or a builtin one with no class here: `!llvm.array<4 x i32>`, `complex<f32>`, `none`."""

    name: str
    """With its `!`, if it has one."""
    body: str = ""
    """What stands between the outer angle brackets, with aliases expanded."""

    def __str__(self) -> str:
        return f"{self.name}<{self.body}>" if self.body else self.name


ShapedType = VectorType | TensorType | MemRefType
INDEX = IndexType()
I1 = IntType(1)


def element_of(type: Type) -> Type:
    """The element type of a shaped type, and any other type itself."""
    return type.element if isinstance(type, ShapedType) else type


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _sizes(shape: tuple[int | None, ...] | None) -> str:
    return "*x" if shape is None else "".join("?x" if size is None else f"{size}x" for size in shape)
