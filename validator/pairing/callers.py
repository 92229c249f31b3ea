"""Which functions are checked on their own, and which through their callers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from foldproof.semantics import registry
from foldproof.semantics.ir.ops import Op
from foldproof.validator.pairing.symbols import Symbol, Symbols

CALLS = frozenset({"func.call", "llvm.call", "spirv.FunctionCall"})


def judges(symbols: Symbols) -> dict[Symbol, list[Symbol]]:
    """For each private function that is only ever called, the functions whose check executes it.

    One whose address is taken, or that is called inside an op with no semantics, could change without any caller's
    check noticing. It is left out, and so is checked alone.
    """
    if not any(symbol.is_private for symbol in symbols.definitions):
        return {}
    callees: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
    called, escaped = set(), set()
    for user in symbols.by_op.values():
        if not user.is_definition and any(inner in symbols.by_op for inner in _children(user.op)):
            continue
        hidden = _hidden(user.op) if user.is_definition and user.references else set()
        for op, reference in user.references:
            callee = symbols.target_of(user, reference)
            if callee and callee.is_definition:
                if user.is_definition and op.name in CALLS and op not in hidden:
                    callees[user].append(callee)
                    called.add(callee)
                else:
                    escaped.add(callee)
    alone = {
        symbol for symbol in symbols.definitions if not symbol.is_private or symbol in escaped or symbol not in called
    }
    found: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
    for symbol in sorted(symbols.definitions, key=lambda symbol: symbol not in alone):
        if symbol not in found:  # It is alone, or on a cycle that nothing else reaches.
            alone.add(symbol)
            for callee in _reached(symbol, callees, alone):
                found[callee].append(symbol)
    return found


def _children(op: Op) -> Iterable[Op]:
    return (inner for region in op.regions for block in region.blocks for inner in block.ops)


def _hidden(function: Op) -> set[Op]:
    """The ops that an op with no semantics encloses."""
    hidden: set[Op] = set()
    for op in function.walk():
        if op.regions and op is not function and op not in hidden and not registry.has(op.name):
            hidden.update(op.walk())
    return hidden


def _reached(root: Symbol, callees: Mapping[Symbol, list[Symbol]], alone: set[Symbol]) -> set[Symbol]:
    reached: set[Symbol] = set()
    pending = [root]
    while pending:
        new = set(callees.get(pending.pop(), ())) - reached - alone
        reached |= new
        pending += new
    return reached
