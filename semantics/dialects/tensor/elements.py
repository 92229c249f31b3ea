"""Making tensors, and reading or replacing their elements."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import nth
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.inputs import element_width, shape_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import TensorType, element_of
from foldproof.semantics.lanes import each_index, tabulate
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import conform, not_negative
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, in_range, linearize, poison, same_index

terminator("tensor.yield")


def result_shape(run: Run, op: Op, sizes: Sequence[Value]) -> Index:
    if not isinstance(op.type, TensorType):
        raise InputError(f"{op.name} gives a tensor", op.span)
    element_width(run, op.type)
    return shape_of(run, op.type, not_negative(run, [run.defined(size, "a size") for size in sizes]))


def checked_index(run: Run, index: Sequence[Value], shape: Index) -> Index:
    if len(index) != len(shape):
        raise InputError(f"{run.op.name} needs an index for each dimension", run.op.span)
    position = tuple(run.defined(part, "an index") for part in index)
    run.ub_if(~in_range(position, shape), "the index is out of bounds")
    return position


@op("tensor.empty")
def empty(run: Run, op: Op, *sizes: Value) -> Shaped:
    shape, element = result_shape(run, op, sizes), poison(run.width(op.type))
    return Shaped(shape, lambda _: element)


@op("tensor.splat")
def splat(run: Run, op: Op, element: Scalar, *sizes: Value) -> Shaped:
    return Shaped(result_shape(run, op, sizes), lambda _: element)


@op("tensor.generate")
def generate(run: Run, op: Op, *sizes: Value) -> list[Shaped]:
    shape = result_shape(run, op, sizes)
    result: list[Shaped] = tabulate(run, shape, lambda index: run.region(op.regions[0], list(map(Scalar, index))))
    return result


@op("tensor.from_elements")
def from_elements(run: Run, op: Op, *elements: Scalar) -> Shaped:
    shape, width = result_shape(run, op, ()), run.index_width
    listed = elements or [poison(run.width(op.type))]
    return Shaped(shape, lambda index: nth(linearize(index, shape, width), listed))


@op("tensor.extract")
def extract(run: Run, _: Op, tensor: Shaped, *index: Value) -> Scalar:
    return tensor.at(checked_index(run, index, tensor.shape))


@op("tensor.insert")
def insert(run: Run, _: Op, element: Scalar, tensor: Shaped, *index: Value) -> Shaped:
    return tensor.updated(checked_index(run, index, tensor.shape), element)


@op("tensor.rank")
def rank(run: Run, _: Op, tensor: Shaped) -> Scalar:
    return Scalar(run.index(tensor.rank))


@op("tensor.dim")
def dim(run: Run, _: Op, tensor: Shaped, axis: Value) -> Scalar:
    (position,) = checked_index(run, [axis], (run.index(tensor.rank),))
    return nth(position, [Scalar(size) for size in tensor.shape or [position]])


@op("tensor.bitcast")
def bitcast(run: Run, op: Op, tensor: Shaped) -> Shaped:
    if run.width(op.type) != run.width(op.operands[0].type):
        raise Unsupported(f"{op.name} between {element_of(op.operands[0].type)} and {element_of(op.type)}")
    return conform(run, tensor, op.type)


class Coordinates:
    """The pieces of a tensor that `gather` or `scatter` addresses. Each takes the whole of the other dimensions."""

    def __init__(self, run: Run, axes: Sequence[int], table: Shaped, shape: Index, pieces_rank: int) -> None:
        self.axes, self.table, self.shape = axes, table, shape
        self.leading = table.shape[:-1]
        keeps_rank = pieces_rank == len(self.leading) + len(shape)
        self.trailing = [axis for axis in range(len(shape)) if keeps_rank or axis not in axes]
        self.pieces_shape = self.leading + tuple(
            run.index(1) if axis in axes else shape[axis] for axis in self.trailing
        )
        run.mismatch_if(t.ne(table.shape[-1], len(axes)), "the coordinates have the wrong length")
        with each_index(run, self.leading) as index:
            entries = self._entries(index)
            width = max(run.index_width, *(entry.width for entry in entries))
            wide = [Scalar(t.sext(entry.bits, width), entry.poison) for entry in entries]
            checked_index(run, wide, tuple(t.zext(shape[axis], width) for axis in axes))

    def _entries(self, index: Index) -> list[Scalar]:
        width = self.table.shape[-1].width
        return [self.table.at((*index, t.const(number, width))) for number in range(len(self.axes))]

    def at(self, index: Index) -> list[Term]:
        return [t.sext(entry.bits, self.shape[0].width) for entry in self._entries(index)]

    def require_unique(self, run: Run) -> None:
        with each_index(run, self.leading) as one, each_index(run, self.leading) as other:
            run.ub_if(~same_index(one, other) & same_index(self.at(one), self.at(other)), "coordinates repeat")


@op("tensor.gather")
def gather(run: Run, op: Op, source: Shaped, table: Shaped) -> Shaped:
    axes = op.integers("gather_dims")
    places = Coordinates(run, axes, table, source.shape, len(getattr(op.type, "shape", ())))
    if op.has("unique"):
        places.require_unique(run)

    def element(index: Index) -> Scalar:
        leading, trailing = index[: table.rank - 1], index[table.rank - 1 :]
        position = dict(zip([*places.trailing, *axes], [*trailing, *places.at(leading)], strict=True))
        return source.at([position[axis] for axis in range(source.rank)])

    return conform(run, Shaped(places.pieces_shape, element), op.type)


@op("tensor.scatter")
def scatter(run: Run, op: Op, source: Shaped, destination: Shaped, table: Shaped) -> list[Shaped]:
    axes = op.integers("scatter_dims")
    places = Coordinates(run, axes, table, destination.shape, source.rank)
    op.ignore("unique")
    places.require_unique(run)
    run.mismatch_if(~same_index(source.shape, places.pieces_shape), "the source does not fit the coordinates")

    def element(position: Index) -> list[Scalar]:
        trailing = tuple(run.index(0) if axis in axes else position[axis] for axis in places.trailing)

        def step(leading: Index, state: list[Scalar]) -> list[Scalar]:
            hit = same_index(places.at(leading), [position[axis] for axis in axes])
            return [source.at(leading + trailing).choose(hit, state[0])]

        return reduce(run, places.leading, [destination.at(position)], step)

    result: list[Shaped] = tabulate(run, destination.shape, element)
    return result
