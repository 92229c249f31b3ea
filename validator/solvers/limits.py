"""The intervals that a formula's premises give its terms."""

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term, bounds
from foldproof.semantics.terms.bounds import Interval
from foldproof.semantics.terms.traverse import outside_folds, replaced

_GAINS_FROM_BOUNDS = {"udiv", "urem", "sdiv", "srem", "lshr", "ashr", "sext"}


def limits_of(facts: list[Term]) -> dict[Term, list[Interval]]:
    """The unsigned and the signed interval of each term that the facts compare with something."""
    limits: dict[Term, list[Interval]] = {}

    def of(term: Term) -> list[Interval]:
        return limits.get(term) or [bounds.unsigned(term), bounds.signed(term)]

    def narrow(term: Term, signed: bool, low: int, high: int) -> None:
        ranges, size = of(term), 1 << term.width
        low, high = max(low, ranges[signed][0]), min(high, ranges[signed][1])
        if term.value is None and low <= high and (low, high) != ranges[signed]:
            limits[term] = ranges
            ranges[signed] = low, high
            if low >= 0 and high < size // 2:
                narrow(term, not signed, low, high)
            elif high < 0 or low >= size // 2:
                narrow(term, not signed, *(end + (size if signed else -size) for end in (low, high)))

    for fact in facts * 2:
        holds = fact.op != "not"
        test = fact if holds else fact.args[0]
        if test.op not in ("ult", "slt", "eq") or type(test.args[0].width) is not int:
            continue
        a, b = test.args if holds else test.args[::-1]
        if test.op != "eq":
            signed = test.op == "slt"
            narrow(a, signed, of(a)[signed][0], of(b)[signed][1] - holds)
            narrow(b, signed, of(a)[signed][0] + holds, of(b)[signed][1])
        elif not holds and a.value is not None:
            for signed, excluded in ((False, a.value), (True, a.signed)):
                low, high = of(b)[signed]
                narrow(b, signed, low + (low == excluded), high - (high == excluded))
    return limits


def within_limits(formula: Term) -> Term:
    """Simplify as if each input had only the values that the premises allow, and keep those limits as premises."""
    limits = {term: ranges for term, ranges in limits_of(t.conjuncts(formula)).items() if term.op == "var"}
    if not limits or not any(term.op in _GAINS_FROM_BOUNDS for term in outside_folds([formula])):
        return formula
    premises, stand_ins = [], {}
    for term, (unsigned, signed) in limits.items():
        low, high = min(unsigned, signed, key=lambda interval: interval[1] - interval[0])
        at_least, at_most = (t.sge, t.sle) if low < 0 else (t.uge, t.ule)
        premises += [at_least(term, low), at_most(term, high)]
        stand_ins[term] = bounds.limited(term, low, high)
    simpler = replaced(formula, stand_ins)
    return t.all_of(premises) & replaced(simpler, {new: old for old, new in stand_ins.items()})
