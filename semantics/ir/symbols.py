"""Checks the symbols of a module: each is defined once, and calls fit their callees."""

from collections import defaultdict

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import SymbolRef, TypeAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FunctionType
from foldproof.semantics.ir.verifier import traits
from foldproof.semantics.program import symbol_name


def faulty_functions(ops: list[Op], unreadable: set[str]) -> dict[Op, InputError]:
    """The functions among a module's ops that must be left out. One that calls such a function is left out too."""
    defined: dict[str, Op] = {}
    faults: dict[Op, InputError] = {}
    functions = {op: name for op in ops if "function" in traits(op.name) and (name := symbol_name(op)) is not None}
    for op in ops:
        name = symbol_name(op)
        if name is not None and (defined.setdefault(name, op) is not op or name in unreadable):
            error = InputError(f"@{name} is defined twice", op.span)
            if op not in functions or defined[name] not in functions:
                raise error
            faults[op] = faults[defined[name]] = error
    callers: dict[str, list[tuple[Op, Op]]] = defaultdict(list)
    for function in functions:
        for op in function.walk():
            if op.attributes and (callee := _callee(op)) is not None:
                callers[callee].append((function, op))
                if callee not in unreadable and (cause := _misfit(op, callee, defined.get(callee))):
                    faults.setdefault(function, InputError(cause, op.span))
    pending = [*sorted(unreadable), *(functions[op] for op in faults)]
    while pending:
        callee = pending.pop()
        for function, op in callers.pop(callee, ()):
            faults.setdefault(function, InputError(f"this uses @{callee}, which has an error", op.span))
            pending.append(functions[function])
    return faults


def _callee(op: Op) -> str | None:
    reference = op.attributes.get("value" if op.name == "func.constant" else "callee")
    return reference.path[0] if isinstance(reference, SymbolRef) and len(reference.path) == 1 else None


def _misfit(op: Op, name: str, callee: Op | None) -> str | None:
    if "call" not in traits(op.name):
        return None
    declared = callee.attributes.get("function_type") if callee and "function" in traits(callee.name) else None
    if not isinstance(declared, TypeAttr):
        return f"there is no function @{name}"
    inputs, results = (tuple(value.type for value in values) for values in (op.operands, op.results))
    used = op.type if op.name == "func.constant" else FunctionType(inputs, results)
    return None if used == declared.type else f"@{name} has the type {declared.type}, but is used as {used}"
