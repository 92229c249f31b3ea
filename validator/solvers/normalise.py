"""Simplifications that need the whole formula. Each gives a formula with the same models."""

from collections import deque
from math import log2

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, TRUE, Term
from foldproof.semantics.terms.simplify.rules import exponent
from foldproof.semantics.terms.traverse import outside_folds, rebuilt
from foldproof.validator.solvers.limits import within_limits
from foldproof.validator.solvers.polynomials import Poly

MOST_MONOMIALS = 100
MOST_POLYNOMIALS = 5_000
LONG = 300
MOST_CASES = 24
MOST_WORK = 60_000
"""Terms times cases."""


def in_context(formula: Term) -> Term:
    """Use each conjunct to simplify the terms that contain what it speaks of."""
    for _ in range(3):
        known: dict[Term, Term] = {}
        for fact in t.conjuncts(formula):
            term, value = (fact.args[0], FALSE) if fact.op == "not" else (fact, TRUE)
            if fact.op == "eq":
                older, newer = sorted(fact.args, key=lambda arg: -1 if arg.value is not None else arg.id)
                if newer not in known and (older.value is not None or newer.op in ("var", "apply")):
                    term, value = newer, older
            if known.setdefault(term, value) is not value:
                return FALSE
        done: dict[Term, Term] = {}
        facts, changed = [], False
        for term in outside_folds([*known, *known.values()]):
            done[term] = new = rebuilt(term, done)
            changed |= new is not term
            if term in known:
                done[term] = done.get(known[term], known[term])
                facts.append(t.eq(new, done[term]))
        if not changed:
            break
        formula = t.all_of(facts)
    return formula


def merge_polynomials(formula: Term) -> Term:
    """Make one term of those that are the same polynomial modulo 2^width."""
    terms = outside_folds([formula])
    if len(terms) > MOST_POLYNOMIALS:
        return formula
    done: dict[Term, Term] = {}
    forms = _Forms()
    first: dict[tuple[int, Poly], Term] = {}
    for term in terms:
        new = rebuilt(term, done)
        if new.op == "eq":
            difference = (forms.of(new.args[0]) - forms.of(new.args[1])).modulo(1 << new.args[0].width).constant
            new = new if difference is None else t.const(difference == 0, 1)
        elif new.width > 1 and new.value is None:
            form = forms.of(new)
            new = (
                first.setdefault((new.width, form), new) if form.constant is None else t.const(form.constant, new.width)
            )
        done[term] = new
    return done[formula]


class _Forms:
    def __init__(self) -> None:
        self._forms: dict[Term, Poly] = {}

    def of(self, root: Term) -> Poly:
        for term in t.subterms([root], lambda term: term not in self._forms and term.op != "fold" and term.width > 1):
            if term not in self._forms:
                form = self._expand(term) if term.width > 1 else None
                small = form is not None and len(form.terms) <= MOST_MONOMIALS and form.degree <= 8
                self._forms[term] = form.modulo(1 << term.width) if form and small else self._atom(term)
        return self._forms[root]

    def _atom(self, term: Term) -> Poly:
        return Poly.variable(term.id) if term.value is None else Poly.of(term.value)

    def _expand(self, term: Term) -> Poly | None:
        if not term.args or term.op == "fold":
            return None
        x, y = term.args[0], term.args[-1]
        a, b = self._forms[x], self._forms[y]
        match term.op:
            case "not":
                return -a - 1
            case "add":
                return a + b
            case "sub":
                return a - b
            case "mul" if len(a.terms) * len(b.terms) <= 4 * MOST_MONOMIALS:
                return a * b
            case "urem" | "srem":
                return a - b * self._kept((t.udiv if term.op == "urem" else t.sdiv)(x, y))
            case "and" if y.value and (bits := exponent(y.value + 1)):
                return a - (b + 1) * self._kept(t.lshr(x, bits))
            case "and" if y.value and (bits := exponent((1 << y.width) - y.value)):
                return -b * self._kept(t.lshr(x, bits))
            case "or" | "xor":
                return a + b - self._kept(x & y) * (1 if term.op == "or" else 2)
            case "shl" if x.value != 1:
                return a * self._kept(t.shl(t.const(1, x.width), y))
        return None

    def _kept(self, term: Term) -> Poly:
        """The form of a term that an expansion brings in. It stays interned, so that its number stands for it."""
        return self._forms.setdefault(term, self._atom(term))


def normalise(formula: Term) -> Term:
    return merge_polynomials(within_limits(in_context(formula)))


def cases(formula: Term) -> list[Term]:
    """Normalised formulas, one of which holds exactly when this one does: a case for each way to fail."""
    formula = normalise(formula)
    most = max(2, min(MOST_CASES, MOST_WORK // len(outside_folds([formula]))))
    found, pending = [], deque([(TRUE, formula)])
    while pending:
        given, part = pending.popleft()
        goal, premises = goal_and_premises(part)
        ways = t.disjuncts(goal)
        if not 1 < len(ways) <= most:
            found.append(given & part)
            continue
        most -= len(ways) - 1
        given &= t.all_of(premises)
        earlier: dict[Term, set[Term]] = {}
        for way in sorted(ways, key=_weights(ways).__getitem__):
            # A case may assume that simpler ones do not hold. That helps only where they speak of the same inputs.
            inputs = set(t.symbols([way]))
            pending.append((given & ~t.any_of(other for other in earlier if earlier[other] & inputs), way))
            earlier[way] = inputs
    return [case for case in (map(normalise, found) if len(found) > 1 else found) if case is not FALSE]


def is_connective(term: Term) -> bool:
    return term.width == 1 and term.op in ("and", "or", "not", "xor", "ite")


def goal_and_premises(formula: Term) -> tuple[Term, list[Term]]:
    """The conjunct that is most likely to be the question, and the others.

    That is the largest. In a long function a premise may be as large, but the target's terms are the newest.
    """
    facts = t.conjuncts(formula)
    ranks = _weights(facts)
    if len(ranks) > LONG:
        for term in ranks:
            ranks[term] = max(ranks[arg] for arg in term.args) if is_connective(term) else term.id
    goal = max(reversed(facts), key=ranks.__getitem__, default=TRUE)
    return goal, [fact for fact in facts if fact is not goal]


def _weights(roots: list[Term]) -> dict[Term, float]:
    """The logarithm of the size that each term would have as a tree."""
    weights: dict[Term, float] = {}
    for term in outside_folds(roots):
        below = [0.0] if term.op == "fold" or not term.args else [weights[arg] for arg in term.args]
        most = max(below)
        weights[term] = most + log2(sum([2 ** (weight - most) for weight in below]) + 2**-most)
    return weights
