"""The one meaning of all structured ops: a nest of loops around a scalar body."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.linalg.space import Loops, applied, extents, mentioned
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.floating import REDUCTION, permitting
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.types import MemRefType, ShapedType, TensorType
from foldproof.semantics.lanes import each_index, tabulate
from foldproof.semantics.loops import Counter, counted
from foldproof.semantics.memory import access
from foldproof.semantics.memory.heap import memory_of
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op, terminator
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.sizes import is_empty
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, count, same_index

terminator("linalg.yield")
_POINT = "the loop counters of the innermost structured op"


@op("linalg.index")
def index(run: Run, op: Op) -> Scalar:
    point, loop = run.world.shared.get(_POINT, ()), op.integer("dim")
    if not 0 <= loop < len(point):
        raise InputError(f"{op.name} needs an enclosing op with a loop {loop}", op.span)
    return Scalar(point[loop])


def execute(run: Run, op: Op, values: Sequence[Value], outputs: int, loops: Loops) -> list[Shaped]:
    """The last operands are the outputs. Gives those that are tensors, and writes those that are buffers."""
    op.ignore("linalg.memoized_indexing_maps")
    nest = _Nest(run, op, values, outputs, loops)
    if not outputs:
        return list(tabulate(run, nest.space, nest.without_outputs))
    if nest.keeps_step_with_loops():
        nest.in_order()
        return []
    nest.check_dependences()
    contents: dict[int, Shaped] = {}
    for group in nest.groups():
        contents.update(zip(group, _Group(nest, group).compute(), strict=True))
    for number in nest.outputs:
        if buffer := nest.buffers.get(number):
            access.write(run, buffer, contents[number].at)
    return [contents[number] for number in nest.outputs if number not in nest.buffers]


class _Nest:
    """One execution of an op. Operands are known by their numbers."""

    def __init__(self, run: Run, op: Op, values: Sequence[Value], outputs: int, loops: Loops) -> None:
        self.run, self.op, self.values, self.loops = run, op, values, loops
        self.outputs = range(len(values) - outputs, len(values))
        self.buffers = {number: value for number, value in enumerate(values) if isinstance(value, access.MemRef)}
        self.contents: dict[int, Shaped] = {}
        for number, operand in enumerate(op.operands):
            if isinstance(operand.type, TensorType | MemRefType):
                if isinstance(operand.type.element, ShapedType):
                    raise Unsupported(f"{op.name} on {operand.type}")
                self.contents[number] = access.read(run, values[number])
        if any(number not in self.contents for number in self.outputs):
            raise Unsupported(f"{op.name} with an output that is no tensor or memref")
        shapes = [self.contents[number].shape if number in self.contents else () for number in range(len(values))]
        self.space = extents(run, loops, shapes)
        self.block = op.regions[0].blocks[0]
        if len(self.block.ops[-1].operands) != outputs or len(self.block.arguments) < self.outputs.start:
            raise InputError(f"the body of {op.name} does not fit its operands", op.span)
        self.used = {operand for inner in self.block.ops for part in inner.walk() for operand in part.operands}
        self.sources = self._sources()

    def _sources(self) -> dict[SSA | Op, set[int]]:
        """For each value and op of the body, the outputs whose current elements it depends on."""
        sources: dict[SSA | Op, set[int]] = defaultdict(set)
        for number, argument in zip(self.outputs, self.block.arguments[self.outputs.start :], strict=False):
            sources[argument] = {number}
        for inner in self.block.ops[:-1]:
            found = set().union(*(sources[operand] for part in inner.walk() for operand in part.operands))
            sources.update(dict.fromkeys((inner, *inner.results), found))
        return sources

    def index(self, number: int, point: Index) -> Index:
        return applied(self.loops.maps[number], point, self.run.index_width)

    def groups(self) -> list[list[int]]:
        """Outputs that are computed together, since the same iterations reach an element of each."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for number in self.outputs:
            map = self.loops.maps[number]
            groups[frozenset(map) if self.is_plain(number) else map].append(number)
        return list(groups.values())

    def is_plain(self, number: int) -> bool:
        map = self.loops.maps[number]
        return len({part for part in map if part.kind == "dim"}) == len(map)

    def same_cell(self, a: int, at_a: Index, b: int, at_b: Index) -> Term:
        return access.same_cell(self.run, self.buffers[a], self.index(a, at_a), self.buffers[b], self.index(b, at_b))

    def rivals(self, output: int) -> list[int]:
        """The other operands that may read or write the cells of an output."""
        return [
            number
            for number, buffer in self.buffers.items()
            if number != output and (number in self.outputs or self.block.arguments[number] in self.used)
            if output in self.buffers and access.may_overlap(buffer, self.buffers[output])
        ]

    def keeps_step_with_loops(self) -> bool:
        """Whether to execute one iteration after another, so that induction can pair them with the target's.

        That serves where arguments overlap and the target has loops in place of structured ops. It leaves out the UB of
        a dependence, which a proof can do without; a replay has it.
        """
        run = self.run
        if (
            run.side != SOURCE
            or run.world.model is not None
            or run.depth
            or not self.buffers.keys() >= set(self.outputs)
        ):
            return False
        if not memory_of(run).overlapping or not any(map(self.rivals, self.outputs)):
            return False
        names = {inner.name for inner in run.world.functions[-1].op.walk()}
        return "linalg.yield" not in names and not names.isdisjoint(("scf.for", "affine.for"))

    def in_order(self, point: Index = ()) -> list[Value]:
        run = self.run
        if len(point) < len(self.space):
            counter = Counter(run.index(0), self.space[len(point)], run.index(1))
            return counted(run, counter, [], lambda step, _: self.in_order((*point, step)))
        for number, argument in enumerate(self.block.arguments):
            if number in self.buffers:
                run.env[argument] = access.load(run, self.buffers[number], self.index(number, point))
            else:
                run.env[argument] = self.element(number, point)
        results = self.execute_body(point, self.block.ops[:-1], self.block.ops[-1].operands)
        for number, result in zip(self.outputs, results, strict=True):
            access.store(run, self.buffers[number], self.index(number, point), result)
        return []

    def without_outputs(self, point: Index) -> list[Scalar]:
        for number, argument in enumerate(self.block.arguments):
            self.run.env[argument] = self.element(number, point)
        return self.execute_body(point, self.block.ops[:-1], ())

    def element(self, number: int, point: Index) -> Value:
        return self.contents[number].at(self.index(number, point)) if number in self.contents else self.values[number]

    def execute_body(
        self, point: Index, ops: Sequence[Op], yields: Sequence[SSA], unordered: Container[Op] = ()
    ) -> list[Scalar]:
        run = self.run
        outer, run.world.shared[_POINT] = run.world.shared.get(_POINT, ()), point
        try:
            for inner in ops:
                with permitting(run, REDUCTION) if inner in unordered else nullcontext():
                    run.execute(inner)
        finally:
            run.world.shared[_POINT] = outer
        results = [result for value in yields if isinstance(result := run.env[value], Scalar)]
        if len(results) != len(yields):
            raise Unsupported(f"elements of {self.op.name} that are not scalars")
        return results

    def check_dependences(self) -> None:
        """It is UB for one parallel iteration to write a cell that another uses."""
        run = self.run
        parallel = [loop for loop, reduces in enumerate(self.loops.reduces) if not reduces]
        captured = [run.env[value] for value in self.used if value in run.env]
        for output in self.buffers.keys() & self.outputs:
            if any(isinstance(v, access.MemRef) and access.may_overlap(v, self.buffers[output]) for v in captured):
                raise Unsupported(f"a body of {self.op.name} that may use the memory of an output")
            distinct = self.is_plain(output) and set(mentioned(self.loops.maps[output])).issuperset(parallel)
            for other in self.rivals(output) + ([] if distinct else [output]):
                with self._each_use(output) as one, self._each_use(other) as another:
                    both = set(mentioned(self.loops.maps[output])).intersection(mentioned(self.loops.maps[other]))
                    apart = t.any_of(
                        t.ne(one[n], another[n]) if n in both else t.ugt(self.space[n], 1) for n in parallel
                    )
                    shared = ~is_empty(self.space) & self.same_cell(output, one, other, another)
                    run.ub_if(apart & shared, "parallel iterations share a cell")

    @contextmanager
    def _each_use(self, number: int) -> Iterator[Index]:
        """Each iteration that uses another element of an operand. The terms do not depend on the order of the loops."""
        loops = mentioned(self.loops.maps[number])
        with each_index(self.run, [self.space[loop] for loop in loops]) as index:
            yield tuple(index[loops.index(n)] if n in loops else self.run.index(0) for n in range(len(self.space)))


class _Group:
    """Each element of these outputs is a reduction over the loops that do not index them."""

    def __init__(self, nest: _Nest, outputs: list[int]) -> None:
        self.nest, self.outputs = nest, outputs
        self.axes = {part.value: axis for axis, part in enumerate(nest.loops.maps[outputs[0]]) if part.kind == "dim"}
        """For each loop that does index them, the axis of the first output."""
        self.inner = [loop for loop in range(len(nest.space)) if loop not in self.axes]
        self.repeats = count([nest.space[loop] for loop in self.inner]) not in (0, 1)
        self.outer_iteration = nest.run.iteration
        sources, ours = nest.sources, set(outputs)
        self.ops = [inner for inner in nest.block.ops[:-1] if sources[inner] <= ours]
        self.yields = [nest.block.ops[-1].operands[number - nest.outputs.start] for number in outputs]
        rivals = {rival for number in outputs for rival in nest.rivals(number) if rival in nest.outputs}
        mixed = any(sources[inner] & ours and sources[inner] - ours for inner in nest.block.ops[:-1])
        if mixed or any(sources[value] - ours for value in self.yields) or rivals - ours:
            raise Unsupported(f"outputs of {nest.op.name} that depend on each other, and are indexed by other loops")
        self.unordered: set[Op] = set()
        """The ops that accumulate, and the products that feed them."""
        if any(nest.loops.reduces[loop] for loop in self.inner):
            self.unordered = {inner for inner in self.ops if sources[inner]}
            fed = {operand for inner in self.unordered for operand in inner.operands}
            self.unordered |= {inner for inner in self.ops if inner.name == "arith.mulf" and inner.results[0] in fed}

    def compute(self) -> list[Shaped]:
        nest, first = self.nest, self.outputs[0]
        results = tabulate(nest.run, nest.contents[first].shape, self._elements)
        return [self._transposed(result, number) for result, number in zip(results, self.outputs, strict=True)]

    def _transposed(self, result: Shaped, number: int) -> Shaped:
        ours, theirs = self.nest.loops.maps[self.outputs[0]], self.nest.loops.maps[number]
        order = range(len(ours)) if ours == theirs else [theirs.index(part) for part in ours]
        return Shaped(self.nest.contents[number].shape, lambda index: result.at([index[axis] for axis in order]))

    def _elements(self, index: Index) -> list[Scalar]:
        nest, first = self.nest, self.outputs[0]

        def point_at(steps: Index) -> Index:
            found = dict(zip(self.inner, steps, strict=True)) | {loop: index[axis] for loop, axis in self.axes.items()}
            return tuple(found[loop] for loop in range(len(nest.space)))

        def step(steps: Index, state: list[Scalar]) -> list[Scalar]:
            point = point_at(steps)
            hit = same_index(nest.index(first, point), index)
            values = nest.run.branch((hit, lambda: self._body(point, state)), (~hit, lambda: state))
            return [value for value in values if isinstance(value, Scalar)]

        start = point_at((nest.run.index(0),) * len(self.inner))
        initial = [nest.contents[n].at(nest.index(n, start) if nest.is_plain(n) else index) for n in self.outputs]
        return reduce(nest.run, [nest.space[loop] for loop in self.inner], initial, step)

    def _body(self, point: Index, state: list[Scalar]) -> list[Scalar]:
        nest, run = self.nest, self.nest.run
        current = dict(zip(self.outputs, state, strict=True))
        for number, argument in enumerate(nest.block.arguments):
            if number in current or (argument in nest.used and number not in nest.outputs):
                run.env[argument] = current.get(number) or self._input(number, point, current)
        outer, run.iteration = run.iteration, self.outer_iteration + point
        try:
            results = nest.execute_body(point, self.ops, self.yields, self.unordered)
        finally:
            run.iteration = outer
        for place, output in enumerate(self.outputs if self.repeats else ()):
            for later in filter(output.__lt__, nest.rivals(output)):
                overwritten = nest.same_cell(output, point, later, point)
                results[place] = results[self.outputs.index(later)].choose(overwritten, results[place])
        return results

    def _input(self, number: int, point: Index, current: dict[int, Scalar]) -> Value:
        """A cell that is also this iteration's output holds what earlier steps of the reduction left in it."""
        nest = self.nest
        element = nest.element(number, point)
        shared = self.axes.keys() - mentioned(nest.loops.maps[number])
        if self.repeats and not any(
            (nest.space[loop].value or 0) > 1 and not nest.loops.reduces[loop] for loop in shared
        ):
            for output, value in current.items():
                if number in nest.rivals(output) and isinstance(element, Scalar):
                    element = value.choose(nest.same_cell(number, point, output, point), element)
        return element
