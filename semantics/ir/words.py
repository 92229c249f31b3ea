"""Types and attributes that are a single token: scalar types, numbers and strings. Bad ones raise ValueError."""

import re
from functools import lru_cache

from foldproof.semantics.ir import numbers
from foldproof.semantics.ir.attributes import Attribute, FloatAttr, IntAttr, OtherAttr, StringAttr
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.semantics.ir.types import INDEX, FloatType, IntType, OtherType, Type
from foldproof.semantics.terms.float_formats import FORMATS

_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


@lru_cache(maxsize=1024)
def scalar_type(word: str) -> Type:
    if integer := re.fullmatch(r"([su]?)i([0-9]+)", word):
        if len(word) > 12 or int(integer[2]) > MAX_WIDTH:
            raise ValueError(f"{word[:40]} is wider than the limit of {MAX_WIDTH} bits")
        return IntType(int(integer[2]), integer[1])
    if word == "index":
        return INDEX
    if word in FORMATS:
        return FloatType(word)
    if word == "none":
        return OtherType(word)
    raise ValueError(f"expected a type, found '{word[:40]}'")


def number_attribute(text: str, type: Type | None) -> Attribute:
    type = type or scalar_type("f64" if "." in text else "i64")
    try:
        value = numbers.number(text, type)
    except numbers.Ambiguous:
        return OtherAttr(text, "", type)
    return FloatAttr(value, type) if isinstance(type, FloatType) else IntAttr(value, type)


def string_attribute(literal: str) -> Attribute:
    """A string that is not UTF-8 stays as it was written."""
    try:
        return StringAttr(name_of(literal))
    except UnicodeDecodeError:
        return OtherAttr(literal)


def name_of(token: str) -> str:
    """A bare word, or the text of a string literal."""
    if not token.startswith('"'):
        return token
    return re.sub(rb"\\([0-9a-fA-F]{2}|.)", _unescaped, token[1:-1].encode()).decode()


def _unescaped(found: re.Match[bytes]) -> bytes:
    if len(found[1]) == 1 and found[1] not in _ESCAPES:
        raise ValueError("this string has an unknown escape")
    return _ESCAPES.get(found[1]) or bytes([int(found[1], 16)])
