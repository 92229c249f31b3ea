"""Evaluating terms on many inputs at once. A column holds a term's value on each input, or row."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import OPERATORS, function_of

Columns = dict[Term, list[int]]


def is_input(term: Term) -> bool:
    """Whether a row has to supply the term's value: a symbol, a fold, or an operator with no concrete meaning."""
    operator = OPERATORS.get(term.op)
    return term.value is None and (operator is None or operator.meaning is None)


def evaluate(terms: Sequence[Term], inputs: Mapping[Term, list[int]], rows: int) -> Columns:
    """Evaluate terms that come after their operands.

    An application of an unknown function takes its value from `inputs`, unless an earlier one had the same operands.
    """
    columns: Columns = {}
    tables: dict[Hashable, dict[tuple[int, ...], int]] = defaultdict(dict)
    for term in terms:
        if term.value is not None:
            columns[term] = [term.value] * rows
        elif term not in inputs:
            function = function_of(term.op, term.width, term.args[0].width, term.data)
            columns[term] = list(map(function, *[columns[arg] for arg in term.args]))
        elif term.args and term.op != "fold":
            keys = zip(range(rows), *[columns[arg] for arg in term.args], strict=True)
            columns[term] = list(map(tables[term.op, term.data, term.width].setdefault, keys, inputs[term]))
        else:
            columns[term] = inputs[term]
    return columns
