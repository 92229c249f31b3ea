"""Tests on shapes, and the witnesses that record them."""

from collections.abc import Callable, Sequence
from itertools import combinations

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.shape.values import Shape, exists
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Scalar, Value

terminator("shape.assuming_yield")


def _any_pair(run: Run, shapes: Sequence[Shape], test: Callable[[Run, Shape, Shape], Term]) -> Scalar:
    """A test that no single shape can fail is never poison."""
    poison = t.any_of(shape.is_poison(run) for shape in shapes) if len(shapes) > 1 else FALSE
    return Scalar(t.any_of(test(run, a, b) for a, b in combinations(shapes, 2)), poison)


def _unequal(run: Run, a: Shape, b: Shape) -> Term:
    extents = exists(run, t.umin(a.rank, b.rank), lambda axis: t.ne(a.extent(axis).bits, b.extent(axis).bits))
    return t.ne(a.error, b.error) | t.ne(a.rank, b.rank) | extents


def _clash(run: Run, a: Shape, b: Shape) -> Term:
    def at(number: Term) -> Term:
        x, y = a.from_end(number).bits, b.from_end(number).bits
        return t.ne(x, y) & t.ne(x, 1) & t.ne(y, 1)

    return a.error | b.error | exists(run, t.umin(a.rank, b.rank), at)


def differ(run: Run, shapes: Sequence[Shape]) -> Scalar:
    return _any_pair(run, shapes, _unequal)


def conflict(run: Run, shapes: Sequence[Shape]) -> Scalar:
    """Whether shapes cannot be broadcast together."""
    return _any_pair(run, shapes, _clash)


def _holds(run: Run, op: Op, values: Sequence[Value]) -> Scalar:
    test = differ if op.name.endswith("eq") else conflict
    fails = test(run, list(map(Shape.of, dict.fromkeys(values))))
    return Scalar(~fails.bits, fails.poison)


def _require(run: Run, condition: Value, message: str) -> Scalar:
    run.abort_if(~run.defined(condition, "the condition"), message)
    return Scalar(TRUE)


@op("shape.shape_eq", "shape.is_broadcastable")
def test(run: Run, op: Op, *values: Value) -> Scalar:
    return _holds(run, op, values)


@op("shape.cstr_eq", "shape.cstr_broadcastable")
def constrain(run: Run, op: Op, *values: Value) -> Scalar:
    """The messages are those of the asserts that these ops are lowered to."""
    message = "required equal shapes" if op.name == "shape.cstr_eq" else "required broadcastable shapes"
    return _require(run, _holds(run, op, values), message)


@op("shape.cstr_require")
def require(run: Run, op: Op, condition: Value) -> Scalar:
    return _require(run, condition, op.string("msg") or "")


@op("shape.const_witness")
def const_witness(_: Run, op: Op) -> Scalar:
    return Scalar(TRUE if op.has("passing") else FALSE)


@op("shape.assuming_all")
def assuming_all(_: Run, __: Op, *witnesses: Scalar) -> Scalar:
    return Scalar(t.all_of(witness.bits for witness in witnesses), t.any_of(witness.poison for witness in witnesses))


@op("shape.assuming")
def assuming(run: Run, op: Op, witness: Value) -> list[Value]:
    _require(run, witness, "the witness is false")
    return run.region(op.regions[0])
