"""What other code can see of memory: at a call, and after a return.

Addresses are not visible. A shared buffer is known by its name, and a private one by the order in which it is handed
over.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from zlib import crc32

from foldproof.semantics import terms as t
from foldproof.semantics.effects import Seen
from foldproof.semantics.inputs import Origin
from foldproof.semantics.memory.views import Buffer, MemRef, View, whole
from foldproof.semantics.sizes import product
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Value

if TYPE_CHECKING:
    from foldproof.semantics.memory.heap import Memory


def identify(memory: Memory, memref: MemRef) -> Iterator[Scalar]:
    """Which cells a memref shows: its sizes, its buffer if that is shared, and where in that it lies."""
    width = memory.run.index_width
    zero = t.const(0, width)
    shared = t.any_of(view.when for view in memref.views if not view.buffer.private)
    name = zero
    for view in memref.views:
        if not view.buffer.private:
            name = t.ite(view.when, t.const(crc32(view.buffer.name.encode()) | 1, width), name)
    filled = shared & t.all_of(t.ne(size, 0) for size in memref.shape)
    place = [zero] * (memref.rank + 1)
    if layout := memref.layout:
        steps = (
            t.ite(filled & t.ugt(size, 1), stride, zero)
            for size, stride in zip(memref.shape, layout.strides, strict=True)
        )
        place = [t.ite(filled, layout.offset, zero), *steps]
    for part in (t.const(memref.rank, width), *memref.shape, name, *place):
        yield Scalar(part, memref.poison)


def _private_views(memref: MemRef) -> Iterator[tuple[View, MemRef]]:
    for view in memref.views:
        if view.buffer.private:
            yield view, memref.like([replace(view, when=TRUE)], memref.shape, memref.layout)


def _handed(memory: Memory, values: Sequence[Value], noun: str) -> list[Seen]:
    """The contents of the private buffers among some values, and which of those values share one."""
    seen = []
    memrefs = [(number, value) for number, value in enumerate(values) if isinstance(value, MemRef)]
    for count, (number, memref) in enumerate(memrefs):
        views = [view for view in memref.views if view.buffer.private]
        alive = ~memref.poison & t.any_of(view.when & ~memory.flag(view.buffer.freed) for view in views)
        if alive is FALSE:
            continue
        for view in views:
            memory.identity_matters(view.buffer)
            view.buffer.used_as_it_is()
        contents = memref.through(memory.cells)
        seen.append(Seen(f"{noun} {number}'s buffer", views[0].buffer.element, contents, alive))
        for earlier, other in memrefs[:count]:
            same = t.any_of(a.when & b.when for a in views for b in other.views if a.buffer is b.buffer)
            seen.append(Seen(f"whether {noun}s {earlier} and {number} share a buffer", None, Scalar(same), alive))
            if same is not FALSE and memref.layout and other.layout:
                apart = Scalar(memref.layout.offset - other.layout.offset)
                seen.append(Seen(f"the distance between {noun}s {earlier} and {number}", None, apart, alive & same))
    return seen


def _shared(memory: Memory, buffers: Sequence[Buffer]) -> list[Seen]:
    seen = []
    for buffer in buffers:
        freed = memory.flag(buffer.freed)
        seen.append(Seen(f"whether {buffer.name} is freed", None, Scalar(freed)))
        seen.append(Seen(f"the memory of {buffer.name}", buffer.element, memory.cells(buffer), ~freed))
    return seen


def at_return(memory: Memory, values: Sequence[Value]) -> list[Seen]:
    while memory.stack:
        memory.raise_flag(memory.stack.pop().freed, TRUE)
    return _handed(memory, values, "result") + _shared(memory, memory.observed)


def hand_over(memory: Memory, values: Sequence[Value], origin: Origin) -> list[Seen]:
    """What foreign code sees when it is given these values. Afterwards, all that it could reach is unknown."""
    run = memory.run
    seen = _handed(memory, values, "argument")
    passed = {view.buffer for value in values if isinstance(value, MemRef) for view in value.views}
    earlier = _escaped(memory)
    for number, (when, memref) in enumerate(earlier):
        element = memref.views[0].buffer.element
        seen.append(Seen(f"escaped buffer {number}", element, memref.through(memory.cells), when))
    reachable = [
        buffer
        for buffer in memory.buffers.values()
        if not buffer.private
        and not buffer.read_only
        and (not buffer.unique or buffer in passed or buffer in memory.handed)
    ]
    seen += _shared(memory, reachable)
    for buffer in reachable:
        memory.overlaps(buffer)
        memory.handed.setdefault(buffer, {})
        run.state[buffer.cells] = memory.unknown_cells(buffer, origin)
    for number, value in enumerate(values):
        for view, memref in _private_views(value) if isinstance(value, MemRef) else ():
            if product(run, memref.shape)[0] is not product(run, view.buffer.shape)[0]:
                memref = whole(view.buffer)
                seen.append(
                    Seen(
                        f"all of argument {number}'s buffer", view.buffer.element, memory.cells(view.buffer), view.when
                    )
                )
            memory.handed.setdefault(view.buffer, {}).setdefault((memref.shape, memref.layout), memref)
            memory.raise_flag(view.buffer.escaped, view.when)
    for number, (when, memref) in enumerate(_escaped(memory)):
        if not memref.views[0].buffer.read_only:
            _scramble(memory, when, memref, origin.part(f"escaped {number}"))
    return seen


def _escaped(memory: Memory) -> list[tuple[Term, MemRef]]:
    """The views of private buffers that foreign code may still hold."""
    for buffer in memory.buffers.values():
        if buffer.private and memory.flag(buffer.escaped) is not FALSE and not memory.handed.get(buffer):
            memory.handed[buffer] = {None: whole(buffer)}
    return [
        (when, memref)
        for buffer, memrefs in memory.handed.items()
        if buffer.private and (when := memory.flag(buffer.escaped) & ~memory.flag(buffer.freed)) is not FALSE
        for memref in memrefs.values()
    ]


def _scramble(memory: Memory, when: Term, memref: MemRef, origin: Origin) -> None:
    (view,) = memref.views
    run = memory.run
    width = run.width(view.buffer.element)
    origin = origin.part(f"{view.buffer.element} of rank {memref.rank}")

    def element(at: Index) -> Scalar:
        return origin.scalar(run, width, view.backward(at)[1])

    memory.overwrite(view.buffer, lambda at: when & view.backward(at)[0], element)
