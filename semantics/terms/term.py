"""Solver-neutral terms: bit-vectors that are interned, and folded as they are made.

A condition is a term of width 1. Width 0 is allowed, and has the single constant 0.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NoReturn

from foldproof.semantics.errors import Unsupported


class NeedsWidth(Unsupported):
    """Code computed with a width that was left open."""


class OpenWidth(int):
    """Stands for every width from 1 up. Terms of such a width are never folded, and arithmetic on it raises."""

    def __new__(cls, number: int) -> OpenWidth:
        return super().__new__(cls, -1 - number)

    def __getnewargs__(self) -> tuple[int]:
        return (-1 - int(self),)

    def __repr__(self) -> str:
        return f"W{-1 - int(self)}"

    def _refuse(self, *_: object) -> NoReturn:
        raise NeedsWidth("an op whose meaning needs a known width")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = __mod__ = _refuse
    __rlshift__ = __rrshift__ = __rpow__ = __lt__ = __le__ = __gt__ = __ge__ = bit_length = _refuse


class Term:
    """Equal terms are the same object, so compare them with `is`."""

    __slots__ = ("args", "bounds", "data", "form", "free", "id", "op", "value", "width")

    op: str
    args: tuple[Term, ...]
    width: int
    data: Any
    """What the operator needs besides its operands: a name, a bit position, a float format."""
    value: int | None
    """The unsigned value of a constant, and None for any other term."""
    id: int
    """Larger than the id of each operand."""
    free: int
    """Bit 0 is set if a symbol occurs in the term, and bit L if a variable that a fold of level L binds does."""
    form: Any
    """The flat view that the simplifier keeps of a short chain of one associative operator, or None."""
    bounds: tuple[int, int, int] | None
    """What `bounds.py` has worked out about the term's values."""

    def _with(self, op: str, other: Term | int) -> Term:
        if isinstance(other, int):
            other = const(other, self.width)
        elif other.width != self.width:
            raise TypeError(f"{op} of widths {self.width} and {other.width}")
        return make(op, (self, other), self.width)

    def __and__(self, other: Term | int) -> Term:
        return self._with("and", other)

    def __or__(self, other: Term | int) -> Term:
        return self._with("or", other)

    def __xor__(self, other: Term | int) -> Term:
        return self._with("xor", other)

    def __add__(self, other: Term | int) -> Term:
        return self._with("add", other)

    def __sub__(self, other: Term | int) -> Term:
        return self._with("sub", other)

    def __mul__(self, other: Term | int) -> Term:
        return self._with("mul", other)

    def __invert__(self) -> Term:
        return make("not", (self,), self.width)

    def __neg__(self) -> Term:
        return const(0, self.width) - self

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value; compare it with `is TRUE`")

    @property
    def signed(self) -> int | None:
        """The signed value of a constant."""
        return None if self.value is None else to_signed(self.value, self.width)

    def __repr__(self) -> str:
        return self._show(6)

    def _show(self, depth: int) -> str:
        if self.value is not None:
            return f"{self.signed if self.width > 1 else self.value}:{self.width}"
        head = self.op if self.data is None else f"{self.op}[{self.data}]"
        if not self.args:
            return head
        return f"{head}({', '.join(arg._show(depth - 1) for arg in self.args) if depth else '…'})"


Meaning = Callable[[int, int, Any], Callable[..., int]]
"""From the result's width, the first operand's width and the data, to a function on unsigned values."""


@dataclass(slots=True)
class Operator:
    meaning: Meaning | None = None
    """None for symbols and binders."""
    simplify: Callable[[tuple[Term, ...], int, Any], Term | None] | None = None
    """From operands that are not all constant, the width and the data, to an equal term or None."""


OPERATORS: dict[str, Operator] = {}
_terms: dict[tuple[Any, ...], Term] = {}
_ids = count()


def to_signed(value: int, width: int) -> int:
    return value - (1 << width) if width and value >> (width - 1) else value


def node(op: str, args: tuple[Term, ...], width: int, data: Any = None, free: int | None = None) -> Term:
    """Intern a term exactly as given."""
    key = (op, args, width, data)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term()
        if free is None:
            free = 0
            for arg in args:
                free |= arg.free
        term.op, term.args, term.width, term.data, term.free = op, args, width, data, free
        term.value = data if op == "const" else None
        term.id = next(_ids)
        term.form = term.bounds = None
    return term


def const(value: int, width: int) -> Term:
    """The value modulo 2^width."""
    if type(width) is not int:
        return node("literal", (), width, value, 1)
    value &= (1 << width) - 1
    term = _terms.get(("const", (), width, value))
    return node("const", (), width, value) if term is None else term


def symbol(name: str, width: int, args: tuple[Term, ...] = ()) -> Term:
    """A variable or, with arguments, an uninterpreted function. One name has one signature in a formula."""
    if width == 0:
        return const(0, 0)
    free = 1
    for arg in args:
        free |= arg.free
    return node("apply" if args else "var", args, width, name, free)


@lru_cache(maxsize=4096)
def function_of(op: str, width: int, operand_width: int, data: Any) -> Callable[..., int]:
    meaning = OPERATORS[op].meaning
    assert meaning is not None, f"{op} has no concrete meaning"
    return meaning(width, operand_width, data)


def make(op: str, args: tuple[Term, ...], width: int, data: Any = None) -> Term:
    """Apply an operator: constants in give a constant out, and other terms are simplified."""
    if type(width) is not int or type(args[0].width) is not int:
        return node(op, args, width, data)
    if width == 0:
        return const(0, 0)
    operator = OPERATORS[op]
    for arg in args:
        if arg.value is None:
            break
    else:
        if operator.meaning:
            value = function_of(op, width, args[0].width, data)(*[arg.value for arg in args])
            return node("const", (), width, int(value))
    simpler = operator.simplify(args, width, data) if operator.simplify else None
    return node(op, args, width, data) if simpler is None else simpler


def forget_unused(limit: int = 200_000) -> None:
    """Once more than `limit` terms are interned, drop those that nothing else refers to."""
    if len(_terms) <= limit:
        return
    keys = list(_terms)
    while keys:
        key = keys.pop()  # Newest first, so that a term goes before its operands.
        if sys.getrefcount(_terms[key]) == 2:  # The table's reference, and the argument's.
            del _terms[key]


TRUE = const(1, 1)
FALSE = const(0, 1)
