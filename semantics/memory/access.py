"""Reading and writing through a memref, with the UB that each access can have."""

from collections.abc import Callable, Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.lanes import each_index
from foldproof.semantics.memory.heap import memory_of
from foldproof.semantics.memory.layout import contiguous
from foldproof.semantics.memory.views import MemRef, View
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, in_range, same_index

__all__ = ["MemRef", "load", "may_overlap", "read", "same_cell", "store", "write"]

UNSHOWN = "the access is outside the cells that the argument shows"
Box = tuple[Sequence[Term], Sequence[Term]]


def check_alive(run: Run, memref: MemRef) -> None:
    run.ub_if(memref.poison, "the memref is poison")
    for view in memref.views:
        if (freed := memory_of(run).flag(view.buffer.freed)) is not FALSE:
            run.ub_if(view.when & freed, "the buffer was freed")
        view.buffer.used_as_it_is()


def _check_inside(run: Run, memref: MemRef, where: Callable[[Index], Term], shape: Index) -> None:
    """Only a reinterpreted view can show cells that its buffer lacks."""
    if any(view.may_miss for view in memref.views):
        with each_index(run, shape) as index:
            _check_cell(run, memref, index, where(index))


def _check_cell(run: Run, memref: MemRef, index: Index, when: Term = TRUE) -> None:
    for view in memref.views:
        if view.may_miss:
            missed, buffer = when & view.when & ~view.forward(index)[0], view.buffer
            if buffer.kind not in ("argument", "foreign"):
                run.ub_if(missed, "the access is outside the buffer")
                continue
            run.world.doubtful_ub[UNSHOWN] = "cells beyond an argument's type"
            if buffer.layout != contiguous(buffer.shape, run.index_width):
                run.doubt_if(missed, "the buffer may have a cell that the argument does not show")
            run.ub_if(missed, UNSHOWN)


def _report(
    run: Run, memref: MemRef, index: Index | None, where: Callable[[Index], Term] | None, *, writes: bool
) -> None:
    memory = memory_of(run)
    for view in () if writes else memref.views:
        memory.note_read(view.buffer)
    if memory.watcher:
        memory.watcher(memref, index, where, writes)


def _snapshot(run: Run, memref: MemRef) -> Shaped:
    if not memref.views:
        run.restrict(FALSE)
    return memref.through(memory_of(run).cells)


def read(run: Run, value: Value, where: Callable[[Index], Term] | None = None) -> Shaped:
    """A tensor or vector itself, or what a memref shows now. `where` tells which cells are accessed, if not all."""
    if isinstance(value, Shaped):
        return value
    if not isinstance(value, MemRef):
        raise Unsupported(f"this kind of operand of {run.op.name}")
    check_alive(run, value)
    _check_inside(run, value, where or (lambda _: TRUE), value.full_shape)
    _report(run, value, None, where, writes=False)
    return _snapshot(run, value)


def write(
    run: Run,
    memref: MemRef,
    element: Callable[[Index], Scalar],
    where: Callable[[Index], Term] | None = None,
    box: Box | None = None,
) -> None:
    """Set the cells where a condition holds, within a box of offsets and sizes. Both functions must be pure."""

    def written(index: Index) -> Term:
        inside = TRUE if box is None else in_range([i - start for i, start in zip(index, box[0], strict=False)], box[1])
        return inside if where is None or inside is FALSE else inside & where(index)

    check_alive(run, memref)
    shape = memref.full_shape
    _check_inside(run, memref, written, shape)
    _report(run, memref, None, written, writes=True)
    for view in memref.views:
        if view.buffer.read_only:
            with each_index(run, shape) as index:
                run.ub_if(view.when & written(index), f"{view.buffer.name} may not be written")
        _write_view(run, view, element, written)


def _write_view(run: Run, view: View, element: Callable[[Index], Scalar], written: Callable[[Index], Term]) -> None:
    def where(position: Index) -> Term:
        shown, index = view.backward(position)
        return FALSE if shown is FALSE else view.when & shown & written(index)

    memory_of(run).update(view.buffer, where, lambda at: element(view.backward(at)[1]))


def _check_index(run: Run, memref: MemRef, index: Index) -> None:
    if len(index) != memref.rank:
        raise InputError(f"{run.op.name} needs {memref.rank} indices", run.op.span)
    check_alive(run, memref)
    for axis, (position, size) in enumerate(zip(index, memref.shape, strict=True)):
        if (inside := t.ult(position, size)) is not TRUE:
            run.ub_if(~inside, f"index {axis} is out of bounds")
    _check_cell(run, memref, index if memref.inner is None else _first_lane(run, memref, index))


def load(run: Run, memref: MemRef, index: Sequence[Term]) -> Scalar | Shaped:
    index = tuple(index)
    _check_index(run, memref, index)
    _report(run, memref, index, None, writes=False)
    contents = _snapshot(run, memref)
    if memref.inner is None:
        return contents.at(index)
    return Shaped(memref.inner, lambda inner: contents.at(index + inner))


def store(run: Run, memref: MemRef, index: Sequence[Term], value: Scalar | Shaped) -> None:
    index = tuple(index)
    _check_index(run, memref, index)
    if isinstance(value, Shaped):
        rank = memref.rank
        write(run, memref, lambda at: value.at(at[rank:]), lambda at: same_index(at[:rank], index))
        return
    _report(run, memref, index, None, writes=True)
    memory = memory_of(run)
    for view in memref.views:
        run.ub_if(view.when if view.buffer.read_only else FALSE, f"{view.buffer.name} may not be written")
        position = view.forward(index)[1]
        kept = value if view.when is TRUE else value.choose(view.when, memory.cells(view.buffer).at(position))
        memory.store(view.buffer, position, kept)


def _first_lane(run: Run, memref: MemRef, index: Sequence[Term]) -> Index:
    return (*index, *[run.index(0)] * (len(memref.full_shape) - len(index)))


def may_overlap(a: MemRef, b: MemRef) -> bool:
    return any(x.buffer is y.buffer or x.buffer in y.buffer.neighbours for x in a.views for y in b.views)


def same_cell(run: Run, a: MemRef, index_a: Sequence[Term], b: MemRef, index_b: Sequence[Term]) -> Term:
    result = FALSE
    for x in a.views:
        for y in b.views:
            p, q = x.forward(_first_lane(run, a, index_a))[1], y.forward(_first_lane(run, b, index_b))[1]
            if x.buffer is y.buffer:
                result |= x.when & y.when & same_index(p, q)
            elif y.buffer in x.buffer.neighbours and memory_of(run).overlaps(x.buffer):
                result |= x.when & y.when & t.eq(x.buffer.address(p), y.buffer.address(q))
    return result
