"""The cast that a partial lowering leaves between old types and new ones."""

from collections.abc import Sequence

from foldproof.semantics import effects
from foldproof.semantics import terms as t
from foldproof.semantics.conversions import conversion, same_layout
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, IntType, Type, element_of
from foldproof.semantics.registry import on_elements, op
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.values import Scalar, Value

_SOURCE_HAS_OTHERS = "the source has a cast with no meaning"


@op("builtin.unrealized_conversion_cast")
def cast(run: Run, op: Op, *values: Value) -> Value | Sequence[Value]:
    """The identity between types with the same bits. Most other casts have no meaning."""
    if len(op.operands) == len(op.results) == 1:
        old, new = op.operands[0].type, op.type
        if found := conversion(old, new):
            return found(run, values[0])
        if run.side != SOURCE and _SOURCE_HAS_OTHERS not in run.world.shared and _is_emulation(old, new):
            return _emulated(run, op, values[0])
    if run.side == SOURCE:
        run.world.shared[_SOURCE_HAS_OTHERS] = True
    return effects.opaque(run, op, *values)


def _is_emulation(old: Type, new: Type) -> bool:
    """Lowerings to SPIR-V hold a narrow number in 32 bits."""
    types = {element_of(old), element_of(new)}
    integers = IntType(32) in types and all(isinstance(type, IntType) and 1 < type.width <= 32 for type in types)
    return same_layout(old, new) and (integers or types == {FloatType("f16"), FloatType("f32")})


def _emulated(run: Run, op: Op, value: Value) -> Value:
    """Nothing says what the added bits of an integer are, so a proof covers them all, and nothing is refuted."""
    old, new = element_of(op.operands[0].type), element_of(op.type)
    narrow, wide = sorted((old, new), key=run.width)
    how = "the low bits" if isinstance(old, IntType) else "the value"
    run.world.assumptions[f"an unrealized cast between {narrow} and {wide} keeps {how}"] = None
    run.opaque[op.name] = None
    run.doubt_if(t.TRUE, f"{op.name} from {old} to {new} has no exact meaning")

    def resize(run: Run, op: Op, element: Scalar) -> Scalar:
        result: Scalar
        if isinstance(old, FloatType):
            result = run.apply("arith.truncf" if new is narrow else "arith.extf", [element], [old], new)
        elif new is narrow:
            result = Scalar(t.zext(element.bits, run.width(new)), element.poison)
        else:
            result = Scalar(t.concat(run.choice(run.width(new) - element.width), element.bits), element.poison)
        return result

    resized: Value = on_elements(resize)(run, op, value)
    return resized
