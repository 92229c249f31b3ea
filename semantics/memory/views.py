"""A buffer, and a memref as a view of one.

A buffer's cells are indexed as its allocation or argument declares them, and a view maps its own indices to those. So
most questions about memory need no addresses, which appear only if a program asks for them or arguments overlap.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.types import Type, VectorType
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
    space: object = None
    base: Term | None = None
    """Where it starts, if it may overlap its `neighbours`."""
    neighbours: list[Buffer] = field(default_factory=list)
    private: bool = False
    """Whether no one else can reach it unless the program hands it over."""
    unique: bool = False
    """Whether it is an argument that only the function itself has a pointer to."""
    doubt: str = ""
    """Why a run that frees it or hands it over is no counterexample, if it is one side of what need not be a copy."""
    use: object = None
    """The `memref.view` that gave these bytes a type, or True once they were used as they are."""

    born: Index = ()
    """The trip of each loop in which it was allocated."""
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

    def used_as_it_is(self) -> None:
        if self.use not in (None, True):
            raise Unsupported("bytes that are used both through memref.view and directly")
        self.use = True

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
    """From an index in range, vector axes included, to the buffer's cell. Only a reinterpreted view can miss the
    buffer.
    """
    backward: Callable[[Index], Located]
    """From a cell of the buffer to the index that shows it."""
    may_miss: bool = False


class MemRef(Value):
    __slots__ = ("inner", "layout", "poison", "shape", "views")

    def __init__(
        self,
        views: Sequence[View],
        shape: Sequence[Term],
        layout: Layout | None,
        poison: Term = FALSE,
        inner: Index | None = None,
    ) -> None:
        self.inner = inner
        """The sizes of the elements, if they are vectors."""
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
            def forward(index: Index) -> Located:
                return view.forward(to_parent(index[: len(shape)]) + index[len(shape) :])

            def backward(position: Index) -> Located:
                shown, parent = view.backward(position)
                exists, index = from_parent(parent[: self.rank])
                return shown & exists & in_range(index, shape), index + parent[self.rank :]

            return replace(view, forward=forward, backward=backward)

        return self.like([compose(view) for view in self.views], shape, layout)

    def like(self, views: Sequence[View], shape: Sequence[Term], layout: Layout | None) -> MemRef:
        return MemRef(views, shape, layout, self.poison, self.inner)

    @property
    def full_shape(self) -> Index:
        return self.shape + (self.inner or ())

    def choose(self, condition: Term, other: MemRef) -> MemRef:
        if self.rank != other.rank:
            raise Unsupported("a choice between memrefs of different ranks")
        views = [replace(view, when=view.when & condition) for view in self.views]
        views += [replace(view, when=view.when & ~condition) for view in other.views]
        shape = [t.ite(condition, a, b) for a, b in zip(self.shape, other.shape, strict=True)]
        layout = self.layout and other.layout and self.layout.choose(condition, other.layout)
        return MemRef(views, shape, layout, t.ite(condition, self.poison, other.poison), self.inner)

    def poisoned(self, condition: Term) -> MemRef:
        return MemRef(self.views, self.shape, self.layout, self.poison | condition, self.inner)

    def through(self, cells: Callable[[Buffer], Shaped]) -> Shaped:
        """What the memref shows of some contents of its buffers. It must have a view."""
        (_, first), *others = contents = [(view, cells(view.buffer)) for view in self.views]

        def element(index: Index) -> Scalar:
            result = first.at(contents[0][0].forward(index)[1])
            for view, held in others:
                result = held.at(view.forward(index)[1]).choose(view.when, result)
            return result

        return Shaped(self.full_shape, element)

    def contents(self, run: Run | None) -> Value | None:
        if not self.views or self.poison is TRUE:
            return None
        return self.through(lambda buffer: run.memory.cells(buffer) if run and run.memory else buffer.initial)

    def describe(self) -> str:
        if self.poison is TRUE or not self.views:
            return "poison"
        sizes = "x".join("?" if size.value is None else str(size.value) for size in self.shape) or "scalar"
        offset = self.layout and self.layout.offset.signed
        return f"{sizes} view of {self.views[0].buffer.name}" + (f" from element {offset}" if offset else "")

    def observe(self, run: Run) -> Iterator[Scalar | Shaped]:
        assert run.memory, "a run that has a memref has memory"
        return run.memory.identify(self)


def whole(buffer: Buffer) -> MemRef:
    view = View(TRUE, buffer, lambda index: (TRUE, index), lambda position: (TRUE, position))
    inner = buffer.initial.shape[len(buffer.shape) :] if isinstance(buffer.element, VectorType) else None
    return MemRef([view], buffer.shape, buffer.layout, FALSE, inner)
