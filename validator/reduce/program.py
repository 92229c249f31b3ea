"""A copy of a module that can be edited. Edits need not keep it valid: mlir-opt is the judge of that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import TypeAttr
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.types import FunctionType, Type
from foldproof.semantics.ir.verifier import traits, verify
from foldproof.semantics.program import symbol_name
from foldproof.validator.pairing.symbols import references_of


def is_function(op: Op) -> bool:
    return "function" in traits(op.name)


def blocks_of(op: Op) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def returns_of(function: Op) -> list[Op]:
    return [block.ops[-1] for block in blocks_of(function) if block.ops and block.ops[-1].name.endswith(".return")]


def text_of(module: Op) -> str:
    """As a person would write it: with no `module` around it, unless that says something."""
    ops = blocks_of(module)[0].ops
    is_bare = not module.attributes and all(map(is_function, ops))
    return "".join(print_op(op, plug_ins=False) + "\n" for op in (ops if is_bare else [module]))


def symbols_used(root: Op) -> set[str]:
    return {name for op in root.walk() for reference in references_of(op) for name in reference.path}


def each_alone(module: Op) -> Iterator[tuple[Op, Op]]:
    """Each function with a body, and the module without the other functions that it has no use for."""
    ops = blocks_of(module)[0].ops
    position = {op: number for number, op in enumerate(ops)}
    functions = {symbol_name(op): op for op in ops if is_function(op)}
    nested = [op for op in ops if op.name == module.name and any(map(is_function, op.walk()))]
    others = [op for op in ops if not is_function(op) and op not in nested]
    used = {op: symbols_used(op) for op in ops}

    def holding(kept: Iterable[Op]) -> Op:
        return replace(module, regions=[Region([Block(ops=list(kept))])])

    for function in filter(blocks_of, functions.values()):
        needed = dict.fromkeys([function, *others])
        pending = list(needed)
        for op in pending:
            callees = [functions[name] for name in used[op] if name in functions and functions[name] not in needed]
            needed.update(dict.fromkeys(callees))
            pending += callees
        yield function, holding(sorted(needed, key=position.__getitem__))
    for inner in nested:
        yield from ((function, holding([*others, alone])) for function, alone in each_alone(inner))


class Program:
    def __init__(self, original: Op) -> None:
        self.copies: dict[Any, Any] = {}
        """From each op, block and value of the original to its copy."""
        self.home: dict[Op, Block] = {}
        self.parent: dict[Op, Op] = {}
        self.module = self.copy(original)

    def copy(self, root: Op) -> Op:
        """Values and blocks from outside `root` are shared."""
        ops, copies = list(root.walk()), self.copies
        for op in ops:
            for value in (*op.results, *(value for block in blocks_of(op) for value in block.arguments)):
                copies[value] = SSA(value.name, value.type)
            for block in blocks_of(op):
                copies[block] = Block(block.label, [copies[value] for value in block.arguments])
        for op in reversed(ops):
            copy = copies[op] = replace(
                op,
                operands=[copies.get(value, value) for value in op.operands],
                results=[copies[value] for value in op.results],
                attributes=dict(op.attributes),
                regions=[Region([copies[block] for block in region.blocks]) for region in op.regions],
                successors=[copies.get(block, block) for block in op.successors],
            )
            for block in blocks_of(op):
                copies[block].ops = [copies[inner] for inner in block.ops]
                for inner in copies[block].ops:
                    self.home[inner], self.parent[inner] = copies[block], copy
        result: Op = copies[root]
        return result

    def enclosing(self, op: Op) -> Iterator[Op]:
        """The op, and those around it from the inside out."""
        while op in self.parent:
            yield op
            op = self.parent[op]

    def function_of(self, op: Op) -> Op | None:
        return next(filter(is_function, self.enclosing(op)), None)

    def new_argument(self, op: Op, type: Type) -> SSA:
        """One more argument for the function that holds `op`."""
        value, function = SSA("%arg", type), self.function_of(op)
        if function and blocks_of(function):
            arguments = blocks_of(function)[0].arguments
            value.name = f"%arg{len(arguments)}"
            arguments.append(value)
        return value

    def substitute(self, values: Mapping[SSA, SSA]) -> None:
        for op in self.module.walk():
            op.operands = [values.get(value, value) for value in op.operands]

    def splice(self, op: Op, ops: list[Op]) -> None:
        """Put `ops` in the place of `op`. They may include it."""
        block, parent = self.home[op], self.parent[op]
        position = block.ops.index(op)
        block.ops[position : position + 1] = ops
        for each in ops:
            self.home[each], self.parent[each] = block, parent

    def used(self) -> set[SSA]:
        return {value for op in self.module.walk() for value in op.operands}

    def text(self) -> str | None:
        """With each function's type brought up to date. None if the result is known to be invalid."""
        ops = list(self.module.walk())
        for function in filter(is_function, ops):
            _update_type(function)
        try:
            for op in reversed(ops):
                verify(op)
        except InputError:
            return None
        return text_of(self.module)


def _update_type(function: Op) -> None:
    old = getattr(function.attributes.get("function_type"), "type", None)
    if isinstance(old, FunctionType) and blocks_of(function):
        inputs = tuple(value.type for value in blocks_of(function)[0].arguments)
        results = next((tuple(value.type for value in op.operands) for op in returns_of(function)), old.results)
        function.attributes["function_type"] = TypeAttr(FunctionType(inputs, results))
        for name, before, after in (("arg_attrs", old.inputs, inputs), ("res_attrs", old.results, results)):
            if len(before) != len(after):
                function.attributes.pop(name, None)
