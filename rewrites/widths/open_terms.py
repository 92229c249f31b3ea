"""Terms whose widths are left open."""

from collections.abc import Mapping

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.terms.term import OpenWidth, make

COUNT_WIDTH = 64
"""Widths are compared as signed numbers of this many bits. MLIR has no integer type as wide as 2^24."""


def is_open(width: int) -> bool:
    return isinstance(width, OpenWidth)


def open_widths(formula: Term) -> list[int]:
    return list(dict.fromkeys(term.width for term in t.subterms([formula]) if is_open(term.width)))


def count(width: int, bits: int = COUNT_WIDTH) -> Term:
    """A width as a number of so many bits."""
    return t.zext(t.width_of(width), bits) if is_open(width) else t.const(width, bits)


def number(term: Term) -> int | None:
    """What a constant or a literal stands for, up to a multiple of its modulus."""
    return int(term.data) if term.op == "literal" else term.signed


def at_widths(formula: Term, widths: Mapping[int, int]) -> Term:
    """The same term with a number in place of each open width."""
    done: dict[Term, Term] = {}
    for term in t.subterms([formula]):
        width, args = widths.get(term.width, term.width), tuple(done[arg] for arg in term.args)
        match term.op:
            case "const" | "literal":
                done[term] = t.const(term.data, width)
            case "var" | "apply":
                done[term] = t.symbol(term.data, width, args)
            case "signed_min":
                done[term] = t.signed_min(width)
            case "width":
                done[term] = t.width_of(width)
            case "zext" | "sext":
                done[term] = (t.zext if term.op == "zext" else t.sext)(args[0], width)
            case _:
                done[term] = make(term.op, args, width, term.data)
    return done[formula]


_COMMUTATIVE = {"and", "or", "xor", "add", "mul", "eq", "umul_high", "smul_high"}
_COMMUTATIVE |= {"uadd_overflow", "sadd_overflow", "umul_overflow", "smul_overflow"}
_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "mul": 1, "and": -1}


def tidy(formula: Term) -> Term:
    """Order commutative operands and drop neutral ones, so that more equal terms are the same, and settle `x == x`."""

    def change(term: Term) -> Term:
        if term.op == "sub" and number(term.args[1]) == 0:
            return term.args[0]
        if term.op not in _COMMUTATIVE or not is_open(term.args[0].width):
            return term
        a, b = sorted(term.args, key=lambda arg: (arg.op == "literal", arg.id))
        if term.op in _NEUTRAL and number(b) == _NEUTRAL[term.op]:
            return a
        return t.TRUE if term.op == "eq" and a is b else make(term.op, (a, b), term.width)

    return t.rewrite([formula], change)[0]


def narrower_pairs(formula: Term) -> set[tuple[int, int]]:
    """Pairs of widths of which the formula says outright that the first is the narrower."""
    counts = {count(term.width): term.width for term in t.subterms([formula])}
    tests = (fact.args for fact in t.conjuncts(formula) if fact.op in ("slt", "ult"))
    pairs = {(counts[a], counts[b]) for a, b in tests if a in counts and b in counts}
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= more
    return pairs
