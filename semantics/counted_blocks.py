"""Telling when a loop of blocks is a lowered `scf.for`, so that it can be unrolled or summarised as one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.ir.ops import SSA, Block, Op
from foldproof.semantics.loop_forest import Cycle

_SIGNED_LESS = 2
_COMPARISONS, _BRANCHES, _JUMPS, _SUMS = (
    ("arith.cmpi", "llvm.icmp"),
    ("cf.cond_br", "llvm.cond_br"),
    ("cf.br", "llvm.br"),
    ("arith.addi", "llvm.add"),
)


@dataclass(frozen=True)
class Counting:
    """The header only tests its first argument against `upper`, and is the one way out. Each trip adds `step` to it."""

    test: Op
    branch: Op
    upper: SSA
    step: SSA


def counting(cycle: Cycle) -> Counting | None:
    header, blocks = cycle.header, list(_blocks(cycle))
    if len(header.ops) != 2 or not header.arguments:
        return None
    (test, branch), counter = header.ops, header.arguments[0]
    predicate = test.attributes.get("predicate")
    if (
        test.name not in _COMPARISONS
        or not (isinstance(predicate, IntAttr) and predicate.value == _SIGNED_LESS)
        or test.operands[0] is not counter
        or branch.name not in _BRANCHES
        or branch.operands != test.results
        or test.attributes.keys() | branch.attributes.keys() != {"predicate", "operandSegmentSizes"}
    ):
        return None
    inside = set(blocks)
    ends = [block.ops[-1] for block in blocks[1:]]
    if branch.successors[0] not in inside or branch.successors[0] is header or branch.successors[1] in inside:
        return None
    if not all(inside.issuperset(end.successors) for end in ends):
        return None
    latch, *others = (end for end in ends if header in end.successors)
    makers = {result: op for block in blocks for op in block.ops for result in op.results}
    total = makers.get(latch.operands[0]) if latch.name in _JUMPS and latch.operands and not others else None
    if total is None or total.name not in _SUMS or total.operands[0] is not counter:
        return None
    upper, step = test.operands[1], total.operands[1]
    varying = makers.keys() | {argument for block in blocks for argument in block.arguments}
    return None if upper in varying or step in varying else Counting(test, branch, upper, step)


def _blocks(cycle: Cycle) -> Iterator[Block]:
    for part in cycle.parts:
        yield from _blocks(part) if isinstance(part, Cycle) else [part]
