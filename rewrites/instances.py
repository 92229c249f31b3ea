"""The types at which a rule applies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from foldproof.rewrites.typecheck import ANY_INT, Link, Typing, Variable, choices
from foldproof.rewrites.widths.open_terms import count, is_open
from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.types import INDEX, FloatType, IntType, Type
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import OpenWidth

COMMON_FLOATS = tuple(map(FloatType, ("f16", "bf16", "f32", "f64")))
"""What a float type that is left open stands for, unless the rule fits none of them."""
MOST_OPEN_TYPES = 16
MOST_FAMILIES = 256
MOST_STEPS = 100_000


@dataclass(frozen=True)
class Instance:
    """A type for each variable of a rule. With open widths, it stands for a whole family of instances."""

    typing: Typing
    types: Mapping[Variable, Type]

    def __getitem__(self, variable: Variable) -> Type:
        return self.types[variable.root]

    def open_types(self) -> list[tuple[Variable, IntType]]:
        return [(key, type) for key, type in self.types.items() if isinstance(type, IntType) and is_open(type.width)]

    @property
    def open(self) -> list[int]:
        return list(dict.fromkeys(type.width for _, type in self.open_types()))

    def title(self) -> str:
        """The types that the rule leaves open."""
        free = (type for key, type in self.types.items() if len(key.domain) > 1 or ANY_INT in key.domain)
        names = dict.fromkeys(free) or dict.fromkeys(self.types.values())
        if all(isinstance(type, IntType) and is_open(type.width) for type in names):
            return "every width"
        return " with ".join("every width" if type in dict(self.open_types()).values() else str(type) for type in names)

    def describe(self) -> dict[str, str]:
        """Each distinct type, under the name of the first value that has it."""
        return {variable.name: str(type) for variable, type in self.types.items() if variable.name}

    def ordered(self) -> list[tuple[int, int]]:
        """Pairs of widths, of which the first must be the narrower."""
        links = (link for link in self.typing.links if link.kind == "wider")
        return [(width_of(self[link.right]), width_of(self[link.left])) for link in links]

    def premise(self) -> Term:
        return t.all_of(t.slt(count(narrow), count(wide)) for narrow, wide in self.ordered())

    def includes(self, other: Instance) -> bool:
        """Whether another family is this one with index in place of some widths that are tied to no other."""
        linked = {variable.root for link in self.typing.links for variable in (link.left, link.right)}
        free = {variable for variable, _ in self.open_types()} - linked
        return all(type == self.types[key] or (type == INDEX and key in free) for key, type in other.types.items())

    def at(self, widths: Mapping[int, int]) -> Instance:
        def closed(type: Type) -> Type:
            return IntType(widths[type.width]) if isinstance(type, IntType) and type.width in widths else type

        return Instance(self.typing, {variable: closed(type) for variable, type in self.types.items()})

    def narrowest(self) -> Instance | None:
        """Raise each open width as far as the casts demand. None if that never settles, or passes a fixed width."""
        ordered, least = self.ordered(), dict.fromkeys(self.open, 1)
        for _ in least:
            for narrow, wide in ordered:
                if wide in least:
                    least[wide] = max(least[wide], least.get(narrow, narrow) + 1)
        member = self.at(least)
        return member if all(narrow < wide for narrow, wide in member.ordered()) else None

    def members(self, sizes: Iterable[int]) -> Iterator[Instance]:
        """The narrowest instance of this family, then those whose widths are among the sizes, by their widest type."""
        ascending, ordered, open = sorted(set(sizes)), self.ordered(), self.open
        steps = iter(range(MOST_STEPS))

        def extend(chosen: dict[int, int], allowed: Sequence[int]) -> Iterator[dict[int, int]]:
            pairs = ((chosen.get(a, a), chosen.get(b, b)) for a, b in ordered)
            if next(steps, None) is None or any(not is_open(a) and not is_open(b) and a >= b for a, b in pairs):
                return
            if len(chosen) < len(open):
                for size in allowed:
                    yield from extend(chosen | {open[len(chosen)]: size}, allowed)
            elif allowed[-1] in chosen.values():
                yield chosen

        first = self.narrowest()
        yield from filter(None, [first])
        for end in range(len(ascending)):
            yield from (member for member in map(self.at, extend({}, ascending[: end + 1])) if member != first)


def families(typing: Typing, span: Span | None) -> list[Instance]:
    """Between them they hold every instance of the rule. Integers come before index."""
    every = {variable: choices(variable) for variable in typing.variables}
    if sum(len(types) > 1 or ANY_INT in types for types in every.values()) > MOST_OPEN_TYPES:
        raise Unsupported(f"a rule that leaves more than {MOST_OPEN_TYPES} types open")
    fixed = {variable: types[0] for variable, types in every.items() if len(types) == 1}
    for allowed in ({variable: _common(types) for variable, types in every.items()}, every):
        found = [_opened(typing, types) for types in islice(_assignments(typing, allowed, fixed), MOST_FAMILIES + 1)]
        if len(found) > MOST_FAMILIES:
            raise Unsupported(f"a rule with more than {MOST_FAMILIES} kinds of instance: write some of its types")
        if found := [family for family in found if family and family.narrowest()]:
            return list(filter(None, found))
    culprit = next((link.span for link in typing.links if link.left.root is link.right.root), None)
    place = culprit or (typing.links[-1].span if typing.links else span)
    raise InputError("no types fit this rule: its casts ask for widths or kinds that contradict each other", place)


def _common(types: list[Type]) -> list[Type]:
    return [type for type in types if not isinstance(type, FloatType) or len(types) == 1 or type in COMMON_FLOATS]


def _assignments(
    typing: Typing, allowed: Mapping[Variable, list[Type]], chosen: dict[Variable, Type]
) -> Iterator[dict[Variable, Type]]:
    if not all(_may_hold(link, chosen) for link in typing.links):
        return
    if len(chosen) == len(allowed):
        yield {variable: chosen[variable] for variable in allowed}
        return
    variable = next(variable for variable in allowed if variable not in chosen)
    for type in allowed[variable]:
        yield from _assignments(typing, allowed, chosen | {variable: type})


def _may_hold(link: Link, chosen: Mapping[Variable, Type]) -> bool:
    a, b = chosen.get(link.left.root), chosen.get(link.right.root)
    if a is None or b is None:
        return True
    if link.kind == "one_index":
        return (a == INDEX) != (b == INDEX)
    return ANY_INT in (a, b) or (width_of(a) > width_of(b) if link.kind == "wider" else width_of(a) == width_of(b))


def _opened(typing: Typing, chosen: Mapping[Variable, Type]) -> Instance | None:
    """Give each open integer type a width of its own, then merge those that a bitcast ties together."""
    types = {key: IntType(OpenWidth(n)) if type == ANY_INT else type for n, (key, type) in enumerate(chosen.items())}
    family = Instance(typing, types)
    for link in typing.links:
        a, b = sorted((width_of(family[link.left]), width_of(family[link.right])), key=is_open)
        if link.kind == "same_width" and a != b:
            if not is_open(b):
                return None
            family = family.at({b: a})
    return family
