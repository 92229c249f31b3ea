"""Checking a rule at given types, and choosing the types to check."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from foldproof.rewrites import programs
from foldproof.rewrites.cases import validate_instance
from foldproof.rewrites.instances import Instance, families
from foldproof.rewrites.rule import Rule
from foldproof.rewrites.typecheck import Typing, infer_types
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.semantics.ir.numbers import number, width_of
from foldproof.semantics.ir.types import FloatType, Type
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.validator.options import Options
from foldproof.validator.result import Counterexample, Result
from foldproof.validator.validate import validate

WIDTHS = (1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 32, 33, 64, 65, 128)
"""Tried one by one where there is no proof for every width, with those that the rule's own numbers suggest."""
MOST_CANDIDATES = 3000
_FLOATS = (1.0, 0.0, -0.0, -1.0, 0.5, 2.5, -2.5, 3.0, 1e5, -1e5, 1e30, float("inf"), float("-inf"), float("nan"))


def replay_rule(rule: Rule, options: Options, earlier: Counterexample) -> Result | None:
    """The refutation again, if an earlier counterexample still replays."""
    instance = instance_of(rule, earlier)
    result = check_instance(rule, instance, options, earlier) if instance else None
    return result if result and result.verdict == "refuted" else None


def instance_of(rule: Rule, found: Counterexample, typing: Typing | None = None) -> Instance | None:
    for family in families(typing or infer_types(rule), rule.span):
        texts = {type.width: found.types.get(variable.name, "")[1:] for variable, type in family.open_types()}
        instance = family.at({width: int(text) for width, text in texts.items() if text.isdigit()})
        if instance.describe() == found.types:
            return instance
    return None


def constants_of(instance: Instance, found: Counterexample) -> programs.Constants:
    inputs = instance.typing.inputs
    return {name: number(found.inputs[name], instance[inputs[name]]) for name in inputs if name[0] == "C"}


def check_instance(rule: Rule, instance: Instance, options: Options, hint: Counterexample | None = None) -> Result:
    deadline = time.monotonic() + options.timeout
    if computing := programs.compile_time(rule, instance):
        result = validate(*computing, options, hint if hint and hint.kind == "ub" and not hint.pair else None)
        if result.counterexample:
            result.reason = result.reason.removeprefix("the target has undefined behaviour: ")
            result.counterexample.types = instance.describe()
        if result.verdict != "proved":
            return result
    result = validate_instance(rule, instance, replace(options, timeout=deadline - time.monotonic()), hint)
    if found := result.counterexample:
        found.types = instance.describe()
        with suppress(programs.Inapplicable):
            pair = programs.applied(rule, instance, constants_of(instance, found))
            found.pair = "// expect: refuted\n" + programs.as_text(pair)
    return result


def literals_of(rule: Rule) -> set[int]:
    return {abs(part.integer or 0) for expr in rule.expressions() for part in expr.walk()}


def sizes_for(rule: Rule) -> set[int]:
    """A rule may behave otherwise at a width that it names, or at which one of its literals starts to fit."""
    near = {size + step for each in literals_of(rule) for size in (each, each.bit_length()) for step in (-1, 0, 1)}
    return {*WIDTHS, *(size for size in near if 0 < size <= MAX_WIDTH // 8)}


def applicable(rule: Rule, family: Instance, sizes: Iterable[int]) -> Iterator[Instance]:
    """The members of a family that the precondition does not rule out by their types."""
    return (member for member in islice(family.members(sizes), MOST_CANDIDATES) if programs.may_apply(rule, member))


def edge_values(type: Type, instance: Instance) -> list[int]:
    """The bits of constants at which a fold is most likely to go wrong."""
    if isinstance(type, FloatType):
        return list(dict.fromkeys(map(FORMATS[type.name].from_float, _FLOATS)))
    half = 1 << width_of(type) >> 1
    widths = [0, *map(width_of, instance.types.values())]
    distances = sorted({abs(a - b) for a, b in product(widths, repeat=2)})
    values = (0, 1, -1, 2, 3, 4, -7, 100, half, half - 1, half // 2, 2**31 - 1, 2**31, 2**32, 2**32 + 1, *distances)
    return list(dict.fromkeys(value % (2 * half or 1) for value in values))
