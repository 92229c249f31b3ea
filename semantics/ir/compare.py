"""Whether two ops are the same, up to the names of values and blocks, and up to locations."""

from foldproof.semantics.ir.ops import SSA, Block, Op


def same(a: Op, b: Op) -> bool:
    """Values from outside the ops match if they have the same types and are used in the same pattern."""
    return _outline(a)[0] == _outline(b)[0]


def fingerprint(op: Op) -> tuple[str, list[SSA]]:
    """A text that two ops share exactly when they are the `same`, and the values from outside in order of first use."""
    from hashlib import sha256

    outline, captured = _outline(op)
    return f"{op.name}:{sha256(repr(outline).encode()).hexdigest()}", captured


def _outline(root: Op) -> tuple[list[object], list[SSA]]:
    ops = list(root.walk())
    numbers: dict[SSA | Block, int] = {}
    for op in ops:
        for value in op.results:
            numbers[value] = len(numbers)
        for region in op.regions:
            for block in region.blocks:
                numbers[block] = len(numbers)
                for value in block.arguments:
                    numbers[value] = len(numbers)
    captured = list(dict.fromkeys(value for op in ops for value in op.operands if value not in numbers))
    for value in captured:
        numbers[value] = len(numbers)
    outline: list[object] = [[value.type for value in captured]]
    for op in ops:
        outline += (
            op.name,
            [numbers[value] for value in op.operands],
            [value.type for value in op.results],
            sorted(op.attributes.items()),
            [numbers.setdefault(block, len(numbers)) for block in op.successors],
            [[([a.type for a in block.arguments], len(block.ops)) for block in region.blocks] for region in op.regions],
        )
    return outline, captured
