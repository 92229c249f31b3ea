"""Rules as Python functions. Calling one on symbols records the same `Rule` that a .fold file gives."""

from __future__ import annotations

import inspect
import linecache
import math as _math
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, overload

from foldproof.rewrites.constants import FUNCTIONS
from foldproof.rewrites.expectation import Expectation
from foldproof.rewrites.fold.printer import print_rule
from foldproof.rewrites.operations import Word, annotated, operation, type_name
from foldproof.rewrites.rule import Expr, Rule, Statement, needed_for
from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.semantics.ir.fields import Flags
from foldproof.semantics.ir.reader import read_attribute
from foldproof.semantics.ir.table import signature_of

_statements: ContextVar[list[Statement]] = ContextVar("statements")
"""Those that the rule being called has made so far."""


def _span(file: str, line: int) -> Span:
    text = linecache.getline(file, line).rstrip()
    return Span(file, line, len(text) - len(text.lstrip()) + 1, text)


def _caller() -> Span:
    """The innermost line of the user's own code."""
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ and frame.f_back:
        frame = frame.f_back
    return _span(frame.f_code.co_filename, frame.f_lineno)


def _expr(value: Like) -> Expr:
    if isinstance(value, Operand):
        return replace(value.expr.substitute({}), span=_caller())
    if not isinstance(value, int | float):
        raise InputError(f"expected a value, a constant or a number, found {value!r}", _caller())
    if value == -_math.inf:
        return Expr("neg", (_expr(_math.inf),), _caller())
    return Expr(repr(value).lower(), (), _caller())


def _call(head: str, *args: Like) -> Operand:
    return Operand(Expr(head, tuple(map(_expr, args)), _caller()))


def _operator(symbol: str, on_conditions: str = "", *, reflected: bool = False) -> Callable[[Operand, Like], Operand]:
    def apply(self: Operand, other: Like) -> Operand:
        head = on_conditions if on_conditions and self.is_condition else symbol
        return _call(head, other, self) if reflected else _call(head, self, other)

    return apply


class Operand:
    """A value or a constant expression. Operators build constant expressions; `&`, `|` and `~` join conditions."""

    def __init__(self, expr: Expr) -> None:
        self.expr = expr

    @property
    def is_condition(self) -> bool:
        head = self.expr.head
        return head in ("and", "or", "not", "is_index") or (head in FUNCTIONS and FUNCTIONS[head].shape == "test")

    def typed(self, type: str) -> Operand:
        """The same, of a given type such as `i8`."""
        return Operand(annotated(self.expr, type_name(type, _caller()), _caller()))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __and__, __rand__ = _operator("&", "and"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|", "or"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]

    def __neg__(self) -> Operand:
        return _call("neg", self)

    def __invert__(self) -> Operand:
        return _call("not" if self.is_condition else "~", self)

    def __bool__(self) -> NoReturn:
        raise InputError("a rule cannot branch on its operands: join conditions with &, | and ~", _caller())

    def __repr__(self) -> str:
        return str(self.expr)


Like = Operand | int | float


class _Constants:
    """The functions and named constants of the .fold language: `const.udiv(C1, C2)`, `const.signed_min`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("signed_min", "signed_max", "poison"):
            return _call(name)
        return lambda *args: _call("if" if name == "choose" else name, *args)


@dataclass(frozen=True)
class Dialect:
    """Its attributes are its ops: `arith.addi(x, y, nsw=True)`, `arith.cmpi("slt", x, y)`, `index.and_(x, y)`.

    An op gives an `Operand`, or a tuple of them. `type="i8"` is the type of its first result.
    """

    name: str

    def __getattr__(self, mnemonic: str) -> Callable[..., Any]:
        if mnemonic.startswith("_"):
            raise AttributeError(mnemonic)
        return lambda *args, **options: _apply(f"{self.name}.{mnemonic.removesuffix('_')}", args, options)


def _apply(name: str, args: Sequence[Like | str], options: dict[str, Any]) -> Operand | tuple[Operand, ...]:
    span, signature, made = _caller(), signature_of(name), _statements.get(None)
    if made is None:
        raise InputError(f"{name} can be called only in a function under @rule", span)
    type, words, attributes = options.pop("type", None), [arg for arg in args if isinstance(arg, str)], {}
    for flags in signature.attributes.values() if signature else ():
        if isinstance(flags, Flags):
            chosen = [word for word in (*flags.words, flags.everything) if options.pop(word, False)]
            chosen += filter(None, [options.pop(flags.keyword, None)])
            words += [f"{flags.keyword}<{', '.join(chosen)}>"] * bool(chosen)
    for key, value in options.items():
        if isinstance(value, bool):
            words += [key] * value
        else:
            attributes[key] = read_attribute(str(value))
    count = len(signature.results) if signature else 1
    results = tuple(f"%{len(made)}" + f"#{number}" * (count > 1) for number in range(count))
    operands = [_expr(arg) for arg in args if not isinstance(arg, str)]
    statement = operation(
        results, Word(name, span), operands, [Word(word, span) for word in words], attributes, [], span
    )
    made.append(statement)
    values = tuple(Operand(Expr(result, (), span)) for result in results)
    if type and statement.op:
        statement.result_types = (type_name(type, span), *statement.result_types[1:])
    elif type:
        statement.operands = (annotated(statement.operands[0], type_name(type, span), span),)
    return values[0] if count == 1 else values


arith, index, math, llvm, ub = map(Dialect, ("arith", "index", "math", "llvm", "ub"))
const = _Constants()


@dataclass(frozen=True, eq=False)
class PythonRule:
    """What `@rule` makes. It prints as .fold text."""

    function: Callable[..., Any]
    expect: str = "proved"
    types: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def span(self) -> Span:
        return _span(self.function.__code__.co_filename, self.function.__code__.co_firstlineno)

    def __str__(self) -> str:
        return print_rule(self.build())

    def build(self) -> Rule:
        """Raises InputError or Unsupported."""
        span, names = self.span, list(inspect.signature(self.function).parameters)
        if unknown := self.types.keys() - names:
            raise InputError(f"{self.name} has no parameter {min(unknown)}", span)
        types = {name: type_name(type, span) for name, type in self.types.items()}
        inputs = [Expr(name if name[0] == "C" else f"%{name}", (), span, types.get(name)) for name in names]
        made: list[Statement] = []
        token = _statements.set(made)
        try:
            returned = self.function(*map(Operand, inputs))
        except (InputError, Unsupported):
            raise
        except Exception as error:
            lines = [
                line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code is self.function.__code__
            ]
            raise InputError(
                f"{type(error).__name__}: {error}", _span(span.file, lines[-1]) if lines else span
            ) from error
        finally:
            _statements.reset(token)
        return self._assemble(made, returned)

    def _assemble(self, made: list[Statement], returned: object) -> Rule:
        span = self.span
        if not isinstance(returned, tuple) or len(returned) not in (2, 3):
            raise InputError("a rule returns its source, its target and, if it has one, its precondition", span)
        old, new, when = (
            [replace(_expr(each), span=span) for each in (part if isinstance(part, tuple) else (part,))]
            for part in (*returned, ())[:3]
        )
        names = [each.head for each in old]
        source = needed_for(made, names)
        if not source or not set(names) <= set(source[-1].results) or len(old) != len(new) or len(when) > 1:
            raise InputError("the source must be the result of an op, and the target as many values", span)
        target = [line for line in needed_for(made, [each.head for each in new]) if line not in source]
        target += [Statement((name,), None, (each,), span=span) for name, each in zip(names, new, strict=True)]
        return Rule(
            self.name,
            tuple(source),
            tuple(target),
            when[0] if when else None,
            Expectation.read(self.expect, span),
            span,
        )


@overload
def rule(function: Callable[..., Any], /) -> PythonRule: ...
@overload
def rule(*, expect: str = ..., types: Mapping[str, str] | None = ...) -> Callable[[Callable[..., Any]], PythonRule]: ...


def rule(
    function: Callable[..., Any] | None = None, /, *, expect: str = "proved", types: Mapping[str, str] | None = None
) -> PythonRule | Callable[[Callable[..., Any]], PythonRule]:
    """Make a rule of a function that returns `source, target` or `source, target, precondition`.

    A parameter whose name starts with `C` is a symbolic constant, and any other is a value. `types` fixes the types of
    some, as in `{"x": "i8"}`. `expect` is as in a .fold file: `"refuted kind=poison"`.
    """

    def make(function: Callable[..., Any]) -> PythonRule:
        return PythonRule(function, expect, types or {})

    return make if function is None else make(function)
