"""llvm's ops and intrinsics on whole vectors."""

from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import members, shuffled
from foldproof.semantics.dialects.vector import layout
from foldproof.semantics.dialects.vector.reductions import Combiner
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.floating import REDUCTION
from foldproof.semantics.inputs import shape_of, vscale
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import VectorType, element_of
from foldproof.semantics.lanes import tabulate
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Record, Scalar, Shaped, Value, delinearize

KINDS = {
    "add": "add", "mul": "mul", "and": "and", "or": "or", "xor": "xor",
    "smin": "minsi", "smax": "maxsi", "umin": "minui", "umax": "maxui",
    "fadd": "add", "fmul": "mul", "fmin": "minnumf", "fmax": "maxnumf", "fminimum": "minimumf", "fmaximum": "maximumf",
}  # fmt: skip

op("llvm.extractelement")(layout.extractelement)
op("llvm.intr.vector.extract")(layout.scalable_extract)
op("llvm.intr.vector.interleave2")(layout.interleave)


@op("llvm.insertelement")
def insertelement(run: Run, op: Op, vector: Shaped, element: Scalar, position: Scalar) -> Value:
    return layout.insertelement(run, op, element, vector, position)


@op("llvm.intr.vector.insert")
def insert(run: Run, op: Op, vector: Shaped, part: Shaped) -> Value:
    offset, outside = layout.scaled_offset(run, op, op.operands[1].type, vector)
    return layout.overlaid(part, vector, offset).poisoned(outside)


@op("llvm.shufflevector")
def shufflevector(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    """On scalable vectors the only mask is a splat."""
    mask = op.integers("mask")
    if isinstance(op.type, VectorType) and op.type.scalable:
        if set(mask) != {0}:
            raise Unsupported(f"this mask of {op.name} on scalable vectors")
        first = a.at([run.index(0)])
        return Shaped(shape_of(run, op.type), lambda _: first)
    return shuffled(run, a, b, mask)


@op("llvm.intr.vector.deinterleave2")
def deinterleave(run: Run, op: Op, vector: Shaped) -> Value:
    shape = shape_of(run, (members(op.type) or [op.type])[0])
    return Record([layout.every_other(vector, shape, start) for start in (0, 1)])


@op("llvm.intr.stepvector", "llvm.intr.experimental.stepvector")
def stepvector(run: Run, op: Op) -> Value:
    width = run.width(op.type)
    return Shaped(shape_of(run, op.type), lambda lane: Scalar(t.zext(lane[0], width)))


@op("llvm.intr.vscale")
def vscale_(run: Run, op: Op) -> Value:
    """Poison if it does not fit."""
    exact = vscale(run)
    bits = t.zext(exact, run.width(op.type))
    return Scalar(bits, t.ne(t.zext(bits, exact.width), exact))


@op("llvm.intr.get.active.lane.mask")
def active_lane_mask(run: Run, op: Op, base: Scalar, end: Scalar) -> Value:
    """The sum of the base and the lane does not wrap."""
    width = max(base.width, run.index_width) + 1

    def element(lane: Index) -> Scalar:
        below = t.ult(t.zext(base.bits, width) + t.zext(lane[0], width), t.zext(end.bits, width))
        return Scalar(below, base.poison | end.poison)

    return Shaped(shape_of(run, op.type), element)


def _combiner(run: Run, op: Op) -> Combiner:
    flags = op.get("fastmathFlags", OtherAttr)
    attributes = {"fastmath": OtherAttr("#arith.fastmath", flags.body)} if flags else {}
    if op.has("reassoc"):
        attributes = {"fastmath": OtherAttr("#arith.fastmath", "reassoc")}
    return Combiner(run, KINDS[op.name.rpartition(".")[2]], op.type, attributes=attributes)


@op(*(f"llvm.intr.vector.reduce.{name}" for name in KINDS))
def reduce(run: Run, op: Op, *operands: Any) -> Value:
    """`fadd` and `fmul` take a start before the vector."""
    return _combiner(run, op).lanes(*reversed(operands))


@op(*(f"llvm.intr.vp.reduce.{name}" for name in KINDS if not name.endswith("imum")))
def predicated_reduce(run: Run, op: Op, start: Scalar, vector: Shaped, mask: Shaped, length: Scalar) -> Value:
    end = t.zext(run.defined(length, "the vector length"), run.index_width)
    run.ub_if(t.ugt(end, vector.shape[0]), "the vector length is above the number of lanes")
    if end is vector.shape[0]:
        return _combiner(run, op).lanes(vector, start, mask)
    on = Shaped(mask.shape, lambda lane: mask.at(lane).choose(t.ult(lane[0], end), Scalar(t.FALSE)))
    return _combiner(run, op).lanes(vector, start, on)


@op("llvm.intr.matrix.transpose")
def matrix_transpose(run: Run, op: Op, matrix: Shaped) -> Value:
    """Matrices are flat, one column after another."""
    rows, columns = (run.index(op.integer(name)) for name in ("rows", "columns"))

    def element(lane: Index) -> Scalar:
        row, column = delinearize(lane[0], (rows, columns))
        return matrix.at([column * rows + row])

    return Shaped(matrix.shape, element)


@op("llvm.intr.matrix.multiply")
def matrix_multiply(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    rows, inner, columns = (run.index(op.integer(name)) for name in ("lhs_rows", "lhs_columns", "rhs_columns"))
    combiner = Combiner(run, "add", element_of(op.type), REDUCTION)

    def element(index: Index) -> Scalar:
        column, row = index

        def product(k: Index) -> Scalar:
            return combiner.apply("mul", a.at([k[0] * rows + row]), b.at([column * inner + k[0]]))

        return combiner.lanes(tabulate(run, [inner], product))

    matrix = tabulate(run, (columns, rows), element)
    return Shaped([rows * columns], lambda lane: matrix.at(delinearize(lane[0], (columns, rows))))
