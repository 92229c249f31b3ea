"""Concrete values as text: what reports show, and what `foldproof run` reads.

A scalar is `-1`, `true`, `1.5`, `0x7FC00000` or `poison`. A shaped value is a nested list, or its sizes with a fill and
exceptions: `4096x4096 of 0 except [4000, 3071] = 1`. A struct is `{1, 2}`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.types import I1, FloatType, IntType, ShapedType, Type, element_of
from foldproof.semantics.lanes import is_lane, lanes_of
from foldproof.semantics.terms import TRUE, Table
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.semantics.values import Record, Scalar, Shaped, Value, count, indices

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

LISTED = 64
"""A value with more elements is shown as a fill with exceptions."""
LISTED_BRIEFLY = 16
SCANNED = 4096
Place = tuple[int, ...]


def show(
    type: Type | None, value: Value, index: Place | None = None, run: Run | None = None, *, brief: bool = False
) -> str:
    """`index` is the element of interest in a value too large to show whole."""
    if isinstance(value, Scalar):
        return _scalar(type and element_of(type), value)
    if isinstance(value, Record):
        return "{" + ", ".join(show(None, field, brief=brief) for field in value.fields) + "}"
    if isinstance(value, Shaped):
        return _shaped(type and element_of(type), value, index, brief)
    contents = None if brief else value.contents(run)
    return value.describe() if contents is None else show(type, contents, index)


def _scalar(type: Type | None, value: Scalar) -> str:
    bits = value.bits
    if value.poison is TRUE:
        return "poison"
    if bits.value is None or value.poison.value is None:
        return "?"
    if isinstance(type, FloatType):
        return FORMATS[type.name].show(bits.value)
    if bits.width == 1:
        return "true" if bits.value else "false"
    if bits.width > 4096:
        return hex(bits.value)
    return str(bits.value if isinstance(type, IntType) and type.sign == "u" else bits.signed)


def _shaped(type: Type | None, value: Shaped, index: Place | None, brief: bool) -> str:
    total = count(value.shape)
    if value.invalid is TRUE or total is None:
        return "poison" if value.invalid is TRUE else "?"
    sizes = [size.data for size in value.shape]
    heading = "x".join(map(str, sizes))

    def at(place: Place) -> str:
        return _scalar(
            type, value.at([t.const(part, size.width) for part, size in zip(place, value.shape, strict=True)])
        )

    def nested(place: Place) -> str:
        if len(place) == len(sizes):
            return at(place)
        return "[" + ", ".join(nested((*place, part)) for part in range(sizes[len(place)])) + "]"

    if total == 0:
        return f"{heading} of 0"
    if total <= (LISTED_BRIEFLY if brief else LISTED):
        return nested(())
    generic = value.at(lanes_of(value.shape))
    parts = t.subterms([generic.bits, generic.poison])
    if (
        all(term.value is not None or is_lane(term) or term.op == "lookup" for term in parts)
        and all(term.args == lanes_of(value.shape) for term in parts if term.op == "lookup")
        and not is_lane(generic.bits)
    ):
        keys = {key for term in parts if term.op == "lookup" for key in term.data.entries}
        fill = _scalar(type, Scalar(*(t.const(_default(term), term.width) for term in (generic.bits, generic.poison))))
        shown = {key: at(key) for key in sorted(keys) if _inside(key, sizes)}
    elif total <= SCANNED and not brief and all(term.op != "fold" for term in parts):
        shown = {(key := tuple(part.data for part in place)): at(key) for place in indices(value.shape)}
        fill = Counter(shown.values()).most_common(1)[0][0]
    elif index and _inside(index, sizes) and not (brief and any(term.op == "fold" for term in parts)):
        return f"{heading} with {list(index)} = {at(index)}"
    else:
        return f"{heading} elements"
    exceptions = [f"{list(key)} = {text}" for key, text in shown.items() if text != fill]
    return f"{heading} of {fill}" + (" except " + ", ".join(exceptions) if exceptions else "")


def _default(term: t.Term) -> int:
    return int(term.data.default if term.op == "lookup" else term.data)


def _inside(place: Place, sizes: Sequence[int]) -> bool:
    return len(place) == len(sizes) and all(part < size for part, size in zip(place, sizes, strict=True))


_FILLED = re.compile(r"(\d+(?:x\d+)*)\s+of\s+(\S+)(?:\s+except\s+(.+))?", re.DOTALL)
_EXCEPTION = re.compile(r"\s*\[([\d,\s]+)\]\s*=\s*([^,\s]+)\s*(?:,|$)")


def parse(text: str, type: Type, width: int, name: str) -> tuple[dict[str, Table], list[int] | None]:
    """The tables that give the input `name` this value, and its sizes. `width` is that of a scalar or an element."""
    text = text.strip()
    if not isinstance(type, ShapedType):
        sizes, fill, elements = None, text, {}
    elif filled := _FILLED.fullmatch(text):
        sizes, fill = [int(size) for size in filled[1].split("x")], filled[2]
        if _EXCEPTION.sub("", filled[3] or ""):
            raise InputError(f"expected exceptions such as `[0, 1] = 5` in {text!r}")
        pairs = _EXCEPTION.findall(filled[3] or "")
        elements = {tuple(int(part) for part in place.replace(",", " ").split()): value for place, value in pairs}
        if not all(_inside(place, sizes) for place in elements):
            raise InputError(f"an exception is out of range in {text!r}")
    elif text.startswith("["):
        (sizes, elements), fill = _nested(text), "poison"
    else:
        sizes, fill, elements = [-1 if size is None else size for size in type.shape or ()], text, {}
    element = element_of(type)
    bits = Table(
        {place: _bits(value, element, width) for place, value in elements.items()}, _bits(fill, element, width)
    )
    flags = Table({place: int(value == "poison") for place, value in elements.items()}, int(fill == "poison"))
    tables = {name: bits, f"{name}?": flags}
    if sizes is not None and isinstance(type, ShapedType):
        static = sizes if type.shape is None else type.shape
        scalable = getattr(type, "scalable", ())
        if len(static) != len(sizes) or any(
            size < 0 or (want not in (None, size) and axis not in scalable)
            for axis, (want, size) in enumerate(zip(static, sizes, strict=True))
        ):
            raise InputError(f"{text!r} does not have the shape of {type}")
        tables |= {f"{name}.size{axis}": Table(default=size) for axis, size in enumerate(sizes)}
    return tables, sizes


def _nested(text: str) -> tuple[list[int], dict[Place, str]]:
    place: list[int] = []
    sizes: dict[int, int] = {}
    elements = {}
    tokens = re.findall(r"[\[\]]|[^\[\],\s]+", text)
    for number, token in enumerate(tokens):
        if token == "[":
            place.append(0)
            continue
        if not place or (token == "]" and sizes.setdefault(len(place) - 1, place[-1]) != place.pop()):
            raise InputError(f"the lists in {text!r} are unbalanced or of unequal lengths")
        if token != "]":
            elements[tuple(place)] = token
        if place:
            place[-1] += 1
        elif number != len(tokens) - 1:
            raise InputError(f"unexpected text after the list in {text!r}")
    if place or any(len(key) != len(sizes) for key in elements):
        raise InputError(f"the lists in {text!r} are unbalanced or of unequal depths")
    return [sizes[axis] for axis in range(len(sizes))], elements


def _bits(text: str, type: Type, width: int) -> int:
    if text.startswith("{"):
        raise Unsupported(f"an argument of type {type}")
    if text == "poison" or (type == I1 and text in ("true", "false")):
        return int(text == "true")
    try:
        if isinstance(type, FloatType) and not text.lower().startswith("0x"):
            return FORMATS[type.name].parse(text)
        value = int(text, 16 if "x" in text.lower() else 10)
    except ValueError:
        raise InputError(f"{text!r} is not a value of type {type}") from None
    if not -(1 << width >> 1) <= value < 1 << width:
        raise InputError(f"{text} does not fit in {type}")
    return value % (1 << width)
