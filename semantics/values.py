"""What an SSA value holds while a program executes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Self

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.terms import FALSE, Term, clock

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

Index = tuple[Term, ...]


class Value:
    """Values are immutable."""

    __slots__ = ()

    def choose(self, condition: Term, other: Self) -> Value:
        """This value where the condition holds, and the other elsewhere."""
        raise NotImplementedError

    def poisoned(self, condition: Term) -> Value:
        """This value, wholly poison where the condition holds."""
        raise NotImplementedError

    def map(self, change: Callable[[Scalar | Shaped], Value]) -> Value:
        """The same structure, with each scalar or shaped value in it changed."""
        raise Unsupported(f"a {type(self).__name__.lower()} in this place")

    def observe(self, run: Run) -> Iterator[Scalar | Shaped]:
        """What a caller who is handed this value can see of it."""
        leaves: list[Scalar | Shaped] = []

        def note(leaf: Scalar | Shaped) -> Value:
            leaves.append(leaf)
            return leaf

        self.map(note)
        return iter(leaves)

    def contents(self, run: Run | None) -> Value | None:
        """For a value that refers to memory: what it holds in a run, or with None what it held when it was made."""
        return None

    def describe(self) -> str:
        """For a report, if this is no scalar, shaped value or record."""
        return type(self).__name__.lower()


class Scalar(Value):
    """A bit pattern, or poison. The bits of poison mean nothing."""

    __slots__ = ("bits", "poison")

    def __init__(self, bits: Term, poison: Term = FALSE) -> None:
        self.bits = bits
        self.poison = poison

    @property
    def width(self) -> int:
        return self.bits.width

    def choose(self, condition: Term, other: Scalar) -> Scalar:
        if condition.value is not None:
            return self if condition.value else other
        return Chosen(condition, self, other)

    def poisoned(self, condition: Term) -> Scalar:
        return self if condition is FALSE else Scalar(self.bits, self.poison | condition)

    def map(self, change: Callable[[Scalar | Shaped], Value]) -> Value:
        return change(self)

    def __repr__(self) -> str:
        return f"Scalar({self.bits}, poison={self.poison})"


class Chosen(Scalar):
    """One of two scalars. It remembers which, so that a loop's summary can tell the cells that a trip leaves alone."""

    __slots__ = ("condition", "otherwise", "then")

    def __init__(self, condition: Term, then: Scalar, otherwise: Scalar) -> None:
        super().__init__(t.ite(condition, then.bits, otherwise.bits), t.ite(condition, then.poison, otherwise.poison))
        self.condition, self.then, self.otherwise = condition, then, otherwise


def poison(width: int) -> Scalar:
    return Scalar(t.const(0, width), t.TRUE)


def either(condition: Term, then: Callable[[], Scalar], otherwise: Callable[[], Scalar]) -> Scalar:
    """Choose between two scalars, building only the one needed when the condition is known."""
    if condition.value is not None:
        return then() if condition.value else otherwise()
    return then().choose(condition, otherwise())


class Shaped(Value):
    """A vector, a tensor or a buffer's contents: sizes, and a function from an index to an element.

    The function is pure and total. It may be asked for any index, in range or not, at any later time, so it must not
    use the run: an op states its UB at once, and `lanes.tabulate` builds elements that need the run.
    """

    __slots__ = ("_element", "_known", "invalid", "shape")

    def __init__(self, shape: Sequence[Term], element: Callable[[Index], Scalar], invalid: Term = FALSE) -> None:
        self.shape: Index = tuple(shape)
        self.invalid = invalid
        """When even the sizes are poison."""
        self._element = element
        self._known: dict[Index, Scalar] = {}

    @property
    def rank(self) -> int:
        return len(self.shape)

    def at(self, index: Sequence[Term]) -> Scalar:
        index = tuple(index)
        element = self._known.get(index)
        if element is None:
            clock.check()
            element = self._known[index] = self._element(index)
        return element

    def choose(self, condition: Term, other: Shaped) -> Shaped:
        if self.rank != other.rank:
            raise Unsupported("a choice between tensors of different ranks")
        return Shaped(
            [t.ite(condition, a, b) for a, b in zip(self.shape, other.shape, strict=True)],
            lambda index: either(condition, lambda: self.at(index), lambda: other.at(index)),
            t.ite(condition, self.invalid, other.invalid),
        )

    def poisoned(self, condition: Term) -> Shaped:
        if condition is FALSE:
            return self
        return Shaped(self.shape, lambda index: self.at(index).poisoned(condition), self.invalid)

    def map(self, change: Callable[[Scalar | Shaped], Value]) -> Value:
        return change(self)

    def updated(self, position: Sequence[Term], element: Scalar) -> Shaped:
        """A copy with one element replaced."""
        return Shaped(
            self.shape, lambda index: either(same_index(index, position), lambda: element, lambda: self.at(index))
        )


class Record(Value):
    """A fixed list of values, such as an LLVM struct."""

    __slots__ = ("fields",)

    def __init__(self, fields: Sequence[Value]) -> None:
        self.fields = tuple(fields)

    def choose(self, condition: Term, other: Record) -> Record:
        return Record([choose(condition, a, b) for a, b in zip(self.fields, other.fields, strict=True)])

    def poisoned(self, condition: Term) -> Record:
        return Record([field.poisoned(condition) for field in self.fields])

    def map(self, change: Callable[[Scalar | Shaped], Value]) -> Value:
        return Record([field.map(change) for field in self.fields])


def choose(condition: Term, a: Value, b: Value) -> Value:
    if condition.value is not None:
        return a if condition.value else b
    return a if a is b else a.choose(condition, b)


def same_index(a: Sequence[Term], b: Sequence[Term]) -> Term:
    return t.all_of(t.eq(x, y) for x, y in zip(a, b, strict=True))


def in_range(index: Sequence[Term], shape: Sequence[Term]) -> Term:
    """Sizes are never negative, so one unsigned comparison checks both ends."""
    return t.all_of(t.ult(position, size) for position, size in zip(index, shape, strict=True))


def count(shape: Sequence[Term]) -> int | None:
    """The number of elements, if all sizes are constants."""
    sizes = [size.value for size in shape if size.value is not None]
    return prod(sizes) if len(sizes) == len(shape) else None


def indices(shape: Sequence[Term]) -> Iterator[Index]:
    """Each index of a constant shape, in row-major order."""
    if count(shape) == 0:
        return iter(())
    return product(*([t.const(i, size.width) for i in range(size.value or 0)] for size in shape))


def linearize(index: Sequence[Term], shape: Sequence[Term], width: int) -> Term:
    """The row-major position of an index."""
    position = t.const(0, width)
    for part, size in zip(index, shape, strict=True):
        position = position * size + part
    return position


def delinearize(position: Term, shape: Sequence[Term]) -> Index:
    """The index at a row-major position. The first part is not reduced."""
    index = []
    for size in reversed(shape[1:]):
        index.append(t.urem(position, size))
        position = t.udiv(position, size)
    return (position, *reversed(index)) if shape else ()
