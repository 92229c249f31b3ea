"""Small random changes to the user's programs, in any dialect. mlir-opt turns down those that come out invalid."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from foldproof.semantics.ir.attributes import (
    DYNAMIC,
    AffineExpr,
    AffineMap,
    ArrayAttr,
    Attribute,
    DenseArray,
    DenseElements,
    IntAttr,
    IntegerSet,
)
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.signature import kind_of
from foldproof.semantics.ir.table import signature_of
from foldproof.semantics.ir.types import I1
from foldproof.validator.hunt.draws import SCALARS, Draws, can_draw_attributes
from foldproof.validator.hunt.generate import Builder, Menu
from foldproof.validator.reduce import retyping
from foldproof.validator.reduce.program import Program, blocks_of, is_function, returns_of

_FIXED = ("operandSegmentSizes", "sym_name", "function_type", "callee")
_DIVISIONS = ("floordiv", "ceildiv", "mod")


class Mutator:
    def __init__(self, draws: Draws, seeds: Sequence[Op], ops: Menu) -> None:
        self.draws, self.seeds, self.menu = draws, seeds, ops
        self._examples: defaultdict[str, list[Op]] = defaultdict(list)
        """The ops of the seeds by name: a source of attributes for dialects that have no signatures."""
        for op in (op for seed in seeds for op in seed.walk()):
            self._examples[op.name].append(op)

    def mutant(self) -> str | None:
        draws, program = self.draws, Program(self.draws.choice(self.seeds))
        draws.earlier.clear()
        changes = (
            *(self._new_constant, self._new_attribute, self._new_operand) * 3,
            *(self._sibling, self._insert, self._reorder, self._new_type, self._new_size, self._observe),
        )
        with suppress(ValueError):  # A constant has no counterpart in a new type.
            for _ in range(draws.choice((1, 1, 2, 2, 3, 4))):
                ops = [op for op in program.module.walk() if not is_function(op) and program.function_of(op)]
                draws.choice(changes)(program, draws.sample(ops, len(ops)))
            return program.text()
        return None

    def _new_constant(self, program: Program, ops: list[Op]) -> None:
        for op in (op for op in ops if op.name.endswith(".constant") and op.results):
            old = op.attributes.get("value")
            if old and retyping.elements_of(old):
                new = self._nudged(old) if self.draws.chance(0.5) else self.draws.constant(op.type)
                op.attributes["value"] = new or old
                return

    def _new_attribute(self, program: Program, ops: list[Op]) -> None:
        for op in (op for op in ops if not op.name.endswith(".constant")):
            signature, example = signature_of(op.name), self.draws.choice(self._examples.get(op.name) or [op])
            names = sorted({*op.attributes, *example.attributes} - {*_FIXED})
            if signature and signature.attributes and can_draw_attributes(signature):
                kept = {name: value for name, value in op.attributes.items() if name not in signature.attributes}
                op.attributes = kept | self.draws.attributes(signature)
            elif names:
                name = self.draws.choice(names)
                old, other = op.attributes.pop(name, None), example.attributes.get(name)
                new = self._nudged(old) if old and (old == other or self.draws.chance(0.6)) else other
                op.attributes.update({name: new} if new else {})
                op.properties |= example.properties
            else:
                continue
            return

    def _nudged(self, attribute: Attribute) -> Attribute:
        draws = self.draws
        if isinstance(attribute, IntAttr):
            value = 1 - attribute.value if attribute.type == I1 else self._near(attribute.value)
            return retyping.constant(attribute.type, [value])
        if isinstance(attribute, DenseArray) and attribute.values:
            values, place = list(attribute.values), draws.randrange(len(attribute.values))
            if draws.chance(0.3):
                draws.shuffle(values)
            elif values[place] != DYNAMIC:
                values[place] = self._near(values[place]) % 2 if attribute.element == I1 else self._near(values[place])
            return replace(attribute, values=tuple(values))
        if isinstance(attribute, DenseElements) and 0 < len(attribute.values) <= 64:
            return retyping.constant(attribute.type, [self._near(value) for value in attribute.values])
        if isinstance(attribute, ArrayAttr) and attribute.items:
            items, place = list(attribute.items), draws.randrange(len(attribute.items))
            items[place] = self._nudged(items[place])
            return ArrayAttr(
                tuple(draws.sample(items, len(items)) if items[place] == attribute.items[place] else items)
            )
        if isinstance(attribute, AffineMap) and attribute.results:
            results, place = list(attribute.results), draws.randrange(len(attribute.results))
            if len(results) > 1 and draws.chance(0.4):
                draws.shuffle(results)
            else:
                results[place] = self._nudged_affine(results[place], attribute.dims)
            return replace(attribute, results=tuple(results))
        if isinstance(attribute, IntegerSet) and attribute.constraints:
            (first, equal), *rest = draws.sample(attribute.constraints, len(attribute.constraints))
            changed = (first, not equal) if draws.chance(0.3) else (self._nudged_affine(first, attribute.dims), equal)
            return replace(attribute, constraints=(changed, *rest))
        return attribute

    def _near(self, value: int) -> int:
        return self.draws.choice((value + 1, value + 1, value - 1, value - 1, 0, 1, 2, 3, -value, value // 2))

    def _nudged_affine(self, expression: AffineExpr, dims: int) -> AffineExpr:
        draws = self.draws
        if expression.operands and draws.chance(0.7):
            operands, place = list(expression.operands), draws.randrange(2)
            operands[place] = self._nudged_affine(operands[place], dims)
            kind = draws.choice(_DIVISIONS) if expression.kind in _DIVISIONS and draws.chance(0.3) else expression.kind
            return AffineExpr(kind, 0, tuple(operands))
        if expression.kind == "constant":
            return replace(expression, value=self._near(expression.value))
        if expression.kind == "dim" and dims > 1 and draws.chance(0.5):
            return replace(expression, value=draws.randrange(dims))
        kind = draws.choice(("+", "+", "*", *_DIVISIONS))
        factor = draws.choice((2, 3, 4) if kind in _DIVISIONS else (-2, -1, 1, 2, 3))
        return AffineExpr(kind, 0, (expression, AffineExpr("constant", factor)))

    def _builder(self, program: Program, op: Op) -> Builder:
        """One that sees what is defined before `op`."""
        builder = Builder(self.draws, lambda type: program.new_argument(op, type))
        for each in program.enclosing(op):
            if is_function(each):
                break
            block = program.home[each]
            earlier = block.ops[: block.ops.index(each)]
            builder.visible += [*block.arguments, *(value for other in earlier for value in other.results)]
        return builder

    def _new_operand(self, program: Program, ops: list[Op]) -> None:
        for op in (op for op in ops if op.operands):
            builder, place = self._builder(program, op), self.draws.randrange(len(op.operands))
            op.operands[place] = builder.value(op.operands[place].type)
            program.splice(op, [*builder.ops, op])
            return

    def _insert(self, program: Program, ops: list[Op]) -> None:
        """Pass an operand through one more op."""
        for op in [op for op in ops if op.operands][:8]:
            builder, place = self._builder(program, op), self.draws.randrange(len(op.operands))
            builder.visible.append(old := op.operands[place])
            builder.fill(self.draws.choices(*self.menu, k=6), 1)
            if builder.visible[-1] is not old and builder.visible[-1].type == old.type:
                op.operands[place] = builder.visible[-1]
                program.splice(op, [*builder.ops, op])
                return

    def _sibling(self, program: Program, ops: list[Op]) -> None:
        """Another op that takes and gives the same."""
        for op in ops:
            old = signature_of(op.name)
            kinds = [new for new in self.menu[0] if old and (new.operands, new.results) == (old.operands, old.results)]
            if kinds and not op.regions:
                new = self.draws.choice(kinds)
                op.name, op.attributes = new.name, self.draws.attributes(new)
                return

    def _reorder(self, program: Program, ops: list[Op]) -> None:
        """Move an op up past its neighbour, or repeat one that is there for its effect."""
        for op in (op for op in ops if op is not program.home[op].ops[-1] and op.operands):
            block = program.home[op].ops
            place = block.index(op)
            made: set[SSA] = set(block[place - 1].results)
            if not op.results and not op.regions and self.draws.chance(0.5):
                program.splice(op, [op, replace(op, operands=list(op.operands), attributes=dict(op.attributes))])
            elif place and not any(made.intersection(inner.operands) for inner in op.walk()):
                block[place - 1 : place + 1] = op, block[place - 1]
            else:
                continue
            return

    def _new_type(self, program: Program, ops: list[Op]) -> None:
        types = [type for type in retyping.element_types(program.module) if kind_of(type) in ("int", "float")]
        for old in self.draws.sample(types, min(1, len(types))):
            alike = [new for new in SCALARS if (kind_of(new) == "float") == (kind_of(old) == "float")]
            retyping.change_element(program, old, self.draws.choice(alike))

    def _new_size(self, program: Program, ops: list[Op]) -> None:
        if sizes := retyping.sizes_in(program.module):
            retyping.change_size(program, self.draws.choice(sizes), self.draws.randint(1, 5))

    def _observe(self, program: Program, ops: list[Op]) -> None:
        """Return one more value, since tests often compute values that no caller could see."""
        for op in (op for op in ops if op.results and is_function(program.parent[op])):
            function = program.parent[op]
            if len(blocks_of(function)) == len(returns_of(function)) == 1:
                returns_of(function)[0].operands.append(self.draws.choice(op.results))
                return
