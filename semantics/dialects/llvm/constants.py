"""Constants of llvm and spirv, and their casts between types of the same size."""

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import members, rebitcast
from foldproof.semantics.conversions import convert
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import constant, poison_of
from foldproof.semantics.ir.attributes import ArrayAttr, Attribute, DenseElements
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import OtherType, Type, element_of
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Record, Scalar, Shaped, Value


@op("llvm.mlir.constant", "spirv.Constant")
def constant_(run: Run, op: Op) -> Value:
    return _constant(run, op.need("value", Attribute), op.type)


def _constant(run: Run, value: Attribute, type: Type) -> Value:
    if not isinstance(type, OtherType):
        return constant(run, value, type)
    if isinstance(value, DenseElements):
        return convert(run, constant(run, value, value.type), value.type, type)
    fields = members(type)
    if not isinstance(value, ArrayAttr) or fields is None or len(fields) != len(value.items):
        raise Unsupported(f"a constant of type {type}")
    return Record([_constant(run, item, field) for item, field in zip(value.items, fields, strict=True)])


@op("llvm.mlir.poison")
def poison(run: Run, op: Op) -> Value:
    return poison_of(run, op.type)


@op("llvm.mlir.undef", "spirv.Undef")
def undef(run: Run, op: Op) -> Value:
    frozen: Value = run.apply("llvm.freeze", [poison_of(run, op.type)], [op.type], op.type)
    return frozen


@op("llvm.mlir.zero")
def zero(run: Run, op: Op) -> Value:
    def cleared(leaf: Scalar | Shaped) -> Value:
        if isinstance(leaf, Scalar):
            return Scalar(t.const(0, leaf.width))
        return Shaped(leaf.shape, lambda index: Scalar(t.const(0, leaf.at(index).width)))

    return poison_of(run, op.type).map(cleared)


@op("llvm.bitcast", "spirv.Bitcast")
def bitcast(run: Run, op: Op, value: Value) -> Value:
    source, target = op.operands[0].type, op.type
    if isinstance(element_of(source), OtherType) or isinstance(element_of(target), OtherType):
        raise Unsupported(f"{op.name} from {source} to {target}")
    if getattr(source, "shape", None) == getattr(target, "shape", None):
        return value
    return rebitcast(run, value, target)
