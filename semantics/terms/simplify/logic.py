"""`not`, `and`, `or`, `xor` and `ite`.

A short chain of one operator is kept as the set of its members, in order of age with a constant last, so that
grouping and order do not matter. On conditions, De Morgan's law is applied too: take them apart with `conjuncts`.
"""

from collections.abc import Iterable
from operator import attrgetter

from foldproof.semantics.terms import bounds
from foldproof.semantics.terms.bitvectors import ite
from foldproof.semantics.terms.simplify.rules import Args, distribute, extended, ordered, rule, with_constant
from foldproof.semantics.terms.term import FALSE, OPERATORS, TRUE, Term, const, make, node

MOST_MEMBERS = 10
_DUAL = {"and": "or", "or": "and"}
_age = attrgetter("id")


def conjuncts(condition: Term) -> list[Term]:
    """Conditions that all hold exactly when this one does, split as far as they go."""
    found: dict[Term, None] = {}
    seen, pending = {TRUE}, [condition]
    while pending:
        term = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.op == "and":
            pending += reversed(term.args)
        elif term.op == "not" and term.args[0].op == "or":
            pending += [~arg for arg in reversed(term.args[0].args)]
        else:
            found[term] = None
    return list(found)


def disjuncts(condition: Term) -> list[Term]:
    return [~term for term in conjuncts(~condition)]


def _negated(term: Term) -> Term:
    return term.args[0] if term.op == "not" else node("not", (term,), term.width)


def _not(args: Args, width: int, _: None) -> Term | None:
    a = args[0]
    if a.op == "not":
        return a.args[0]
    return a ^ -1 if with_constant(a, "xor") is not None else distribute("not", args, width)


def _members(term: Term, op: str) -> frozenset[Term]:
    if term.op == op and term.form:
        members: frozenset[Term] = term.form
        return members
    if term.op == "not" and term.width == 1 and term.args[0].op == _DUAL.get(op) and term.args[0].form:
        return frozenset(map(_negated, term.args[0].form))
    return frozenset((term,))


def _chain(op: str, members: Iterable[Term]) -> Term:
    result, *rest = sorted(members, key=_age)
    for member in rest:
        before, result = result, node(op, (result, member), result.width)
        if result.form is None:
            form = _members(before, op) ^ {member} if op == "xor" else _members(before, op) | {member}
            result.form = form if len(form) <= MOST_MEMBERS else None
    return result


def _junction(op: str, a: Term, b: Term) -> Term | None:
    """The `and` or the `or` of terms that are not constant. None if it is all zeros or all ones, respectively."""
    if a is b:
        return a
    left, right = _members(a, op), _members(b, op)
    if right <= left or (a.op == op and b in a.args):
        return a
    if left <= right or (b.op == op and a in b.args):
        return b
    members = left | right
    opposed = {member.args[0] for member in members if member.op == "not"}
    if not opposed.isdisjoint(members):
        return None
    absorbed = set()
    for member in members:
        if (member.args[0].form if member.op == "not" else member.form) and member.op in ("not", _DUAL[op]):
            inner = _members(member, _DUAL[op]) - {member}
            if not inner.isdisjoint(members):
                absorbed.add(member)
            elif inner and all(x in opposed or (x.op == "not" and x.args[0] in members) for x in inner):
                return None
    members -= absorbed
    if len(members) > MOST_MEMBERS:
        return node(op, ordered((a, b)), a.width)
    if a.width == 1 and min(members, key=_atom_age).op == "not":
        return _negated(_chain(_DUAL[op], map(_negated, members)))
    return _chain(op, members)


def _atom_age(literal: Term) -> int:
    return literal.args[0].id if literal.op == "not" else literal.id


def _split(term: Term, op: str, identity: int) -> tuple[Term, int]:
    """A term as this operator on a term and a constant."""
    constant = with_constant(term, op)
    return (term, identity) if constant is None else (term.args[0], constant)


def _masked(op: str, a: Term, b: Term, identity: int) -> tuple[Term | None, int, int]:
    """The junction of what is not constant in two operands, and the constant of each."""
    a, first = _split(a, op, identity)
    if b.value is not None:
        return a, first, b.value
    b, second = _split(b, op, identity)
    return _junction(op, a, b), first, second


def _and(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if width == 1:
        both = _junction("and", a, b) if b.value is None else a if b.value else FALSE
        return FALSE if both is None else both
    if (simpler := _shared("and", a, b)) is not None:
        return simpler
    rest, first, second = _masked("and", a, b, -1)
    if rest is None:
        return const(0, width)
    mask = first & second
    if mask == -1:
        return rest
    while rest.op in ("xor", "or") and (constant := rest.args[1].value) is not None and not constant & mask:
        rest = rest.args[0]
    if (inner := with_constant(rest, "and")) is not None:
        rest, mask = rest.args[0], mask & inner
    ones = bounds.possible_ones(rest)
    if not ones & mask:
        return const(0, width)
    return node("and", (rest, const(mask, width)), width) if ones & ~mask else rest


def _or(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if width == 1:
        either = _junction("or", a, b) if b.value is None else TRUE if b.value else a
        return TRUE if either is None else either
    if (simpler := _shared("or", a, b)) is not None:
        return simpler
    rest, first, second = _masked("or", a, b, 0)
    mask = const(first | second, width)
    if rest is None or mask.signed == -1:
        return const(-1, width)
    if mask.value == 0:
        return rest
    return node("or", (rest, mask), width) if bounds.possible_ones(rest) & ~(first | second) else mask


def _xor(args: Args, width: int, _: None) -> Term:
    a, b = ordered(args)
    if (simpler := _shared("xor", a, b)) is not None:
        return simpler
    rests, mask = [], 0
    for term in (a, b):
        rest, constant = (term.args[0], -1) if term.op == "not" else _split(term, "xor", 0)
        mask ^= constant ^ (rest.value or 0)
        if rest.value is None:
            rests.append(rest)
    members = _members(rests[0], "xor") ^ (_members(rests[1], "xor") if rests[1:] else frozenset())
    flips = const(mask, width)
    if not members:
        return flips
    rest = _chain("xor", members) if len(members) <= MOST_MEMBERS else node("xor", ordered(tuple(rests)), width)
    return rest if flips.value == 0 else _negated(rest) if flips.signed == -1 else node("xor", (rest, flips), width)


def _shared(op: str, a: Term, b: Term) -> Term | None:
    """What holds of `and`, `or` and `xor` alike."""
    x, y = extended(a, "zext", "sext"), extended(b, "zext", "sext")
    if a.op == b.op and x is not None and y is not None and x.width == y.width and not x.op.endswith("ext"):
        return make(a.op, (make(op, (x, y), x.width),), a.width)
    return distribute(op, (a, b), a.width)


OPERATORS["not"].simplify, OPERATORS["xor"].simplify = _not, _xor
OPERATORS["and"].simplify, OPERATORS["or"].simplify = _and, _or


@rule("ite")
def _ite(args: Args, width: int, _: None) -> Term | None:
    condition, a, b = args
    if condition.value is not None or a is b:
        return b if condition is FALSE else a
    if condition.op == "not":
        return ite(condition.args[0], b, a)
    if a.op == "ite" and a.args[0] is condition:
        return ite(condition, a.args[1], b)
    if b.op == "ite" and b.args[0] is condition:
        return ite(condition, a, b.args[2])
    if width == 1:
        return _choose_condition(condition, a, b)
    if a.op == "ite" and (a.args[1] is b or a.args[2] is b):
        inner, other = (~a.args[0], a.args[2]) if a.args[1] is b else a.args[:2]
        return ite(condition & inner, other, b)
    if b.op == "ite" and (b.args[1] is a or b.args[2] is a):
        inner, other = (~b.args[0], b.args[2]) if b.args[1] is a else b.args[:2]
        return ite(~condition & inner, other, a)
    if condition.op == "eq" and a in condition.args and b in condition.args:
        return b
    if condition.op in ("ult", "slt"):
        return _extremum(condition, a, b)
    return None


def _choose_condition(condition: Term, a: Term, b: Term) -> Term | None:
    if a is TRUE or a is condition:
        return condition | b
    if b is FALSE or b is condition:
        return condition & a
    if a is FALSE or b is TRUE:
        return ~condition & b if a is FALSE else ~condition | a
    return condition ^ b if (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a) else None


def _extremum(condition: Term, a: Term, b: Term) -> Term | None:
    """Give one form to the ways of writing a minimum or a maximum."""
    x, y = condition.args
    if y.value is None:
        if x.value is None and y.id < x.id and {a, b} == {x, y}:
            return ite(make(condition.op, (y, x), 1), b, a)
    elif {a, b} == {x, y - 1}:
        return ite(make(condition.op, (x, y - 1), 1), a, b)
    return None
