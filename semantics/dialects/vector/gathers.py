"""Moving each lane of a vector to or from a place of its own along the last axis of a tensor or a memref."""

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import stacked
from foldproof.semantics.dialects.vector.masks import enclosing, selected
from foldproof.semantics.dialects.vector.transfers import check_lanes, sizes_of, start, written
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import poison_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import each_index, tabulate
from foldproof.semantics.memory import access
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Scalar, Shaped, Value, count, either, in_range, indices, same_index


class Places:
    """Where the lanes point. Making one states the UB."""

    def __init__(self, run: Run, op: Op, base: Value, offsets: Sequence[Value], steps: Shaped, mask: Shaped) -> None:
        self.run, self.base, self.steps, self.mask = run, base, steps, mask
        self.start, poison = start(run, op, op.operands[0].type, offsets)
        ends = sizes_of(run, base)
        if not self.start or len(ends) != len(self.start):
            raise Unsupported(f"{op.name} on {op.operands[0].type}")

        def outside(lane: Index) -> Scalar:
            return Scalar(~in_range(self.position(lane), ends), poison | steps.at(lane).poison)

        check_lanes(run, steps.shape, mask.at, outside)

    def position(self, lane: Index) -> Index:
        *leading, last = self.start
        return (*leading, last + t.sext(self.steps.at(lane).bits, last.width))

    def hits(self, lane: Index, position: Index) -> t.Term:
        return self.mask.at(lane).bits & same_index(self.position(lane), position)

    def touches(self, position: Index) -> t.Term:
        return t.any_of(self.hits(lane, position) for lane in _lanes(self.run, self.mask))

    def read(self, passthru: Shaped) -> Shaped:
        contents = access.read(self.run, self.base, self.touches)

        def element(lane: Index) -> Scalar:
            return either(self.mask.at(lane).bits, lambda: contents.at(self.position(lane)), lambda: passthru.at(lane))

        return Shaped(passthru.shape, element)

    def write(self, vector: Shaped) -> Value | None:
        if count(vector.shape) is None:
            return self._write_scalable(vector)
        lanes = _lanes(self.run, vector)

        def element(position: Index) -> Scalar:
            result = vector.at(lanes[0])
            for lane in lanes[1:]:
                result = vector.at(lane).choose(self.hits(lane, position), result)
            return result

        return written(self.run, self.base, element, self.touches)

    def _write_scalable(self, vector: Shaped) -> Value | None:
        """The lanes cannot be listed, so each cell searches them."""
        run, nothing = self.run, [Scalar(t.FALSE), Scalar(t.const(0, self.run.width(self.run.op.operands[0].type)))]

        def search(position: Index) -> list[Scalar]:
            def step(lane: Index, found: list[Scalar]) -> list[Scalar]:
                hit = self.hits(lane, position)
                return [Scalar(found[0].bits | hit), vector.at(lane).choose(hit, found[1])]

            return reduce(run, vector.shape, nothing, step)

        touched, elements = tabulate(run, sizes_of(run, self.base), search)
        return written(run, self.base, elements.at, lambda position: touched.at(position).bits)


def _lanes(run: Run, vector: Shaped) -> list[Index]:
    if count(vector.shape) is None:
        raise Unsupported(f"{run.op.name} on a scalable vector")
    return list(indices(vector.shape))


@op("vector.gather")
def gather(run: Run, op: Op, base: Value, *operands: Shaped) -> Value:
    *offsets, steps, mask, passthru = operands
    outer, outer_passthru = enclosing(run, op)
    if outer is None:
        return Places(run, op, base, offsets, steps, mask).read(passthru)
    both = Shaped(mask.shape, lambda lane: selected(outer.at(lane), mask.at(lane), Scalar(t.FALSE)))
    vector = Places(run, op, base, offsets, steps, both).read(passthru)
    off = outer_passthru or poison_of(run, op.type)
    assert isinstance(off, Shaped)
    return Shaped(vector.shape, lambda lane: selected(outer.at(lane), vector.at(lane), off.at(lane)))


@op("vector.scatter")
def scatter(run: Run, op: Op, base: Value, *operands: Shaped) -> Value | None:
    *offsets, steps, mask, vector = operands
    places = Places(run, op, base, offsets, steps, mask)
    with each_index(run, steps.shape) as a, each_index(run, steps.shape) as b:
        collide = mask.at(a).bits & mask.at(b).bits & same_index(places.position(a), places.position(b))
        run.ub_if(collide & ~same_index(a, b), "two lanes have the same index")
    return places.write(vector)


def _packed(run: Run, op: Op, base: Value, offsets: Sequence[Value], mask: Shaped) -> Places:
    """The lanes that are on take consecutive places."""
    if mask.rank != 1:
        raise Unsupported(f"{op.name} on a vector of rank {mask.rank}")
    steps = [Scalar(run.index(0))]
    for lane in _lanes(run, mask)[:-1]:
        steps.append(Scalar(steps[-1].bits + t.zext(mask.at(lane).bits, run.index_width)))
    return Places(run, op, base, offsets, stacked(mask.shape, steps), mask)


@op("vector.expandload")
def expandload(run: Run, op: Op, base: Value, *operands: Shaped) -> Value:
    *offsets, mask, passthru = operands
    return _packed(run, op, base, offsets, mask).read(passthru)


@op("vector.compressstore")
def compressstore(run: Run, op: Op, base: Value, *operands: Shaped) -> None:
    *offsets, mask, vector = operands
    _packed(run, op, base, offsets, mask).write(vector)
