"""The vector ops that combine elements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import element_at, nth
from foldproof.semantics.dialects.vector.masks import enclosing, selected
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.floating import REDUCTION, computed, format_of, permitting
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.ir.attributes import AffineMap, ArrayAttr, Attribute, OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import I1, FloatType, Type, element_of
from foldproof.semantics.lanes import tabulate
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op
from foldproof.semantics.run import TARGET, Run
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.floats import strip_nan
from foldproof.semantics.values import Index, Scalar, Shaped, Value, either, indices, poison

ON_INTEGERS: dict[str, tuple[str, Callable[[int], Term]]] = {
    "add": ("addi", lambda width: t.const(0, width)),
    "mul": ("muli", lambda width: t.const(1, width)),
    "and": ("andi", lambda width: t.const(-1, width)),
    "or": ("ori", lambda width: t.const(0, width)),
    "xor": ("xori", lambda width: t.const(0, width)),
    "minui": ("minui", lambda width: t.const(-1, width)),
    "maxui": ("maxui", lambda width: t.const(0, width)),
    "minsi": ("minsi", t.signed_max),
    "maxsi": ("maxsi", t.signed_min),
}
"""For each kind, its arith op and that op's neutral value."""
ON_FLOATS = {"add": "addf", "mul": "mulf"} | {kind: kind for kind in ("minnumf", "maxnumf", "minimumf", "maximumf")}


@dataclass
class Combiner:
    """A kind of reduction, on one type."""

    run: Run
    kind: str
    type: Type
    permitted: frozenset[str] = frozenset()
    """The fast-math flags that the op implies."""
    attributes: Mapping[str, Attribute] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.is_float = isinstance(self.type, FloatType)
        if self.kind not in (ON_FLOATS if self.is_float else ON_INTEGERS):
            raise Unsupported(f"the kind {self.kind} of {self.run.op.name} on {self.type}")

    def apply(self, kind: str, a: Scalar, b: Scalar) -> Scalar:
        name, attributes = (ON_FLOATS[kind], self.attributes) if self.is_float else (ON_INTEGERS[kind][0], {})
        with permitting(self.run, self.permitted if kind in ("add", "mul") else frozenset()):
            result: Scalar = self.run.apply(f"arith.{name}", [a, b], [self.type, self.type], self.type, attributes)
        return result

    def step(self, total: Scalar, element: Scalar, on: Scalar | None = None) -> Scalar:
        """A lane that is off is skipped."""
        combined = self.apply(self.kind, total, element)
        return combined if on is None else selected(on, combined, total)

    def over(
        self, space: Sequence[Term], total: Scalar, element: Callable[[Index], Scalar], mask: Shaped | None = None
    ) -> Scalar:
        def body(index: Index, state: list[Scalar]) -> list[Scalar]:
            return [self.step(state[0], element(index), mask.at(index) if mask else None)]

        return reduce(self.run, space, [total], body)[0]

    def lanes(self, vector: Shaped, total: Scalar | None = None, mask: Shaped | None = None) -> Scalar:
        """Combine a 1-D vector from left to right, starting from the total, or else from the first lane that is on."""
        if total is not None:
            return self.over(vector.shape, total, vector.at, mask)
        if (format := format_of(self.type)) is None:
            total = self.lanes(vector, Scalar(ON_INTEGERS[self.kind][1](self.run.width(self.type))), mask)
        else:
            total = self._from_first_lane(vector) if mask is None else self._from_first_lane_on(vector, mask)
            total = Scalar(computed(self.run, format, strip_nan(format, total.bits)), total.poison)
        if mask is None:
            return total
        any_on = Combiner(self.run, "or", I1).lanes(mask)
        if self.run.side == TARGET:
            self.run.doubt_if(~any_on.bits, "nothing says what a reduction of no lanes gives")
        return total.poisoned(any_on.poison | ~any_on.bits)

    def _from_first_lane(self, vector: Shaped) -> Scalar:
        first = vector.at([self.run.index(0)] * vector.rank)
        if not vector.rank:
            return first
        return self.over([vector.shape[0] - 1], first, lambda at: vector.at([at[0] + 1]))

    def _from_first_lane_on(self, vector: Shaped, mask: Shaped) -> Scalar:
        def body(index: Index, state: list[Scalar]) -> list[Scalar]:
            (total, started), on, element = state, mask.at(index), vector.at(index)
            combined = self.step(total, element).choose(started.bits, element)
            return [combined.choose(on.bits, total), Scalar(started.bits | on.bits)]

        zero = t.const(0, self.run.width(self.type))
        return reduce(self.run, vector.shape, [Scalar(zero), Scalar(t.FALSE)], body)[0]


def _combiner(run: Run, op: Op, permitted: frozenset[str] = frozenset()) -> Combiner:
    kind, flags = op.get("kind", OtherAttr), op.get("fastmath", OtherAttr)
    return Combiner(
        run, kind.body if kind else "add", element_of(op.type), permitted, {"fastmath": flags} if flags else {}
    )


@op("vector.reduction")
def reduction(run: Run, op: Op, vector: Shaped, total: Scalar | None = None) -> Value:
    return _combiner(run, op).lanes(vector, total, enclosing(run, op)[0])


def _nest(
    combiner: Combiner, op: Op, space: Index, kept: Sequence[int], totals: Value, element: Callable[[Index], Scalar]
) -> Value:
    """Reduce the axes of an index space that are not kept. The kept ones are listed in the result's order."""
    run, mask = combiner.run, enclosing(combiner.run, op)[0]
    reduced = [axis for axis in range(len(space)) if axis not in kept]
    sizes = [space[axis] for axis in reduced]

    def total(outer: Index) -> Scalar:
        def whole(inner: Index) -> Index:
            parts = dict(zip((*kept, *reduced), outer + inner, strict=True))
            return tuple(parts[axis] for axis in range(len(space)))

        lanes = None if mask is None else Shaped(sizes, lambda inner: mask.at(whole(inner)))
        return combiner.over(sizes, element_at(totals, outer), lambda inner: element(whole(inner)), lanes)

    result: Value = tabulate(run, totals.shape, total) if isinstance(totals, Shaped) else total(())
    return result


@op("vector.multi_reduction")
def multi_reduction(run: Run, op: Op, vector: Shaped, totals: Value) -> Value:
    kept = [axis for axis in range(vector.rank) if axis not in op.integers("reduction_dims")]
    op.ignore("reduction_dims")
    return _nest(_combiner(run, op, REDUCTION), op, vector.shape, kept, totals, vector.at)


def _widened(run: Run, element: Scalar, old: Type, new: Type) -> Scalar:
    if old == new:
        return element
    if type(old) is not type(new) or run.width(old) >= run.width(new):
        raise Unsupported(f"{run.op.name} from {old} into {new}")
    wide: Scalar = run.apply("arith.extf" if isinstance(old, FloatType) else "arith.extsi", [element], [old], new)
    return wide


@op("vector.contract")
def contract(run: Run, op: Op, a: Shaped, b: Shaped, totals: Value) -> Value:
    maps = [item for item in op.need("indexing_maps", ArrayAttr).items if isinstance(item, AffineMap)]
    rank = len(op.need("iterator_types", ArrayAttr).items)
    axes = [[result.value for result in map.results if result.kind == "dim"] for map in maps]
    shapes = a.shape, b.shape, totals.shape if isinstance(totals, Shaped) else ()
    if list(map(len, axes)) != list(map(len, shapes)) or {*axes[0], *axes[1]} != set(range(rank)):
        raise InputError(f"the indexing maps of {op.name} do not fit its operands", op.span)
    sizes = dict(zip(axes[0] + axes[1], a.shape + b.shape, strict=True))
    if any(tuple(sizes[axis] for axis in used) != shape for used, shape in zip(axes, shapes, strict=True)):
        raise Unsupported(f"operands of {op.name} whose sizes may differ")
    combiner = _combiner(run, op, REDUCTION)

    def product(index: Index) -> Scalar:
        x, y = (
            _widened(run, vector.at([index[axis] for axis in used]), element_of(operand.type), combiner.type)
            for vector, used, operand in zip((a, b), axes, op.operands, strict=False)
        )
        return combiner.apply("mul", x, y)

    return _nest(combiner, op, tuple(sizes[axis] for axis in range(rank)), axes[2], totals, product)


@op("vector.outerproduct")
def outerproduct(run: Run, op: Op, a: Shaped, b: Value, totals: Shaped | None = None) -> Any:
    combiner, mask = _combiner(run, op, REDUCTION if totals else frozenset()), enclosing(run, op)[0]

    def element(index: Index) -> Scalar:
        product = combiner.apply("mul", a.at(index[:1]), element_at(b, index[1:]))
        if totals is not None:
            return combiner.step(totals.at(index), product, mask.at(index) if mask else None)
        return product if mask is None else selected(mask.at(index), product, poison(product.width))

    return tabulate(run, shape_of(run, op.type), element)


@op("vector.fma")
def fma(run: Run, op: Op, *operands: Value) -> Any:
    return run.apply("math.fma", operands, [op.type] * 3, op.type)


@op("vector.scan")
def scan(run: Run, op: Op, vector: Shaped, initial: Shaped) -> list[Value]:
    """An inclusive scan does not use its initial value. The second result is the last slice of the first."""
    combiner, axis, inclusive = _combiner(run, op), op.integer("reduction_dim"), op.has("inclusive")
    if not 0 <= axis < vector.rank:
        raise InputError(f"{op.name} has no axis {axis}", op.span)
    size, zero = vector.shape[axis], run.index(0)

    def element(outer: Index, step: Term) -> Scalar:
        """What a step combines: an exclusive scan is an inclusive one of the initial value and all but the last."""
        if inclusive:
            return vector.at((*outer[:axis], step, *outer[axis:]))
        return either(
            t.eq(step, 0), lambda: initial.at(outer), lambda: vector.at((*outer[:axis], step - 1, *outer[axis:]))
        )

    def total(outer: Index, step: Term) -> Scalar:
        return combiner.over([step], element(outer, zero), lambda at: element(outer, at[0] + 1))

    def totals(outer: Index) -> list[Scalar]:
        return list(accumulate((element(outer, step) for (step,) in indices([size])), combiner.step))

    if size.value is None:
        result = tabulate(run, vector.shape, lambda at: total(at[:axis] + at[axis + 1 :], at[axis]))
    else:
        slices = tabulate(run, initial.shape, totals)
        result = Shaped(vector.shape, lambda at: nth(at[axis], slices, at[:axis] + at[axis + 1 :]))
    return [result, Shaped(initial.shape, lambda at: result.at((*at[:axis], size - 1, *at[axis:])))]
