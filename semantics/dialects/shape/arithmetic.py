"""Computing with sizes and shapes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import nth
from foldproof.semantics.dialects.shape.constraints import conflict, differ
from foldproof.semantics.dialects.shape.values import Shape, Size, is_size
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import INDEX, OtherType, ShapedType
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import total
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either

terminator("shape.yield")


def _listed(run: Run, extents: Sequence[Scalar]) -> Shape:
    return Shape(run.index(len(extents)), lambda axis: nth(axis, extents or [Scalar(axis)]))


def _failing(operands: Sequence[Size | Shape], fails: Term = FALSE, poison: Term = FALSE) -> tuple[Term, Term]:
    """When a result is an error, and when it is poison."""
    return t.any_of(x.error for x in operands) | fails, t.any_of(x.poison for x in operands) | poison


def _shape_of(run: Run, op: Op, value: Value) -> Shape:
    shape = getattr(value, "shape", None)
    if shape is None or not isinstance(op.operands[0].type, ShapedType):
        raise Unsupported(f"{op.name} on {op.operands[0].type}")
    return _listed(run, list(map(Scalar, shape)))


@op("shape.const_size")
def const_size(run: Run, op: Op) -> Value:
    return Size(run.index(op.integer("value"))).as_type(run, op.type)


@op("shape.const_shape")
def const_shape(run: Run, op: Op) -> Value:
    return _listed(run, [Scalar(run.index(extent)) for extent in op.integers("shape")]).as_type(run, op.type)


@op("shape.shape_of")
def shape_of(run: Run, op: Op, value: Value) -> Value:
    return _shape_of(run, op, value).as_type(run, op.type)


@op("shape.from_extents")
def from_extents(run: Run, op: Op, *values: Value) -> Value:
    sizes = list(map(Size.of, values))
    shape = _listed(run, [Scalar(size.bits) for size in sizes])
    return Shape(shape.rank, shape.extent, *_failing(sizes)).as_type(run, op.type)


@op("shape.from_extent_tensor", "shape.to_extent_tensor")
def convert_shape(run: Run, op: Op, value: Value) -> Value:
    return Shape.of(value).as_type(run, op.type)


@op("shape.size_to_index")
def size_to_index(run: Run, op: Op, value: Value) -> Value:
    return Size.of(value).as_type(run, op.type)


@op("shape.index_to_size")
def index_to_size(run: Run, op: Op, value: Scalar) -> Value:
    run.mismatch_if(value.poison | t.slt(value.bits, 0), "the index is negative")
    return Size.of(value).as_type(run, op.type)


@op("shape.add", "shape.mul")
def add_or_multiply(run: Run, op: Op, left: Value, right: Value) -> Value:
    a, b = Size.of(left), Size.of(right)
    return Size(a.bits + b.bits if op.name == "shape.add" else a.bits * b.bits, *_failing([a, b])).as_type(run, op.type)


@op("shape.div")
def divide(run: Run, op: Op, left: Value, right: Value) -> Value:
    a, b = Size.of(left), Size.of(right)
    error, poison = _failing([a, b])
    operands = [Scalar(a.bits, a.poison), Scalar(t.ite(error, run.index(1), b.bits), b.poison)]
    return Size(run.apply("arith.floordivsi", operands, [INDEX, INDEX], INDEX).bits, error, poison).as_type(
        run, op.type
    )


@op("shape.rank")
def rank(run: Run, op: Op, value: Value) -> Value:
    shape = Shape.of(value)
    return Size(shape.rank, shape.error, shape.poison).as_type(run, op.type)


@op("shape.get_extent", "shape.dim")
def get_extent(run: Run, op: Op, value: Value, position: Value) -> Value:
    shape, axis = _shape_of(run, op, value) if op.name == "shape.dim" else Shape.of(value), Size.of(position)
    error, poison = _failing([shape, axis], t.uge(axis.bits, shape.rank))
    extent = shape.extent(axis.bits)
    if isinstance(op.type, OtherType):
        return Size(extent.bits, error, poison | ~error & extent.poison).as_type(run, op.type)
    return Size(extent.bits, error, poison).as_type(run, op.type).poisoned(extent.poison)


@op("shape.num_elements")
def num_elements(run: Run, op: Op, value: Value) -> Value:
    shape = Shape.of(value)

    def step(axis: Index, state: list[Scalar]) -> list[Scalar]:
        extent = shape.extent(axis[0])
        return [Scalar(extent.bits * state[0].bits, extent.poison | state[0].poison)]

    (result,) = reduce(run, [shape.rank], [Scalar(run.index(1), shape.poison)], step)
    return Size(result.bits, shape.error, result.poison).as_type(run, op.type)


@op("shape.reduce")
def reduce_extents(run: Run, op: Op, value: Value, *initial: Value) -> list[Value]:
    shape, types = Shape.of(value), [argument.type for argument in op.regions[0].blocks[0].arguments]

    def flat(values: Sequence[Value]) -> list[Scalar]:
        leaves = [leaf for value in values for leaf in value.observe(run)]
        if any(isinstance(leaf, Shaped) for leaf in leaves):
            raise Unsupported(f"{op.name} that carries a shape")
        return [leaf for leaf in leaves if isinstance(leaf, Scalar)]

    def nested(leaves: Sequence[Scalar]) -> list[Value]:
        remaining = iter(leaves)
        return [value.map(lambda _: next(remaining)) for value in initial]

    def step(axis: Index, state: list[Scalar]) -> list[Scalar]:
        extent = Size.of(shape.extent(axis[0])).as_type(run, types[1])
        return flat(run.region(op.regions[0], [Scalar(axis[0]), extent, *nested(state)]))

    results = nested(reduce(run, [shape.rank], flat(initial), step))
    for number, result in enumerate(op.results):
        if is_size(result.type):
            size = Size.of(results[number])
            results[number] = Size(size.bits, *_failing([size, shape])).as_type(run, result.type)
        else:
            Size(shape.rank, shape.error, shape.poison).as_type(run, INDEX)
    return [result.poisoned(shape.poison) for result in results]


@op("shape.concat")
def concat(run: Run, op: Op, left: Value, right: Value) -> Value:
    a, b = Shape.of(left), Shape.of(right)

    def extent(axis: Term) -> Scalar:
        return either(t.ult(axis, a.rank), lambda: a.extent(axis), lambda: b.extent(axis - a.rank))

    return Shape(total(run, [a.rank, b.rank]), extent, *_failing([a, b])).as_type(run, op.type)


@op("shape.split_at")
def split_at(run: Run, op: Op, value: Value, position: Value) -> list[Value]:
    shape, given = Shape.of(value), Size.of(position)
    cut = t.ite(t.slt(given.bits, 0), given.bits + shape.rank, given.bits)
    failing = _failing([shape, given], t.ugt(cut, shape.rank))
    parts = Shape(cut, shape.extent, *failing), Shape(shape.rank - cut, lambda axis: shape.extent(axis + cut), *failing)
    return [part.as_type(run, result.type) for part, result in zip(parts, op.results, strict=True)]


@op("shape.broadcast")
def broadcast(run: Run, op: Op, *values: Value) -> Value:
    op.ignore("error")
    shapes, rank, one = list(map(Shape.of, dict.fromkeys(values))), run.index(0), Scalar(run.index(1))
    for shape in shapes:
        rank = t.umax(rank, shape.rank)

    def extent(axis: Term) -> Scalar:
        number, result = rank - 1 - axis, one
        for shape in shapes:
            own = shape.from_end(number).choose(t.ult(number, shape.rank), one)
            result = Scalar(t.ite(t.eq(own.bits, 1), result.bits, own.bits), own.poison | result.poison)
        return result

    clash = conflict(run, shapes)
    return Shape(rank, extent, *_failing(shapes, clash.bits, clash.poison)).as_type(run, op.type)


def _pointwise(run: Run, op: Op, left: Value, right: Value, combine: Callable[[Term, Term], Term]) -> Value:
    if is_size(op.operands[0].type) != is_size(op.operands[1].type):
        raise Unsupported(f"{op.name} of a size and a shape")
    if is_size(op.operands[0].type):
        x, y = Size.of(left), Size.of(right)
        unequal = t.ne(x.bits, y.bits) if op.name == "shape.meet" else FALSE
        return Size(combine(x.bits, y.bits), *_failing([x, y], unequal)).as_type(run, op.type)
    a, b = Shape.of(left), Shape.of(right)
    fails = differ(run, [a, b]) if op.name == "shape.meet" else Scalar(t.ne(a.rank, b.rank))

    def extent(axis: Term) -> Scalar:
        x, y = a.extent(axis), b.extent(axis)
        return Scalar(combine(x.bits, y.bits), x.poison | y.poison)

    return Shape(a.rank, extent, *_failing([a, b], fails.bits, fails.poison)).as_type(run, op.type)


@op("shape.max", "shape.min")
def extreme(run: Run, op: Op, left: Value, right: Value) -> Value:
    return _pointwise(run, op, left, right, t.smax if op.name == "shape.max" else t.smin)


@op("shape.meet")
def meet(run: Run, op: Op, left: Value, right: Value) -> Value:
    op.ignore("error")
    return _pointwise(run, op, left, right, lambda first, _: first)


@op("shape.any")
def any_shape(run: Run, op: Op, *values: Value) -> Value:
    shapes = list(map(Shape.of, values))
    unequal = differ(run, shapes)
    return replace(shapes[0], poison=shapes[0].poison | unequal.bits | unequal.poison).as_type(run, op.type)
