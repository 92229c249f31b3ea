"""The same value under another type, for casts and for signatures that a lowering changes."""

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.types import IndexType, IntType, Type
from foldproof.semantics.run import Run
from foldproof.semantics.values import Value


def convert(run: Run, value: Value, old: Type, new: Type) -> Value:
    if old == new or (isinstance(old, IntType) and isinstance(new, IntType) and old.width == new.width):
        return value
    for a, b in ((old, new), (new, old)):
        if isinstance(a, IndexType) and isinstance(b, IntType):
            run.world.pin_index_width(b.width, f"index is fixed to {b}")
            return value
    raise Unsupported(f"a change of type from {old} to {new}")
