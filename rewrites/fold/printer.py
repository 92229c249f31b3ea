"""A rule as .fold text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from foldproof.rewrites.operations import typed_slots
from foldproof.rewrites.rule import PRECEDENCE, Rule, Statement
from foldproof.semantics.ir.attributes import DictAttr
from foldproof.semantics.ir.fields import Choice, Flags, Unit
from foldproof.semantics.ir.table import signature_of
from foldproof.semantics.ir.types import listed


def print_rule(rule: Rule) -> str:
    lines = [f"rule {rule.name}"]
    if rule.expect.verdict != "proved":
        lines.append(" ".join(["expect", rule.expect.verdict, *map("=".join, rule.expect.pins)]))
    if rule.when:
        lines.append(f"when {rule.when.show(types=True)}")
    unnamed = (f"Open{number}" for number in count(1))
    source, target = ([f"  {_statement(line, unnamed)}" for line in side] for side in (rule.source, rule.target))
    return "\n".join([*lines, *source, "=>", *target]) + "\n"


def _statement(statement: Statement, unnamed: Iterator[str]) -> str:
    start = f"{listed(statement.results)} ="
    if statement.op is None:
        return f"{start} {statement.operands[0].show(types=True)}"
    signature = signature_of(statement.op)
    predicates, words, others = [], [], []
    for name, attribute in sorted(statement.attributes.items()):
        field = signature.attributes.get(name) if signature else None
        if isinstance(field, Choice) and not field.optional:
            predicates.append(field.show(attribute))
        elif isinstance(field, Choice | Flags | Unit):
            words += [field.show(attribute)] * (attribute != field.default)
        else:
            others.append((name, attribute))
    words += [str(DictAttr(tuple(others)))] * bool(others)

    operands = list(statement.operands)
    given = [*(operand.type for operand in operands), *statement.result_types]
    names = [slot.name for slot in (*signature.operands, *signature.results)] if signature else []
    types = {name: type for name, type in zip(names, given, strict=False) if type}
    slots = typed_slots(statement.op)
    if slots and types.keys() == set(slots):
        *first, last = (str(types[slot]) for slot in slots)
        is_cast = signature and signature.relations and slots[-1] == names[-1]
        words += [":", f"{listed(first)} to {last}" if first and is_cast else listed([*first, last])]
        operands = [replace(operand, type=None) for operand in operands]
    elif any(statement.result_types):
        written = [type or next(unnamed) for type in given]
        words += [f": ({listed(written[: len(operands)])}) -> ({listed(written[len(operands) :])})"]
        operands = [replace(operand, type=None) for operand in operands]
    shown = [operand.show(max(PRECEDENCE.values()) + 1, types=True) for operand in operands]
    return " ".join(filter(None, [start, statement.op, listed([*predicates, *shown]), *words]))
