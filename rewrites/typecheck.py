"""Inferring a rule's types: which must be equal, what each may be, and how the widths of casts relate."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from foldproof.rewrites.constants import (
    FLOAT_OPS,
    FLOAT_PREDICATES,
    FUNCTIONS,
    INTEGERS,
    STORED_INDEX,
    counts_of,
    float_bits,
)
from foldproof.rewrites.operations import signature_for
from foldproof.rewrites.rule import Expr, Rule, Statement, TypeName
from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.semantics.ir.signature import Like, Signature, Var
from foldproof.semantics.ir.types import I1, INDEX, FloatType, IntType, Type
from foldproof.semantics.terms.float_formats import FORMATS

ANY_INT = IntType(-1)
"""In a domain, every signless integer type."""
Domain = tuple[Type, ...]
FLOATS: Domain = tuple(map(FloatType, FORMATS))
_KINDS: dict[str, Domain] = {"int": (ANY_INT,), "index": (INDEX,), "float": FLOATS}
_INTEGER: Domain = (ANY_INT, INDEX)
_ANY = _INTEGER + FLOATS
_LOGIC = {"not": 1, "and": 2, "or": 2, "if": 3}


@dataclass(eq=False)
class Variable:
    domain: Domain
    name: str = ""
    """The first value or constant that has this type."""
    same_as: Variable | None = None

    @property
    def root(self) -> Variable:
        variable = self
        while variable.same_as:
            variable = variable.same_as
        return variable


@dataclass(frozen=True)
class Link:
    """What a cast asks of two types. The kinds are those of `signature.Relation`."""

    kind: str
    left: Variable
    right: Variable
    span: Span | None


@dataclass
class Typing:
    inputs: dict[str, Variable] = field(default_factory=dict)
    """The values that the source does not define, and the symbolic constants."""
    results: dict[Statement, list[Variable]] = field(default_factory=dict)
    expressions: dict[Expr, Variable] = field(default_factory=dict)
    roots: list[str] = field(default_factory=list)
    """The results of the source's last statement that the target replaces."""
    links: list[Link] = field(default_factory=list)
    narrowed: bool = False
    """Whether the source has types at which the target is not well typed."""

    @property
    def variables(self) -> list[Variable]:
        results = (variable for variables in self.results.values() for variable in variables)
        return list(dict.fromkeys(each.root for each in (*self.inputs.values(), *results, *self.expressions.values())))


def infer_types(rule: Rule, conditions: Sequence[Expr] = ()) -> Typing:
    """Further conditions are typed as the precondition is. Raises InputError."""
    return _Inference(rule).run(conditions)


def choices(variable: Variable) -> list[Type]:
    """A type that is left open is a float only if it cannot be an integer. Integers come before index."""
    integers = [type for type in variable.domain if not isinstance(type, FloatType)]
    return sorted(integers, key=lambda type: type == INDEX) or list(variable.domain)


def _within(type: Type, domain: Domain) -> bool:
    return type in domain or (isinstance(type, IntType) and ANY_INT in domain)


def _describe(domain: Domain) -> str:
    floats = [type for type in domain if isinstance(type, FloatType)]
    names = [
        "an integer" if type == ANY_INT else str(type) for type in domain if len(floats) == 1 or type not in floats
    ]
    return " or ".join(names + ["a float"] * (len(floats) > 1))


class _Inference:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.typing = Typing()
        self.scope: dict[str, Variable] = {}
        self.named: dict[str, Variable] = {}
        self.binding = True
        """In the source, where a new name is an input."""
        self.deferred: list[Expr] = []

    def run(self, conditions: Sequence[Expr]) -> Typing:
        rule, typing = self.rule, self.typing
        self.side(rule.source)
        self.binding = False
        last = {name: self.scope[name] for name in rule.source[-1].results}
        for expr in self.deferred:
            self.unify(typing.expressions[expr], self.lookup(expr), expr)
        for condition in filter(None, (rule.when, *conditions)):
            self.restrict(self.expression(condition), (I1,), condition)
        for name in last:
            del self.scope[name]
        matched = {variable: choices(variable) for variable in typing.variables if variable.name}
        source_links = len(typing.links)
        self.side(rule.target)
        typing.roots = [name for name in last if name in self.scope]
        if not typing.roots:
            raise InputError(
                f"the target must define {' or '.join(last)}, as the source does last", rule.target[-1].span
            )
        for statement in rule.target:
            for name in last.keys() & statement.results:
                self.unify(last[name], self.scope[name], Expr(name, span=statement.span))
        self.check_known()
        roots = {variable.root for variable in matched}
        free = [variable for variable, before in matched.items() if len(before) > 1 or ANY_INT in before]
        asked = [(link.kind, link.left.root, link.right.root) for link in typing.links]
        typing.narrowed = (
            len({variable.root for variable in free}) < len(free)
            or any(choices(variable.root) != before for variable, before in matched.items())
            or any(link not in asked[:source_links] and roots.issuperset(link[1:]) for link in asked[source_links:])
        )
        for name, variable in reversed(typing.inputs.items()):
            variable.root.name = name
        return typing

    def side(self, statements: Sequence[Statement]) -> None:
        defined: set[str] = set()
        for statement in statements:
            operands = [self.operand(operand) for operand in statement.operands]
            results = operands
            if statement.op is not None:
                written = all(operand.type for operand in statement.operands) and all(statement.result_types)
                counts = len(operands), len(statement.results)
                signature = signature_for(statement.op, *counts, statement.span, uniform=not written)
                results = self.apply(signature, statement.operands, operands, statement.span)
            for name, variable, type in zip(statement.results, results, statement.result_types, strict=False):
                self.annotate(variable, type, Expr(name, span=statement.span))
            for name, variable in zip(statement.results, results, strict=True):
                if name in defined or name in self.typing.inputs:
                    cause = "is defined twice" if name in defined else "is an input of the rule, used before this line"
                    raise InputError(f"{name} {cause}", statement.span)
                defined.add(name)
                self.scope[name] = variable
                variable.root.name = variable.root.name or name
            self.typing.results[statement] = results

    def apply(
        self, signature: Signature, exprs: Sequence[Expr], operands: Sequence[Variable], span: Span | None
    ) -> list[Variable]:
        variables: dict[str, Variable] = {}

        def variable_of(rule: object) -> Variable:
            if isinstance(rule, Var):
                kinds = tuple(type for kind in rule.kinds for type in _KINDS.get(kind, ())) or _ANY
                return variables.setdefault(rule.name, Variable((rule.default,) if rule.default else kinds))
            type = rule.element if isinstance(rule, Like) else rule
            return Variable((_scalar(type, f"the op {signature.name} in a rule"),))

        for slot, expr, operand in zip(signature.operands, exprs, operands, strict=True):
            self.unify(variable_of(slot.rule), operand, expr)
        results = [variable_of(slot.rule) for slot in signature.results]
        for relation in signature.relations:
            if relation.kind in ("wider", "same_width", "one_index"):
                self.typing.links.append(
                    Link(relation.kind, variable_of(relation.left), variable_of(relation.right), span)
                )
        return results

    def operand(self, expr: Expr) -> Variable:
        if not expr.is_value:
            return self.expression(expr)
        return self.note(expr, self.lookup(expr))

    def lookup(self, expr: Expr) -> Variable:
        name = expr.head
        if name not in self.scope:
            if name in self.rule.source[-1].results and not self.binding:
                raise InputError(f"the target cannot use the source's {name}, which it replaces", expr.span)
            if not self.binding:
                raise InputError(f"{name} is not in the source" + ", nor defined above" * expr.is_value, expr.span)
            self.scope[name] = self.typing.inputs[name] = Variable(_ANY, name)
        return self.scope[name]

    def expression(self, expr: Expr) -> Variable:
        if expr.is_value:
            raise InputError(f"{expr} is not a constant: only width({expr}) and is_index({expr}) are known", expr.span)
        return self.note(expr, self.call(expr) if expr.args else self.leaf(expr))

    def note(self, expr: Expr, variable: Variable) -> Variable:
        self.annotate(variable, expr.type, expr)
        self.typing.expressions[expr] = variable
        return variable

    def leaf(self, expr: Expr) -> Variable:
        head = expr.head
        if expr.is_constant:
            return self.lookup(expr)
        if head in ("true", "false"):
            return Variable((I1,))
        if head in INTEGERS:
            return Variable(_INTEGER)
        if head == "poison":
            return Variable(_ANY)
        if not expr.is_number and head not in ("nan", "inf"):
            hint = f"values start with %, symbolic constants with C, and the limits are {' and '.join(INTEGERS)}"
            raise InputError(f"unknown name {head}: {hint}", expr.span)
        floats = tuple(type for type in FLOATS if isinstance(type, FloatType) and float_bits(head, type) is not None)
        return Variable(floats if expr.integer is None else _INTEGER + floats)

    def call(self, expr: Expr) -> Variable:
        head, args = expr.head, expr.args
        if head in ("width", "is_index"):
            self.subject(expr)
            return Variable(_INTEGER if head == "width" else (I1,))
        if head in INTEGERS:
            return self.sized(args)
        if head in FUNCTIONS and FUNCTIONS[head].shape == "resize":
            self.restrict(self.expression(args[0]), _INTEGER, args[0])
            return self.sized(args[1:])
        operands = [self.expression(arg) for arg in args]
        if "." in head:
            return self.apply(signature_for(head, len(args), 1, expr.span), args, operands, expr.span)[0]
        if _LOGIC.get(head) == len(args):
            for arg, operand in list(zip(args, operands, strict=True))[: 1 if head == "if" else 2]:
                self.restrict(operand, (I1,), arg)
            if head == "if":
                self.unify(operands[1], operands[2], args[2])
            return operands[-1]
        if head not in FUNCTIONS:
            known = [*filter(str.isidentifier, FUNCTIONS), "width", "is_index"]
            close = " or ".join(get_close_matches(head, known, 2))
            hint = f"did you mean {close}?" if close else f"there are {', '.join(sorted(known))}"
            raise InputError(f"unknown function {head}; {hint}", expr.span)
        function = FUNCTIONS[head]
        if len(args) != function.arity:
            raise InputError(
                f"{head} takes {function.arity} operand{'s' * (function.arity > 1)}, not {len(args)}", expr.span
            )
        counts = counts_of(expr)
        common = Variable(_ANY if not counts and (head in FLOAT_OPS or head in FLOAT_PREDICATES) else _INTEGER)
        for arg, operand in zip(args, operands, strict=True):
            self.unify(Variable((STORED_INDEX,)) if arg in counts else common, operand, arg)
        return common if function.shape == "same" else Variable((I1,))

    def subject(self, query: Expr) -> Variable:
        """The type that `width` or `is_index` asks about."""
        expr = query.args[0]
        if len(query.args) > 1 or not (expr.is_value or expr.is_constant):
            raise InputError(f"{query.head} takes one value or symbolic constant", query.span)
        if not self.binding:
            last = self.rule.source[-1]
            replaced = dict(zip(last.results, self.typing.results[last], strict=True))
            return self.note(expr, replaced.get(expr.head) or self.lookup(expr))
        self.deferred.append(expr)  # The source may name it further down.
        return self.note(expr, Variable(_ANY))

    def sized(self, sizes: Sequence[Expr]) -> Variable:
        """The type that a function's last operand names, as `32`, `i32` or `width(%x)`."""
        if not sizes:
            return Variable(_INTEGER)
        size = sizes[0]
        if len(sizes) == 1 and size.head == "width" and size.args:
            variable = self.subject(size)
            self.restrict(variable, _INTEGER, size.args[0])
            return variable
        bits = Expr(size.head[1:]).integer if re.fullmatch(r"i[0-9]{1,9}", size.head) else size.integer
        if len(sizes) > 1 or not bits or not 0 < bits <= MAX_WIDTH:
            raise InputError(f"expected a width from 1 to {MAX_WIDTH}, or width(…)", size.span)
        type = IntType(bits)
        return Variable((type, INDEX) if type == STORED_INDEX else (type,))

    def annotate(self, variable: Variable, type: TypeName | None, expr: Expr) -> None:
        if isinstance(type, str):
            self.unify(self.named.setdefault(type, variable), variable, expr)
        elif type is not None:
            self.restrict(variable, (_scalar(type, f"the type {type} in a rule, which is about scalars"),), expr)

    def restrict(self, variable: Variable, domain: Domain, expr: Expr) -> None:
        self.unify(Variable(domain), variable, expr)

    def unify(self, wanted: Variable, found: Variable, expr: Expr) -> None:
        a, b = wanted.root, found.root
        both = (type for type in a.domain + b.domain if _within(type, a.domain) and _within(type, b.domain))
        domain = tuple(dict.fromkeys(both))
        if not domain:
            raise InputError(f"{expr} is {_describe(b.domain)}, but here it must be {_describe(a.domain)}", expr.span)
        a.domain, a.name = domain, a.name or b.name
        if a is not b:
            b.same_as = a

    def check_known(self) -> None:
        """A part of an expression gets its type from a value, a constant or a width."""
        types = self.typing.expressions
        anchored = {types[operand].root for statement in self.typing.results for operand in statement.operands}
        for expr, variable in types.items():
            root = variable.root
            if root.name or (len(root.domain) == 1 and ANY_INT not in root.domain):
                continue
            if root in anchored:
                root.name = str(expr)
            elif set(root.domain) == {STORED_INDEX, INDEX}:
                root.domain = (STORED_INDEX,)
            else:
                raise InputError(f"nothing tells the type of {expr}: write ({expr} : TYPE)", expr.span)


def _scalar(type: object, what: str) -> Type:
    if not isinstance(type, IntType | FloatType) and type != INDEX:
        raise Unsupported(what)
    assert isinstance(type, Type)
    return type
