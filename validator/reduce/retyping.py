"""Changing a type or a size everywhere in a program at once, constants included."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import prod

from foldproof.semantics.ir import numbers
from foldproof.semantics.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArray,
    DenseElements,
    FloatAttr,
    IntAttr,
    TypeAttr,
)
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.types import INDEX, FloatType, FunctionType, ShapedType, Type, element_of
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.validator.reduce.program import Program, blocks_of


def values_in(root: Op) -> Iterator[SSA]:
    for op in root.walk():
        yield from op.results
        for block in blocks_of(op):
            yield from block.arguments


def element_types(root: Op) -> list[Type]:
    return list(dict.fromkeys(element_of(value.type) for value in values_in(root)))


def sizes_in(root: Op) -> list[int]:
    shapes = (getattr(value.type, "shape", None) or () for value in values_in(root))
    return sorted({size for shape in shapes for size in shape if size}, reverse=True)


def constant(type: Type, values: Sequence[int]) -> Attribute:
    """The attribute of this type whose elements repeat `values`, which are integers or the bits of floats."""
    element = element_of(type)
    wrapped = [numbers.wrapped(value, element) for value in values]
    if isinstance(type, ShapedType):
        count = prod(size or 0 for size in type.shape or ())
        count = min(count, 1) if len(set(wrapped)) == 1 else count
        return DenseElements(type, numbers.stored([wrapped[place % len(wrapped)] for place in range(count)], element))
    return FloatAttr(wrapped[0], type) if isinstance(type, FloatType) else IntAttr(wrapped[0], type)


def elements_of(attribute: Attribute | None) -> Sequence[int]:
    """Those of a constant, and none for any other attribute."""
    if isinstance(attribute, DenseElements):
        return attribute.values
    if isinstance(attribute, IntAttr | FloatAttr):
        return (attribute.value if isinstance(attribute, IntAttr) else attribute.bits,)
    return ()


def change_element(program: Program, old: Type, new: Type) -> None:
    def change(type: Type) -> Type:
        if isinstance(type, ShapedType):
            return replace(type, element=change(type.element))
        return new if type == old else type

    _retype(program, change)


def drop_shapes(program: Program) -> None:
    _retype(program, element_of)


def change_size(program: Program, old: int, new: int) -> None:
    """Also where the size stands in a list of sizes, or as an `index` constant."""

    def change(type: Type) -> Type:
        shape = getattr(type, "shape", None)
        return replace(type, shape=resized(shape)) if shape else type  # type: ignore[type-var]

    def resized(sizes: Sequence[int]) -> tuple[int, ...]:
        return tuple(new if size == old else size for size in sizes)

    def resize(attribute: Attribute, listed: bool = False) -> Attribute:
        if isinstance(attribute, ArrayAttr):
            return ArrayAttr(tuple(resize(item, listed=True) for item in attribute.items))
        if isinstance(attribute, DenseArray) and numbers.width_of(attribute.element) == 64:
            return replace(attribute, values=resized(attribute.values))
        if isinstance(attribute, IntAttr) and attribute.value == old and (listed or attribute.type == INDEX):
            return replace(attribute, value=new)
        return attribute

    _retype(program, change)
    for op in program.module.walk():
        op.attributes = {name: resize(attribute) for name, attribute in op.attributes.items()}


def _retype(program: Program, change: Callable[[Type], Type]) -> None:
    def changed(type: Type) -> Type:
        if isinstance(type, FunctionType):
            return FunctionType(tuple(map(changed, type.inputs)), tuple(map(changed, type.results)))
        return change(type)

    for value in values_in(program.module):
        value.type = changed(value.type)
    for op in program.module.walk():
        for name, attribute in op.attributes.items():
            old = getattr(attribute, "type", None)
            if old is None or changed(old) == old:
                continue
            if isinstance(attribute, TypeAttr):
                op.attributes[name] = TypeAttr(changed(old))
            elif name in ("value", "initial_value") and (values := elements_of(attribute)[:256]):
                new = changed(old)
                op.attributes[name] = constant(new, [_moved(v, element_of(old), element_of(new)) for v in values])


def _moved(value: int, old: Type, new: Type) -> int:
    """The value in the new type that plays the same part: the extremes stay extremes, and the width stays the width."""
    if isinstance(old, FloatType) and isinstance(new, FloatType):
        return FORMATS[new.name].convert(FORMATS[old.name], value)
    wide, narrow = numbers.width_of(old), numbers.width_of(new)
    half, new_half = 1 << wide >> 1, 1 << narrow >> 1
    edges = {-half: -new_half, 1 - half: 1 - new_half, half - 1: new_half - 1, wide: narrow, wide - 1: narrow - 1}
    return edges.get(value, value) if wide > 2 else value
