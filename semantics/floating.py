"""What all float ops have in common: the choice of NaN bits, and the fast-math flags."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, Type, element_of
from foldproof.semantics.registry import strict
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import TRUE, Term, float_bits, floats, subterms, symbols
from foldproof.semantics.terms.float_formats import F32, FORMATS, NEAREST, FloatFormat, Rounding
from foldproof.semantics.terms.float_relaxed import REWRITES, ROUNDING, is_exact, relaxed
from foldproof.semantics.terms.term import make

F = TypeVar("F", bound=Callable[..., Term])

FAST = REWRITES | {"nnan", "ninf", "nsz"}
REDUCTION = frozenset({"reassoc", "contract"})
"""The flags that a reduction in no fixed order acts as if it had."""
INEXACT = "fast-math flags let them differ where a result is not exact"
_SPELLINGS = FAST | {"fast"}
_SOURCE_FLAGS = "the fast-math flags of the source"
_PERMITTED, _SOURCE_IS_RELAXED = "implied fast-math flags", "the source has fast-math flags"


def format_of(type: Type) -> FloatFormat | None:
    """The format of a float type, or of a shaped type's elements."""
    element = element_of(type)
    return FORMATS[element.name] if isinstance(element, FloatType) else None


def computed(run: Run, format: FloatFormat, bits: Term) -> Term:
    """The result of a computation: if it is NaN, it may be any NaN."""
    return floats.any_nan(format, bits, run.choice(format.width))


@contextmanager
def permitting(run: Run, flags: frozenset[str]) -> Iterator[None]:
    """Execute float ops as if they had these flags besides their own."""
    outer = run.world.shared.get(_PERMITTED, frozenset())
    run.world.shared[_PERMITTED] = outer | flags
    try:
        yield
    finally:
        run.world.shared[_PERMITTED] = outer


class FloatOp:
    """One execution of an op on floats."""

    def __init__(self, run: Run, op: Op) -> None:
        self.run, self.op = run, op
        flags = op.flags("fastmath", _SPELLINGS) | op.flags("fastmathFlags", _SPELLINGS)
        self.flags: frozenset[str] = FAST if "fast" in flags else flags.union(run.world.shared.get(_PERMITTED, ()))
        self.written = REWRITES if "fast" in flags else flags & REWRITES
        """The flags of the op itself that permit rewrites."""
        self.formats = [format_of(operand.type) for operand in op.operands]
        self.result_format = format_of(op.type)
        format = self.formats[0] or self.result_format
        if format is None:
            raise InputError(f"{op.name} needs a float type", op.span)
        self.format: FloatFormat = format
        """That of the first operand, or of the result if that operand is an integer."""

    def note_rewrites(self) -> None:
        """On an op that does not round, no term shows a flag. The target still may not bring in a new one."""
        world = self.run.world
        known: set[str] = world.shared.setdefault(_SOURCE_FLAGS, set())
        if self.run.side == SOURCE:
            known |= self.flags
        elif (gained := self.written - known) and self.op not in self.run.relaxed[-1:]:
            world.objection = f"the target has the fast-math flag {min(gained)}, and the source does not"

    def check(self, format: FloatFormat, bits: Term, what: str) -> None:
        if "nnan" in self.flags:
            self.run.poison_if(float_bits.is_nan(format, bits), f"{what} is NaN under nnan")
        if "ninf" in self.flags:
            self.run.poison_if(float_bits.is_infinite(format, bits), f"{what} is infinite under ninf")

    def signed_freely(self, format: FloatFormat, bits: Term) -> Term:
        """Under `nsz`, a zero may have either sign."""
        if "nsz" not in self.flags:
            return bits
        return float_bits.either_sign(format, bits, float_bits.is_zero(format, bits), self.run.choice(format.width))

    def arithmetic(self, operator: str, *operands: Term, mode: Rounding = NEAREST) -> Term:
        """One of `floats.ARITHMETIC`."""
        return self.operation(operator, (mode,), *operands)

    def operation(self, operator: str, details: tuple[Any, ...], *operands: Term) -> Term:
        """An operator on this op's format, whose data is that format and the details."""
        format = self.format
        if format.is_scale:
            raise Unsupported(f"{self.op.name} on {format}")
        if format.nan is None:
            wide = [floats.convert(format, F32, x) if x.width == format.width else x for x in operands]
            self.refuse_nan(F32, make(operator, tuple(wide), F32.width, (F32, *details)))
        return self._rounded(operator, operands, format, (format, *details))

    def convert(self, target: FloatFormat, a: Term, mode: Rounding) -> Term:
        if target.nan is None:
            self.refuse_nan(self.format, a)
        if target.is_scale:
            negative = float_bits.is_negative(self.format, floats.canonical(self.format, a))
            self.run.poison_if(negative & ~float_bits.is_nan(self.format, a), "a scale cannot be negative")
        return self._rounded("fconvert", (a,), target, (self.format, target, mode))

    def refuse_nan(self, format: FloatFormat, bits: Term) -> None:
        self.run.poison_if(float_bits.is_nan(format, bits), "the result is NaN, and its type has none")

    def _rounded(self, operator: str, operands: tuple[Term, ...], format: FloatFormat, data: tuple[Any, ...]) -> Term:
        """A replay takes the strict result, which is one of those that the flags permit."""
        is_relaxed = operator in ROUNDING and not self.flags.isdisjoint(REWRITES)
        if is_relaxed:
            self.run.relaxed.append(self.op)
        if self.run.world.model is None:
            if is_relaxed:
                if all(operand.value is not None for operand in operands):  # No term will be left to show the rounding.
                    self.run.doubt_if(~is_exact(operator, operands, format.width, data), INEXACT)
                elif self.run.depth and all(map(_may_become_constant, operands)):
                    self.run.doubt_if(TRUE, INEXACT)
                return relaxed(operator, operands, format.width, data, self.flags)
        elif operator in ROUNDING and self._must_be_exact(is_relaxed):
            self.run.doubt_if(~is_exact(operator, operands, format.width, data), INEXACT)
            if operator in ("fsqrt", "ffunction") and "afn" in self.flags:
                self.run.doubt_if(TRUE, f"afn lets {self.op.name} be approximated")
        return make(operator, operands, format.width, data)

    def _must_be_exact(self, is_relaxed: bool) -> bool:
        """For a counterexample: the source's relaxed ops, and if it has any, all of the target's ops."""
        shared = self.run.world.shared
        if self.run.side != SOURCE:
            return _SOURCE_IS_RELAXED in shared
        if is_relaxed:
            shared[_SOURCE_IS_RELAXED] = True
        return is_relaxed


def _may_become_constant(term: Term) -> bool:
    """Once the lanes, and the state of a reduction, are filled in."""
    arms = subterms([term], lambda part: part.op == "ite")
    picked = {term, *(arm for part in arms if part.op == "ite" for arm in part.args[1:])}
    inputs = (symbols([arm]) for arm in picked if arm.op != "ite")
    return any(all(symbol.data.startswith(("lane", "state ")) for symbol in used) for used in inputs)


def float_op(*names: str, moves: bool = False, zero_signs: Collection[int] = ()) -> Callable[[F], F]:
    """Give ops a meaning from a function of a `FloatOp` and the operands' bits, and apply `nnan`, `ninf` and `nsz`.

    An op that `moves` its operands keeps the bits of a NaN. `zero_signs` lists the operands where the sign of a zero
    decides more than the sign of a zero result.
    """

    def register(function: F) -> F:
        @strict(*names)
        def meaning(run: Run, op: Op, *values: Term) -> Term:
            this, operands = FloatOp(run, op), list(values)
            for number, format in enumerate(this.formats if this.flags else ()):
                if format:
                    if "nsz" in this.flags and not moves:
                        operands[number] = float_bits.strip_zero(format, operands[number])
                    this.check(format, operands[number], "an operand")
                    if number in zero_signs:
                        operands[number] = this.signed_freely(format, operands[number])
            result = function(this, *operands)
            if this.flags:
                this.note_rewrites()
            if (format := this.result_format) is None:
                return result
            if this.flags:
                this.check(format, result, "the result")
                result = this.signed_freely(format, result)
            return result if moves else computed(run, format, result)

        return function

    return register
