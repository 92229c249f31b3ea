"""Making a statement of any op, from its entry in the table of signatures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from foldproof.rewrites.rule import Expr, Statement, TypeName
from foldproof.semantics import registry
from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.semantics.ir import table
from foldproof.semantics.ir.attributes import Attribute, UnitAttr
from foldproof.semantics.ir.fields import Choice, Flags, Integer, Typed, Unit
from foldproof.semantics.ir.reader import read_type
from foldproof.semantics.ir.signature import Signature, Slot, Var
from foldproof.semantics.ir.types import Type

Written = Sequence[TypeName] | tuple[Sequence[TypeName], Sequence[TypeName]]
"""The types that follow the colon in an op's custom form, or those of its operands and of its results."""


class Word(NamedTuple):
    text: str
    span: Span | None


def signature_for(name: str, operands: int, results: int, span: Span | None, *, uniform: bool = True) -> Signature:
    """An op with a meaning but no signature has one type throughout, unless all its types are written out."""
    signature = table.signature_of(name)
    if signature is None and registry.find(name) is None:
        known = [each.name for each in table.signatures(name.partition(".")[0])]
        if name.partition(".")[0] not in ("arith", "index", "math"):
            raise Unsupported(f"the op {name} has no semantics here")
        close = get_close_matches(name, known, 1)
        raise InputError(f"there is no op {name}" + "".join(f"; did you mean {each}?" for each in close), span)
    if signature is None:
        slots = [Slot(str(n), Var("T" if uniform else str(n))) for n in range(operands + results)]
        return Signature(name, tuple(slots[:operands]), tuple(slots[operands:]))
    if (
        signature.regions
        or signature.traits
        or any(slot.count != "one" for slot in signature.operands + signature.results)
    ):
        raise Unsupported(f"the op {name} in a rule")
    for what, given, wanted in (("operand", operands, signature.operands), ("result", results, signature.results)):
        if given != len(wanted):
            raise InputError(f"{name} has {len(wanted)} {what}{'s' * (len(wanted) != 1)}, not {given}", span)
    return signature


def type_name(text: str, span: Span | None) -> TypeName:
    """A name that starts with a capital is that of an open type."""
    try:
        return str(text) if re.fullmatch(r"[A-Z]\w*", text) else read_type(str(text))
    except InputError as error:
        raise InputError(error.message, span) from None


def annotated(expr: Expr, type: TypeName, span: Span | None) -> Expr:
    if expr.type not in (None, type):
        raise InputError(f"{expr} cannot be both {expr.type} and {type}", span)
    return replace(expr, type=type)


def operation(
    results: tuple[str, ...],
    name: Word,
    operands: Sequence[Expr],
    words: Sequence[Word],
    attributes: Mapping[str, Attribute],
    types: Written,
    span: Span | None,
) -> Statement:
    """`words` are such as `exact` or `overflow<nsw>`. A predicate may be among them, or come as the first operand."""
    entry = table.lookup(name.text)
    fields = entry.signature.attributes if entry else {}
    if entry and isinstance(fields.get("value"), Typed | Integer) and not entry.signature.operands and not attributes:
        return _constant(results, name, entry.signature, operands, [*words], types, span)
    if operands and any(isinstance(field, Choice) and not field.optional for field in fields.values()):
        first = operands[0]
        if first.head.isidentifier() and not first.is_constant and not (words and words[0].text.isidentifier()):
            words, operands = [Word(first.head, first.span), *words], [*first.args, *operands[1:]]
    signature = signature_for(name.text, len(operands), len(results), name.span)

    given = dict(attributes)
    for word in words:
        key, attribute = _attribute(signature, word)
        if given.setdefault(key, attribute) is not attribute:
            raise InputError(f"{name.text} has its {key} already", word.span)
    for key, field in fields.items():
        if key not in given and field.default is None and not field.optional:
            options = f": one of {', '.join(field.options)}" if isinstance(field, Choice) else ""
            raise InputError(f"{name.text} needs its {key}{options}", name.span)
        if key in given and field.normal(given[key]) is None:
            raise InputError(f"{given[key]} is no {key} of {name.text}", name.span)

    placed = _placed(signature, types, name)
    operands = [
        annotated(operand, placed[slot.name], operand.span) if slot.name in placed else operand
        for operand, slot in zip(operands, signature.operands, strict=True)
    ]
    result_types = tuple(placed.get(slot.name) for slot in signature.results)
    return Statement(results, name.text, tuple(operands), given, result_types, span)


def _constant(
    results: tuple[str, ...],
    name: Word,
    signature: Signature,
    operands: Sequence[Expr],
    words: list[Word],
    types: Written,
    span: Span | None,
) -> Statement:
    """An op such as arith.constant stands for its value, which may be any constant expression."""
    if len(operands) != 1 or len(results) != 1 or words or len(types) > 1 or operands[0].is_value:
        raise InputError(f"expected `%name = {name.text} VALUE`, with or without a type", name.span)
    value = operands[0]
    for type in (*types, signature.results[0].rule):
        if isinstance(type, Type | str):
            value = annotated(value, type, span)
    return Statement(results, None, (value,), span=span)


def _attribute(signature: Signature, word: Word) -> tuple[str, Attribute]:
    keyword, *flags = re.findall(r"\w+", word.text)
    allowed: list[str] = []
    for key, field in signature.attributes.items():
        if isinstance(field, Flags):
            if keyword == field.keyword and flags:
                try:
                    return key, field.of(flags)
                except ValueError as error:
                    raise InputError(str(error), word.span) from None
            allowed.append(f"{field.keyword}<…>")
        elif isinstance(field, Choice | Unit):
            options = field.options if isinstance(field, Choice) else {field.keyword: UnitAttr()}
            if word.text in options:
                return key, options[word.text]
            allowed += options
    raise InputError(
        f"{signature.name} takes no `{word.text}`" + f", only {', '.join(allowed)}" * bool(allowed), word.span
    )


def typed_slots(name: str) -> list[str]:
    """The operands and results whose types an op's custom form lists."""
    entry = table.lookup(name)
    return re.findall(r"type\(\$(\w+)\)", entry.format) if entry else []


def _placed(signature: Signature, types: Written, name: Word) -> dict[str, TypeName]:
    """The slot that each written type belongs to."""
    operands, results = ([slot.name for slot in slots] for slots in (signature.operands, signature.results))
    if isinstance(types, tuple):
        if (len(types[0]), len(types[1])) != (len(operands), len(results)):
            raise InputError(f"{name.text} needs a type for each operand and each result", name.span)
        return dict(zip(operands + results, [*types[0], *types[1]], strict=True))
    if table.lookup(name.text) is None:
        slots = results[:1] if len(types) == 1 else operands + results
    else:
        slots = typed_slots(name.text)
        # What the format does not name: the type that an op on index is about, or those of a select.
        last = operands[-1:] or results
        slots = slots or (last if len(types) == 1 else operands[:1] + last)
    if types and len(types) != len(slots):
        raise InputError(f"{name.text} takes {len(slots)} types after the colon, not {len(types)}", name.span)
    return dict(zip(slots, types, strict=False))
