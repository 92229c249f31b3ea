"""Reading the arguments of `foldproof run`, in the forms that `literals` shows."""

import re

from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.types import I1, FloatType, ShapedType, Type, element_of
from foldproof.semantics.terms import Table
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.validator.literals import Place, inside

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
        if not all(inside(place, sizes) for place in elements):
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
