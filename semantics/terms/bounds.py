"""Cheap facts about the values that a term can take.

A term's bounds are `(low, high, ones)`. Its value is congruent to an integer from `low` to `high`, so that one
interval serves the signed and the unsigned reading, and it has no bit set outside `ones`.
"""

from foldproof.semantics.terms.term import Term, node
from foldproof.semantics.terms.traverse import subterms

Interval = tuple[int, int]


def unsigned(term: Term) -> Interval:
    low, high, ones = term.bounds or _compute(term)
    return (0, ones) if high >> term.width else (low, min(high, ones))


def signed(term: Term) -> Interval:
    low, high, ones = term.bounds or _compute(term)
    half = (1 << term.width) >> 1
    if high < half or ones < half:
        return unsigned(term)
    return (low - 2 * half, high - 2 * half) if low >= half and high < 3 * half else (-half, half - 1)


def possible_ones(term: Term) -> int:
    return (term.bounds or _compute(term))[2]


def non_negative(term: Term) -> bool:
    return signed(term)[0] >= 0


def tightest(term: Term) -> Interval:
    """The shorter of the unsigned and the signed interval."""
    return min(unsigned(term), signed(term), key=_length)


def limited(term: Term, low: int, high: int) -> Term:
    """An opaque stand-in for a term, which is taken to lie in this interval."""
    stand_in, mask = node("limited", (), term.width, (term, low, high), term.free), (1 << term.width) - 1
    stand_in.bounds = low & mask, (low & mask) + high - low, mask if low < 0 else (1 << high.bit_length()) - 1
    return stand_in


def product(a: Interval, b: Interval) -> Interval:
    corners = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    return min(corners), max(corners)


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def _length(interval: Interval) -> int:
    return interval[1] - interval[0]


def _compute(root: Term) -> tuple[int, int, int]:
    for term in subterms([root], lambda term: term.bounds is None and _understood(term)):
        if term.bounds is None:
            mask = (1 << term.width) - 1
            if term.value is not None:
                term.bounds = term.value, term.value, term.value
                continue
            (low, high), ones = (_interval(term, mask), _ones(term) & mask) if _understood(term) else ((0, mask), mask)
            low, high = (0, ones) if high - low >= mask else (low & mask, (low & mask) + high - low)
            term.bounds = low, high, ones & ((1 << high.bit_length()) - 1)
    assert root.bounds
    return root.bounds


_UNDERSTOOD = {"not", "and", "or", "xor", "add", "sub", "mul", "udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr"}
_UNDERSTOOD |= {"ite", "zext", "sext", "extract", "concat", "umul_high", "smul_high", "ctpop", "ctlz", "cttz"}


def _understood(term: Term) -> bool:
    return term.op in _UNDERSTOOD and term.width > 1 and type(term.args[0].width) is int


def _interval(term: Term, mask: int) -> Interval:
    a, b, width = term.args[0], term.args[-1], term.width
    match term.op:
        case "not":
            low, high, _ = a.bounds or _compute(a)
            return ~high, ~low
        case "add" | "sub":
            (low, high, _), (least, most, _) = a.bounds or _compute(a), b.bounds or _compute(b)
            return (low + least, high + most) if term.op == "add" else (low - most, high - least)
        case "mul":
            return min(product(unsigned(a), unsigned(b)), product(signed(a), signed(b)), key=_length)
        case "and":
            return 0, min(unsigned(a)[1], unsigned(b)[1])
        case "or":
            return max(unsigned(a)[0], unsigned(b)[0]), possible_ones(a) | possible_ones(b)
        case "udiv" if unsigned(b)[0]:
            return unsigned(a)[0] // unsigned(b)[1], unsigned(a)[1] // unsigned(b)[0]
        case "urem":
            return 0, min(unsigned(a)[1], unsigned(b)[1] - 1 if unsigned(b)[0] else mask)
        case "sdiv" if signed(b)[0] > 0:
            return -(max(-signed(a)[0], 0) // signed(b)[0]), max(signed(a)[1], 0) // signed(b)[0]
        case "srem":
            most = signed(b)[1] - 1 if signed(b)[0] > 0 else mask
            return max(min(signed(a)[0], 0), -most), min(max(signed(a)[1], 0), most)
        case "lshr" | "ashr":
            low, high = unsigned(a) if term.op == "lshr" else signed(a)
            amounts = [min(amount, width) for amount in unsigned(b)]
            return min(low >> amount for amount in amounts), max(high >> amount for amount in amounts)
        case "zext":
            return unsigned(a)
        case "sext":
            return signed(a)
        case "extract":
            low, high = tightest(a)
            return low >> term.data, high >> term.data
        case "umul_high" | "smul_high":
            view = unsigned if term.op == "umul_high" else signed
            low, high = product(view(a), view(b))
            return low >> width, high >> width
        case "ctpop" | "ctlz" | "cttz":
            return 0, width
        case "ite":
            return min(_either(term, "ult"), _either(term, "slt"), key=_length)
    return 0, mask


def _either(term: Term, less: str) -> Interval:
    """The values of both arms of an `ite`. An arm that the condition compares is narrowed, as in a clamp."""
    view = unsigned if less == "ult" else signed
    condition, a, b = term.args
    (low, high), (least, most) = view(a), view(b)
    if condition.op == less:
        smaller, larger = condition.args
        if a is smaller:
            high = max(low, min(high, view(larger)[1] - 1))
        elif a is larger:
            low = min(high, max(low, view(smaller)[0] + 1))
        if b is smaller:
            least = min(most, max(least, view(larger)[0]))
        elif b is larger:
            most = max(least, min(most, view(smaller)[1]))
    return min(low, least), max(high, most)


def _ones(term: Term) -> int:
    a, b, width = possible_ones(term.args[0]), possible_ones(term.args[-1]), term.width
    match term.op:
        case "and":
            return a & b
        case "or" | "xor":
            return a | b
        case "add" | "sub":
            return -1 << trailing_zeros(a | b, width)
        case "mul":
            return a * b if b.bit_count() == 1 else -1 << trailing_zeros(a * b, width)
        case "shl":
            return -1 << trailing_zeros(a, width)
        case "lshr" if (amount := term.args[1].value) is not None:
            return a >> min(amount, width)
        case "zext":
            return a
        case "extract":
            return a >> int(term.data)
        case "concat":
            return a << term.args[1].width | b
        case "ite":
            return possible_ones(term.args[1]) | b
    return -1
