"""From a type to a value of it: an unknown input, poison, or a constant."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, Any

from foldproof.semantics import registry
from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported, WrongIndexWidth
from foldproof.semantics.ir.attributes import Attribute, DenseElements, FloatAttr, IntAttr, OtherAttr
from foldproof.semantics.ir.types import INDEX, MemRefType, OtherType, ShapedType, TensorType, Type, VectorType
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, linearize, poison
from foldproof.semantics.world import SOURCE

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

RANKS = (0, 1, 2, 3)
"""The ranks at which an unranked input is checked."""
VSCALE_BITS = 16


@dataclass(frozen=True)
class Origin:
    """Where unknown values come from: the symbols whose names start with `name`, applied to `args`."""

    name: str
    args: Index = ()
    may_be_poison: bool = True
    is_poison: bool = False
    argument: int | None = None
    """Which of the function's arguments this is, if any."""

    def part(self, suffix: object) -> Origin:
        return replace(self, name=f"{self.name}.{suffix}")

    def scalar(self, run: Run, width: int, index: Index = ()) -> Scalar:
        """Unlike other methods that take the run, this one may be called from a `Shaped`'s function."""
        if self.is_poison:
            return poison(width)
        bits = run.symbol(self.name, width, self.args + index)
        return Scalar(bits, run.symbol(f"{self.name}?", 1, self.args + index) if self.may_be_poison else FALSE)

    def sizes(self, run: Run, type: TensorType | MemRefType) -> Index:
        """Dynamic sizes are at least 0, and they and their product are below 2^(N-2)."""
        static = type.shape if type.shape is not None else (None,) * run.world.pick(f"rank of {self.name}", RANKS)
        check_fits(run, static)
        width = run.index_width
        sizes = []
        for axis, size in enumerate(static):
            if size is None:
                unknown = run.symbol(f"{self.name}.size{axis}", width - 2, self.args)
                run.world.sizes[unknown] = None
            sizes.append(t.zext(unknown, width) if size is None else run.index(size))
        if len(sizes) > 1 and None in static:
            run.world.costly_premises[~too_large(sizes)] = None
        return tuple(sizes)


def too_large(sizes: Sequence[Term]) -> Term:
    """Whether the product of the sizes that are not 0 reaches 2^(N-2)."""
    total, overflow = t.const(1, sizes[0].width), FALSE
    for size in sizes:
        size = t.umax(size, t.const(1, size.width))
        total, overflow = total * size, overflow | t.umul_overflow(total, size)
    return overflow | t.uge(total, 1 << (total.width - 2))


def within_limit(run: Run, sizes: Sequence[Term]) -> None:
    """The source's buffers are no larger than inputs may be. The target's allocations never fail."""
    static = getattr(run.op.type, "shape", None) or ()
    if run.side == SOURCE and None in static and len(static) - static.count(1) > 1:
        run.world.assumptions["no buffer of the source has 2^(N-2) elements or more, at an N-bit index"] = None
        run.ub_if(too_large(sizes), "the buffer is too large to address")


Maker = Callable[["Run", Any, Origin], Value]
MAKERS: dict[str, Maker] = {}


def values_of(*names: str) -> Callable[[Maker], Maker]:
    """Say how to make a value of a dialect's type, such as `!llvm.array`. Other types are opaque handles."""

    def register(maker: Maker) -> Maker:
        MAKERS.update(dict.fromkeys(names, maker))
        return maker

    return register


def unknown(run: Run, type: Type, origin: Origin) -> Value:
    if isinstance(type, OtherType | MemRefType):
        name = type.name if isinstance(type, OtherType) else "memref"
        registry.load(name.lstrip("!").partition(".")[0], lambda: name in MAKERS)
        if name in MAKERS:
            return MAKERS[name](run, type, origin)
    if not isinstance(type, VectorType | TensorType):
        if isinstance(type, MemRefType):
            raise Unsupported(f"the type {type}")
        return origin.scalar(run, run.width(type))
    width = element_width(run, type)
    if isinstance(type, TensorType) and None in (type.shape or [None]) and type.shape != ():
        if origin.is_poison:
            return Shaped([run.index(size or 0) for size in type.shape or ()], lambda _: poison(width), TRUE)
        return Shaped(origin.sizes(run, type), lambda index: origin.scalar(run, width, index))
    return Shaped(shape_of(run, type), lambda index: origin.scalar(run, width, index))


def poison_of(run: Run, type: Type) -> Value:
    return unknown(run, type, Origin("", is_poison=True))


def element_width(run: Run, type: VectorType | TensorType) -> int:
    """The width of the elements of a type that a `Shaped` can stand for."""
    if isinstance(type.element, ShapedType):
        raise Unsupported(f"the type {type}, whose elements are shaped")
    if isinstance(type, TensorType) and isinstance(type.encoding, OtherAttr) and "sparse" in type.encoding.name:
        raise Unsupported("a sparse tensor")
    return run.width(type.element)


def vscale(run: Run) -> Term:
    """One positive input, shared by both sides."""
    if "vscale" not in run.world.hidden:
        less_one = run.symbol("vscale", VSCALE_BITS)
        run.world.sizes[less_one] = None
        run.world.hidden["vscale"] = INDEX, Scalar(t.zext(less_one, run.index_width) + 1)
        run.world.assumptions[f"vscale is at most {1 << VSCALE_BITS}"] = None
    value = run.world.hidden["vscale"][1]
    assert isinstance(value, Scalar)
    return value.bits


def shape_of(run: Run, type: Type, dynamic: Sequence[Term] = ()) -> Index:
    """A shaped type's sizes, with the given ones in place of each `?`."""
    if not isinstance(type, ShapedType) or type.shape is None or type.shape.count(None) != len(dynamic):
        raise Unsupported(f"the type {type} on {run.op.name}")
    check_fits(run, type.shape)
    given = iter(dynamic)
    sizes = [next(given) if size is None else run.index(size) for size in type.shape]
    for axis in type.scalable if isinstance(type, VectorType) else ():
        sizes[axis] *= vscale(run)
    return tuple(sizes)


def check_fits(run: Run, shape: Sequence[int | None]) -> None:
    if prod(size or 1 for size in shape) >> (run.index_width - 1):
        raise WrongIndexWidth("a shape has more elements than an index can count")


def constant(run: Run, attribute: Attribute, type: Type) -> Scalar | Shaped:
    width = run.width(type)
    if isinstance(attribute, IntAttr | FloatAttr) and not isinstance(type, ShapedType):
        return Scalar(t.const(attribute.value if isinstance(attribute, IntAttr) else attribute.bits, width))
    if not isinstance(type, VectorType | TensorType) or isinstance(type.element, OtherType):
        raise Unsupported(f"a constant of type {type}")
    element_width(run, type)
    shape = shape_of(run, type)
    if isinstance(attribute, OtherAttr) and attribute.name == "dense_resource":
        origin = Origin(f"resource {attribute.body} : {type}", may_be_poison=False)
        run.world.assumptions[f"the resource {attribute.body} has no data in the file, and may hold anything"] = None
        run.doubt_if(TRUE, f"the resource {attribute.body} has no data in the file")
        return Shaped(shape, lambda index: origin.scalar(run, width, index))
    if not isinstance(attribute, DenseElements):
        raise Unsupported(f"this form of constant on {run.op.name}")
    values, index_width = attribute.values, run.index_width
    if len(values) <= 1:
        splat = Scalar(t.const(values[0] if values else 0, width))
        return Shaped(shape, lambda _: splat)
    table = run.world.shared.get((values, width))
    if table is None:
        mask = (1 << width) - 1
        table = run.world.shared[values, width] = t.Table({(i,): value & mask for i, value in enumerate(values)})
    return Shaped(shape, lambda index: Scalar(t.lookup(table, width, (linearize(index, shape, index_width),))))
