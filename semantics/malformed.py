"""Telling a malformed op from a fault of ours, after its semantics has failed.

The reader verifies only the ops whose syntax it knows. Others can arrive in generic form with any operands.
"""

import inspect
from collections.abc import Sequence

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import Semantics
from foldproof.semantics.values import Value

_KINDS = frozenset({"Scalar", "Shaped", "MemRef"})


def explain(meaning: Semantics, op: Op, operands: Sequence[Value], results: Sequence[Value]) -> None:
    """Raise an `InputError` if the op does not fit the signature of its semantics."""
    signature = inspect.signature(meaning)
    try:
        signature.bind(None, op, *operands)
    except TypeError:
        raise InputError(f"{op.name} cannot take {len(operands)} operands", op.span) from None
    if results and len(results) != len(op.results):
        raise InputError(f"{op.name} has {len(results)} results, not {len(op.results)}", op.span) from None
    parameters = list(signature.parameters.values())[2:]
    for number, value in enumerate(operands):
        annotation = parameters[min(number, len(parameters) - 1)].annotation
        wanted = {part.rpartition(".")[2] for part in str(getattr(annotation, "__name__", annotation)).split(" | ")}
        if wanted <= _KINDS and wanted.isdisjoint(kind.__name__ for kind in type(value).__mro__):
            raise InputError(
                f"operand {number} of {op.name} cannot have the type {op.operands[number].type}", op.span
            ) from None
