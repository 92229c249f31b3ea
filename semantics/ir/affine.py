"""Affine expressions, from the trees that the grammar builds. Bad ones raise ValueError."""

from collections.abc import Iterable
from typing import TypeAlias

from foldproof.semantics.ir.attributes import AffineExpr
from foldproof.semantics.ir.limits import MAX_AFFINE_DEPTH

Tree: TypeAlias = "int | str | tuple[str, Tree, Tree]"
Variables: TypeAlias = tuple[tuple[str, ...], ...]
"""The names of the dimensions, and those of the symbols if there are any."""


def negated(tree: Tree) -> Tree:
    """MLIR has no minus: it multiplies by -1, and folds that into a constant factor."""
    if isinstance(tree, int):
        return -tree
    if isinstance(tree, tuple) and tree[0] == "*" and isinstance(tree[2], int):
        return ("*", tree[1], -tree[2])
    return ("*", tree, -1)


def counts(variables: Variables) -> tuple[int, int]:
    return len(variables[0]), sum(map(len, variables[1:]))


def resolve(trees: Iterable[Tree], variables: Variables) -> tuple[AffineExpr, ...]:
    known = {
        str(name): AffineExpr(kind, position)
        for kind, names in zip(("dim", "symbol"), variables, strict=False)
        for position, name in enumerate(names)
    }
    if len(known) != sum(counts(variables)):
        raise ValueError("two dimensions or symbols have the same name")

    def build(tree: Tree, depth: int) -> AffineExpr:
        if depth > MAX_AFFINE_DEPTH:
            raise ValueError(f"this affine expression is deeper than the limit of {MAX_AFFINE_DEPTH}")
        if isinstance(tree, tuple):
            return AffineExpr(tree[0], 0, (build(tree[1], depth + 1), build(tree[2], depth + 1)))
        if isinstance(tree, str):
            if tree not in known:
                raise ValueError(f"{tree} is not a dimension or a symbol")
            return known[tree]
        if not -(2**63) <= tree < 2**63:
            raise ValueError("this affine constant does not fit in 64 bits")
        return AffineExpr("constant", tree)

    return tuple(build(tree, 0) for tree in trees)
