"""A buffer, and a memref as a view of one.

A buffer's cells are indexed as its allocation or argument declares them, and a view maps its own indices to those. So
most questions about memory need no addresses, which appear only where a program asks for them or where arguments overlap.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.types import Type
from foldproof.semantics.memory.layout import Layout, Located
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, in_range

if TYPE_CHECKING:
    from foldproof.semantics.run import Run


@dataclass(eq=False)
class Buffer:
    name: str
    """In a report's words. Both programs give an argument or a global the same name."""
    kind: Literal["argument", "global", "heap", "stack", "foreign"]
    element: Type
    shape: Index
    layout: Layout | None
    """None if it is not strided."""
    initial: Shaped
    """Vector elements add their axes after those of `shape`."""
    read_only: bool = False
    base: Term | None = None
    """Where it starts, if it may overlap its `neighbours`."""
    neighbours: list[Buffer] = field(default_factory=list)
    private: bool = False
    """Whether no one else can reach it unless the program hands it over."""
    unique: bool = False
    """Whether it is an argument that only the function itself has a pointer to."""
    use: object = None
    """The `memref.view` that gave these bytes a type, or True once they were used as they are."""

    owner: Buffer | None = None
    """The bytes that this buffer gives a type to. It lives as long as they do."""

    @property
    def cells(self) -> str:
        """The keys of its entries in `Run.state`."""
        return f"cells of {self.name}"

    @property
    def freed(self) -> str:
        return self.owner.freed if self.owner else f"freed {self.name}"

    @property
    def escaped(self) -> str:
        return f"escaped {self.name}"

    def address(self, position: Sequence[Term]) -> Term:
        assert self.base is not None
        return self.base + strided(self.layout).address(position[: len(self.shape)])


def strided(layout: Layout | None) -> Layout:
    if layout is None:
        raise Unsupported("the addresses of a memref whose layout is not strided")
    return layout


@dataclass(frozen=True, eq=False)
class View:
    when: Term
    """When the memref is this view: a memref that was selected or yielded has several."""
    buffer: Buffer
    forward: Callable[[Index], Located]
    """From an index in range to the buffer's cell. Only a reinterpreted view can miss the buffer."""
    backward: Callable[[Index], Located]
    """From a cell of the buffer to the index that shows it."""
    may_miss: bool = False


class MemRef(Value):
    __slots__ = ("layout", "poison", "shape", "views")

    def __init__(
        self, views: Sequence[View], shape: Sequence[Term], layout: Layout | None, poison: Term = FALSE
    ) -> None:
        self.views = tuple(view for view in views if view.when is not FALSE)
        self.shape: Index = tuple(shape)
        self.layout = layout
        self.poison = poison

    @property
    def rank(self) -> int:
        return len(self.shape)

    def derived(
        self,
        shape: Sequence[Term],
        layout: Layout | None,
        to_parent: Callable[[Index], Index],
        from_parent: Callable[[Index], Located],
    ) -> MemRef:
        """A view of this memref. `from_parent` need not check that its index is in range."""

        def compose(view: View) -> View:
            def backward(position: Index) -> Located:
                shown, parent = view.backward(position)
                exists, index = from_parent(parent)
                return shown & exists & in_range(index, shape), index

            return replace(view, forward=lambda index: view.forward(to_parent(index)), backward=backward)

        return MemRef([compose(view) for view in self.views], shape, layout, self.poison)

    def choose(self, condition: Term, other: MemRef) -> MemRef:
        if self.rank != other.rank:
            raise Unsupported("a choice between memrefs of different ranks")
        views = [replace(view, when=view.when & condition) for view in self.views]
        views += [replace(view, when=view.when & ~condition) for view in other.views]
        shape = [t.ite(condition, a, b) for a, b in zip(self.shape, other.shape, strict=True)]
        layout = self.layout and other.layout and self.layout.choose(condition, other.layout)
        return MemRef(views, shape, layout, t.ite(condition, self.poison, other.poison))

    def poisoned(self, condition: Term) -> MemRef:
        return MemRef(self.views, self.shape, self.layout, self.poison | condition)

    def through(self, cells: Callable[[Buffer], Shaped], width: int, inner: Index = ()) -> Shaped:
        """What the memref shows of some contents of its buffers."""
        contents = [(view, cells(view.buffer)) for view in self.views]
        if contents:
            inner = contents[0][1].shape[len(contents[0][0].buffer.shape) :]

        def element(index: Index) -> Scalar:
            result = None
            for view, held in contents:
                found = held.at(view.forward(index[: self.rank])[1] + index[self.rank :])
                result = found if result is None else found.choose(view.when, result)
            return result or Scalar(t.const(0, width), TRUE)

        return Shaped(self.shape + inner, element)

    def contents(self, run: Run | None) -> Value | None:
        if not self.views or self.poison is TRUE:
            return None
        return self.through(lambda buffer: run.memory.cells(buffer) if run else buffer.initial, 0)

    def describe(self) -> str:
        if self.poison is TRUE or not self.views:
            return "poison"
        sizes = "x".join("?" if size.value is None else str(size.value) for size in self.shape) or "scalar"
        offset = self.layout and self.layout.offset.signed
        return f"{sizes} view of {self.views[0].buffer.name}" + (f" from element {offset}" if offset else "")

    def observe(self, run: Run) -> Iterator[Scalar | Shaped]:
        yield from run.memory.identify(self)


def whole(buffer: Buffer) -> MemRef:
    view = View(TRUE, buffer, lambda index: (TRUE, index), lambda position: (TRUE, position))
    return MemRef([view], buffer.shape, buffer.layout)
