"""The buffers of one run: making them, and changing their cells.

Arguments are checked as separate buffers and, if an overlap could matter, again as overlapping ones that start at
unknown addresses of one heap.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from foldproof.semantics import terms as t
from foldproof.semantics.effects import Seen
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import Origin, shape_of
from foldproof.semantics.ir.types import MemRefType, Type, VectorType
from foldproof.semantics.memory import visible
from foldproof.semantics.memory.cells import stored
from foldproof.semantics.memory.layout import Layout, Located
from foldproof.semantics.memory.views import Buffer, MemRef, strided
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, poison, same_index
from foldproof.semantics.world import ALIASING

WRITABLE = "backs a writable tensor"
"""With the name of a shared buffer, a key of `World.shared`."""


class Memory:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.buffers: dict[str, Buffer] = {}
        self.observed: list[Buffer] = []
        """Those whose contents the caller sees after a return."""
        self.handed: dict[Buffer, dict[object, MemRef]] = {}
        """The views of private buffers that were handed to other code, in the order of first sight."""
        self.changed: set[Buffer] = set()
        self.read_in_loops: set[Buffer] = set()
        self.stack: list[Buffer] = []
        self.watcher: Callable[[MemRef, Index | None, Callable[[Index], Term] | None, bool], None] | None = None
        """Is told of each access: the memref, one index or else a condition on all, and whether it writes."""
        self.overlapping = bool(run.world.picks.get(ALIASING))

    def add(self, buffer: Buffer) -> Buffer:
        self.buffers[buffer.name] = buffer
        self.run.state[buffer.cells] = buffer.initial
        self.run.state[buffer.freed] = self.run.state[buffer.escaped] = Scalar(FALSE)
        return buffer

    def inner_shape(self, element: Type) -> Index:
        if isinstance(element, MemRefType):
            raise Unsupported("a memref of memrefs")
        return shape_of(self.run, element) if isinstance(element, VectorType) else ()

    def allocate(
        self,
        kind: Literal["heap", "stack"],
        element: Type,
        shape: Index,
        layout: Layout | None,
        contents: Shaped | None = None,
    ) -> Buffer:
        run = self.run
        uninitialised = poison(run.width(element))
        contents = contents or Shaped(shape + self.inner_shape(element), lambda _: uninitialised)
        made_by = run.op.results[0].name if run.op.results else run.op.name
        buffer = self.add(
            Buffer(
                f"buffer {len(self.buffers)} ({made_by})",
                kind,
                element,
                shape,
                layout,
                contents,
                private=True,
                born=run.iteration,
            )
        )
        if kind == "stack":
            self.stack.append(buffer)
        return buffer

    def share(self, buffer: Buffer, since: Index = ()) -> None:
        """Let a buffer overlap the shared ones of its element type. Globals never overlap each other.

        `since` is the position of the event that gave the buffer, if one did.
        """
        run = self.run
        buffer.base = run.symbol(f"base of {buffer.name}", run.index_width, since)
        for other in self.buffers.values():
            if (
                other is not buffer
                and other.base is not None
                and (other.element, other.space) == (buffer.element, buffer.space)
            ):
                if other.kind == buffer.kind == "global":
                    for a, b in ((buffer, other), (other, buffer)) if self.overlapping else ():
                        run.assume(t.uge(b.address(_origin_of(b)) - a.address(_origin_of(a)), _extent(a)))
                else:
                    buffer.neighbours.append(other)
                    other.neighbours.append(buffer)
        if self.overlapping:
            buffer.initial = self.unknown_cells(buffer, Origin("", since, bool(since) or run.settings.poison_inputs))
            run.state[buffer.cells] = buffer.initial

    def unknown_cells(self, buffer: Buffer, origin: Origin) -> Shaped:
        """Arbitrary contents, which agree wherever buffers overlap."""
        run, rank = self.run, len(buffer.shape)
        width = run.width(buffer.element)
        if self.overlapping and buffer.base is not None:
            heap = replace(origin, name="memory after an event" if origin.args else "memory").part(buffer.element)
            return Shaped(buffer.initial.shape, lambda at: heap.scalar(run, width, (buffer.address(at), *at[rank:])))
        own = origin.part(buffer.name)
        return Shaped(buffer.initial.shape, lambda at: own.scalar(run, width, at))

    def cells(self, buffer: Buffer) -> Shaped:
        cells = self.run.state.get(buffer.cells, buffer.initial)
        assert isinstance(cells, Shaped)
        return cells

    def flag(self, key: str) -> Term:
        flag = self.run.state.get(key)
        return flag.bits if isinstance(flag, Scalar) else FALSE

    def raise_flag(self, key: str, when: Term) -> None:
        self.run.state[key] = Scalar(self.flag(key) | when)

    def overlaps(self, buffer: Buffer) -> list[Buffer]:
        """The buffers that a change to this one may reach. Asking makes the overlapping case one to be checked."""
        if buffer.neighbours and self.run.world.pick(ALIASING, (0, 1), complete=True):
            return buffer.neighbours
        return []

    def note_read(self, buffer: Buffer) -> None:
        if not self.changed.isdisjoint(buffer.neighbours):
            self.overlaps(buffer)
        if self.run.iteration:
            self.read_in_loops.add(buffer)

    def _written(self, buffer: Buffer) -> list[Buffer]:
        """The other buffers that a write changes.

        If the two programs write just one of some neighbours, and read no other after that, an overlap can change
        nothing that either computes, and needs no check of its own.
        """
        self.touch(buffer)
        if buffer.neighbours:
            self.changed.add(buffer)
            by_either: set[str] = self.run.world.shared.setdefault("written buffers", set())
            by_either.add(buffer.name)
            read_again = self.read_in_loops if self.run.iteration else set()
            if any(other.name in by_either or other in read_again for other in buffer.neighbours):
                self.overlaps(buffer)
        return buffer.neighbours if self.overlapping else []

    def touch(self, buffer: Buffer) -> None:
        """The buffer is written or freed, so it matters which other buffers and tensors it may really be."""
        if self.run.side != SOURCE and (WRITABLE, buffer.name) in self.run.world.shared:
            self.run.doubt_if(TRUE, "bufferization may write to the buffer of a writable tensor")
        escaped = [other for other in self.handed if other.private and other.element == buffer.element]
        foreign = [
            other for other in self.buffers.values() if other.kind == "foreign" and other.element == buffer.element
        ]
        if escaped and foreign and buffer in escaped + foreign and self.run.settings.aliased_inputs:
            self.run.world.bounds["escaped buffers that a call returns"] = 0

    def identity_matters(self, buffer: Buffer) -> None:
        if buffer.doubt:
            self.run.doubt_if(TRUE, buffer.doubt)

    def is_same(self, a: Buffer, b: Buffer) -> Term:
        """Whether two buffers are one allocation."""
        if a.base is None or b.base is None or b not in self.overlaps(a):
            return TRUE if a is b else FALSE
        return t.eq(a.base, b.base)

    def locate(self, buffer: Buffer, address: Term) -> Located:
        return locate(self.run, buffer.shape, strided(buffer.layout), address)

    def store(self, buffer: Buffer, position: Index, value: Scalar) -> None:
        rank = len(buffer.shape)
        self.run.state[buffer.cells] = stored(self.cells(buffer), position, value)
        for other in self._written(buffer):
            address = buffer.address(position)
            if self.run.world.model is not None and address.value is not None and other.base is not None:
                inside, there = self.locate(other, address - other.base)
                if inside is TRUE:
                    self.run.state[other.cells] = stored(self.cells(other), there + position[rank:], value)
                continue

            def hit(at: Index, other: Buffer = other, address: Term = address) -> Term:
                return t.eq(other.address(at), address) & same_index(at[len(other.shape) :], position[rank:])

            self.overwrite(other, hit, lambda _: value)

    def update(self, buffer: Buffer, where: Callable[[Index], Term], element: Callable[[Index], Scalar]) -> None:
        self.overwrite(buffer, where, element)
        for other in self._written(buffer):

            def there(at: Index, other: Buffer = other) -> Located:
                assert buffer.base is not None
                inside, position = self.locate(buffer, other.address(at) - buffer.base)
                return inside, position + at[len(other.shape) :]

            def hit(at: Index, there: Callable[[Index], Located] = there) -> Term:
                inside, position = there(at)
                return inside if inside is FALSE else inside & where(position)

            def value(at: Index, there: Callable[[Index], Located] = there) -> Scalar:
                return element(there(at)[1])

            self.overwrite(other, hit, value)

    def overwrite(self, buffer: Buffer, where: Callable[[Index], Term], element: Callable[[Index], Scalar]) -> None:
        old = self.cells(buffer)
        self.run.state[buffer.cells] = Shaped(
            old.shape, lambda at: either(where(at), lambda: element(at), lambda: old.at(at))
        )

    def identify(self, memref: MemRef) -> Iterator[Scalar | Shaped]:
        return visible.identify(self, memref)

    def hand_over(self, values: Sequence[Value], origin: Origin) -> list[Seen]:
        return visible.hand_over(self, values, origin)

    def at_return(self, values: Sequence[Value]) -> list[Seen]:
        return visible.at_return(self, values)


def memory_of(run: Run) -> Memory:
    if run.memory is None:
        run.memory = Memory(run)
    memory: Memory = run.memory
    return memory


def locate(run: Run, shape: Index, layout: Layout, address: Term) -> Located:
    def unknown(axis: int, args: Index) -> Term:
        return t.symbol(f"axis {axis} of {len(shape)} at an address", address.width, args)

    return layout.locate(shape, address, unknown)


@contextmanager
def stack_scope(run: Run) -> Iterator[None]:
    """What `memref.alloca` allocates in the body dies at its end."""
    depth = len(run.memory.stack) if run.memory else 0
    yield
    while run.memory and len(run.memory.stack) > depth:
        run.memory.raise_flag(run.memory.stack.pop().freed, TRUE)


def _origin_of(buffer: Buffer) -> Index:
    return tuple(t.const(0, size.width) for size in buffer.shape)


def _extent(buffer: Buffer) -> Term:
    return strided(buffer.layout).address([size - 1 for size in buffer.shape]) + 1
