"""Differences that rest on the value of a library function, such as `exp` of an input.

Libraries differ in their last bits, and later ops magnify that. So only a difference in the upper half of the digits
is shown as a counterexample.
"""

from dataclasses import replace

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.validator.refinement.problem import Problem

ONLY_SLIGHTLY = "the programs use different library functions, and no input was found on which they differ widely"


def widely_differing(problem: Problem) -> Problem | None:
    """The problem with slight differences left out, or None if no result rests on a library function."""
    differences, is_narrowed = (
        [failure.holds for failure in problem.failures if failure.kind in ("ub", "poison")],
        False,
    )
    for a, b in problem.wanted:
        if a.width != b.width:
            return None
        format = _library_format(a, b)
        is_narrowed |= format is not None
        differences.append(t.ne(a, b) if format is None else _far_apart(format, a, b))
    slight = t.any_of(t.ne(a, b) for a, b in problem.wanted) & ~t.any_of(differences)
    return replace(problem, goal=problem.goal & ~slight) if is_narrowed else None


def _library_format(a: Term, b: Term) -> FloatFormat | None:
    """The least precise format of the functions that one side applies and the other does not."""
    ours, theirs = ({term for term in t.subterms([root]) if term.op == "ffunction"} for root in (a, b))
    formats: list[FloatFormat] = [term.data[0] for term in ours ^ theirs if term.width == a.width]
    return min(formats, key=lambda format: format.precision, default=None)


def _far_apart(format: FloatFormat, a: Term, b: Term) -> Term:
    tolerance = 1 << format.precision // 2
    return t.ugt(a - b + tolerance, 2 * tolerance)
