"""The table of ops whose signature and custom form are known. A dialect's entries load when it is first met."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path

from foldproof.semantics import dialects
from foldproof.semantics.ir.fields import Field
from foldproof.semantics.ir.formats import Element, Group, compile_format
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.signature import Body, Relation, Rule, Signature, Slot, slots


@dataclass(frozen=True)
class Entry:
    signature: Signature
    format: str
    custom: Mapping[str, Element]

    @property
    def is_built_in(self) -> bool:
        return self.signature.name.partition(".")[0] in _built_in()

    @cached_property
    def form(self) -> Group:
        return compile_format(self.format, self.signature, self.custom)


_entries: dict[str, Entry] = {}


def define(
    names: str,
    format: str,
    operands: Mapping[str, Rule | Slot] | None = None,
    results: Mapping[str, Rule | Slot] | None = None,
    attributes: Mapping[str, Field] | None = None,
    *,
    relations: Sequence[Relation] = (),
    regions: Sequence[Body] = (),
    successors: Sequence[str] = (),
    traits: str = "",
    parents: str = "",
    check: Callable[[Op], None] | None = None,
    upgrade: Callable[[Op], None] | None = None,
    custom: Mapping[str, Element] | None = None,
) -> None:
    """Add ops that share a format and a signature. `"arith.andi ori"` names `arith.andi` and `arith.ori`."""
    dialect, _, mnemonics = names.partition(".")
    operand_slots, result_slots = slots(operands), slots(results)
    for mnemonic in mnemonics.split():
        signature = Signature(
            f"{dialect}.{mnemonic}",
            operand_slots,
            result_slots,
            attributes or {},
            tuple(relations),
            tuple(regions),
            tuple(successors),
            frozenset(traits.split()),
            tuple(parents.split()),
            check,
            upgrade,
        )
        _entries[signature.name] = Entry(signature, format, custom or {})


def lookup(name: str) -> Entry | None:
    if name not in _entries:
        _load(name.partition(".")[0])
    return _entries.get(name)


def signature_of(name: str) -> Signature | None:
    entry = lookup(name)
    return entry.signature if entry else None


def signatures(dialect: str | None = None) -> list[Signature]:
    """Those of one dialect, or of all, in order of name."""
    for name in [dialect] if dialect else _built_in():
        _load(name)
    return [_entries[name].signature for name in sorted(_entries) if dialect in (None, name.partition(".")[0])]


@cache
def _built_in() -> frozenset[str]:
    return frozenset(path.parent.name for folder in dialects.__path__ for path in Path(folder).glob("*/syntax.py"))


_loaded: set[str] = set()


def _load(dialect: str) -> None:
    if dialect not in _loaded and dialect in _built_in():
        import_module(f"{dialects.__name__}.{dialect}.syntax")
        _loaded.add(dialect)
