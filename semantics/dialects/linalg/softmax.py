"""`linalg.softmax`, as MLIR decomposes it."""

from collections.abc import Callable

from foldproof.semantics import terms as t
from foldproof.semantics.dialects.linalg.space import mismatch_if
from foldproof.semantics.errors import InputError
from foldproof.semantics.floating import REDUCTION, format_of, permitting
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import element_of
from foldproof.semantics.lanes import tabulate
from foldproof.semantics.memory import access
from foldproof.semantics.reductions import reduce
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Scalar, Shaped, Value, same_index


@op("linalg.softmax")
def softmax(run: Run, op: Op, input: Value, output: Value) -> Shaped | None:
    source, shape = access.read(run, input), access.read(run, output).shape
    axis, type, format = op.integer("dimension"), element_of(op.operands[0].type), format_of(op.operands[0].type)
    if format is None or not 0 <= axis < source.rank == len(shape):
        raise InputError(f"{op.name} needs floats of one rank, above its dimension", op.span)
    mismatch_if(run, ~same_index(source.shape, shape), "the output has other sizes than the input")

    def apply(name: str, *values: Scalar) -> Scalar:
        result: Scalar = run.apply(name, values, [type] * len(values), type)
        return result

    def along(name: str, values: Shaped, start: int) -> Callable[[Index], Scalar]:
        """From an index to the reduction of its row."""

        def row(rest: Index) -> list[Scalar]:
            def step(steps: Index, state: list[Scalar]) -> list[Scalar]:
                return [apply(name, values.at((*rest[:axis], *steps, *rest[axis:])), state[0])]

            return reduce(run, [shape[axis]], [Scalar(t.const(start, format.width))], step)

        with permitting(run, REDUCTION):
            rows: Shaped = tabulate(run, shape[:axis] + shape[axis + 1 :], row)[0]
        return lambda index: rows.at(index[:axis] + index[axis + 1 :])

    greatest = along("arith.maxnumf", source, (format.nan or format.largest) | format.sign_mask)
    powers = tabulate(run, shape, lambda at: apply("math.exp", apply("arith.subf", source.at(at), greatest(at))))
    total = along("arith.addf", powers, 0)
    result: Shaped = tabulate(run, shape, lambda at: apply("arith.divf", powers.at(at), total(at)))
    if isinstance(output, access.MemRef):
        access.write(run, output, result.at)
        return None
    return result
