"""Holding a rule against the real mlir-opt: does it apply the rule, and is what it does right?"""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from foldproof.rewrites import programs
from foldproof.rewrites.checking import applicable, constants_of, edge_values, instance_of, sizes_for
from foldproof.rewrites.constants import stored
from foldproof.rewrites.instances import Instance, families
from foldproof.rewrites.rule import Rule
from foldproof.rewrites.typecheck import infer_types
from foldproof.semantics.ir.attributes import StringAttr
from foldproof.semantics.ir.ops import SSA
from foldproof.semantics.program import Function, Scope
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.loading.transform import read_target
from foldproof.validator.options import Options
from foldproof.validator.result import Result
from foldproof.validator.validate import validate

WIDTHS = (1, 8, 16, 32, 64, 128)
TYPES_FOR_EACH_FAMILY = 5
CONSTANTS_FOR_EACH_TYPE = 8
MOST_DRAWS = 150


def audited(result: Result, rule: Rule, options: Options, opt: Opt) -> Result:
    """The result with `opt` set. It becomes `refuted` if mlir-opt miscompiles the source of a rule that is right."""
    if rule.repairs or result.verdict in ("error", "unsupported", "vacuous"):
        return result
    cases = list(_cases(rule, result))
    if not cases:
        return replace(result, opt="not tried")
    # Each side is a chunk, so that IR which does not verify costs only its own case.
    chunks = [Text(f"{rule.name}, for mlir-opt", programs.as_text([side])) for _, pair in cases for side in pair]
    units = [read_target(f"{rule.name} after mlir-opt", output) for output in opt.run(chunks, rule.flags)]
    outputs = [unit.module and Scope(unit.module) for unit in units]
    deadline = time.monotonic() + options.timeout
    applied = False
    for number, (instance, (source, _)) in enumerate(cases):
        ours, theirs = outputs[2 * number : 2 * number + 2]
        if not ours or "src" not in ours.symbols:
            return replace(result, verdict="error", reason=str(units[2 * number].error), opt="failed")
        after = Function(ours.symbols["src"], ours)
        if _alike(source, after):
            continue
        check = validate(source, after, replace(options, timeout=(deadline - time.monotonic()) / 4))
        if check.counterexample and result.verdict == "refuted":
            return replace(result, opt="miscompiled")
        if check.counterexample:
            check.counterexample.types = instance.describe()
            check.counterexample.pair = programs.as_text([source, _renamed(after, "tgt")])
            return replace(
                check, reason=f"the rule holds, but not what mlir-opt does: {check.reason}", opt="miscompiled"
            )
        if theirs and "tgt" in theirs.symbols:
            applied |= _alike(after, Function(theirs.symbols["tgt"], theirs))
    return replace(result, opt="applied" if applied else "not applied")


def _alike(first: Function, second: Function) -> bool:
    """Whether both return the same expressions, whatever the order of their ops and the dialect of their constants."""
    expressions: dict[object, int] = {}

    def returned(function: Function) -> list[int]:
        numbers: dict[SSA, int] = {value: ~position for position, value in enumerate(function.arguments)}
        *ops, end = function.op.regions[0].blocks[0].ops
        for op in ops:
            name = "constant" if op.name.endswith(".constant") else op.name
            whole = name, frozenset(op.attributes.items()), tuple(numbers[operand] for operand in op.operands)
            for position, value in enumerate(op.results):
                numbers[value] = expressions.setdefault((whole, position, value.type), len(expressions))
        return [numbers[operand] for operand in end.operands]

    single = all(len(function.op.regions[0].blocks) == 1 for function in (first, second))
    return single and returned(first) == returned(second)


def _renamed(function: Function, name: str) -> Function:
    op = replace(function.op, attributes=function.op.attributes | {"sym_name": StringAttr(name)})
    return Function(op, function.scope)


def _cases(rule: Rule, result: Result) -> Iterator[tuple[Instance, programs.Programs]]:
    """The counterexample if there is one, then the usual types with edge constants."""
    if (found := result.counterexample) and (instance := instance_of(rule, found)):
        with suppress(programs.Inapplicable):
            yield instance, programs.applied(rule, instance, constants_of(instance, found))
    for family in families(infer_types(rule), rule.span):
        members = list(islice(applicable(rule, family, WIDTHS), TYPES_FOR_EACH_FAMILY))
        for instance in members or islice(applicable(rule, family, sizes_for(rule)), TYPES_FOR_EACH_FAMILY):
            yield from ((instance, pair) for pair in islice(_with_constants(rule, instance), CONSTANTS_FOR_EACH_TYPE))


def _with_constants(rule: Rule, instance: Instance) -> Iterator[programs.Programs]:
    types = {name: stored(instance[each]) for name, each in instance.typing.inputs.items() if name[0] == "C"}
    draws = list(islice(product(*(edge_values(type, instance) for type in types.values())), 20 * MOST_DRAWS))
    random.Random(0).shuffle(draws)
    for values in draws[:MOST_DRAWS]:
        with suppress(programs.Inapplicable):
            yield programs.applied(rule, instance, dict(zip(types, values, strict=True)))
