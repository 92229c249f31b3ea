"""The arrays and structs of llvm and spirv, and values that are made of a list of others."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from math import gcd
from typing import TypeVar

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import Origin, shape_of, unknown
from foldproof.semantics.ir.reader import read_type
from foldproof.semantics.ir.types import OtherType, Type, VectorType
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Record, Scalar, Shaped, Value, count, either, linearize

T = TypeVar("T")

MAX_MEMBERS = 1 << 16
"""The most values that an aggregate may hold, over all its levels."""
_ARRAYS = ("!llvm.array", "!spirv.array", "!spirv.matrix")
_STRUCTS = ("!llvm.struct", "!spirv.struct")
_ARRAY = re.compile(r"\s*(\d+)\s*x(.*?)(?:,\s*stride\s*=\s*\d+\s*)?", re.DOTALL)
_STRUCT = re.compile(r'\s*(?:(?:"[^"]*"|[\w.$]+)\s*,)?\s*(?:packed\s*)?\((.*)\)[\w\s,]*', re.DOTALL)
_UNPREFIXED = re.compile(r"(?:array|struct|ptr|func|target)\b")
"""Inside an llvm type, others are written without `!llvm.`."""


@cache
def members(type: Type) -> tuple[Type, ...] | None:
    """The types of the members of an array or a struct, and None for any other type."""
    if not isinstance(type, OtherType):
        return None
    if type.name in _ARRAYS and (array := _ARRAY.fullmatch(type.body)):
        repeats, parts = int(array[1]), [_member(array[2])]
    elif type.name in _STRUCTS and (struct := _STRUCT.fullmatch(type.body)):
        repeats, parts = 1, [_member(text) for text in _split(struct[1])]
    else:
        return None
    if repeats * sum(map(_size, parts)) > MAX_MEMBERS:
        raise Unsupported(f"the type {type.name} with more than {MAX_MEMBERS} members")
    return tuple(parts) * repeats


@cache
def _size(type: Type) -> int:
    return sum(map(_size, members(type) or ())) or 1


def _member(text: str) -> Type:
    """A spirv member may end in its offset and decorations, in square brackets."""
    text = re.sub(r"\[[^][]*\]$", "", text.strip()).strip()
    return read_type(f"!llvm.{text}" if _UNPREFIXED.match(text) else text)


def _split(text: str) -> list[str]:
    """Split at the commas outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r'"[^"]*"|->|.', text, re.DOTALL):
        depth += (token in ("<", "(", "[")) - (token in (">", ")", "]"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part for part in parts if part.strip()]


def unknown_aggregate(run: Run, type: OtherType, origin: Origin) -> Value:
    types = members(type)
    if types is None:
        raise Unsupported(f"the type {type}")
    return Record([unknown(run, member, origin.part(number)) for number, member in enumerate(types)])


def member_at(run: Run, value: Value, path: Sequence[int]) -> Value:
    """The member of nested aggregates, or the element of a vector in them."""
    for position in path:
        _check(run, value, position)
        value = value.fields[position] if isinstance(value, Record) else _shaped(value).at([run.index(position)])
    return value


def with_member(run: Run, value: Value, path: Sequence[int], member: Value) -> Value:
    if not path:
        return member
    position, *rest = path
    member = with_member(run, member_at(run, value, [position]), rest, member)
    if isinstance(value, Record):
        return Record([*value.fields[:position], member, *value.fields[position + 1 :]])
    assert isinstance(member, Scalar)
    return _shaped(value).updated([run.index(position)], member)


def _check(run: Run, value: Value, position: int) -> None:
    if isinstance(value, Record):
        size = len(value.fields)
    elif isinstance(value, Shaped) and value.rank == 1:
        size = value.shape[0].value or 0
    else:
        raise Unsupported(f"{run.op.name} on a value that is no array, struct or vector")
    if not 0 <= position < size:
        raise InputError(f"position {position} of {run.op.name} is out of range", run.op.span)


def _shaped(value: Value) -> Shaped:
    assert isinstance(value, Shaped)
    return value


def element_at(value: Value, index: Sequence[Term]) -> Scalar:
    """An element of a shaped value. A scalar stands for a 0-D one."""
    return value if isinstance(value, Scalar) else _shaped(value).at(index)


def piece(value: Shaped, position: Index) -> Shaped:
    """What is left of a shaped value when its leading axes are fixed."""
    return Shaped(value.shape[len(position) :], lambda index: value.at(position + index))


def nth(position: Term, pieces: Sequence[Value], index: Index = ()) -> Scalar:
    """An element of the piece at a position. Past the end it is that of the last piece."""
    return _pick(position, pieces, lambda part: element_at(part, index))


def _pick(position: Term, items: Sequence[T], element: Callable[[T], Scalar]) -> Scalar:
    if position.value is not None:
        return element(items[min(position.value, len(items) - 1)])

    def among(low: int, high: int) -> Scalar:
        middle = (low + high) // 2
        if middle == low:
            return element(items[low])
        return either(t.ult(position, middle), lambda: among(low, middle), lambda: among(middle, high))

    return among(0, len(items))


def stacked(shape: Index, pieces: Sequence[Value]) -> Shaped:
    """The shaped value with these pieces along its first axis."""
    return Shaped(shape, lambda index: nth(index[0], pieces, index[1:]))


def listed(run: Run, type: Type, elements: Sequence[Value]) -> Shaped:
    """The value of a type with these elements, in row-major order."""
    shape, width = shape_of(run, type), run.index_width
    if count(shape) != len(elements):
        raise InputError(f"{run.op.name} gives {len(elements)} elements for a {type}", run.op.span)
    return Shaped(shape, lambda index: nth(linearize(index, shape, width), elements))


def shuffled(run: Run, a: Shaped, b: Shaped, mask: Sequence[int]) -> Shaped:
    """The rows that a mask names, of one vector followed by another. -1 gives poison, and a 0-D vector is one row."""
    sizes = [vector.shape[0].value if vector.rank else 1 for vector in (a, b)]
    if sizes[0] is None or sizes[1] is None:
        raise Unsupported(f"{run.op.name} on scalable vectors")
    if not mask or min(mask) < -1 or max(mask) >= sizes[0] + sizes[1]:
        raise InputError(f"the mask of {run.op.name} is out of range", run.op.span)
    first, width = sizes[0], run.index_width

    def row(number: int, inner: Index) -> Scalar:
        vector, position = (a, max(number, 0)) if number < first else (b, number - first)
        element = vector.at((t.const(position, width), *inner)[: vector.rank])
        return element.poisoned(t.TRUE) if number < 0 else element

    return Shaped(
        (run.index(len(mask)), *a.shape[1:]), lambda index: _pick(index[0], mask, lambda number: row(number, index[1:]))
    )


def rebitcast(run: Run, value: Value, type: Type) -> Value:
    """The same bits as another type, little-endian along the last axis. A scalar counts as a vector of one."""
    old, new = run.width(run.op.operands[0].type), run.width(type)
    shape = shape_of(run, type) if isinstance(type, VectorType) else None
    rank = value.rank if isinstance(value, Shaped) else 0
    chunk, zero = gcd(old, new), run.index(0)

    def element(index: Index) -> Scalar:
        last, bits, poison = index[-1] if index else zero, t.const(0, 0), t.FALSE
        if old == new:
            return element_at(value, (*index[:-1], last)[:rank])
        for step in range(new // chunk):
            number = last * (new // chunk) + step
            whole = element_at(value, (*index[:-1], t.udiv(number, old // chunk))[:rank])
            chunks = [Scalar(t.extract(whole.bits, low, chunk)) for low in range(0, old, chunk)]
            bits, poison = t.concat(nth(t.urem(number, old // chunk), chunks).bits, bits), poison | whole.poison
        return Scalar(bits, poison)

    return element(()) if shape is None else Shaped(shape, element)
