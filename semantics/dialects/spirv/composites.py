"""spirv's arrays, structs, matrices and vectors, as containers."""

from foldproof.semantics import terms as t
from foldproof.semantics.aggregates import listed, member_at, members, shuffled, unknown_aggregate, with_member
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import values_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import VectorType
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Index, Record, Scalar, Shaped, Value, indices

values_of("!spirv.array", "!spirv.struct", "!spirv.matrix")(unknown_aggregate)


@op("spirv.CompositeExtract")
def extract(run: Run, op: Op, composite: Value) -> Value:
    return member_at(run, composite, op.integers("indices"))


@op("spirv.CompositeInsert")
def insert(run: Run, op: Op, member: Value, composite: Value) -> Value:
    return with_member(run, composite, op.integers("indices"), member)


@op("spirv.CompositeConstruct")
def construct(run: Run, op: Op, *parts: Value) -> Value:
    """A vector may be put together from shorter ones."""
    if members(op.type) is not None:
        return Record(parts)
    if not isinstance(op.type, VectorType):
        raise Unsupported(f"the type {op.type}")
    elements: list[Value] = []
    for part in parts:
        elements += map(part.at, indices(part.shape)) if isinstance(part, Shaped) else [part]
    return listed(run, op.type, elements)


@op("spirv.VectorShuffle")
def shuffle(run: Run, op: Op, a: Shaped, b: Shaped) -> Value:
    """The component 0xFFFFFFFF is undefined, which makes it poison."""
    return shuffled(run, a, b, [t.to_signed(number % (1 << 32), 32) for number in op.integers("components")])


def _position(run: Run, vector: Shaped, position: Scalar) -> Index:
    bits = run.defined(position, "the index")
    wide = t.zext(bits, max(bits.width, run.index_width))
    run.ub_if(t.uge(wide, t.zext(vector.shape[0], wide.width)), "the index is out of range")
    return (t.zext(bits, run.index_width),)


@op("spirv.VectorExtractDynamic")
def extract_dynamic(run: Run, op: Op, vector: Shaped, position: Scalar) -> Value:
    return vector.at(_position(run, vector, position))


@op("spirv.VectorInsertDynamic")
def insert_dynamic(run: Run, op: Op, vector: Shaped, element: Scalar, position: Scalar) -> Value:
    return vector.updated(_position(run, vector, position), element)
