"""Operators solved backwards, for testing. These are guesses: the caller checks each one."""

import random
from collections.abc import Sequence

from foldproof.semantics.terms import Term, to_signed
from foldproof.semantics.terms.bounds import trailing_zeros


def operand_guesses(term: Term, place: int, wanted: int, values: Sequence[int], rng: random.Random) -> Sequence[int]:
    """Values for one operand that may give the term a wanted value, while the others keep theirs."""
    width, old, other = term.args[place].width, values[place], values[-1 - place]
    if width == 1:
        return [1 - old]
    if term.op in ("sdiv", "srem", "smul_high"):
        wanted, old, other = (to_signed(value, width) for value in (wanted, old, other))
    match term.op, place:
        case "not", _:
            return [~wanted]
        case "add", _:
            return [wanted - other]
        case "sub", _:
            return [other - wanted if place else wanted + other]
        case "xor", _:
            return [wanted ^ other]
        case "and", _:
            return [old & ~other | wanted]
        case "or", _:
            return [old & other | wanted & ~other]
        case "mul", _ if other:
            zeros = trailing_zeros(other, width)
            return [(wanted >> zeros) * pow(other >> zeros, -1, 1 << (width - zeros)) % (1 << (width - zeros))]
        case "udiv" | "sdiv", 0:
            return [wanted * other + rng.choice((0, 1, -1, other - 1)), wanted * other]
        case "udiv" | "sdiv", 1 if wanted:
            return [other // wanted, -(-other // wanted)]
        case "urem" | "srem", _:
            return [other - wanted] if place else [wanted + other * rng.getrandbits(2), wanted]
        case "umul_high" | "smul_high", _ if other:
            return [-(-(wanted << width) // other), (wanted << width) // other]
        case "shl", 0 if other < width:
            return [wanted >> other]
        case "lshr" | "ashr", 0 if other < width:
            return [wanted << other | old & ((1 << other) - 1)]
        case "shl" | "lshr" | "ashr", 1:
            return [abs(wanted.bit_length() - other.bit_length()), rng.randrange(width)]
        case "eq", _:
            return [other] if wanted else [old ^ (1 << rng.randrange(width))]
        case "ult" | "slt", _:
            return rng.sample((other, other + 1, other - 1, other >> rng.randrange(width), 2 * other), 5)
        case "zext" | "sext" | "ite", _:
            return [wanted]
        case "extract", _:
            return [old & ~(((1 << term.width) - 1) << term.data) | wanted << term.data]
        case "concat", _:
            return [wanted if place else wanted >> term.args[1].width]
        case "ctpop" | "ctlz" | "cttz", _ if wanted <= width:
            return [(1 << wanted) - 1, 1 << wanted, (1 << width) - 1 >> wanted]
        case "lookup", _:
            return [key[place] for key, value in term.data.entries.items() if value == wanted and place < len(key)]
    return [to_signed(old, width) >> rng.randrange(width)] if term.op.endswith("_overflow") else []
