"""From labelled examples to a short condition that accepts those where the rule holds, and no other."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

from foldproof.rewrites.infer.examples import Example
from foldproof.rewrites.infer.predicates import joined, negated
from foldproof.rewrites.rule import Expr

MOST_CONDITIONS = 5


def learn(conditions: Sequence[Expr], examples: Sequence[Example]) -> tuple[Expr, int] | None:
    """The condition, and how many good examples it has to reject. None if it would reject them all."""
    everything = (1 << len(examples)) - 1
    good = sum(example.holds << n for n, example in enumerate(examples))
    distinct: dict[int, int] = {}
    for number in range(len(conditions)):
        column = sum(example.answers[number] << n for n, example in enumerate(examples))
        if column not in (0, everything) and column ^ everything not in distinct:
            distinct.setdefault(column, number)

    def cells(columns: Sequence[int]) -> list[int]:
        """The examples with each combination of answers."""
        groups = [everything]
        for column in columns:
            groups = [part for group in groups for part in (group & ~column, group & column)]
        return groups

    def lost(columns: Sequence[int]) -> int:
        return sum((group & good).bit_count() for group in cells(columns) if group & ~good)

    def confusion(columns: Sequence[int]) -> int:
        return sum((group & good).bit_count() * (group & ~good).bit_count() for group in cells(columns))

    short = [each for size in (1, 2) for each in combinations(distinct, size)]
    chosen = next((each for each in short if not lost(each)), ())
    while distinct and lost(chosen) and len(chosen) < MOST_CONDITIONS:
        chosen = min(((*chosen, column) for column in distinct), key=confusion)
    if lost(chosen) and short and lost(best := min(short, key=lost)) < good.bit_count():
        chosen = best  # If none is the weakest, a short one is easier to read and to prove.
    for column in reversed(chosen):
        if lost(others := tuple(other for other in chosen if other != column)) == lost(chosen):
            chosen = others
    if not chosen or lost(chosen) == good.bit_count():
        return None
    chosen = tuple(sorted(chosen, key=lambda column: (conditions[distinct[column]].size, distinct[column])))
    rows = dict(zip(product((0, 1), repeat=len(chosen)), cells(chosen), strict=True))
    accepted = [row for row, group in rows.items() if group and not group & ~good]
    unseen = [row for row, group in rows.items() if not group]
    return _shortest([conditions[distinct[column]] for column in chosen], accepted, unseen), lost(chosen)


def _shortest(conditions: Sequence[Expr], accepted: list[tuple[int, ...]], unseen: list[tuple[int, ...]]) -> Expr:
    from sympy import And, Not, POSform, SOPform, symbols

    names = symbols(f"c:{len(conditions)}")

    def convert(formula: Any) -> Expr:
        if formula in names:
            return conditions[int(names.index(formula))]
        if isinstance(formula, Not):
            return negated(convert(formula.args[0]))
        ordered = sorted(formula.args, key=lambda arg: sorted(map(names.index, arg.free_symbols)))
        return joined("and" if isinstance(formula, And) else "or", list(map(convert, ordered)))

    forms = (form(names, list(map(list, accepted)), list(map(list, unseen))) for form in (POSform, SOPform))
    return min(map(convert, forms), key=lambda condition: condition.size)
