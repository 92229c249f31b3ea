"""Executing code for all the indices of a shape at once.

The code runs a single time, on *lanes*: variables that stand for any index in range. Lanes are numbered from the
outermost in, so a chain of elementwise ops, and the same chain in another program, builds the very same terms.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.values import Index, Scalar, Shaped, Value, count, in_range, indices, same_index

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

FEW = 16
"""A condition on a shape with at most this many elements is spelled out for each of them, if that takes few terms."""
FEW_TERMS = 1000


def lane(number: int, width: int) -> Term:
    return t.symbol(f"lane{number:03}:{width}", width)


def is_lane(term: Term) -> bool:
    return term.op == "var" and term.data.startswith("lane")


def lanes_in(*terms: Term) -> list[Term]:
    return sorted(filter(is_lane, t.symbols(terms)), key=lambda term: term.data)


def containing(roots: Iterable[Term], test: Callable[[Term], bool]) -> dict[Term, None]:
    """The terms under the roots in which a symbol that passes the test occurs, operands first."""
    found: dict[Term, None] = {}
    for term in t.subterms(roots, lambda term: term.free & 1):
        if (term.op in ("var", "apply") and test(term)) or any(arg in found for arg in term.args):
            found[term] = None
    return found


def assuming(facts: Sequence[Term], terms: Sequence[Term]) -> list[Term]:
    """Terms, simplified for where the facts hold."""
    known = {(fact.args[0] if fact.op == "not" else fact): FALSE if fact.op == "not" else TRUE for fact in facts}
    return t.substitute(terms, {term: value for term, value in known.items() if term.value is None})


def lanes_of(shape: Sequence[Term], depth: int = 0) -> Index:
    """An index that stands for all of a shape. An axis of size 1 needs no variable."""
    return tuple(
        t.const(0, size.width) if size.value == 1 else lane(depth + axis, size.width) for axis, size in enumerate(shape)
    )


def binding(lanes: Index, index: Sequence[Term]) -> dict[Term, Term]:
    return {variable: position for variable, position in zip(lanes, index, strict=True) if variable.value is None}


@contextmanager
def each_index(run: Run, shape: Sequence[Term]) -> Iterator[Index]:
    """Execute the body for every index at once. UB at any index in range is UB, whether or not a result is used."""
    index = lanes_of(shape, run.depth)
    path, depth, known = run.path, run.depth, (len(run.ub), len(run.doubts), len(run.obligations))
    run.path = TRUE
    run.depth += len(shape) or 1
    try:
        with run.at_iteration(*index):
            yield index
        if run.path is not TRUE:
            raise Unsupported(f"a region of {run.op.name} that may not finish")
    finally:
        run.path, run.depth = path, depth
        for conditions, start in zip((run.ub, run.doubts, run.obligations), known, strict=True):
            for condition in conditions[start:]:
                condition.holds = path & somewhere(condition.holds, index, shape, conditions is not run.obligations)
            conditions[start:] = [condition for condition in conditions[start:] if condition.holds is not FALSE]


def somewhere(condition: Term, lanes: Index, shape: Sequence[Term], spell_out: bool = True) -> Term:
    """A condition on lanes, as one that holds for some index in range."""
    terms = t.subterms([condition])
    used = set(filter(is_lane, terms))
    axes = [axis for axis, variable in enumerate(lanes) if variable in used]
    others = t.all_of(t.ne(size, 0) for axis, size in enumerate(shape) if axis not in axes)
    variables, sizes = tuple(lanes[axis] for axis in axes), [shape[axis] for axis in axes]
    if (total := count(sizes)) is not None and spell_out and total <= FEW and total * len(terms) <= FEW_TERMS:
        return others & t.any_of(t.substitute([condition], binding(variables, at))[0] for at in indices(sizes))
    return others & in_range(variables, sizes) & condition


def over(shape: Sequence[Term], lanes: Index, element: Scalar) -> Shaped:
    """The shaped value whose element at the lanes is the given one."""
    return Shaped(shape, lambda index: Scalar(*t.substitute([element.bits, element.poison], binding(lanes, index))))


def tabulate(run: Run, shape: Sequence[Term], body: Callable[[Index], Any]) -> Any:
    """Build shaped values from code that uses the run. One `Scalar` gives one `Shaped`, and a sequence a list."""
    state = dict(run.state)
    with each_index(run, shape) as index:
        elements = body(index)
    if any(run.state[key] is not value for key, value in state.items()):
        raise Unsupported(f"a region of {run.op.name} that has effects")
    if isinstance(elements, Scalar):
        return over(shape, index, elements)
    if not all(isinstance(element, Scalar) for element in elements):
        raise Unsupported(f"elements of {run.op.name} that are not scalars")
    return [over(shape, index, element) for element in elements]


def lift(run: Run, values: Sequence[Value], function: Callable[..., Any]) -> Any:
    """Apply a function on scalars to each element. An operand that is a scalar serves every element."""
    first, *others = (value for value in values if isinstance(value, Shaped))
    for other in others:
        unequal = TRUE if other.rank != first.rank else ~same_index(first.shape, other.shape)
        run.mismatch_if(unequal, "the operands have different sizes")

    def element(value: Value, index: Index) -> Value:
        if not isinstance(value, Shaped):
            return value
        return (value if value.rank == first.rank else first).at(index)

    return tabulate(run, first.shape, lambda index: function(*[element(value, index) for value in values]))
