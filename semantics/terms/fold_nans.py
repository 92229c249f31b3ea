"""Whether the steps of a fold can see the bits of a NaN."""

from collections.abc import Sequence
from functools import lru_cache

from foldproof.semantics.terms import fold
from foldproof.semantics.terms.float_bits import is_infinite, is_nan, is_zero, strip_nan
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.semantics.terms.floats import any_nan
from foldproof.semantics.terms.term import Term, symbol
from foldproof.semantics.terms.traverse import rebuild, rewrite, substitute, symbols


def hides_nan(format: FloatFormat, variable: Term, result: Term, others: Sequence[Term] = ()) -> bool:
    """Whether the NaN bits of a variable reach nothing but those of a result."""
    probe = symbol(f"probe of {variable.id}", variable.width)

    def probed(term: Term) -> Term:
        if term is variable:
            return any_nan(format, variable, probe)
        _, initial, stepped = fold.parts(term) if term.op == "fold" else (term, (), ())
        for number, first in enumerate(initial):
            if (
                first.width == probe.width
                and probe in symbols([first])
                and _passes_on(format, term.data, stepped, number)
            ):
                term = rebuild(term, (*term.args[: 1 + number], strip_nan(format, first), *term.args[2 + number :]))
                return term if number else any_nan(format, term, probe)
        return term

    classes = (test(format, variable) for test in (is_nan, is_infinite, is_zero))
    tests = [test.args[0] if test.op == "not" else test for test in classes if test.value is None]
    blind = substitute([result, *others], {test: symbol(f"class {test.id}", 1) for test in tests})
    result, *others = rewrite(blind, probed)
    return probe not in symbols([strip_nan(format, result), *others])


@lru_cache(maxsize=1024)
def _passes_on(format: FloatFormat, level: int, stepped: tuple[Term, ...], number: int) -> bool:
    variable = fold.bound(level, 1 + number, format.width)
    return hides_nan(format, variable, stepped[number], stepped[:number] + stepped[number + 1 :])


def carried(format: FloatFormat, term: Term) -> tuple[Term, ...]:
    """A fold's first value, if its NaN bits reach nothing but the fold's own."""
    count, (first, *others), stepped = fold.parts(term)
    if first.width != format.width or first in (count, *others, *stepped) or strip_nan(format, first) is first:
        return ()
    return (first,) if _passes_on(format, term.data, stepped, 0) else ()
