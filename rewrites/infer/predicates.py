"""The conditions out of which a precondition is built, the most telling first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations, permutations

from foldproof.rewrites.constants import FUNCTIONS, commutes_with_truncation
from foldproof.rewrites.instances import families
from foldproof.rewrites.rule import Expr, Rule
from foldproof.rewrites.typecheck import ANY_INT, Typing, Variable, choices, infer_types
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.types import I1, INDEX, FloatType

MOST_TERMS = 8
_OVERFLOWS = {"+": "add", "-": "sub", "*": "mul"}
_OPPOSITES = {"==": "!=", "!=": "==", "ult": "uge", "uge": "ult"}


def call(head: str, *args: Expr | int | str) -> Expr:
    return Expr(head, tuple(arg.substitute({}) if isinstance(arg, Expr) else Expr(str(arg)) for arg in args))


def joined(connective: str, conditions: list[Expr]) -> Expr:
    flat = [part for condition in conditions for part in parts(connective, condition)]
    return reduce(lambda a, b: call(connective, a, b), {str(part): part for part in flat}.values())


def parts(connective: str, condition: Expr) -> list[Expr]:
    return (
        [part for arg in condition.args for part in parts(connective, arg)]
        if condition.head == connective
        else [condition]
    )


def negated(condition: Expr) -> Expr:
    head, args = condition.head, condition.args
    if head in ("and", "or"):
        return call("or" if head == "and" else "and", *map(negated, args))
    if head in (">", "<=") and args[0].head == "width":
        return call("<=" if head == ">" else ">", *args)
    return args[0] if head == "not" else call(_OPPOSITES[head], *args) if head in _OPPOSITES else call("not", condition)


def candidates(rule: Rule) -> list[Expr]:
    """Each is well typed, and none can divide by zero."""
    typing = infer_types(rule)
    possible = families(typing, rule.span)
    for variable in typing.variables:  # A cast may rule out index, or demand it.
        kinds = {family[variable] == INDEX for family in possible}
        variable.domain = tuple(type for type in variable.domain if (type == INDEX) in kinds)
    computed = [_standalone(expr, typing) for expr in rule.expressions() if expr is not rule.when]
    terms: dict[Variable, dict[str, Expr]] = {}
    for part in sorted((part for expr in computed for part in expr.walk()), key=lambda part: part.size):
        if part.head != "width" and any(each.is_constant for each in part.walk()):
            terms.setdefault(typing.expressions[part].root, {}).setdefault(str(part), part)
    groups = {variable: list(named.values())[:MOST_TERMS] for variable, named in terms.items()}
    indices = {name for name, each in typing.inputs.items() if name[0] == "C" and INDEX in choices(each.root)}

    found: list[Expr] = []
    for expr in computed:
        if not commutes_with_truncation(expr) and (narrow := _at_32_bits(expr, indices, typing)):
            wide = call("trunc", expr, 32) if INDEX in choices(typing.expressions[expr].root) else expr
            agree = _guarded(call("==", wide, narrow), only=narrow)
            found.append(_on_index(agree, expr, typing, otherwise=True))
    for variable, group in groups.items():
        for condition in _about(variable, group):
            found.append(_guarded(condition))
            if INDEX in choices(variable) and (narrow := _at_32_bits(condition, indices, typing)):
                found.append(_on_index(_guarded(narrow), condition, typing, otherwise=False))
    for name in sorted(indices):
        found += [call("==", call(extend, call("trunc", name, 32)), name) for extend in ("zext", "sext")]
    return [condition for condition in (*found, *_about_types(rule, typing)) if _has_types(rule, condition)]


def _standalone(expr: Expr, typing: Typing) -> Expr:
    """A copy in which each cast names its width, since a condition lacks the context that told it."""
    variable, args = typing.expressions.get(expr), tuple(_standalone(arg, typing) for arg in expr.args)
    if variable and variable.root.name and expr.head in ("trunc", "zext", "sext") and len(args) == 1:
        args += (call("width", variable.root.name),)
    copy = replace(expr, args=args, type=None if expr.is_constant else expr.type)
    if variable:
        typing.expressions[copy] = variable
    return copy


def _has_types(rule: Rule, condition: Expr) -> bool:
    try:
        infer_types(rule, [condition])
    except InputError:
        return False
    return True


def _about(variable: Variable, terms: list[Expr]) -> Iterator[Expr]:
    constants = [term for term in terms if term.is_constant]
    if isinstance(choices(variable)[0], FloatType):
        for term in constants:
            yield from (call("==", term, value) for value in ("0.0", "1.0", "-1.0"))
            yield from (call(test, term) for test in ("math.isnan", "math.isinf"))
            yield call("<", call("math.copysign", "1.0", term), "0.0")
        return
    if choices(variable) == [I1]:
        yield from terms
        return
    for term in terms:
        if term.head in _OVERFLOWS:
            yield from (call(f"{sign}{_OVERFLOWS[term.head]}_overflow", *term.args) for sign in "su")
    for term in terms:
        yield from (call("==", term, value) for value in (0, 1, -1, "signed_min", "signed_max"))
        yield from (call("<", term, 0), call(">", term, 0), call("is_power_of_two", term))
        yield from (call("ult", term, call("width", constant)) for constant in constants[:1])
        yield from (call("is_power_of_two", call("+", term, 1)), call("==", call("&", term, 1), 0))
    for a, b in combinations(constants, 2):
        yield from (call("==", a, b), call("==", call("&", a, b), 0), call("==", call("|", a, b), -1))
        yield from (call(f"{sign}{name}_overflow", a, b) for name in ("add", "mul") for sign in "su")
    for a, b in permutations(constants, 2):
        yield from (call(test, a, b) for test in ("ult", "slt", "ssub_overflow", "sdiv_overflow"))
        yield call("==", call("&", a, b), a)
        yield from (call("==", call(remainder, a, b), 0) for remainder in ("urem", "srem"))
        yield from (call("==", call(back, call("shl", a, b), b), a) for back in ("lshr", "ashr"))
        yield call("==", call("shl", call("lshr", a, b), b), a)


def _about_types(rule: Rule, typing: Typing) -> Iterator[Expr]:
    names = [*typing.inputs, *(name for statement in rule.source for name in statement.results)]
    open = [variable for variable in typing.variables if variable.name in names and ANY_INT in variable.domain]
    literals = {abs(part.integer or 0) for expr in rule.expressions() for part in expr.walk()}
    sizes = {1, 2, 31, 32, 63, 64, *(size for literal in literals for size in (literal, literal.bit_length()) if size)}
    for variable in open:
        yield from [call("is_index", variable.name)] * (INDEX in variable.domain)
        yield from (call(">", call("width", variable.name), size) for size in sorted(sizes) if size <= 128)
    for a, b in permutations(open, 2):
        yield call(">", call("width", a.name), call("width", b.name))


def _at_32_bits(expr: Expr, indices: set[str], typing: Typing) -> Expr | None:
    """As a 32-bit target would compute it. None if no constant of type index takes part."""

    def narrow(part: Expr) -> Expr:
        if part.head == "width" and (part.args[0].head in indices or part.args[0].is_value):
            subject = next((each for each in typing.variables if each.name == part.args[0].head), None)
            return Expr("32") if subject is None or INDEX in choices(subject.root) else part
        if part.head in indices:
            return call("trunc", part.head, 32)
        return replace(part, args=tuple(map(narrow, part.args)), type=None if part.type == INDEX else part.type)

    return narrow(expr) if any(part.head in indices for part in expr.walk()) else None


def _guarded(condition: Expr, only: Expr | None = None) -> Expr:
    """False where it would divide by zero. A divisor that is not zero at 32 bits is not zero at 64."""
    divisions = [part for part in (only or condition).walk() if part.head in FUNCTIONS and FUNCTIONS[part.head].divides]
    return joined("and", [*(call("!=", part.args[1], 0) for part in reversed(divisions)), condition])


def _on_index(condition: Expr, about: Expr, typing: Typing, *, otherwise: bool) -> Expr:
    """The condition where the type is index, and a fixed answer where it is an integer."""
    variable = next(typing.inputs[part.head].root for part in about.walk() if part.is_constant)
    if choices(variable) == [INDEX]:
        return condition
    is_index = call("is_index", variable.name)
    return call("or", negated(is_index), condition) if otherwise else call("and", is_index, condition)
