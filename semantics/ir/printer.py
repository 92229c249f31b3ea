"""Prints ops as MLIR reads them: in custom form where the table has one, and under the user's names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from foldproof.semantics.ir.attributes import dictionary_text, quoted
from foldproof.semantics.ir.formats import Parts
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.scanner import SUFFIX
from foldproof.semantics.ir.signature import grouped
from foldproof.semantics.ir.table import Entry, lookup
from foldproof.semantics.ir.types import FunctionType, listed
from foldproof.semantics.ir.verifier import operand_groups, types_by_slot

_VALID = re.compile(SUFFIX)


def print_op(op: Op, generic: bool = False, regions: bool = True, plug_ins: bool = True) -> str:
    """The text of a valid op.

    Without `regions`, each region is shown as `{…}`, for a report's one line. Without `plug_ins`, the ops that
    plug-ins define are in generic form, which mlir-opt reads without knowing them.
    """
    printer = Printer(generic, regions, plug_ins)
    printer.declare(op.results)
    return printer.op(op)


def _has_custom_form(op: Op, entry: Entry) -> bool:
    """A format need not cover every operand: that of `llvm.intr.assume` leaves out bundles."""
    groups = operand_groups(op, entry.signature)
    return bool(entry.custom) or all(f"${name}" in entry.format for name, values in groups.items() if values)


class Printer:
    def __init__(self, generic: bool, regions: bool, plug_ins: bool) -> None:
        self._generic, self._regions, self._plug_ins = generic, regions, plug_ins
        self._names: dict[SSA | Block, str] = {}
        self._taken: dict[str, None] = {}
        self._renamed: Counter[str] = Counter()
        self.indent = ""

    def name(self, value: SSA) -> str:
        return self._names.get(value, value.name)

    def label(self, block: Block) -> str:
        return self._names.get(block, block.label)

    def declare(self, values: Sequence[SSA], group: bool = True) -> None:
        """Name the values. A name changes only if it is taken, or is not one that MLIR allows."""
        base = values[0].name.partition("#")[0] if values else ""
        if group and len(values) > 1 and all(v.name == f"{base}#{number}" for number, v in enumerate(values)):
            base = self._fresh("%", base)
            self._names.update((value, f"{base}#{number}") for number, value in enumerate(values))
        else:
            self._names.update((value, self._fresh("%", value.name)) for value in values)

    def _fresh(self, sigil: str, wanted: str) -> str:
        stem = wanted.removeprefix(sigil)
        name = sigil + stem
        while name in self._taken or not _VALID.fullmatch(name, 1):
            self._renamed[sigil] += 1
            name = f"{sigil}{'v' if sigil == '%' else 'bb'}{self._renamed[sigil]}"
        self._taken[name] = None
        return name

    def op(self, op: Op) -> str:
        taken = len(self._taken)
        for region in op.regions:
            self.declare(region.blocks[0].arguments if region.blocks else (), group=False)
        entry = None if self._generic else lookup(op.name)
        if entry and (self._plug_ins or entry.is_built_in) and _has_custom_form(op, entry):
            text = self._custom(op, entry)
        else:
            text = self._generic_form(op)
        self._release(taken)
        names = [self.name(value) for value in op.results]
        if names and "#" in names[0]:
            return f"{names[0].partition('#')[0]}:{len(names)} = {text}"
        return f"{listed(names)} = {text}" if names else text

    def region(self, region: Region, header: bool = True, implicit: str = "") -> str:
        """Without `header`, the op has shown the entry arguments. An empty `implicit` terminator is left out."""
        if not self._regions:
            return "{…}"
        taken, outer, lines = len(self._taken), self.indent, ["{"]
        for block in region.blocks:
            is_entry = block is region.blocks[0]
            if not is_entry or self._needs_label(block, header):
                self._names[block] = self._fresh("^", block.label)
            self.declare(() if is_entry else block.arguments, group=False)
            for op in block.ops:
                self.declare(op.results)
        self.indent += "  "
        for block in region.blocks:
            if block in self._names:
                arguments = listed(f"{self.name(value)}: {value.type}" for value in block.arguments)
                lines.append(
                    f"{outer}{self.label(block)}({arguments}):" if arguments else f"{outer}{self.label(block)}:"
                )
            for op in block.ops:
                if op.name != implicit or op.operands or op.attributes or op.regions:
                    lines.append(self.indent + self.op(op))
        self.indent = outer
        self._release(taken)
        return "\n".join([*lines, outer + "}"])

    def _needs_label(self, entry: Block, header: bool) -> bool:
        return header and (bool(entry.arguments) or not entry.ops)

    def _release(self, count: int) -> None:
        while len(self._taken) > count:
            self._taken.popitem()

    def _generic_form(self, op: Op) -> str:
        text = f"{quoted(op.name)}({listed(map(self.name, op.operands))})"
        if op.successors:
            text += f"[{listed(map(self.label, op.successors))}]"
        entries = sorted(op.attributes.items())
        if properties := [entry for entry in entries if entry[0] in op.properties]:
            text += f" <{op.attributes.get('') or dictionary_text(properties)}>"
        if op.regions:
            text += f" ({listed([self.region(region) for region in op.regions])})"
        if others := [entry for entry in entries if entry[0] not in op.properties]:
            text += f" {dictionary_text(others)}"
        inputs, results = (tuple(value.type for value in values) for values in (op.operands, op.results))
        return f"{text} : {FunctionType(inputs, results)}"

    def _custom(self, op: Op, entry: Entry) -> str:
        signature = entry.signature
        groups = operand_groups(op, signature) | grouped(signature.results, op.results, "results")
        parts = Parts(signature, types=types_by_slot(groups), attributes=dict(op.attributes))
        parts.regions.update(grouped(signature.regions, op.regions, "regions"))
        for body in signature.regions:
            if body.arguments and f"${body.arguments[-1].name}" in entry.format:
                groups |= grouped(body.arguments, parts.regions[body.name][0].blocks[0].arguments, "arguments")
        parts.values = {name: [self.name(value) for value in values] for name, values in groups.items()}
        parts.successors = {name: op.successors[start:] for start, name in enumerate(signature.successors)}
        for name, kind in signature.attributes.items():
            if kind.default is not None and parts.attributes.get(name) == kind.default:
                del parts.attributes[name]
        if signature.segmented:
            del parts.attributes["operandSegmentSizes"]
        return f"{op.name} {entry.form.show(self, parts)}".rstrip()
