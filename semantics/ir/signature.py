"""What an op takes and gives, as data: for the verifier, for type inference in rules, and for generating programs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from foldproof.semantics.ir.attributes import Attribute
from foldproof.semantics.ir.fields import Field, Typed
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import (
    I1,
    INDEX,
    FloatType,
    IntType,
    MemRefType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_of,
    listed,
)

T = TypeVar("T")
Types = tuple[Type, ...]
Bindings = dict[str, Types]
"""The types of each variable, by its name. A variable of a `many` slot stands for the whole list."""

_KIND_NAMES = {"int": "a signless integer", "signed": "a signed or unsigned integer", "float": "a float"}


def kind_of(type: Type) -> str:
    """`int` (signless), `signed` (`si8` or `ui8`), `index`, `float` or `other`."""
    if isinstance(type, IntType):
        return "signed" if type.sign else "int"
    return "float" if isinstance(type, FloatType) else "index" if type == INDEX else "other"


@dataclass(frozen=True)
class Var:
    """A type variable. Slots that share one have the same type."""

    name: str
    kinds: tuple[str, ...] = ()
    """What `kind_of` may say of it, or of its elements. Empty allows every type."""
    containers: tuple[type[Type], ...] = (VectorType, TensorType)
    default: Type | None = None
    """The type when the custom form leaves it out."""

    def allows(self, type: Type) -> bool:
        return not self.kinds or kind_of(element_of(type) if isinstance(type, self.containers) else type) in self.kinds


@dataclass(frozen=True)
class Like:
    """The shape of a variable, with another element type: a comparison gives `Like(T, I1)`."""

    var: Var
    element: Type

    def apply(self, type: Type) -> Types:
        return (replace(type, element=self.element) if isinstance(type, ShapedType) else self.element,)


@dataclass(frozen=True)
class Derived:
    """Types that a function computes from a variable. It raises ValueError, with the cause, when there are none."""

    var: Var
    apply: Callable[[Type], Types]


Rule = Type | Var | Like | Derived


@dataclass(frozen=True)
class Slot:
    """A named group of operands, results or block arguments."""

    name: str
    rule: Rule
    count: Literal["one", "optional", "many"] = "one"

    def types(self, bindings: Bindings, count: int) -> Types | None:
        """The types that `count` values must have here, or None if the bindings leave them open."""
        if count == 0 and self.count == "optional":
            return ()
        if isinstance(self.rule, Type):
            return (self.rule,) * count
        var = self.rule if isinstance(self.rule, Var) else self.rule.var
        bound = bindings.get(var.name, (var.default,) if var.default else None)
        return bound if bound is None or isinstance(self.rule, Var) else self.rule.apply(bound[0])


def many(rule: Rule) -> Slot:
    return Slot("", rule, "many")


def optional(rule: Rule) -> Slot:
    return Slot("", rule, "optional")


def slots(rules: Mapping[str, Rule | Slot] | None) -> tuple[Slot, ...]:
    named = (rules or {}).items()
    return tuple(replace(rule, name=name) if isinstance(rule, Slot) else Slot(name, rule) for name, rule in named)


def _shape(type: Type) -> object:
    if isinstance(type, TensorType | MemRefType):
        return type.__class__, type.shape
    return (type.shape, type.scalable) if isinstance(type, VectorType) else None


_RELATIONS: dict[str, tuple[str, Callable[[Type, Type], bool]]] = {
    "same_shape": ("{} and {} must have the same shape", lambda a, b: _shape(a) == _shape(b)),
    "wider": ("{} must be wider than {}", lambda a, b: width_of(element_of(a)) > width_of(element_of(b))),
    "same_width": ("{} and {} must be equally wide", lambda a, b: width_of(element_of(a)) == width_of(element_of(b))),
    "one_index": (
        "exactly one of {} and {} must be index",
        lambda a, b: (element_of(a) == INDEX) != (element_of(b) == INDEX),
    ),
    "selects": (
        "the condition, {}, must be i1, or have i1 elements and the shape of {}",
        lambda a, b: a == I1 or (element_of(a) == I1 and _shape(a) == _shape(b)),
    ),
}


@dataclass(frozen=True)
class Relation:
    kind: Literal["same_shape", "wider", "same_width", "one_index", "selects"]
    left: Var
    right: Var

    def holds(self, left: Type, right: Type) -> bool:
        return _RELATIONS[self.kind][1](left, right)


@dataclass(frozen=True)
class Body:
    """A region of an op."""

    name: str
    arguments: tuple[Slot, ...] | None = ()
    """None leaves them to the op's `check`."""
    terminator: str = ""
    yields: tuple[Slot, ...] | None = None
    """The operands of that terminator."""
    implicit: bool = False
    """Whether the custom form may leave out a terminator that has no operands."""
    single_block: bool = True
    count: Literal["one", "optional", "many"] = "one"
    """An optional region is there, but may have no block."""


@dataclass(frozen=True)
class Signature:
    name: str
    operands: tuple[Slot, ...] = ()
    results: tuple[Slot, ...] = ()
    attributes: Mapping[str, Field] = field(default_factory=dict)
    relations: tuple[Relation, ...] = ()
    regions: tuple[Body, ...] = ()
    successors: tuple[str, ...] = ()
    traits: frozenset[str] = frozenset()
    """Of `terminator`, `isolated` (sees no value from outside), `graph` (needs no order or terminator), `function`."""
    parents: tuple[str, ...] = ()
    """The ops that it may stand in. Empty allows any."""
    check: Callable[[Op], None] | None = None
    """Raises ValueError, with the cause, for a fault that the rest of the signature cannot describe."""
    upgrade: Callable[[Op], None] | None = None
    """Rewrites what an older MLIR printed into today's form."""

    @property
    def segmented(self) -> bool:
        """Whether the op needs `operandSegmentSizes`."""
        return sum(slot.count != "one" for slot in self.operands) > 1

    def bind(self, types: Mapping[str, Types], attributes: Mapping[str, Attribute]) -> Bindings:
        """The variables that follow from the types of some slots, given by name, and from a constant's value."""
        bindings: Bindings = {}
        for slot in (*self.operands, *self.results):
            if isinstance(slot.rule, Var) and slot.name in types and (types[slot.name] or slot.count == "many"):
                bindings.setdefault(slot.rule.name, types[slot.name])
        for name, kind in self.attributes.items():
            if isinstance(kind, Typed) and (type := getattr(attributes.get(name), "type", None)):
                bindings[kind.var.name] = (type,)
        return bindings

    def match(self, types: Mapping[str, Types], attributes: Mapping[str, Attribute]) -> Bindings:
        """Check the types of all operands and results, by slot. Raises ValueError with the cause."""
        bindings = self.bind(types, attributes)
        match_slots((*self.operands, *self.results), types, bindings)
        for relation in self.relations:
            (left,), (right,) = bindings[relation.left.name], bindings[relation.right.name]
            if not relation.holds(left, right):
                raise ValueError(_RELATIONS[relation.kind][0].format(left, right))
        return bindings


def match_slots(slots: Iterable[Slot], types: Mapping[str, Types], bindings: Bindings) -> None:
    for slot in slots:
        given = types[slot.name]
        if isinstance(slot.rule, Var) and not all(map(slot.rule.allows, given)):
            kinds = " or ".join(_KIND_NAMES.get(kind, kind) for kind in slot.rule.kinds)
            raise ValueError(f"{slot.name} must be {kinds}, not {listed(given)}")
        wanted = slot.types(bindings, len(given))
        if wanted is not None and wanted != given:
            raise ValueError(f"{slot.name} must be ({listed(wanted)}), not ({listed(given)})")


def grouped(
    slots: Sequence[Slot | Body], items: Sequence[T], what: str, sizes: Sequence[int] | None = None
) -> dict[str, tuple[T, ...]]:
    """Deal the items out to the slots. Without `sizes`, a slot of no fixed size takes what the others leave."""
    counts = ["one" if isinstance(slot, Body) and slot.count == "optional" else slot.count for slot in slots]
    fixed = counts.count("one")
    if sizes is None:
        sizes = [1 if count == "one" else len(items) - fixed for count in counts]
    if len(sizes) != len(slots) or sum(sizes) != len(items) or not all(map(_fits, counts, sizes)):
        raise ValueError(f"wrong number of {what}: {len(items)}" + (f", not {fixed}" if fixed == len(slots) else ""))
    groups, start = {}, 0
    for slot, size in zip(slots, sizes, strict=True):
        groups[slot.name] = tuple(items[start : start + size])
        start += size
    return groups


def _fits(count: str, size: int) -> bool:
    return size == 1 or (size == 0 and count != "one") or (size > 1 and count == "many")
