"""What is recorded of a loop that was executed for one arbitrary trip."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import lanes_of
from foldproof.semantics.loops import Counter
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Scalar, Shaped

Leaf = Scalar | Shaped
PREFIX = "cut "
"""The start of the name of each symbol that stands for something at a loop's head."""


VALUE, INVALID = -1, -2


class Key(NamedTuple):
    place: Hashable
    """The position of a carried value, or a key of `Run.state`."""
    leaf: int
    part: int
    """`VALUE`; or for a shaped value, an axis whose size is meant, or `INVALID`."""

    @property
    def is_carried(self) -> bool:
        return isinstance(self.place, int)

    @property
    def is_effect(self) -> bool:
        """Whether it is memory or the number of events. These are kept only if no op touches them."""
        return isinstance(self.place, str)


@dataclass(frozen=True)
class Guess:
    """What a slot holds at the head of every trip.

    `kept`: its initial value. `equal`, `refined`: what another slot holds, which for `refined` may be less poisonous.
    `last`: what the trip before computed from its number alone. `linear`: its initial value plus a fixed amount for
    each trip; `linear or poison` may also turn poison. `free`: anything.
    """

    kind: str
    other: Key | None = None


@dataclass(frozen=True)
class Limit:
    """A scalar is poison, or compares in this way with a constant, or else with its initial value."""

    compare: Callable[[Term, Term], Term]
    bound: int | None

    def holds(self, value: Leaf, initial: Leaf) -> Term:
        assert isinstance(value, Scalar) and isinstance(initial, Scalar)
        bound = initial.bits if self.bound is None else t.const(self.bound, value.width)
        return value.poison | self.compare(value.bits, bound)


@dataclass(eq=False)
class Slot:
    """One scalar that a loop carries, or the elements of one shaped value."""

    key: Key
    label: str
    initial: Leaf
    guess: Guess = Guess("kept")
    head: Leaf = field(init=False)
    twin: Slot | None = None
    """The slot that an `equal` or `refined` guess names."""
    expected: Leaf | None = None
    """What any other guess says that the slot holds after the trip."""
    after: Leaf | None = None
    limits: list[Limit] = field(default_factory=list)
    """More guesses, about a scalar that is otherwise free."""

    def __post_init__(self) -> None:
        self.head = self.initial


@dataclass(eq=False)
class Cut:
    name: str
    """The same in each execution."""
    counter: Counter | None
    number: Term
    """How many trips came before this one. Partners share it."""
    entered: Term
    opened: int
    """Moments are counted by the cuts that were opened or closed before."""
    ub_before: int
    partner: Cut | None = None
    closed: int = 0
    ub_after: int = 0
    again: Term = FALSE
    """When the trip leads back to the head."""
    impossible: Term = FALSE
    """What must not happen in the trip if the loop is to be cut in this way."""
    overrun: Term = FALSE
    """On the last cut of a loop that has several: when the loop goes on, though none of them does."""
    has_events: bool = False
    is_phase: bool = False
    """Whether it stands for only some of its loop's trips."""
    slots: dict[Key, Slot] = field(default_factory=dict)
    children: list[Cut] = field(default_factory=list)
    facts: list[Term] = field(default_factory=list)
    """What holds at the head by the nature of a counted loop, and so needs no proof."""
    costly_facts: list[Term] = field(default_factory=list)
    meanings: dict[str, str] = field(default_factory=dict)
    """For each symbol, the label of its slot, followed by `poison` if it stands for that."""
    defined_before: int = 0
    """How many values the function had defined when the trip ended."""

    def symbol(self, meaning: str, width: int, args: tuple[Term, ...] = ()) -> Term:
        name = f"{self.name} {meaning}:{width}/{len(args)}"
        self.meanings[name] = meaning
        return t.symbol(name, width, args)

    def note_facts(self, number: Term) -> None:
        """Each of them holds on the first trip, even if the step is not positive."""
        counter = self.counter
        assert counter is not None
        trips, width = counter.trips, max(number.width, counter.lower.width)
        within = t.implies(self.entered, t.ule(t.zext(number, width), t.zext(trips, width)))
        if counter.step.value == 1 or trips.value is not None:
            self.facts.append(within)
            return
        step = counter.step.value
        (self.facts if step and step.bit_count() == 1 else self.costly_facts).append(within)
        if step:
            most = min(((1 << counter.step.width) - 1) // step, (1 << number.width) - 1)
            self.facts.append(t.implies(self.entered, t.ule(number, most)))
        value = counter.at(number)
        last = value - counter.step
        stepped = ~counter.below(last, counter.lower) & counter.below(last, counter.upper) & counter.below(last, value)
        self.facts.append(t.implies(self.entered, t.eq(number, 0) | stepped))


def owners(*terms: Term) -> set[str]:
    """The names of the cuts whose symbols occur in some terms."""
    names = (symbol.data for symbol in t.symbols(terms) if symbol.data.startswith(PREFIX))
    return {" ".join(name.split(" ", 2)[:2]) for name in names}


def element(leaf: Leaf) -> Scalar:
    """A scalar, or the element that stands for all those of a shaped value."""
    return leaf if isinstance(leaf, Scalar) else leaf.at(lanes_of(leaf.shape))


def same_terms(a: Leaf, b: Leaf) -> bool:
    if a is b:
        return True
    x, y = element(a), element(b)
    return x.bits is y.bits and x.poison is y.poison


def differs(source: Scalar, target: Scalar, *, exactly: bool) -> Term:
    """When the target does not refine the source, or is not even the same."""
    poison = source.poison ^ target.poison if exactly else ~source.poison & target.poison
    return poison | ~source.poison & t.ne(source.bits, target.bits)
