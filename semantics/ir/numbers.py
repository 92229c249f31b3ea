"""Number literals, alone and in `dense`, `sparse` and `dense_resource` constants. Bad ones raise ValueError."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

from foldproof.semantics.ir.limits import MAX_SPARSE_ELEMENTS, MAX_WIDTH
from foldproof.semantics.ir.types import I1, FloatType, IndexType, IntType, Type
from foldproof.semantics.terms.float_formats import FORMATS, FloatFormat

NUMBER = r"0x[0-9a-fA-F]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?"
_ELEMENT = re.compile(rf"-?(?:{NUMBER})|true|false")
_SPACE = re.compile(r"\s++|//[^\n]*+")
_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}
_LARGEST_TUPLE = 2**16

Purpose = Literal["input", "output", "unknown"]
"""Whether a text is input for mlir-opt or its output. An `f80` or `f128` decimal means a different value in each."""
PURPOSE: ContextVar[Purpose] = ContextVar("purpose", default="unknown")


class Ambiguous(ValueError):
    """A literal whose value depends on a purpose that is not known."""


@dataclass(frozen=True, slots=True)
class Packed(Sequence[int]):
    """The elements of a huge constant, such as a model's weights, left as bytes."""

    data: bytes
    code: str

    def __len__(self) -> int:
        return len(self.data) // struct.calcsize(self.code)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._view()[index]
        return tuple(chosen) if isinstance(index, slice) else chosen

    def __iter__(self) -> Iterator[int]:
        yield from self._view()

    def _view(self) -> Any:
        return memoryview(self.data).cast(self.code)  # type: ignore[call-overload]


def width_of(type: Type) -> int:
    """The bits in which MLIR stores a constant of this type."""
    if isinstance(type, IntType):
        return type.width
    if isinstance(type, FloatType):
        return FORMATS[type.name].width
    if isinstance(type, IndexType):
        return 64
    raise ValueError(f"a number cannot have the type {type}")


def integer(text: str) -> int:
    if "." in text:
        raise ValueError(f"expected an integer, found {text[:40]}")
    if len(text) > MAX_WIDTH // 3:
        raise ValueError(f"this number is wider than the limit of {MAX_WIDTH} bits")
    return int(text, 16 if "x" in text else 10)


def number(text: str, type: Type) -> int:
    """The value of an integer literal as `IntAttr` holds it, or the bits of a float literal."""
    width = width_of(type)
    if text in ("true", "false"):
        if width != 1:
            raise ValueError(f"{text} is not a value of {type}")
        return wrapped(text == "true", type)
    if isinstance(type, FloatType) and "x" not in text:
        if "." not in text:
            raise ValueError(f"a value of {type} needs a decimal point: write {text[:40]}.0")
        return _decimal(text, FORMATS[type.name])
    value = integer(text)
    sign = type.sign if isinstance(type, IntType) else "s" if isinstance(type, IndexType) else "u"
    half = 1 << width >> 1
    if value and not (0 if sign == "u" else -half) <= value < (half if sign == "s" else 2 * half):
        raise ValueError(f"{text[:40]} does not fit in {type}")
    return wrapped(value, type)


def dense(body: str, shape: tuple[int, ...], element: Type) -> Sequence[int]:
    """The values of `dense<body>`."""
    if body.startswith('"'):
        return _from_bytes(_blob(body), prod(shape), element)
    literals, outline = _literals(body)
    if outline != "0" and (len(literals) != prod(shape) or (outline and outline != _outline(shape, len(outline)))):
        raise ValueError("the elements do not match the shape of the type")
    values = {text: number(text, element) for text in set(literals)}
    return stored([values[text] for text in literals] if prod(shape) else [], element)


def sparse(body: str, shape: tuple[int, ...], element: Type) -> Sequence[int] | None:
    """The values of `sparse<body>`, or None if they are too many to spell out."""
    if prod(shape) > MAX_SPARSE_ELEMENTS:
        return None
    parts = re.fullmatch(r"(\[.*\]|[^][,]*),(\[[^][]*\]|[^][,]*)|", _SPACE.sub("", body))
    if parts is None:
        raise ValueError("expected indices and values in sparse<…>")
    indices, outline = _literals(parts[1] or "")
    indices = indices * len(shape) if outline == "0" else indices
    count = len(indices) // len(shape) if shape else int(bool(parts[2]))
    if outline not in ("", "0", _outline((count, len(shape)), len(outline)), _outline((count,), len(outline))):
        raise ValueError("the indices do not match the rank of the type")
    given = dense(parts[2] or "", (count,), element)
    values = [0] * prod(shape)
    for entry in reversed(range(count)):
        offset = 0
        for axis, size in enumerate(shape):
            index = integer(indices[entry * len(shape) + axis])
            if not 0 <= index < size:
                raise ValueError(f"the index {index} is outside the type")
            offset = offset * size + index
        values[offset] = given[entry % len(given)]
    return stored(values, element)


def resource(literal: str, shape: tuple[int, ...], element: Type) -> Sequence[int] | None:
    """The values in a resource's data, which starts with its alignment. None if it is absent or of another size."""
    data = _blob(literal)[4:] if literal else None
    if data is None or len(data) != prod(shape) * ((width_of(element) + 7) // 8):
        return None
    return _from_bytes(data, prod(shape), element)


def _blob(literal: str) -> bytes:
    if not (literal.startswith('"0x') and literal.endswith('"')):
        raise ValueError('expected hexadecimal data, as in "0x00FF"')
    return bytes.fromhex(literal[3:-1])


def _from_bytes(data: bytes, count: int, element: Type) -> Sequence[int]:
    """Little-endian elements, each in a whole number of bytes, except that `i1` may be packed eight to a byte."""
    width = width_of(element)
    size = max((width + 7) // 8, 1)
    if width == 1 and len(data) == (count + 7) // 8:
        return stored([wrapped(data[bit // 8] >> bit % 8, element) for bit in range(count)], element)
    if len(data) not in (size, size * count):
        raise ValueError("the size of the data does not match the type")
    if data == data[:size] * (len(data) // size):
        data = data[: size if count else 0]
    if width in _CODES:
        packed = Packed(data, _code(element))
        return packed if len(packed) > _LARGEST_TUPLE else tuple(packed)
    words = (int.from_bytes(data[start : start + size], "little") for start in range(0, len(data), size))
    return stored([wrapped(word, element) for word in words], element)


def _decimal(text: str, format: FloatFormat) -> int:
    if PURPOSE.get() == "input" or format.width <= 64:
        return format.parse(text)
    if PURPOSE.get() == "unknown" and format.parse(text) != format.parse_printed(text):
        raise Ambiguous(f"MLIR reads and prints {text[:40]} as different values of {format.name}: write it in hex")
    return format.parse_printed(text)


def _is_signed(type: Type) -> bool:
    return isinstance(type, IndexType) or (isinstance(type, IntType) and type.sign != "u" and type != I1)


def wrapped(value: int, type: Type) -> int:
    """The low bits of any integer, as an attribute of this type holds them."""
    modulus = 1 << width_of(type)
    value %= modulus
    return value - modulus if 2 * value >= modulus and _is_signed(type) else value


def _code(element: Type) -> str:
    code = _CODES[width_of(element)]
    return code.lower() if _is_signed(element) else code


def stored(values: list[int], element: Type) -> Sequence[int]:
    """The one form that these values have, however they were written."""
    if values and values.count(values[0]) == len(values):
        return (values[0],)
    if len(values) > _LARGEST_TUPLE and width_of(element) in _CODES:
        return Packed(struct.pack(f"<{len(values)}{_code(element)}", *values), _code(element))
    return tuple(values)


def _literals(body: str) -> tuple[list[str], str]:
    """The literals of a nested list, and its outline: the list with each of them as `0`."""
    body = re.sub(r"-\s+", "-", re.sub(r"//[^\n]*+", "", body))
    return _ELEMENT.findall(body), _SPACE.sub("", _ELEMENT.sub("0", body))


def _outline(shape: tuple[int, ...], longest: int) -> str | None:
    outline = "0"
    for size in reversed(shape):
        if size * len(outline) > longest:
            return None
        outline = f"[{','.join([outline] * size)}]"
    return outline
