"""Constants of llvm and spirv, and their casts between types of the same size."""

from foldproof.semantics import terms as t
from foldproof.semantics.conversions import convert
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import constant, poison_of
from foldproof.semantics.ir.attributes import Attribute, DenseElements
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import OtherType, Type, VectorType, element_of
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Scalar, Shaped, Value


@op("llvm.mlir.constant", "spirv.Constant")
def constant_(run: Run, op: Op) -> Value:
    value = op.need("value", Attribute)
    if not isinstance(op.type, OtherType):
        return constant(run, value, op.type)
    if not isinstance(value, DenseElements):
        raise Unsupported(f"a constant of type {op.type}")
    return convert(run, constant(run, value, value.type), value.type, op.type)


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
    """A scalar is cast as a vector of one element."""
    source, target = op.operands[0].type, op.type
    if isinstance(element_of(source), OtherType) or isinstance(element_of(target), OtherType):
        raise Unsupported(f"{op.name} from {source} to {target}")
    if getattr(source, "shape", None) == getattr(target, "shape", None):
        return value
    if isinstance(scalar := value, Scalar):
        value = Shaped([run.index(1)], lambda _: scalar)
    result: Shaped = run.apply("vector.bitcast", [value], [_as_vector(source)], _as_vector(target))
    return result if isinstance(target, VectorType) else result.at([run.index(0)])


def _as_vector(type: Type) -> VectorType:
    return type if isinstance(type, VectorType) else VectorType((1,), type)
