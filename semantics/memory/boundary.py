"""Buffers that come from outside a function: arguments, globals and what calls return."""

from __future__ import annotations

from foldproof.semantics import terms as t
from foldproof.semantics.boundary import NOALIAS, attributes_of
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import Origin, constant, too_large
from foldproof.semantics.ir.attributes import Attribute, StridedLayout, TypeAttr, UnitAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType, TensorType, Type
from foldproof.semantics.memory import access
from foldproof.semantics.memory.heap import memory_of
from foldproof.semantics.memory.layout import Layout, contiguous, declared, is_identity
from foldproof.semantics.memory.views import Buffer, MemRef, whole
from foldproof.semantics.program import Scope, symbol_name
from foldproof.semantics.run import Run
from foldproof.semantics.terms import TRUE
from foldproof.semantics.values import Index, Shaped, Value, count


def layout_of(run: Run, type: MemRefType, shape: Index, origin: Origin) -> Layout | None:
    """The layout of a buffer of this type. What the type leaves open is an input."""
    width = run.index_width
    if type.shape is not None and is_identity(type):
        return contiguous(shape, width)
    known = StridedLayout((None,) * len(shape), None) if type.shape is None else declared(type)
    if known is None:
        return None

    def part(name: str, value: int | None) -> t.Term:
        return run.symbol(f"{origin.name}.{name}", width, origin.args) if value is None else run.index(value)

    layout = Layout(part("offset", known.offset), tuple(part(f"stride{i}", s) for i, s in enumerate(known.strides)))
    if run.world.model is not None and count(shape) is not None and layout.nesting(shape) is None:
        layout = _without_overlap(run, layout, known, shape)
    if None in (known.offset, *known.strides):
        run.world.costly_premises[_fits(layout, shape)] = None
        run.world.wishes.append(
            t.all_of(t.ult(part, 1 << 12) for part in (layout.offset, *(s - 1 for s in layout.strides)))
        )
    return layout


def _fits(layout: Layout, shape: Index) -> t.Term:
    """Like any buffer, the one behind a layout has fewer than 2^(N-2) cells, and none before its start."""
    limit = 1 << (layout.offset.width - 2)
    first, last, fits = layout.offset, layout.offset, t.ult(layout.offset, limit)
    for size, stride in zip(shape, layout.strides, strict=True):
        backward = t.slt(stride, 0)
        step = t.ite(backward, -stride, stride)
        span = t.ite(t.eq(size, 0), size, size - 1) * step
        first, last = t.ite(backward, first - span, first), t.ite(backward, last, last + span)
        fits &= ~too_large([size, step]) & t.ult(first, limit) & t.ult(last, limit) & (t.ne(stride, 0) | t.ule(size, 1))
    return fits


def _without_overlap(run: Run, layout: Layout, known: StridedLayout, shape: Index) -> Layout:
    """A replay needs a real input, and MLIR forbids a layout that maps two indices to one cell."""
    strides = list(layout.strides)
    span = sum(abs(stride) * size.data for stride, size in zip(known.strides, shape, strict=True) if stride) or 1
    for axis in reversed(range(len(shape))):
        if known.strides[axis] is None:
            strides[axis] = run.index(span)
            span *= shape[axis].data or 1
    layout = Layout(layout.offset, tuple(strides))
    if count(shape) and layout.nesting(shape) is None:
        run.doubt_if(TRUE, "the counterexample has a memref whose cells may overlap each other")
    return layout


def unknown_memref(run: Run, type: MemRefType, origin: Origin) -> MemRef:
    memory = memory_of(run)
    if origin.is_poison:
        shape = [run.index(size or 0) for size in type.shape or ()]
        return MemRef([], shape, contiguous(shape, run.index_width), TRUE, memory.inner_shape(type.element) or None)
    sizes = origin.sizes(run, type)
    width = run.width(type.element)
    cells = Shaped(sizes + memory.inner_shape(type.element), lambda index: origin.scalar(run, width, index))
    layout = layout_of(run, type, sizes, origin)
    if origin.argument is None:
        number = sum(buffer.kind == "foreign" for buffer in memory.buffers.values())
        buffer = memory.add(
            Buffer(f"foreign buffer {number}", "foreign", type.element, sizes, layout, cells, space=type.space)
        )
        memory.observed.append(buffer)
        if run.settings.aliased_inputs and layout:
            memory.share(buffer, origin.args)
        return whole(buffer)
    source, *others = run.world.functions
    unique = NOALIAS in attributes_of(source.op, "arg_attrs", origin.argument)
    if not unique and any(NOALIAS in attributes_of(other.op, "arg_attrs", origin.argument) for other in others):
        raise Unsupported("an argument that gains llvm.noalias")
    name = source.arguments[origin.argument].name
    buffer = memory.add(Buffer(name, "argument", type.element, sizes, layout, cells, unique=unique, space=type.space))
    memory.observed.append(buffer)
    if run.settings.aliased_inputs and not unique:
        memory.share(buffer)
    if run.world.model is not None:
        _remark(run, buffer, type)
    return whole(buffer)


def _remark(run: Run, buffer: Buffer, type: MemRefType) -> None:
    layout, remarks = buffer.layout, run.world.remarks
    if layout and not (type.shape is not None and is_identity(type)):
        remarks[f"layout of {buffer.name}"] = (
            f"strides {[s.signed for s in layout.strides]}, offset {layout.offset.signed}"
        )
    if not layout or not memory_of(run).overlapping or count(buffer.shape) == 0:
        return
    for other in buffer.neighbours:
        if count(other.shape) != 0:
            (start, end), (other_start, other_end) = _ends(buffer), _ends(other)
            distance = (start - other_start).signed or 0
            if -((end - start).signed or 0) <= distance <= ((other_end - other_start).signed or 0):
                remarks[f"{buffer.name} aliases {other.name}"] = f"starting {distance} elements after it"


def _ends(buffer: Buffer) -> tuple[t.Term, t.Term]:
    return buffer.address([size * 0 for size in buffer.shape]), buffer.address([size - 1 for size in buffer.shape])


def add_mutable_globals(run: Run, scope: Scope) -> None:
    """Any call may touch these, so they exist from the start. A private one may be in one program only."""
    for definition in scope.globals:
        if "constant" in definition.attributes:
            continue
        twins = [function.scope.symbols.get(symbol_name(definition) or "") for function in run.world.functions]
        if all(twin and _kind_of(twin) == _kind_of(definition) for twin in twins):
            buffer = global_buffer(run, definition)
            buffer.private = False
            memory_of(run).observed.append(buffer)
            if run.settings.aliased_inputs:
                memory_of(run).share(buffer)
            run.world.hidden.setdefault(buffer.name, (TensorType(None, buffer.element), buffer.initial))
        elif None in twins and definition.string("sym_visibility") == "private":
            global_buffer(run, definition)


def _kind_of(definition: Op) -> tuple[object, bool]:
    return definition.attributes.get("type"), "constant" in definition.attributes


def global_buffer(run: Run, definition: Op) -> Buffer:
    memory, name = memory_of(run), f"@{symbol_name(definition)}"
    if name in memory.buffers:
        return memory.buffers[name]
    type = definition.need("type", TypeAttr).type
    if not isinstance(type, MemRefType):
        raise InputError(f"{name} must have a memref type", definition.span)
    origin = Origin(f"global {name} : {type}", may_be_poison=run.settings.poison_inputs)
    shape = origin.sizes(run, type)
    read_only, value = definition.has("constant"), definition.get("initial_value", Attribute)
    width = run.width(type.element)
    cells: Value = Shaped(shape + memory.inner_shape(type.element), lambda index: origin.scalar(run, width, index))
    runs_alone = len(run.world.functions) == 1
    if (read_only or runs_alone) and value is not None and not isinstance(value, UnitAttr):
        cells = constant(run, value, TensorType(type.shape, type.element))
    assert isinstance(cells, Shaped)
    layout = layout_of(run, type, shape, origin)
    return memory.add(
        Buffer(name, "global", type.element, shape, layout, cells, read_only=read_only, private=True, space=type.space)
    )


def convert_buffer(run: Run, value: Value, old: Type, new: Type, *, writable: bool = True) -> Value:
    """The relation between the two sides of a signature in which a memref replaced a tensor or another memref."""
    if isinstance(old, TensorType | MemRefType) and isinstance(new, TensorType | MemRefType):
        if (old.shape, old.element) == (new.shape, new.element) and isinstance(new, TensorType):
            return access.read(run, value)
        if (old.shape, old.element) == (new.shape, new.element) and isinstance(value, Shaped):
            assert isinstance(new, MemRefType)
            run.world.assumptions[CALLER] = None
            buffer = buffer_of(run, value, new)
            buffer.kind, buffer.read_only = "argument", not writable
            return whole(buffer)
    raise Unsupported(f"a change of type from {old} to {new}")


CALLER = "the caller passes each tensor in a buffer of its own, and does not read that buffer afterwards"


def buffer_of(run: Run, tensor: Shaped, type: MemRefType) -> Buffer:
    """A fresh buffer with a tensor's contents."""
    run.ub_if(tensor.invalid, "the tensor's sizes are poison")
    memory = memory_of(run)
    layout = layout_of(run, type, tensor.shape, Origin(f"layout {len(memory.buffers)} of the {run.side}"))
    return memory.allocate("heap", type.element, tensor.shape, layout, Shaped(tensor.shape, tensor.at))
