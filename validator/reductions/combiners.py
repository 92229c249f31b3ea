"""The operators that accumulate, and what the source's permission to regroup them is worth."""

from typing import Any

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.terms.float_bits import is_nan, is_zero, strip_nan
from foldproof.semantics.terms.float_formats import NEAREST
from foldproof.semantics.terms.float_relaxed import REWRITES
from foldproof.semantics.terms.floats import COSTLY, canonical
from foldproof.semantics.terms.term import OPERATORS, Operator
from foldproof.semantics.terms.traverse import rebuild
from foldproof.validator.reductions.opening import mentions, reads

UNORDERED = "funordered"
"""A relaxed float operator of the source, free to become what its flags permit. Its data is that of `frelaxed`."""
OPERATORS[UNORDERED] = Operator(OPERATORS["frelaxed"].meaning)

_ARITHMETIC = COSTLY | {"fextreme"}
_EXTREMES = {"smin": t.smin, "smax": t.smax, "umin": t.umin, "umax": t.umax}
ASSOCIATIVE = ("add", "mul", "and", "or", "xor", "fadd", "fmul", "fextreme", *_EXTREMES)


def operation(term: Term) -> tuple[str, Any]:
    """The operator and its data, without any fast-math flags. A minimum or maximum counts as one operator."""
    if term.op == "ite" and (test := term.args[0]).op in ("slt", "ult") and set(test.args) == set(term.args[1:]):
        return test.op[0] + ("min" if test.args[0] is term.args[1] else "max"), None
    return (term.data.op, term.data.data) if term.op in ("frelaxed", UNORDERED) else (term.op, term.data)


def combined(like: Term, a: Term, b: Term) -> Term:
    """The associative operator of a term, on other operands."""
    op = operation(like)[0]
    return a + b if op == "sub" else _EXTREMES[op](a, b) if op in _EXTREMES else rebuild(like, (a, b))


def _flags(term: Term) -> frozenset[str]:
    return term.data.flags & REWRITES if term.op in ("frelaxed", UNORDERED) else frozenset()


def _may_become(source: Term, other: Term) -> bool:
    return source.op == UNORDERED and _flags(other) <= _flags(source)


def summand(step: Term, state: Term) -> Term | None:
    """What a step combines with the state, if it is one associative operator."""
    if step.op in ("add", "sub"):
        return None if mentions(step - state, [state]) else step - state
    if operation(step)[0] in ASSOCIATIVE and state in step.args[-2:]:
        other = step.args[-1] if step.args[-2] is state else step.args[-2]
        return None if mentions(other, [state]) else other
    return None


def regroups(step: Term, state: Term) -> bool:
    """Whether steps like this one may be taken in any order, and in any grouping."""
    if summand(step, state) is None:
        return False
    return "reassoc" in _flags(step) if step.op == UNORDERED else step.data is None or step.op == "fextreme"


def changes(step: Term, state: Term, first: Term | None, goes_on: Term) -> Term:
    """When leaving out a step may change a reduction.

    Give the first state if all the other steps have this one's operator. `goes_on` is when there are any.
    """
    (op, data), added = operation(step), summand(step, state)
    if first is None or added is None or op not in ("fadd", "fextreme") or data[0].stores_leading_bit:
        return t.ne(step, state)
    format = data[0]
    keeps_nan = is_nan(format, first) & ~goes_on
    if op == "fextreme":
        return keeps_nan | t.ne(step, canonical(format, state))
    if data[1] != NEAREST or not format.has_minus_zero:
        return t.ne(step, state)
    # A sum is -0 only if all its terms are, and adding a zero changes nothing else.
    factors = added.args if operation(added)[0] == "fmul" else [added]
    zero = t.all_of(is_zero(format, factor) for factor in factors)
    return keeps_nan | ~zero | t.eq(first, format.zero(True)) & t.ne(added, format.zero(True))


def starts_apart(a: Term, b: Term, step: Term, state: Term, goes_on: Term) -> Term:
    """When two first states differ. The bits of a NaN do not count once a float operator takes a step from them."""
    op, data = operation(step)
    if op not in ("fadd", "fmul", "fextreme") or summand(step, state) is None:
        return differ(a, b)
    return t.ite(goes_on, differ(strip_nan(data[0], a), strip_nan(data[0], b)), differ(a, b))


def differ(a: Term, b: Term) -> Term:
    """A condition without which two terms are equal. It leaves out the float arithmetic that both have."""
    known: dict[tuple[Term, Term], Term] = {}

    def compare(a: Term, b: Term) -> Term:
        if a is not b and (a, b) not in known:
            pairs = _operand_pairs(a, b) or _operand_pairs(b, a)
            known[a, b] = t.any_of(compare(*pair) for pair in pairs) if pairs else t.ne(a, b)
        return FALSE if a is b else known[a, b]

    return compare(a, b)


def _operand_pairs(a: Term, b: Term) -> list[tuple[Term, Term]] | None:
    (op, data), theirs = operation(a), operation(b)
    ours = list(a.args)
    if theirs == ("fma", data) and op == "fadd" and "contract" in _flags(a) and _may_become(a, b):
        for product, rest in (a.args, a.args[::-1]):
            if operation(product) == ("fmul", data) and "contract" in _flags(product) and _may_become(product, b):
                op, ours = "fma", [*product.args, rest]
    alike = _may_become(a, b) or (a.op, a.data) == (b.op, b.data)
    if (
        op not in _ARITHMETIC
        or (op, data) != theirs
        or not alike
        or [x.width for x in ours] != [x.width for x in b.args]
    ):
        return None
    if op in ("fadd", "fmul", "fma", "fextreme"):
        swapped = [ours[1], ours[0], *ours[2:]]
        ours = max(ours, swapped, key=lambda order: sum(map(_likeness, order, b.args)))
    return list(zip(ours, b.args, strict=True))


def _likeness(a: Term, b: Term) -> int:
    def names(term: Term) -> set[tuple[str, tuple[bool, ...]]]:
        return {(read.data, tuple(bool(arg.free) for arg in read.args)) for read in reads(term)}

    ours, theirs = names(a), names(b)
    return 4 if a is b else 2 * ({name for name, _ in ours} == {name for name, _ in theirs}) + (ours == theirs)
