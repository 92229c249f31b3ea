"""Checks that each value is defined on every path to its uses."""

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import SSA, Block, Region
from foldproof.semantics.ir.verifier import traits


def check_dominance(region: Region, parent: str, defined: set[SSA] | None = None) -> None:
    """As in MLIR, nothing is asked of a block that cannot be reached."""
    defined = set() if defined is None else defined
    is_graph = len(region.blocks) == 1 and "graph" in traits(parent)
    children = _dominator_tree(region.blocks[0]) if region.blocks else {}
    pending = [(block, True) for block in region.blocks[:1]]
    while pending:
        block, entering = pending.pop()
        own = [*block.arguments, *(result for op in block.ops for result in op.results)]
        if not entering:
            defined.difference_update(own)
            continue
        defined.update(own if is_graph else block.arguments)
        for op in block.ops:
            for operand in op.operands:
                if operand not in defined:
                    raise InputError(f"{operand.name} is not defined on every path to this use", op.span)
            for inner in op.regions if op.regions and "isolated" not in traits(op.name) else ():
                check_dominance(inner, op.name, defined)
            defined.update(op.results)
        pending.append((block, False))
        pending.extend((child, True) for child in children[block])


def _dominator_tree(entry: Block) -> dict[Block, list[Block]]:
    """The blocks that each block immediately dominates, by Lengauer and Tarjan's method with path compression."""
    number: dict[Block, int] = {}
    parent: list[int] = []
    predecessors: dict[Block, list[int]] = {entry: []}
    pending = [(entry, 0)]
    while pending:
        block, source = pending.pop()
        if block not in number:
            number[block] = len(parent)
            parent.append(source)
            for successor in block.ops[-1].successors if block.ops else ():
                predecessors.setdefault(successor, []).append(number[block])
                pending.append((successor, number[block]))
    blocks = list(number)
    semi, best, dominator = (list(range(len(blocks))) for _ in range(3))
    ancestor = [-1] * len(blocks)
    waiting: list[list[int]] = [[] for _ in blocks]

    def lowest(start: int) -> int:
        path, node = [], start
        while ancestor[node] >= 0 and ancestor[ancestor[node]] >= 0:
            path.append(node)
            node = ancestor[node]
        for node in reversed(path):
            best[node] = min(best[node], best[ancestor[node]], key=semi.__getitem__)
            ancestor[node] = ancestor[ancestor[node]]
        return best[start]

    for node in range(len(blocks) - 1, 0, -1):
        semi[node] = min(semi[lowest(source)] for source in predecessors[blocks[node]])
        waiting[semi[node]].append(node)
        ancestor[node] = parent[node]
        while waiting[parent[node]]:
            other = waiting[parent[node]].pop()
            dominator[other] = lowest(other) if semi[lowest(other)] < semi[other] else parent[node]
    children: dict[Block, list[Block]] = {block: [] for block in blocks}
    for node in range(1, len(blocks)):
        if dominator[node] != semi[node]:
            dominator[node] = dominator[dominator[node]]
        children[blocks[dominator[node]]].append(blocks[node])
    return children
