"""Concrete values as text: what reports show, and what `arguments` reads back.

A scalar is `-1`, `true`, `1.5`, `0x7FC00000` or `poison`. A shaped value is a nested list, or its sizes with a fill and
exceptions: `4096x4096 of 0 except [4000, 3071] = 1`. A struct is `{1, 2}`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.ir.types import FloatType, IntType, Type, element_of
from foldproof.semantics.lanes import lanes_of
from foldproof.semantics.terms import TRUE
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
    if all(_is_table(term, value) for term in (generic.bits, generic.poison)):
        keys = {key for term in parts if term.op == "lookup" for key in term.data.entries}
        fill = _scalar(type, Scalar(*(t.const(_default(term), term.width) for term in (generic.bits, generic.poison))))
        shown = {key: at(key) for key in sorted(keys) if inside(key, sizes)}
    elif total <= SCANNED and not brief and all(term.op != "fold" for term in parts):
        shown = {(key := tuple(part.data for part in place)): at(key) for place in indices(value.shape)}
        fill = Counter(shown.values()).most_common(1)[0][0]
    elif index and inside(index, sizes) and not (brief and any(term.op == "fold" for term in parts)):
        return f"{heading} with {list(index)} = {at(index)}"
    else:
        return f"{heading} elements"
    exceptions = [f"{list(key)} = {text}" for key, text in shown.items() if text != fill]
    return f"{heading} of {fill}" + (" except " + ", ".join(exceptions) if exceptions else "")


def _is_table(term: t.Term, value: Shaped) -> bool:
    return term.value is not None or (term.op == "lookup" and term.args == lanes_of(value.shape))


def _default(term: t.Term) -> int:
    return int(term.data.default if term.op == "lookup" else term.data)


def inside(place: Place, sizes: Sequence[int]) -> bool:
    return len(place) == len(sizes) and all(part < size for part, size in zip(place, sizes, strict=True))
