"""The values and blocks that are in scope while ops are read, including those used before their definition."""

import re

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import SSA, Block
from foldproof.semantics.ir.scanner import Scanner
from foldproof.semantics.ir.types import Type


class Values:
    """The values of a function, or of another op that sees none from outside. `%0#0` is kept under `%0`."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self.visible: dict[str, SSA] = {}
        """In order of definition, so that leaving a region drops the last ones."""
        self._awaited: dict[str, tuple[SSA, int]] = {}
        self.out_of_order = False
        """Whether the order of the text fails to show that each definition comes before its uses."""

    def use(self, name: str, type: Type, pos: int) -> SSA:
        """The value that the op at `pos` names."""
        key = name.removesuffix("#0")
        value = self.visible.get(key)
        if value is None:
            self.out_of_order = True
            value = self._awaited.setdefault(key, (SSA(name, type), pos))[0]
        if value.type is not type and value.type != type:
            raise self._error(f"{name} has the type {value.type}, but is used as {type}", name, pos)
        return value

    def define(self, value: SSA, pos: int) -> SSA:
        """Returns the object that stands for the value: an earlier use has already made one."""
        key = value.name.removesuffix("#0")
        if key in self.visible:
            raise self._error(f"{key} is defined twice", key, pos)
        if key in self._awaited:
            used, use_pos = self._awaited.pop(key)
            if used.type != value.type:
                raise self._error(f"{key} has the type {value.type}, but is used as {used.type}", used.name, use_pos)
            used.name, used.origin, value = value.name, value.origin, used
        self.visible[key] = value
        return value

    def leave(self, count: int) -> None:
        """Forget all but the first `count` definitions."""
        while len(self.visible) > count:
            self.visible.popitem()

    def close(self) -> None:
        for value, pos in self._awaited.values():
            raise self._error(f"{value.name} is not defined", value.name, pos)

    def _error(self, message: str, name: str, pos: int) -> InputError:
        found = re.compile(re.escape(name) + r"(?![\w$.-])").search(self._scanner.text, pos, pos + 1000)
        return self._scanner.error(message, found.start() if found else pos)


class Labels:
    """The blocks of one region."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._blocks: dict[str, Block] = {}
        self._awaited: dict[str, int] = {}

    def use(self, label: str, pos: int) -> Block:
        if label not in self._blocks:
            self._blocks[label], self._awaited[label] = Block(label), pos
        return self._blocks[label]

    def define(self, label: str, pos: int) -> Block:
        block = self.use(label, pos)
        if self._awaited.pop(label, None) is None:
            raise self._scanner.error(f"{label} is defined twice", pos)
        return block

    def close(self) -> None:
        for label, pos in self._awaited.items():
            raise self._scanner.error(f"{label} is not defined", pos)
