"""The natural loops of a region's blocks, and an order in which to execute them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.ops import SSA, Block, Region


@dataclass(eq=False)
class Cycle:
    """A loop of blocks, or the whole region."""

    parts: list[Block | Cycle] = field(default_factory=list)
    """The header, then the other blocks and the inner loops. Every edge but those to the header leads forward."""
    outer: Cycle | None = None
    escaping: dict[SSA, None] = field(default_factory=dict)
    """The values that are defined in the loop and used after it."""

    @property
    def header(self) -> Block:
        first = self.parts[0]
        return first if isinstance(first, Block) else first.header


def forest(region: Region) -> Cycle:
    order = _reverse_postorder(region.blocks[0])
    position = {block: number for number, block in enumerate(order)}
    predecessors = defaultdict(list)
    for block in order:
        for successor in _successors(block):
            predecessors[successor].append(block)
    whole = Cycle()
    home: dict[Block, Cycle] = {}
    absorbed: dict[Block, Block] = {}
    headed: dict[Block, Cycle] = {}
    for header in reversed(order):
        pending = [block for block in predecessors[header] if position[block] >= position[header]]
        if pending:
            home[header] = headed[header] = Cycle()
        while pending:
            block = pending.pop()
            while block in absorbed:
                block = absorbed[block]
            if position[block] < position[header]:
                raise Unsupported("a loop of blocks with more than one entry")
            if block is not header:
                absorbed[block] = header
                pending += predecessors[block]
    for block in order:
        around = headed[absorbed[block]] if block in absorbed else whole
        if block in headed:
            headed[block].outer = around
            around.parts.append(headed[block])
        home.setdefault(block, around).parts.append(block)
    if headed:
        _find_escaping(home)
    return whole


def _successors(block: Block) -> Sequence[Block]:
    return block.ops[-1].successors if block.ops else ()


def _reverse_postorder(entry: Block) -> list[Block]:
    """A branch's first successor comes first."""
    order, seen = [], {entry}
    stack = [(entry, reversed(_successors(entry)))]
    while stack:
        successor = next((block for block in stack[-1][1] if block not in seen), None)
        if successor is None:
            order.append(stack.pop()[0])
        else:
            seen.add(successor)
            stack.append((successor, reversed(_successors(successor))))
    return order[::-1]


def _find_escaping(home: dict[Block, Cycle]) -> None:
    defined = {
        value: cycle
        for block, cycle in home.items()
        for value in (*block.arguments, *(result for op in block.ops for result in op.results))
    }
    for block, cycle in home.items():
        around: set[Cycle] = set()
        enclosing: Cycle | None = cycle
        while enclosing:
            around.add(enclosing)
            enclosing = enclosing.outer
        for value in (value for op in block.ops for inner in op.walk() for value in inner.operands):
            left = defined.get(value)
            while left and left not in around:
                left.escaping[value] = None
                left = left.outer
