"""Identities that are applied to float terms as they are made. Each holds bit for bit."""

from foldproof.semantics.terms import floats
from foldproof.semantics.terms.float_bits import canonical_nan, negate, number, strip_nan
from foldproof.semantics.terms.float_formats import NEAREST, FloatFormat, Rounding
from foldproof.semantics.terms.simplify import rule
from foldproof.semantics.terms.term import Term, const, make, node

Operands = tuple[Term, ...]
Arithmetic = tuple[FloatFormat, Rounding]
_MIRRORED: dict[Rounding, Rounding] = {"upward": "downward", "downward": "upward"}


def _built(op: str, args: Operands, given: Operands, width: int, data: object) -> Term:
    """The operator on tidied operands, which may have become constants."""
    return node(op, args, width, data) if args == given else make(op, args, width, data)


def _stripped(format: FloatFormat, args: Operands) -> Operands:
    return tuple(strip_nan(format, arg) for arg in args)


def ordered(a: Term, b: Term) -> Operands:
    """The older first, and a constant last."""
    return (b, a) if b.value is None and (a.value is not None or b.id < a.id) else (a, b)


def _has_nan(format: FloatFormat, args: Operands) -> bool:
    return any(arg.value is not None and format.is_nan(arg.value) for arg in args)


def _has_one_form(format: FloatFormat) -> bool:
    """Whether a number has just one encoding, so that an exact operation gives back its operand's bits."""
    return not format.stores_leading_bit


def is_negation(format: FloatFormat, a: Term) -> bool:
    return format.has_minus_zero and a.op == "xor" and a.args[1].value == format.sign_mask


def _unsigned(format: FloatFormat, args: Operands) -> tuple[Operands, bool]:
    """The operands of a product or a quotient without their negations, and whether that changes its sign."""
    bare, flipped = [], False
    for a in _stripped(format, args):
        if format.infinity and (is_negation(format, a) or format.is_negative(a.value or 0)):
            a, flipped = a.args[0] if a.args else negate(format, a), not flipped
        bare.append(a)
    return tuple(bare), flipped


def _negated(op: str, format: FloatFormat, mode: Rounding, a: Term, b: Term) -> Term:
    """The operation with the sign of its exact result changed."""
    mirrored = _MIRRORED.get(mode, mode)
    return floats.canonical(format, negate(format, floats.arithmetic(op, format, a, b, mode=mirrored)))


@rule("fadd")
def _add(args: Operands, width: int, data: Arithmetic) -> Term:
    format, mode = data
    a, b = ordered(*_stripped(format, args))
    if _has_nan(format, args):
        return canonical_nan(format)
    if b.value == format.zero(True) and mode != "downward" and _has_one_form(format):
        return floats.canonical(format, a)
    return _built("fadd", (a, b), args, width, data)


@rule("fmul")
def _multiply(args: Operands, width: int, data: Arithmetic) -> Term:
    format, mode = data
    bare, flipped = _unsigned(format, args)
    a, b = ordered(*bare)
    if _has_nan(format, args):
        return canonical_nan(format)
    if flipped:
        return _negated("fmul", format, mode, a, b)
    if a is b and format.has_minus_zero and a.op == "and" and a.args[1].value == format.magnitude_mask:
        return floats.arithmetic("fmul", format, a.args[0], a.args[0], mode=mode)
    if b.value == format.round(1, 0) and _has_one_form(format):
        return floats.canonical(format, a)
    if b.value == format.round(2, 0):
        return floats.arithmetic("fadd", format, a, a, mode=mode)
    return _built("fmul", (a, b), args, width, data)


@rule("fdiv")
def _divide(args: Operands, width: int, data: Arithmetic) -> Term:
    format, mode = data
    (a, b), flipped = _unsigned(format, args)
    if _has_nan(format, args):
        return canonical_nan(format)
    if flipped:
        return _negated("fdiv", format, mode, a, b)
    if b.value is not None and format.is_finite(b.value):
        significand, exponent = format.decode(b.value)
        power = exponent + significand.bit_length() - 1
        if significand.bit_count() == 1 and format.min_exponent <= -power <= format.max_exponent:
            reciprocal = const(format.round(1 if significand > 0 else -1, -power), width)
            return floats.arithmetic("fmul", format, a, reciprocal, mode=mode)
    return _built("fdiv", (a, b), args, width, data)


@rule("fma")
def _fma(args: Operands, width: int, data: Arithmetic) -> Term:
    format, mode = data
    a, b, c = _stripped(format, args)
    a, b = ordered(a, b)
    if b.value == format.round(1, 0):
        return floats.arithmetic("fadd", format, a, c, mode=mode)
    return _built("fma", (a, b, c), args, width, data)


@rule("frem")
def _remainder(args: Operands, width: int, data: Arithmetic) -> Term:
    return _built("frem", _stripped(data[0], args), args, width, data)


@rule("fsqrt")
def _square_root(args: Operands, width: int, data: Arithmetic) -> Term:
    return _built("fsqrt", _stripped(data[0], args), args, width, data)


@rule("fround")
def _round(args: Operands, width: int, data: Arithmetic) -> Term:
    a = strip_nan(data[0], args[0])
    if a.op == "fround" and a.data[0] is data[0] and data[0].infinity:
        return a
    return _built("fround", (a,), args, width, data)


@rule("fextreme")
def _extreme(args: Operands, width: int, data: tuple[FloatFormat, bool, bool]) -> Term:
    a, b = ordered(*_stripped(data[0], args))
    return floats.canonical(data[0], a) if a is b else _built("fextreme", (a, b), args, width, data)


@rule("ffunction")
def _function(args: Operands, width: int, data: tuple[FloatFormat, str, int]) -> Term:
    format, name, _ = data
    tidy = (strip_nan(format, args[0]), args[1]) if name == "fpowi" else _stripped(format, args)
    if name in ("powf", "fpowi") and tidy[1].value is not None and _has_one_form(format):
        x, one = tidy[0], number(format, 1)
        power = floats.from_int(format, tidy[1], signed=True) if name == "fpowi" else tidy[1]
        if power is number(format, 0):
            return one
        if power is one or power is number(format, 2):
            return floats.multiply(format, x, one if power is one else x)
        if power is number(format, -1):
            return floats.divide(format, one, x)
    return _built("ffunction", tidy, args, width, data)


def contains(wide: FloatFormat, narrow: FloatFormat) -> bool:
    """Whether every value of `narrow` is one of `wide`."""
    return (
        wide.infinity is not None
        and wide.precision >= narrow.precision
        and wide.max_exponent >= narrow.max_exponent
        and wide.min_exponent - wide.precision <= narrow.min_exponent - narrow.precision
    )


def _rounds_twice_harmlessly(wide: FloatFormat, narrow: FloatFormat) -> bool:
    """Whether one +, *, / or square root in `wide`, rounded to `narrow`, is that operation in `narrow`."""
    return (
        contains(wide, narrow)
        and not narrow.is_scale
        and wide.precision >= 2 * narrow.precision + 2
        and wide.min_exponent - wide.precision <= narrow.min_exponent - 3 * narrow.precision
    )


def _narrowed(wide: FloatFormat, narrow: FloatFormat, a: Term) -> Term | None:
    """The float of the narrow format that `a` extends, if that is plain to see."""
    if a.op == "fconvert" and a.data[:2] == (narrow, wide):
        return a.args[0]
    if a.value is not None and wide.convert(narrow, narrow.convert(wide, a.value)) == a.value:
        return floats.convert(wide, narrow, a)
    if is_negation(wide, a) and narrow.has_minus_zero and (inner := _narrowed(wide, narrow, a.args[0])) is not None:
        return negate(narrow, inner)
    return None


@rule("fconvert")
def _convert(args: Operands, width: int, data: tuple[FloatFormat, FloatFormat, Rounding]) -> Term:
    source, target, mode = data
    a = strip_nan(source, args[0])
    if source is target and _has_one_form(source):
        return floats.canonical(source, a)
    if a.op == "fconvert" and a.data[1] is source and contains(source, a.data[0]):
        return floats.convert(a.data[0], target, a.args[0], mode)
    if a.op == "ffrom_int" and a.data[0] is source and source.infinity:
        signed = a.data[2]
        if a.args[0].width - signed <= min(source.precision, source.max_exponent):
            return floats.from_int(target, a.args[0], signed, mode)
    is_single = a.op in ("fadd", "fmul", "fdiv", "fsqrt") and a.data == (source, NEAREST)
    is_exact = a.op in ("frem", "fround") and a.data[0] is source and contains(source, target) and not target.is_scale
    if mode == NEAREST and (is_exact or (is_single and _rounds_twice_harmlessly(source, target))):
        operands = [narrow for arg in a.args if (narrow := _narrowed(source, target, arg)) is not None]
        if len(operands) == len(a.args):
            return floats.arithmetic(a.op, target, *operands, mode=a.data[1])
    return _built("fconvert", (a,), args, width, (source, target, NEAREST if contains(target, source) else mode))


@rule("ffrom_int")
def _from_int(args: Operands, width: int, data: tuple[FloatFormat, Rounding, bool]) -> Term | None:
    (a,), (format, mode, signed) = args, data
    if (a.op == "zext" or (a.op == "sext" and signed)) and type(a.args[0].width) is int:
        return floats.from_int(format, a.args[0], a.op == "sext", mode)
    return None


@rule("fto_int")
def _to_int(args: Operands, width: int, data: tuple[FloatFormat, bool]) -> Term:
    return _built("fto_int", _stripped(data[0], args), args, width, data)


def has_many_nans(format: FloatFormat) -> bool:
    return format.nan is not None and format.has_minus_zero


def _is_never_nan(format: FloatFormat, a: Term) -> bool:
    if a.value is not None:
        return not format.is_nan(a.value)
    return a.op == "ffrom_int" and a.data[0] is format and format.infinity is not None


@rule("any_nan")
def _any_nan(args: Operands, width: int, format: FloatFormat) -> Term:
    a, choice = strip_nan(format, args[0]), args[1]
    if not has_many_nans(format) or _is_never_nan(format, a):
        return a
    if strip_nan(format, choice) is a:
        return choice
    return _built("any_nan", (a, choice), args, width, format)


@rule("fcanonical")
def _canonical(args: Operands, width: int, format: FloatFormat) -> Term:
    a = strip_nan(format, args[0])
    return _built("fcanonical", (a,), args, width, format) if has_many_nans(format) else a
