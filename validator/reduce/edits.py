"""The ways to make a program smaller, the boldest first. None of them knows any dialect's meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from foldproof.semantics.ir import numbers
from foldproof.semantics.ir.attributes import Attribute, DenseElements, FloatAttr, IntAttr
from foldproof.semantics.ir.fields import Flags
from foldproof.semantics.ir.ops import SSA, Block, Op
from foldproof.semantics.ir.table import signature_of
from foldproof.semantics.ir.types import FloatType, IntType, ShapedType, element_of
from foldproof.semantics.program import symbol_name
from foldproof.validator.reduce import retyping
from foldproof.validator.reduce.program import Program, blocks_of, is_function, returns_of, symbols_used
from foldproof.validator.result import Counterexample

_WIDTHS = (8, 16, 32, 64)
_ESSENTIAL = ("sym_name", "function_type", "value", "callee", "operandSegmentSizes")


class Edit(NamedTuple):
    change: Callable[..., None]
    arguments: Sequence[Any] = ()
    tidy: bool = True
    """Whether to remove what the change leaves unused."""

    def applied(self, module: Op) -> str | None:
        program = Program(module)
        used = program.used()
        parts = (program.copies[part] if isinstance(part, Op | SSA | Block) else part for part in self.arguments)
        self.change(program, *parts)
        if self.tidy:
            _tidy(program, used)
        return program.text()


def edits(module: Op, counterexample: Counterexample | None) -> Iterator[Edit]:
    ops = list(module.walk())
    functions = [op for op in ops if is_function(op) and blocks_of(op)]
    inner = [op for function in functions for op in function.walk() if op is not function]
    yield Edit(_unwrap)
    for function in functions:
        yield from _fewer_results(function)
    yield from _removals(ops)
    for op in inner:
        yield from _bypasses(op)
    yield from _foldings(inner, counterexample)
    yield from _smaller_types(module)
    for op in ops:
        yield from _plainer_attributes(op)


def _tidy(program: Program, used_before: set[SSA]) -> None:
    """Ops that were unused from the start stay, since it may be for their effect that they matter."""
    live: set[SSA] = set()
    called = symbols_used(program.module)
    for op in reversed(list(program.module.walk())):
        branches = op in program.parent and len(blocks_of(program.parent[op])) > len(program.parent[op].regions)
        if not branches and live.isdisjoint(op.results) and not used_before.isdisjoint(op.results):
            program.splice(op, [])
        else:
            live.update(op.operands)
        if is_function(op) and blocks_of(op) and symbol_name(op) not in called:
            entry = blocks_of(op)[0]
            entry.arguments = [value for value in entry.arguments if value in live]


def _unwrap(program: Program) -> None:
    for op in list(blocks_of(program.module)[0].ops):
        if op.name == program.module.name:
            program.splice(op, blocks_of(op)[0].ops)


def _fewer_results(function: Op) -> Iterator[Edit]:
    ends = returns_of(function)
    count = len(ends[0].operands) if ends else 0
    for dropped in _runs(count):
        yield Edit(_return_only, (function, [place for place in range(count) if place not in dropped]))
    if len(ends) == len(blocks_of(function)) == 1:
        earlier = [value for op in blocks_of(function)[0].ops for value in op.results if [value] != ends[0].operands]
        for value in earlier[:: len(earlier) // 32 + 1]:
            yield Edit(_return_early, (ends[0], value))


def _return_only(program: Program, function: Op, places: list[int]) -> None:
    for op in returns_of(function):
        op.operands = [op.operands[place] for place in places]


def _return_early(program: Program, end: Op, value: SSA) -> None:
    block = program.home[end]
    last = next(place for place, op in enumerate(block.ops) if value in op.results)
    if len(block.ops) - last > 2 or len(end.operands) > 1:
        block.ops[last + 1 :], end.operands = [end], [value]


def _runs(count: int) -> Iterator[range]:
    """All of `count` places, then each half, each quarter, and so on down to each one."""
    size = count
    while size:
        yield from (range(start, min(start + size, count)) for start in range(0, count, size))
        size = (size + 1) // 2 if size > 1 else 0


def _removals(ops: list[Op]) -> list[Edit]:
    found = []
    for parent in ops:
        for block in blocks_of(parent):
            for run in _runs(len(block.ops) - (not parent.name.endswith(".module") and bool(block.ops))):
                found += [Edit(_remove, (block, run), tidy) for tidy in (True, False)[: 1 + (len(run) == 1)]]
    return sorted(found, key=lambda edit: -len(edit.arguments[1]))


def _remove(program: Program, block: Block, run: range) -> None:
    """What the ops gave becomes arguments."""
    removed, block.ops[run.start : run.stop] = block.ops[run.start : run.stop], []
    used = program.used()
    program.substitute({v: program.new_argument(op, v.type) for op in removed for v in op.results if v in used})


def _bypasses(op: Op) -> Iterator[Edit]:
    for operand in dict.fromkeys(op.operands):
        if op.results and all(value.type == operand.type for value in op.results):
            yield Edit(_forward, (op, operand))
    for region in op.regions:
        if len(region.blocks) == 1 and region.blocks[0].ops:
            yield Edit(_inline, (op, region.blocks[0]))
    if len(op.successors) > 1:
        yield from (Edit(_jump, (op, block), tidy=False) for block in dict.fromkeys(op.successors))


def _forward(program: Program, op: Op, operand: SSA) -> None:
    program.splice(op, [])
    program.substitute(dict.fromkeys(op.results, operand))


def _inline(program: Program, op: Op, block: Block) -> None:
    *body, end = block.ops
    yielded = {
        result: value for result, value in zip(op.results, end.operands, strict=False) if result.type == value.type
    }
    program.splice(op, body)
    program.substitute(yielded)
    used = program.used()
    program.substitute({v: program.new_argument(op, v.type) for v in (*block.arguments, *op.results) if v in used})


def _jump(program: Program, op: Op, target: Block) -> None:
    """Always take one way out, and drop the blocks that nothing leads to any more."""
    operands = [program.new_argument(op, value.type) for value in target.arguments]
    region = next(region for region in program.parent[op].regions if program.home[op] in region.blocks)
    program.splice(op, [Op("cf.br", operands, successors=[target])])
    reached, pending = set(), region.blocks[:1]
    for block in pending:
        pending += () if block in reached else block.ops[-1].successors
        reached.add(block)
    region.blocks = [block for block in region.blocks if block in reached]


def _foldings(ops: list[Op], counterexample: Counterexample | None) -> Iterator[Edit]:
    """An op whose operands are all constants becomes the value that it had in the counterexample."""
    seen = {step.span: step.values for step in counterexample.source_trace} if counterexample else {}
    constants = {value for op in ops if op.name.endswith(".constant") for value in op.results}
    for op in ops:
        if len(op.results) == 1 and op.operands and constants.issuperset(op.operands):
            with suppress(ValueError):  # It was poison, or is not a number.
                value = numbers.number(seen.get(op.span, {}).get(op.results[0].name, ""), op.type)
                yield Edit(_fold, (op, retyping.constant(op.type, [value])))


def _fold(program: Program, op: Op, value: Attribute) -> None:
    program.splice(op, [Op("arith.constant", [], op.results, {"value": value})])


def _smaller_types(module: Op) -> Iterator[Edit]:
    if any(isinstance(value.type, ShapedType) for value in retyping.values_in(module)):
        yield Edit(retyping.drop_shapes)
    for size in retyping.sizes_in(module):
        yield from (
            Edit(retyping.change_size, (size, new)) for new in sorted({1, 2, 3, 4, size // 2}) if 0 < new < size
        )
    for type in retyping.element_types(module):
        if isinstance(type, IntType):
            narrower = (IntType(width, type.sign) for width in _WIDTHS if width < type.width)
            yield from (Edit(retyping.change_element, (type, new)) for new in narrower)
        elif isinstance(type, FloatType) and type.name != "f32":
            yield Edit(retyping.change_element, (type, FloatType("f32")))


def _plainer_attributes(op: Op) -> Iterator[Edit]:
    signature = signature_of(op.name)
    for name, attribute in op.attributes.items():
        kind = signature.attributes.get(name) if signature else None
        if name not in _ESSENTIAL and not (kind and attribute == kind.default):
            yield Edit(_set, (op, name, None))
        if isinstance(kind, Flags) and kind.can_show(attribute):
            words = kind.words if kind.words_in(attribute) == [kind.everything] else kind.words_in(attribute)
            yield from (Edit(_set, (op, name, kind.of([w for w in words if w != word]))) for word in words)
    constant = op.attributes.get("value")
    if isinstance(constant, IntAttr | FloatAttr | DenseElements):
        values = retyping.elements_of(constant)
        small = (0,) if isinstance(element_of(constant.type), FloatType) else (0, 1, -1, 2, 3, 4)
        simpler = takewhile(lambda value: (value,) != values, small) if len(values) == 1 else values[:4]
        yield from (Edit(_set, (op, "value", retyping.constant(constant.type, [value]))) for value in simpler)


def _set(program: Program, op: Op, name: str, attribute: Attribute | None) -> None:
    if attribute is None:
        del op.attributes[name]
    else:
        op.attributes[name] = attribute
