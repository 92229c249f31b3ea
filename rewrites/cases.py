"""Checking an instance case by case, where the precondition lets a constant be little else than a power of two.

A solver is slow on a wide product or quotient of unknowns, and quick once one side is a number.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import replace

from foldproof.rewrites import programs
from foldproof.rewrites.instances import Instance
from foldproof.rewrites.rule import Rule
from foldproof.semantics import terms as t
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.types import FloatType
from foldproof.validator.options import Options
from foldproof.validator.result import Counterexample, Result
from foldproof.validator.solvers.ladder import Budget, decide
from foldproof.validator.validate import validate

NARROW = 8
"""Up to this width, one query is quicker than the cases."""
_SHAPES = ((1, 0), (-1, 0), (1, -1))
"""The constant is `sign * p + offset`, where p has at most one bit set."""


def validate_instance(rule: Rule, instance: Instance, options: Options, hint: Counterexample | None) -> Result:
    deadline = time.monotonic() + options.timeout
    proofs: list[Result] = []
    for name, value in () if hint else _cases(rule, instance, Budget(deadline - options.timeout * 0.9)):
        left = replace(options, timeout=deadline - time.monotonic())
        result = validate(*programs.rewrite(rule, instance, {name: value}), left)
        if found := result.counterexample:
            found.inputs[name] = str(value)
            return result
        if result.verdict not in ("proved", "vacuous"):
            break
        proofs += [result] * (result.verdict == "proved")
    else:
        if proofs:
            return replace(proofs[-1], assumptions=sorted({text for each in proofs for text in each.assumptions}))
    return validate(*programs.rewrite(rule, instance), replace(options, timeout=deadline - time.monotonic()), hint)


def _cases(rule: Rule, instance: Instance, budget: Budget) -> Iterator[tuple[str, int]]:
    """All the values that one constant can have, if they are few, and otherwise none."""
    if not rule.when or any(isinstance(type, FloatType) for type in instance.types.values()):
        return
    if not any(re.search("mul|div|rem", statement.op or "") for statement in rule.source + rule.target):
        return
    [holds] = programs.conditions_as_terms(rule, instance, [rule.when])
    for name in dict.fromkeys(part.head for part in rule.when.walk() if part.is_constant):
        width = width_of(instance[instance.typing.inputs[name]])
        for sign, offset in _SHAPES if width > NARROW else ():
            power = (t.symbol(name, width) - offset) * sign
            if decide(holds & t.ne(power & (power - 1), 0), budget).status == "unsat":
                half = 1 << width - 1
                values = (sign * (1 << bit >> 1) + offset for bit in range(width + 1))
                yield from ((name, (value + half) % (2 * half) - half) for value in values)
                return
