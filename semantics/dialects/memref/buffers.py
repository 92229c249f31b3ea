"""memref: allocation, globals, loads, stores, copies and atomics."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import Origin, shape_of, values_of, within_limit
from foldproof.semantics.ir.attributes import IntAttr, SymbolRef
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType, Type
from foldproof.semantics.lanes import each_index
from foldproof.semantics.memory import access
from foldproof.semantics.memory.boundary import global_buffer, layout_of, unknown_memref
from foldproof.semantics.memory.heap import memory_of, stack_scope
from foldproof.semantics.memory.views import MemRef, strided, whole
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import not_negative, product
from foldproof.semantics.terms import FALSE, TRUE
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, poison, same_index

values_of("memref")(unknown_memref)
terminator("memref.alloca_scope.return", "memref.atomic_yield")

ATOMIC_KINDS = (
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui",
    "minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori",
)  # fmt: skip
"""The arith op of each `AtomicRMWKind`, by its number."""


def memref_type(type: Type, op: Op) -> MemRefType:
    if not isinstance(type, MemRefType):
        raise Unsupported(f"{op.name} of the type {type}")
    return type


def index_of(run: Run, values: Sequence[Value]) -> Index:
    return tuple([run.defined(value, "an index") for value in values])


def sizes_of(run: Run, values: Sequence[Value]) -> Index:
    return not_negative(run, [run.defined(value, "a size") for value in values])


def fresh(run: Run, op: Op, shape: Index, contents: Shaped | None = None) -> MemRef:
    """A new buffer of the op's result type."""
    type = memref_type(op.type, op)
    op.ignore("alignment")
    within_limit(run, shape)
    memory = memory_of(run)
    layout = layout_of(run, type, shape, Origin(f"layout {len(memory.buffers)} of the {run.side}"))
    on_stack = op.name == "memref.alloca"
    return whole(memory.allocate("stack" if on_stack else "heap", type.element, shape, layout, contents))


@op("memref.alloc", "memref.alloca")
def alloc(run: Run, op: Op, *operands: Value) -> MemRef:
    sizes, symbols = op.segments(operands)
    memref = fresh(run, op, shape_of(run, op.type, sizes_of(run, sizes)))
    if symbols:
        memref.layout = memref.views[0].buffer.layout = None
    return memref


@op("memref.alloca_scope", forwards=True)
def alloca_scope(run: Run, op: Op) -> list[Value]:
    with stack_scope(run):
        return run.region(op.regions[0])


@op("memref.dealloc")
def dealloc(run: Run, op: Op, memref: MemRef) -> None:
    free(run, memref)


def free(run: Run, memref: MemRef, when: t.Term = TRUE) -> None:
    memory = memory_of(run)
    run.ub_if(when & memref.poison, "the memref is poison")
    if memory.watcher:
        memory.watcher(memref, None, lambda _: when, True)
    for view in memref.views:
        buffer, view = view.buffer, replace(view, when=when & view.when)
        run.ub_if(view.when & memory.flag(buffer.freed), "the buffer was already freed")
        run.ub_if(view.when if buffer.kind in ("stack", "global") else FALSE, "the buffer is not on the heap")
        partial = t.ne(product(run, memref.shape)[0], product(run, buffer.shape)[0])
        if view.may_miss:  # A base buffer, which has rank 0, stands for all of it.
            partial = t.ne(strided(memref.layout).offset, 0) | (partial if memref.rank else FALSE)
        run.ub_if(view.when & partial, "only part of the buffer is freed")
        memory.touch(buffer)
        memory.identity_matters(buffer)
        memory.raise_flag(buffer.freed, view.when)
        for other in memory.overlaps(buffer):
            memory.raise_flag(other.freed, view.when & memory.is_same(buffer, other))


@op("memref.realloc")
def realloc(run: Run, op: Op, old: MemRef, *size: Value) -> MemRef:
    """The old memref may not be used again, whether or not the buffer moved."""
    kept = access.read(run, old)
    shape = shape_of(run, op.type, sizes_of(run, size))
    beyond = poison(run.width(op.type.element if isinstance(op.type, MemRefType) else op.type))
    free(run, old)
    contents = Shaped(
        shape + kept.shape[1:], lambda at: either(t.ult(at[0], old.shape[0]), lambda: kept.at(at), lambda: beyond)
    )
    return fresh(run, op, shape, contents)


@op("memref.get_global")
def get_global(run: Run, op: Op) -> MemRef:
    name = op.need("name", SymbolRef)
    found = run.scope.resolve(name)
    if found is None or found[0].name != "memref.global":
        raise InputError(f"there is no global @{name.path[-1]}", op.span)
    if "constant" not in found[0].attributes and f"@{name.path[-1]}" not in memory_of(run).buffers:
        raise Unsupported(f"the mutable global @{name.path[-1]}, which the two programs do not declare alike")
    return whole(global_buffer(run, found[0]))


@op("memref.load")
def load(run: Run, op: Op, memref: MemRef, *index: Value) -> Value:
    hints(op)
    return access.load(run, memref, index_of(run, index))


@op("memref.store")
def store(run: Run, op: Op, value: Scalar | Shaped, memref: MemRef, *index: Value) -> None:
    hints(op)
    access.store(run, memref, index_of(run, index), value)


def hints(op: Op) -> None:
    """Addresses are not modelled, so an access is taken to be aligned."""
    op.ignore("nontemporal", "alignment")


@op("memref.prefetch")
def prefetch(run: Run, op: Op, *operands: Value) -> None:
    op.ignore("isDataCache", "isWrite", "localityHint")


@op("memref.copy")
def copy(run: Run, op: Op, source: MemRef, target: MemRef) -> None:
    copy_into(run, access.read(run, source), target)
    if access.may_overlap(source, target) and source.rank == target.rank:
        with each_index(run, source.shape) as a, each_index(run, source.shape) as b:
            overlap = access.same_cell(run, source, a, target, b) & ~same_index(a, b)
            run.ub_if(overlap, "the two sides of the copy overlap in part")


def copy_into(run: Run, contents: Shaped, target: MemRef) -> None:
    if contents.rank != len(target.full_shape):
        run.ub_if(TRUE, "the two sides of the copy have different ranks")
        return
    unequal = contents.invalid | ~same_index(contents.shape[: target.rank], target.shape)
    run.ub_if(unequal, "the two sides of the copy have different sizes")
    access.write(run, target, contents.at)


@op("memref.atomic_rmw")
def atomic_rmw(run: Run, op: Op, value: Scalar, memref: MemRef, *index: Value) -> Value:
    """Gives the value that the cell held, as its lowering to `llvm.atomicrmw` does."""
    position = index_of(run, index)
    old = access.load(run, memref, position)
    kind = ATOMIC_KINDS[op.need("kind", IntAttr).value]
    new = value if kind == "assign" else run.apply(f"arith.{kind}", [old, value], [op.type] * 2, op.type)
    access.store(run, memref, position, new)
    return old


@op("memref.generic_atomic_rmw")
def generic_atomic_rmw(run: Run, op: Op, memref: MemRef, *index: Value) -> Value:
    position = index_of(run, index)
    old = access.load(run, memref, position)
    (new,) = run.region(op.regions[0], [old])
    assert isinstance(new, Scalar)
    access.store(run, memref, position, new)
    return old
