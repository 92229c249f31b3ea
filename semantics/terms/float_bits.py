"""What can be read off a float's bits: its class, its sign and its order. These are plain bit-vector terms."""

from foldproof.semantics.terms.bitvectors import eq, extract, ite, ne, slt, uge, ugt, ule
from foldproof.semantics.terms.float_formats import FloatFormat, Specials
from foldproof.semantics.terms.term import FALSE, Term, const
from foldproof.semantics.terms.traverse import rebuild

_NAN_SETTERS = ("any_nan", "fcanonical")
_CARRIERS = frozenset({*_NAN_SETTERS, "ite", "xor", "and", "or", "fold"})
_STRIPPED_LIMIT = 50_000
_stripped: dict[tuple[FloatFormat, Term], Term] = {}


def strip_nan(format: FloatFormat, bits: Term) -> Term:
    """A term that is NaN exactly when `bits` is, and otherwise equal to it, without the choices of NaN bits."""
    if bits.op not in _CARRIERS:
        return bits
    if len(_stripped) > _STRIPPED_LIMIT:
        _stripped.clear()
    pending = [bits]
    while (format, bits) not in _stripped:
        term = pending[-1]
        carried = _carried(format, term)
        if missing := [arg for arg in carried if (format, arg) not in _stripped]:
            pending += missing
            continue
        args = tuple(_stripped[format, arg] if arg in carried else arg for arg in term.args)
        _stripped[format, pending.pop()] = args[0] if carried and term.op in _NAN_SETTERS else rebuild(term, args)
    return _stripped[format, bits]


def _carried(format: FloatFormat, term: Term) -> tuple[Term, ...]:
    """The operands whose NaN bits reach nothing but the term's own NaN bits."""
    if term.op == "fold":
        from foldproof.semantics.terms.fold_nans import carried

        return carried(format, term)
    if term.op in _NAN_SETTERS:
        return term.args[:1] if term.data is format else ()
    if term.op == "ite":
        return term.args[1:]
    if term.op == "and" and format.has_minus_zero and term.args[1].value == format.magnitude_mask:
        return term.args[:1]
    if term.op in ("xor", "or") and format.has_minus_zero:
        for value, sign in (term.args, term.args[::-1]):
            if value is not sign and (sign.args[1] if sign.op == "and" else sign).value == format.sign_mask:
                return (value,)
    return ()


def _magnitude(format: FloatFormat, bits: Term) -> Term:
    magnitude = strip_nan(format, bits) & format.magnitude_mask
    if format.stores_leading_bit:
        # With the smallest exponent and its leading bit set, an f80 means what it does with the next exponent.
        pseudo_subnormal = eq(extract(magnitude, format.precision - 1, format.exponent_bits + 1), 1)
        return ite(pseudo_subnormal, magnitude | 1 << format.fraction_bits, magnitude)
    return magnitude


def is_nan(format: FloatFormat, bits: Term) -> Term:
    if format.nan is None:
        return FALSE
    if format.specials is Specials.MINUS_ZERO:
        return eq(bits, format.nan)
    magnitude = _magnitude(format, bits)
    above = ugt(magnitude, format.infinity or format.largest)
    if format.stores_leading_bit:
        return above | (ugt(magnitude, smallest_normal(format) >> 1) & ~extract(magnitude, format.precision - 1, 1))
    return above


def is_infinite(format: FloatFormat, bits: Term) -> Term:
    return FALSE if format.infinity is None else eq(_magnitude(format, bits), format.infinity)


def is_finite(format: FloatFormat, bits: Term) -> Term:
    if format.has_minus_zero and not format.stores_leading_bit:
        return ule(_magnitude(format, bits), format.largest)
    return ~is_nan(format, bits) & ~is_infinite(format, bits)


def is_zero(format: FloatFormat, bits: Term) -> Term:
    if format.is_scale:
        return FALSE
    return eq(_magnitude(format, bits) if format.has_minus_zero else bits, 0)


def is_normal(format: FloatFormat, bits: Term) -> Term:
    return is_finite(format, bits) & uge(_magnitude(format, bits), smallest_normal(format))


def smallest_normal(format: FloatFormat) -> int:
    return format.round(1, format.min_exponent)


def is_negative(format: FloatFormat, bits: Term) -> Term:
    """The sign bit, even of a zero or a NaN."""
    return FALSE if format.is_scale else slt(bits, 0)


def negate(format: FloatFormat, bits: Term) -> Term:
    return _resigned(format, bits, bits ^ format.sign_mask)


def absolute(format: FloatFormat, bits: Term) -> Term:
    return _resigned(format, bits, bits & format.magnitude_mask)


def copy_sign(format: FloatFormat, bits: Term, sign: Term) -> Term:
    return _resigned(format, bits, bits & format.magnitude_mask | sign & format.sign_mask)


def _resigned(format: FloatFormat, bits: Term, changed: Term) -> Term:
    """Where the pattern of -0 is NaN, neither that nor zero has a sign to change."""
    return changed if format.has_minus_zero else ite(ne(bits & format.magnitude_mask, 0), changed, bits)


def unordered(format: FloatFormat, a: Term, b: Term) -> Term:
    return is_nan(format, a) | is_nan(format, b)


def before(format: FloatFormat, a: Term, b: Term) -> Term:
    """The order of numbers in which -0 comes before +0."""
    return slt(_rank(format, a), _rank(format, b))


def _rank(format: FloatFormat, bits: Term) -> Term:
    magnitude = _magnitude(format, bits)
    if format.is_scale:
        return magnitude ^ 1 << format.width - 1
    return ite(is_negative(format, strip_nan(format, bits)), ~magnitude, magnitude)


def both_zero(format: FloatFormat, a: Term, b: Term) -> Term:
    return is_zero(format, a) & is_zero(format, b)


def less(format: FloatFormat, a: Term, b: Term) -> Term:
    return ~unordered(format, a, b) & (before(format, a, b) & ~both_zero(format, a, b))


def equal(format: FloatFormat, a: Term, b: Term) -> Term:
    return ~unordered(format, a, b) & (eq(_rank(format, a), _rank(format, b)) | both_zero(format, a, b))


def number(format: FloatFormat, value: float) -> Term:
    return const(format.from_float(value), format.width)


def canonical_nan(format: FloatFormat) -> Term:
    return const(format.nan or 0, format.width)


def either_sign(format: FloatFormat, bits: Term, when: Term, choice: Term) -> Term:
    """A float whose sign, where a condition holds, the sign bit of `choice` may flip."""
    return ite(when, bits ^ choice & format.sign_mask, bits) if format.has_minus_zero else bits


def strip_zero(format: FloatFormat, bits: Term) -> Term:
    """A term that equals `bits` but for its NaN bits and the sign of a zero, without the choice of that sign."""
    bits, flipped = strip_nan(format, bits), False
    while format.has_minus_zero:
        if bits.op == "xor" and bits.args[1].value == format.sign_mask:
            bits, flipped = bits.args[0], not flipped
        elif is_free_zero(format, bits):
            bits = bits.args[2]
        else:
            break
    return negate(format, bits) if flipped else bits


def is_free_zero(format: FloatFormat, term: Term) -> bool:
    """Whether `either_sign` made this term to let any zero have either sign. Its last operand is then the float."""
    if term.op != "ite" or term.args[1].op != "xor":
        return False
    when, flipped, bits = term.args
    return _carried(format, flipped) == (bits,) and when is is_zero(format, bits)
