"""An instance of a rule as pairs of functions, which are then checked like any others."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from foldproof.rewrites.constants import Compiler, Expression, may_trap, stored
from foldproof.rewrites.instances import Instance
from foldproof.rewrites.rule import Expr, Rule, Statement, needed_for
from foldproof.semantics import terms as t
from foldproof.semantics.boundary import NOUNDEF
from foldproof.semantics.errors import Span
from foldproof.semantics.ir.attributes import (
    ArrayAttr,
    Attribute,
    DictAttr,
    FloatAttr,
    IntAttr,
    StringAttr,
    TypeAttr,
    UnitAttr,
)
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.types import I1, FloatType, FunctionType, Type
from foldproof.semantics.ir.verifier import verify
from foldproof.semantics.program import Function, Scope
from foldproof.semantics.run import SOURCE, Dead, Run
from foldproof.semantics.settings import Settings
from foldproof.semantics.terms import Model
from foldproof.semantics.values import Scalar
from foldproof.semantics.world import World

Programs = tuple[Function, Function]
Constants = Mapping[str, int]
"""The bits of each symbolic constant."""


class Inapplicable(Exception):
    """The compiler would not get as far as rewriting, with these constants."""

    def __init__(self, trapped: bool = False) -> None:
        self.trapped = trapped
        """Whether that is because it divides by zero."""


def rewrite(rule: Rule, instance: Instance, pinned: Constants | None = None) -> Programs:
    """Symbolic constants are arguments that are never poison, and the source assumes the precondition.

    A pinned constant has its value in place of each use of its argument.
    """
    source, target = _Builder(rule, instance), _Builder(rule, instance)
    for name, bits in (pinned or {}).items():
        source.pin(name, bits)
        target.pin(name, bits)
    source.assume()
    return source.source(rule.name), target.target(rule.name)


def compile_time(rule: Rule, instance: Instance) -> Programs | None:
    """Nothing, against computing the rule's expressions: that must not trap, even where the source has UB."""
    risky = [expr for expr in rule.expressions() if may_trap(expr)]
    if not risky:
        return None
    source, target = _Builder(rule, instance), _Builder(rule, instance)
    work = Expr("compute", tuple(expr for expr in risky if expr is not rule.when) or (Expr("true"),), risky[-1].span)
    whole = Expr("and", (rule.when, work), work.span) if rule.when else work
    target.types |= {part: I1 for part in (whole, work, *work.args) if part not in target.types}
    target.operand(whole)
    return source.finish(rule.name, []), target.finish(rule.name, [])


def applied(rule: Rule, instance: Instance, constants: Constants) -> Programs:
    """Plain MLIR, as the compiler would see it and leave it. Raises Inapplicable."""
    source, target = _Builder(rule, instance, constants), _Builder(rule, instance, constants)
    if rule.when and (holds := source.compute(rule.when)).bits & ~holds.poison is not t.TRUE:
        raise Inapplicable
    programs = source.source("src"), target.target("tgt")
    for op in (op for program in programs for op in program.op.walk()):
        verify(op)
    return programs


def may_apply(rule: Rule, instance: Instance) -> bool:
    """False if the precondition fails at these types whatever the constants are."""
    if rule.when is None or may_trap(rule.when):
        return True
    return conditions_as_terms(rule, instance, [rule.when])[0] is not t.FALSE


def conditions_as_terms(rule: Rule, instance: Instance, conditions: Iterable[Expr]) -> list[t.Term]:
    """Each symbolic constant is a symbol of its own name."""
    builder = _Builder(rule, instance)
    run = Run(World(Settings(), 64), SOURCE, builder.finish("", []))
    unknown = {each.name: Scalar(t.symbol(each.name, run.width(each.type))) for each in builder.arguments}
    return [Compiler(run, builder.types, unknown).compute(condition).bits for condition in conditions]


def as_text(programs: Iterable[Function]) -> str:
    return "".join(print_op(program.op) + "\n" for program in programs)


class _Builder:
    def __init__(self, rule: Rule, instance: Instance, constants: Constants | None = None) -> None:
        self.rule, self.instance, self.constants = rule, instance, constants
        self.types = {expr: instance[variable] for expr, variable in instance.typing.expressions.items()}
        self.ops: list[Op] = []
        self.values = {
            name: SSA(name, instance[variable] if name[0] == "%" else stored(instance[variable]))
            for name, variable in instance.typing.inputs.items()
            if name[0] == "%" or constants is None
        }
        self.arguments = list(self.values.values())
        self.computed: dict[Attribute | None, SSA] = {}

    def pin(self, name: str, bits: int) -> None:
        value = self.values[name] = SSA(name, self.values[name].type)
        attribute = _attribute(t.const(bits, width_of(value.type)), value.type)
        self.ops.append(Op("arith.constant", [], [value], {"value": attribute}))

    def assume(self) -> None:
        if self.rule.when:
            self.ops.append(Op("llvm.intr.assume", [self.operand(self.rule.when)], span=self.rule.when.span))

    def source(self, name: str) -> Function:
        for statement in self.rule.source:
            self.add(statement)
        return self.finish(name, self.instance.typing.roots)

    def target(self, name: str) -> Function:
        """It starts with those statements of the source whose results it uses."""
        defined: set[str] = set()
        borrowed: set[str] = set()
        for statement in self.rule.target:
            borrowed |= {operand.head for operand in statement.operands} - defined
            defined.update(statement.results)
        for statement in (*needed_for(self.rule.source, borrowed), *self.rule.target):
            self.add(statement)
        return self.finish(name, self.instance.typing.roots)

    def add(self, statement: Statement) -> None:
        results = operands = [self.operand(operand) for operand in statement.operands]
        if statement.op:
            variables = self.instance.typing.results[statement]
            results = [SSA(name, self.instance[each]) for name, each in zip(statement.results, variables, strict=True)]
            self.ops.append(Op(statement.op, operands, results, dict(statement.attributes), span=statement.span))
        self.values.update(zip(statement.results, results, strict=True))

    def operand(self, expr: Expr) -> SSA:
        if expr.is_value:
            return self.values[expr.head]
        if self.constants is not None:
            return self.constant(expr)
        used = [self.values[name] for name in dict.fromkeys(part.head for part in expr.walk() if part.is_constant)]
        result = SSA(str(expr), self.types[expr])
        place = expr.span and Span(expr.span.file, expr.span.line, 1, result.name)
        self.ops.append(Op("rule.constant", used, [result], {"expression": Expression(expr, self.types)}, span=place))
        return result

    def compute(self, expr: Expr) -> Scalar:
        assert self.constants is not None
        run = Run(World(Settings(), 64, model=Model()), SOURCE, self.finish("", []), fixed_choices=True)
        inputs = self.instance.typing.inputs
        known = {
            name: Scalar(t.const(bits, run.width(self.instance[inputs[name]]))) for name, bits in self.constants.items()
        }
        try:
            return Compiler(run, self.types, known).compute(expr)
        except Dead:
            raise Inapplicable(trapped=True) from None

    def constant(self, expr: Expr) -> SSA:
        value, type = self.compute(expr), self.types[expr]
        if value.poison is t.TRUE:
            self.ops.append(Op("ub.poison", [], [SSA("%poison", type)]))
            return self.ops[-1].results[0]
        attribute = _attribute(value.bits, type)
        if attribute not in self.computed:
            self.computed[attribute] = SSA(f"%{expr.head.lower()}" if expr.is_constant else "%k", type)
            self.ops.append(Op("arith.constant", [], [self.computed[attribute]], {"value": attribute}))
        return self.computed[attribute]

    def finish(self, name: str, roots: Sequence[str]) -> Function:
        results = [self.values[root] for root in roots]
        type = FunctionType(tuple(each.type for each in self.arguments), tuple(each.type for each in results))
        attributes: dict[str, Attribute] = {"sym_name": StringAttr(name), "function_type": TypeAttr(type)}
        if any(argument.name[0] != "%" for argument in self.arguments):
            marks = (DictAttr(() if each.name[0] == "%" else ((NOUNDEF, UnitAttr()),)) for each in self.arguments)
            attributes["arg_attrs"] = ArrayAttr(tuple(marks))
        body = Block("", self.arguments, [*self.ops, Op("func.return", results)])
        function = Op("func.func", attributes=attributes, regions=[Region([body])], span=self.rule.span)
        return Function(function, Scope(Op("builtin.module", regions=[Region([Block(ops=[function])])])))


def _attribute(bits: t.Term, type: Type) -> Attribute:
    assert bits.value is not None and bits.signed is not None
    if isinstance(type, FloatType):
        return FloatAttr(bits.value, type)
    return IntAttr(bits.value if type == I1 else bits.signed, type)
