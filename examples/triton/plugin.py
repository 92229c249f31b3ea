"""A plug-in for the Triton ops of an elementwise kernel: their syntax, then their meaning.

A pointer is a 64-bit address. Loads and stores are effects: the target must make the same ones in the same order, on
the same lanes, and the k-th load of both programs gives the same values.
"""

from dataclasses import replace

from foldproof.semantics import effects
from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.inputs import poison_of, shape_of
from foldproof.semantics.ir.fields import Choice, numbered
from foldproof.semantics.ir.functions import define_functions
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.reader import read_type
from foldproof.semantics.ir.signature import Derived, Like, Relation, Var, optional
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, IntType, OtherType, TensorType, Type, element_of
from foldproof.semantics.program import FUNCTIONS
from foldproof.semantics.registry import elementwise, on_elements, op, terminator
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Shaped, Value

I32 = IntType(32)
POINTERS, OFFSETS, RESULT = Var("pointers"), Var("offsets", ("int",)), Var("result")
ON = Scalar(t.TRUE)


def pointee(pointers: Type) -> Type:
    """What a load gives: `tensor<8xf32>` for `tensor<8x!tt.ptr<f32>>`."""
    pointer = element_of(pointers)
    if not isinstance(pointer, OtherType) or pointer.name != "!tt.ptr":
        raise ValueError(f"{pointers} is not a pointer or a tensor of pointers")
    element = read_type(pointer.body.partition(",")[0])
    return replace(pointers, element=element) if isinstance(pointers, TensorType) else element


DATA = Derived(POINTERS, lambda pointers: (pointee(pointers),))
MASK = optional(Like(POINTERS, I1))

define_functions("tt")
define(
    "tt.get_program_id",
    "$axis attr-dict `:` type($result)",
    results={"result": I32},
    attributes={"axis": Choice(numbered("x y z", 32))},
)
define("tt.make_range", "attr-dict `:` type($result)", results={"result": RESULT})
define(
    "tt.splat",
    "$source attr-dict `:` type($source) `->` type($result)",
    {"source": Derived(RESULT, lambda result: (element_of(result),))},
    {"result": RESULT},
)
define(
    "tt.addptr",
    "$pointers `,` $offsets attr-dict `:` type($result) `,` type($offsets)",
    {"pointers": POINTERS, "offsets": OFFSETS},
    {"result": POINTERS},
    relations=[Relation("same_shape", POINTERS, OFFSETS)],
)
define(
    "tt.load",
    "$pointers (`,` $mask^)? (`,` $other^)? attr-dict `:` type($pointers)",
    {"pointers": POINTERS, "mask": MASK, "other": optional(DATA)},
    {"result": DATA},
)
define(
    "tt.store",
    "$pointers `,` $values (`,` $mask^)? attr-dict `:` type($pointers)",
    {"pointers": POINTERS, "values": DATA, "mask": MASK},
)

FUNCTIONS.add("tt.func")
terminator("tt.return")


@op("tt.get_program_id")
def get_program_id(run: Run, op: Op) -> Value:
    """An input that both programs share. It is not negative."""
    name = f"program id {'xyz'[op.integer('axis')]}"
    value = Scalar(t.zext(run.symbol(name, 31), 32))
    run.world.hidden[name] = I32, value
    return value


@op("tt.make_range")
def make_range(run: Run, op: Op) -> Value:
    start, end = op.integer("start"), op.integer("end")
    if op.type != TensorType((end - start,), I32):
        raise InputError(f"{op.name} from {start} to {end} cannot give a {op.type}", op.span)
    return Shaped(shape_of(run, op.type), lambda index: Scalar(t.zext(index[0], 32) + start))


@op("tt.splat")
def splat(run: Run, op: Op, value: Scalar) -> Value:
    return Shaped(shape_of(run, op.type), lambda index: value)


@elementwise("tt.addptr")
def addptr(run: Run, op: Op, pointer: Scalar, offset: Scalar) -> Scalar:
    """`elementwise` applies this to each element of tensors. The offset is signed, and counts elements."""
    size = -(-run.width(pointee(op.type)) // 8)
    return Scalar(pointer.bits + t.sext(offset.bits, pointer.width) * size, pointer.poison | offset.poison)


def access(run: Run, op: Op, mask: Value, *operands: Value) -> list[Value]:
    """Record a load or a store. Lanes that are off show zeros, so that what they held does not matter."""

    def lane(run: Run, op: Op, on: Scalar, pointer: Scalar, *data: Scalar) -> list[Scalar]:
        run.ub_if(on.poison, "the mask is poison")
        run.ub_if(on.bits & pointer.poison, "the address is poison")
        return [on, *(part.choose(on.bits, Scalar(t.const(0, part.width))) for part in (pointer, *data))]

    shown = on_elements(lane)(run, op, mask, *operands)
    pointers = op.operands[0].type
    types = [*Like(POINTERS, I1).apply(pointers), pointers, pointee(pointers)]
    op.ignore("operandSegmentSizes")
    results = [result.type for result in op.results]
    return effects.event(
        run, f"{op.name} {pointers}", op.name, list(zip(types, shown, strict=False)), results, foreign=False
    )


@op("tt.load")
def load(run: Run, op: Op, pointers: Value, mask: Value = ON, other: Value | None = None) -> Value:
    """Lanes that are off give `other`, or poison without it."""
    (loaded,) = access(run, op, mask, pointers)
    mask_type = op.operands[1].type if len(op.operands) > 1 else I1
    return run.apply(
        "arith.select", [mask, loaded, other or poison_of(run, op.type)], [mask_type, op.type, op.type], op.type
    )


@op("tt.store")
def store(run: Run, op: Op, pointers: Value, values: Value, mask: Value = ON) -> None:
    access(run, op, mask, pointers, values)
