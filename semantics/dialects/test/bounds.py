"""The ops through which MLIR's range analyses are tested."""

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.arith.integers import constant_
from foldproof.semantics.effects import event
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import ShapedType
from foldproof.semantics.registry import elementwise, op, strict
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, count, indices

BOUNDS = ("umin", "umax", "smin", "smax")
MOST_ELEMENTS = 4096


def within(op: Op, bits: Term) -> Term:
    """Bounds on an index are written at 64 bits. A narrower index keeps them as numbers, cut to its own range."""
    umin, umax, smin, smax = (op.integer(name) for name in BOUNDS)
    width = max(bits.width, 64) if str(op.type).rstrip(">").endswith("index") else bits.width
    signed = t.sext(bits, width)
    unsigned_range = t.any_of(t.uge(wide, umin) & t.ule(wide, umax) for wide in (t.zext(bits, width), signed))
    return unsigned_range & t.sge(signed, smin) & t.sle(signed, smax)


op("test.constant")(constant_)


@strict("test.increment")
def increment(run: Run, op: Op, a: Term) -> Term:
    return a + 1


@op("test.with_bounds")
def with_bounds(run: Run, op: Op) -> Value:
    """The op is pure, so equal types and bounds mean the same hidden input."""
    name = f"test.with_bounds {', '.join(f'{bound} = {op.integer(bound)}' for bound in BOUNDS)} : {op.type}"
    width = run.width(op.type)

    def element(index: Index) -> Scalar:
        return Scalar(run.symbol(name, width, index))

    shape = shape_of(run, op.type) if isinstance(op.type, ShapedType) else ()
    if (total := count(shape)) is None or total > MOST_ELEMENTS:
        raise Unsupported(f"test.with_bounds of type {op.type}")
    inside = t.all_of(within(op, element(index).bits) for index in indices(shape))
    if run.side == SOURCE:
        run.assume(inside)
    elif inside not in run.world.premises:  # Only the source may rule inputs out.
        run.doubt_if(~inside, "only the target has this test.with_bounds")
    value = Shaped(shape, element) if isinstance(op.type, ShapedType) else element(())
    run.world.hidden[name] = op.type, value
    return value


@op("test.value_with_bounds")
def value_with_bounds(run: Run, op: Op) -> Value:
    """The op is not pure, so each execution is an event. It gives some index in its range."""
    low, high = op.integer("min"), op.integer("max")
    (value,) = event(run, f"{op.name} {low} {high}", op.name, [], [op.type], foreign=False)
    assert isinstance(value, Scalar)
    return Scalar(t.smax(run.index(low), t.smin(value.bits, run.index(high))))


@elementwise("test.reflect_bounds")
def reflect_bounds(run: Run, op: Op, value: Scalar) -> Scalar:
    """Bounds in the target are a pass's claim, and are checked. Those in the source are stale, and promise nothing."""
    op.ignore(*BOUNDS)
    if run.side != SOURCE and all(name in op.attributes for name in BOUNDS):
        run.ub_if(~value.poison & ~within(op, value.bits), "the value is outside the bounds that the op claims")
    return value
