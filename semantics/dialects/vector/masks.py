"""Making masks, and `vector.mask`."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import shape_of, vscale
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import VectorType
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either

MASKABLE = {
    "vector.contract", "vector.gather", "vector.multi_reduction", "vector.outerproduct", "vector.reduction",
    "vector.transfer_read", "vector.transfer_write",
}  # fmt: skip
"""Each asks `enclosing` for its mask."""

terminator("vector.yield")


def _box(run: Run, op: Op, bounds: Sequence[Term], poison: Term) -> Shaped:
    """The lanes below signed bounds. A 0-D mask has a bound too, for its one lane."""
    shape, zero = shape_of(run, op.type), run.index(0)
    if len(bounds) != max(len(shape), 1):
        raise InputError(f"{op.name} needs one bound for each axis", op.span)

    def element(index: Index) -> Scalar:
        return Scalar(t.all_of(map(t.slt, index or (zero,), bounds)), poison)

    mask = Shaped(shape, element)
    if shape:
        run.world.shared["bounds", mask] = tuple(bounds), poison
    return mask


def bounds_of(run: Run, mask: Shaped) -> tuple[Index, Term] | None:
    """For a mask that was made from bounds: those bounds, and when the mask is poison."""
    return run.world.shared.get(("bounds", mask))


@op("vector.create_mask")
def create_mask(run: Run, op: Op, *bounds: Scalar) -> Value:
    return _box(run, op, [bound.bits for bound in bounds], t.any_of(bound.poison for bound in bounds))


@op("vector.constant_mask")
def constant_mask(run: Run, op: Op) -> Value:
    scalable = op.type.scalable if isinstance(op.type, VectorType) else ()
    sizes = map(run.index, op.integers("mask_dim_sizes"))
    return _box(run, op, [size * vscale(run) if axis in scalable else size for axis, size in enumerate(sizes)], FALSE)


def enclosing(run: Run, op: Op) -> tuple[Shaped | None, Shaped | None]:
    """The mask and the passthru of the `vector.mask` around an op."""
    found: tuple[Shaped | None, Shaped | None] = run.world.shared.get(("mask", op), (None, None))
    return found


def selected(mask: Scalar, on: Scalar, off: Scalar) -> Scalar:
    return either(mask.bits, lambda: on, lambda: off).poisoned(mask.poison)


@op("vector.mask")
def mask_(run: Run, op: Op, mask: Shaped, passthru: Shaped | None = None) -> Sequence[Value]:
    *masked, _ = op.regions[0].blocks[0].ops
    if not masked:
        values = run.region(op.regions[0])
        if passthru is None:
            return values
        return [run.apply("arith.select", [mask, *values, passthru], [op.operands[0].type, op.type, op.type], op.type)]
    if len(masked) > 1 or masked[0].name not in MASKABLE:
        raise Unsupported(f"{masked[-1].name} under {op.name}")
    if passthru and masked[0].name not in ("vector.transfer_read", "vector.gather"):
        raise Unsupported(f"a passthru for {masked[0].name}")
    run.world.shared["mask", masked[0]] = mask, passthru
    return run.region(op.regions[0])
