"""Small valid functions, built from the signatures of the ops that have a meaning. No code here knows any one op."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import count

from foldproof.semantics import registry
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import DenseArray, StringAttr, TypeAttr
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.signature import Bindings, Body, Signature, Slot, Var
from foldproof.semantics.ir.table import signature_of, signatures
from foldproof.semantics.ir.types import FunctionType, IntType, Type, VectorType
from foldproof.semantics.ir.verifier import verify
from foldproof.validator.hunt.draws import SCALARS, Draws, can_draw_attributes

Menu = tuple[list[Signature], list[float]]
"""Ops, and how often each is picked."""


def menu(patterns: Sequence[str]) -> Menu:
    """Each pattern, such as `arith.*`, gets an equal share. Within one, ops that look alike share their weight."""
    usable = [signature for signature in signatures() if _can_build(signature) and registry.has(signature.name)]
    chosen: list[Signature] = []
    weights: list[float] = []
    for pattern in patterns or ["*"]:
        matches = [signature for signature in usable if fnmatchcase(signature.name, pattern)]
        if not matches:
            raise InputError(f"no op that can be generated matches {pattern}")
        if not patterns:
            matches = [signature for signature in matches if not signature.name.startswith(("test.", "builtin."))]
        alike = Counter(map(_looks, matches))
        shares = [alike[_looks(each)] ** -0.5 * (0.15 if each.regions or not each.operands else 1) for each in matches]
        chosen += matches
        weights += [share / sum(shares) for share in shares]
    return chosen, weights


def _looks(signature: Signature) -> object:
    return signature.operands, signature.results, tuple(signature.attributes)


def _can_build(signature: Signature) -> bool:
    for body in signature.regions:
        end = signature_of(body.terminator)
        if body.count == "many" or body.arguments is None or body.yields is None or end is None or end.regions:
            return False
    return bool(signature.results) and not signature.traits and can_draw_attributes(signature)


def generate(draws: Draws, ops: Menu) -> str:
    """A function uses only a few kinds of op, so that pairs which a pattern needs come up often."""
    draws.earlier.clear()
    body = Block()

    def argument(type: Type) -> SSA:
        body.arguments.append(SSA(f"%arg{len(body.arguments)}", type))
        return body.arguments[-1]

    builder = Builder(draws, argument, vectors=draws.chance(0.08))
    kinds = draws.choices(*ops, k=draws.choice((1, 2, 2, 3, 3, 4, 5)))
    builder.fill(kinds, draws.choice((1, 2, 2, 2, 3, 3, 3, 4, 5, 6)))
    used = {value for op in builder.ops for inner in op.walk() for value in inner.operands}
    results = [value for op in builder.ops for value in op.results if value not in used]
    body.ops = [*builder.ops, Op("func.return", results)]
    type = FunctionType(*(tuple(value.type for value in values) for values in (body.arguments, results)))
    attributes = {"sym_name": StringAttr("f"), "function_type": TypeAttr(type)}
    return print_op(Op("func.func", attributes=attributes, regions=[Region([body])]), plug_ins=False) + "\n"


class Builder:
    def __init__(self, draws: Draws, argument: Callable[[Type], SSA], vectors: bool = False) -> None:
        self.draws = draws
        self.ops: list[Op] = []
        self.visible: list[SSA] = []
        """The latest is last."""
        self._argument = argument
        self._arguments: list[SSA] = []
        self._types = [VectorType((2,), type) for type in SCALARS] if vectors else list(SCALARS)
        self._constants = draws.choice((0.1, 0.35, 0.35, 0.6, 0.9))
        self._names = count()
        self._regions_left = draws.choice((1, 1, 2))

    def fill(self, kinds: Sequence[Signature], size: int) -> None:
        """Add ops, each fed by the one before wherever its types allow."""
        for _ in range(size):
            choices = [kind for kind in kinds if not kind.regions or self._regions_left > 0]
            fitting = [kind for kind in choices if self.visible and _takes(kind, self.visible[-1].type)]
            if choices:
                self.add(self.draws.choice(fitting or choices), kinds)

    def add(self, signature: Signature, kinds: Sequence[Signature] = ()) -> Op | None:
        """None if the types that were drawn do not suit the op. `kinds` are for its regions."""
        bindings = self._bindings(signature)
        if bindings is None:
            return None
        try:
            groups = [self._slot_types(slot, bindings) for slot in signature.operands]
            results = [type for slot in signature.results for type in self._slot_types(slot, bindings)]
            op = Op(signature.name, self._operands([type for group in groups for type in group]))
            op.attributes = self.draws.attributes(signature)
            if signature.segmented:
                op.attributes["operandSegmentSizes"] = DenseArray(IntType(32), tuple(map(len, groups)))
            self._regions_left -= bool(signature.regions)
            op.regions = [self._region(body, bindings, kinds) for body in signature.regions]
            op.results = list(map(self._fresh, results))
            verify(op)
        except (InputError, ValueError):
            return None
        self.ops.append(op)
        self.visible += op.results
        return op

    def value(self, type: Type) -> SSA:
        """A constant, a value that is there already, or an argument."""
        if self.draws.chance(self._constants) and (constant := self.draws.constant(type)):
            self.ops.append(Op("arith.constant", [], [self._fresh(type)], {"value": constant}))
            return self.ops[-1].results[0]
        known = [value for value in self._arguments + self.visible if value.type == type]
        if known and self.draws.chance(0.55):
            return self.draws.choice(known)
        self._arguments.append(self._argument(type))
        return self._arguments[-1]

    def _operands(self, types: Sequence[Type]) -> list[SSA]:
        last = self.visible[-1] if self.visible else None
        places = [place for place, type in enumerate(types) if last and last.type == type]
        fed = self.draws.choice(places[:1] + places) if places and self.draws.chance(0.9) else None
        return [last if last and place == fed else self.value(type) for place, type in enumerate(types)]

    def _fresh(self, type: Type) -> SSA:
        return SSA(f"%{next(self._names)}", type)

    def _slot_types(self, slot: Slot, bindings: Bindings) -> Sequence[Type]:
        return slot.types(bindings, 1) or ()

    def _bindings(self, signature: Signature) -> Bindings | None:
        slots = [*signature.operands, *signature.results]
        variables: Mapping[Var, Slot] = {slot.rule: slot for slot in slots if isinstance(slot.rule, Var)}
        inputs = {slot.rule for slot in signature.operands}
        for _ in range(12):
            bindings = {}
            for var, slot in variables.items():
                near = self.visible[-1:] if var in inputs and self.draws.chance(0.85) else self._arguments
                pools = ([value.type for value in near if self.draws.chance(0.8)], self._types, SCALARS)
                allowed = next(filter(None, ([type for type in pool if var.allows(type)] for pool in pools)), None)
                if allowed is None:
                    return None
                size = self.draws.choice((1, 1, 2)) if slot.count == "many" else 1
                is_default = var.default and self.draws.chance(0.5)
                bindings[var.name] = (
                    (var.default,) if var.default and is_default else tuple(self.draws.choices(allowed, k=size))
                )
            if all(
                each.holds(bindings[each.left.name][0], bindings[each.right.name][0]) for each in signature.relations
            ):
                return bindings
        return None

    def _region(self, body: Body, bindings: Bindings, kinds: Sequence[Signature]) -> Region:
        outer = self.ops, self.visible
        arguments = [self._fresh(type) for slot in body.arguments or () for type in self._slot_types(slot, bindings)]
        self.ops = []
        self.visible = self.visible + self.draws.sample(arguments, len(arguments))
        try:
            self.fill(kinds, self.draws.choice((0, 1, 1, 2, 2, 3)))
            yielded = self._operands([type for slot in body.yields or () for type in self._slot_types(slot, bindings)])
            return Region([Block("", arguments, [*self.ops, Op(body.terminator, yielded)])])
        finally:
            self.ops, self.visible = outer


def _takes(signature: Signature, type: Type) -> bool:
    rules = (slot.rule for slot in signature.operands)
    return any(rule.allows(type) if isinstance(rule, Var) else rule == type for rule in rules)
