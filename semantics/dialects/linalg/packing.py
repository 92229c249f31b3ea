"""`pack` and `unpack`: a tensor as a grid of tiles."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import mixed
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, in_range, same_index


class _Tiling:
    def __init__(self, run: Run, op: Op, tiles: Sequence[Value], plain: Value, packed: Value) -> None:
        if not isinstance(plain, Shaped) or not isinstance(packed, Shaped):
            raise Unsupported(f"{op.name} on memrefs")
        sizes, axes = mixed(run, op.integers("static_inner_tiles"), tiles, "a tile size"), op.integers("inner_dims_pos")
        self.order = op.integers("outer_dims_perm") or tuple(range(plain.rank))
        """The plain axis behind each outer one."""
        self.tiles = dict(zip(axes, sizes, strict=False))
        """The size of the tiles along each plain axis that has them, in the order of the inner axes."""
        fits = sorted(self.order) == list(range(plain.rank)) and self.tiles.keys() <= set(self.order)
        if not fits or not len(self.tiles) == len(sizes) == packed.rank - plain.rank:
            raise InputError(f"the tiles of {op.name} do not fit its types", op.span)
        run.ub_if(t.any_of(t.sle(size, 0) for size in sizes), "a tile size is not positive")
        grid = list(plain.shape)
        for axis, size in self.tiles.items():
            grid[axis] = t.udiv(grid[axis] + size - 1, size)
        expected = (*(grid[axis] for axis in self.order), *sizes)
        run.mismatch_if(~same_index(packed.shape, expected), "the packed sizes are not those that the tiles give")

    def plain(self, index: Index) -> Index:
        position = dict(zip(self.order, index, strict=False))
        for (axis, size), within in zip(self.tiles.items(), index[len(self.order) :], strict=True):
            position[axis] = position[axis] * size + within
        return tuple(position[axis] for axis in sorted(position))

    def packed(self, index: Index) -> Index:
        outer = (t.udiv(index[axis], self.tiles[axis]) if axis in self.tiles else index[axis] for axis in self.order)
        return (*outer, *(t.urem(index[axis], size) for axis, size in self.tiles.items()))


@op("linalg.pack")
def pack(run: Run, op: Op, source: Shaped, destination: Shaped, *rest: Scalar) -> Shaped:
    padding = op.segments(op.operands)[2]
    tiling = _Tiling(run, op, rest[len(padding) :], source, destination)
    uneven = {axis: t.ne(t.urem(source.shape[axis], size), 0) for axis, size in tiling.tiles.items()}
    if not padding:
        run.ub_if(t.any_of(uneven.values()), "the tiles do not divide the source, and there is no padding value")
    padded = [axis for axis in uneven if padding and uneven[axis] is not t.FALSE]

    def element(index: Index) -> Scalar:
        position = tiling.plain(index)
        inside = in_range([position[axis] for axis in padded], [source.shape[axis] for axis in padded])
        return either(inside, lambda: source.at(position), lambda: rest[0])

    return Shaped(destination.shape, element)


@op("linalg.unpack")
def unpack(run: Run, op: Op, source: Shaped, destination: Shaped, *tiles: Scalar) -> Shaped:
    tiling = _Tiling(run, op, tiles, destination, source)
    return Shaped(destination.shape, lambda index: source.at(tiling.packed(index)))
