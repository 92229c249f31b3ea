"""Which functions are checked on their own, and which through their callers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from foldproof.semantics import registry
from foldproof.semantics.ir.ops import Op
from foldproof.validator.pairing.symbols import Symbol, Symbols

CALLS = frozenset({"func.call", "llvm.call", "spirv.FunctionCall"})


class Callers:
    """A private function could change without any caller's check noticing if its address is taken, or if it is called
    inside an op with no semantics. Such a function is checked alone, as one with no caller is."""

    def __init__(self, symbols: Symbols) -> None:
        self.judges: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
        """For each private function that is not checked alone, the functions whose check executes it."""
        self.unseen: set[Symbol] = set()
        """Private functions with a call that no check executes. A pass may have specialised them to it."""
        self._callees: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
        self._addressed: set[Symbol] = set()
        if any(symbol.is_private for symbol in symbols.definitions):
            for user in symbols.by_op.values():
                if user.is_definition or not any(inner in symbols.by_op for inner in _children(user.op)):
                    self._add_uses(user, symbols)
            self.unseen = {symbol for symbol in self.unseen - self._addressed if symbol.is_private}
            self._find_judges(symbols.definitions)

    def _add_uses(self, user: Symbol, symbols: Symbols) -> None:
        hidden = _hidden(user.op) if user.is_definition and user.references else set()
        for op, reference in user.references:
            callee = symbols.target_of(user, reference)
            if callee is None or not callee.is_definition:
                continue
            if op.name not in CALLS:
                self._addressed.add(callee)
            elif op in hidden or not user.is_definition:
                self.unseen.add(callee)
            else:
                self._callees[user].append(callee)

    def _find_judges(self, functions: list[Symbol]) -> None:
        called = {callee for callees in self._callees.values() for callee in callees} - self._addressed - self.unseen
        alone = {symbol for symbol in functions if not symbol.is_private or symbol not in called}
        for symbol in sorted(functions, key=lambda symbol: symbol not in alone):
            if symbol not in self.judges:  # It is alone, or on a cycle that nothing else reaches.
                alone.add(symbol)
                for callee in _reached(symbol, self._callees, alone):
                    self.judges[callee].append(symbol)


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
