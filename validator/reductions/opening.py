"""Looking inside folds, and solving for the step at which one reads an element."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count

from foldproof.semantics import terms as t
from foldproof.semantics.linear import as_sum
from foldproof.semantics.terms import Term, fold

Loops = tuple[tuple[Term, Term], ...]
"""The variable and the count of each loop of a nest, outermost first."""
Binding = dict[Term, Term]


class Names:
    """Makes the variables of one query."""

    def __init__(self) -> None:
        self._numbers = count()

    def fresh(self, width: int) -> Term:
        return t.symbol(f"step {next(self._numbers)}:{width}", width)

    def copy(self, loops: Loops) -> Binding:
        return {variable: self.fresh(variable.width) for variable, _ in loops}


def closed_terms(roots: Iterable[Term]) -> list[Term]:
    """The terms under some that do not change from one step of a fold to the next, operands first."""
    seen = set(roots)
    pending = list(seen)
    for term in pending:
        fresh = set(fold.operands(term)) - seen
        seen |= fresh
        pending += fresh
    return sorted(seen, key=lambda term: term.id)


def is_simple(term: Term) -> bool:
    """Whether this is a fold with one component."""
    return term.op == "fold" and len(term.args) == 3


def reads(*terms: Term) -> list[Term]:
    return [term for term in t.symbols(terms) if term.op == "apply"]


@lru_cache(maxsize=1024)
def inputs_of(term: Term) -> frozenset[str]:
    """The inputs whose elements a fold runs over."""
    return frozenset(read.data for read in reads(*fold.parts(term)[2]) if read.free >> 1 and "!" not in read.data)


def within(loops: Loops) -> Term:
    return t.all_of(t.ult(variable, size) for variable, size in loops)


def at(term: Term, binding: Mapping[Term, Term]) -> Term:
    return t.substitute([term], binding)[0]


def mentions(term: Term, variables: Iterable[Term]) -> bool:
    return not set(t.symbols([term])).isdisjoint(variables)


def solve(variables: Sequence[Term], equations: Iterable[tuple[Term, Term]]) -> Binding:
    """A guess at the variables for which each pattern has its value. Those that no pattern gives are left out."""
    binding: Binding = {}
    for pattern, value in sorted(equations, key=lambda pair: len(set(t.symbols(pair[:1])).intersection(variables))):
        unknown = [variable for variable in variables if variable not in binding and mentions(pattern, [variable])]
        if unknown and pattern.width == value.width:
            binding |= _digits(at(pattern, binding), value, unknown)
    return binding


def _digits(pattern: Term, value: Term, unknown: Sequence[Term]) -> Binding:
    """Read a pattern as a number whose digits are the variables."""
    weights: Binding = {}
    for part, factor in as_sum(pattern).items():
        factors = (
            [part, t.const(1, part.width)] if part.op != "mul" else sorted(part.args, key=unknown.__contains__)[::-1]
        )
        if factors[0] in unknown and factors[0] not in weights and not mentions(factors[1], unknown):
            weights[factors[0]] = factors[1] * factor
        elif mentions(part, unknown):
            return {}
        else:
            value -= part * factor
    if all((weight.signed or 0) < 0 for weight in weights.values()):
        value, weights = -value, {variable: -weight for variable, weight in weights.items()}
    binding = {}
    for variable in sorted(weights, key=lambda v: (-(weights[v].value or 1 << v.width), unknown.index(v))):
        binding[variable], value = t.udiv(value, weights[variable]), t.urem(value, weights[variable])
    return binding
