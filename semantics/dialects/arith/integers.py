"""arith on integers. The index dialect shares the ops that mean the same."""

import operator
from collections.abc import Callable

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.inputs import constant
from foldproof.semantics.ir.attributes import Attribute
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.lanes import lift
from foldproof.semantics.registry import elementwise, op, strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Scalar, Shaped, Value, choose

Binary = Callable[[Term, Term], Term]
OVERFLOW_FLAGS = frozenset({"nsw", "nuw"})
PREDICATES: dict[str, Binary] = {
    "eq": t.eq, "ne": t.ne,
    "slt": t.slt, "sle": t.sle, "sgt": t.sgt, "sge": t.sge,
    "ult": t.ult, "ule": t.ule, "ugt": t.ugt, "uge": t.uge,
}  # fmt: skip
"""In the order in which arith, index and llvm number them."""


def overflow(run: Run, op: Op, signed: Callable[[], Term], unsigned: Callable[[], Term]) -> None:
    flags = op.flags("overflowFlags", OVERFLOW_FLAGS)
    if "nsw" in flags:
        run.poison_if(signed(), "signed overflow under nsw")
    if "nuw" in flags:
        run.poison_if(unsigned(), "unsigned overflow under nuw")


@op("arith.constant", "index.constant", "index.bool.constant")
def constant_(run: Run, op: Op) -> Value:
    return constant(run, op.need("value", Attribute), op.type)


@strict("arith.addi", "index.add")
def addi(run: Run, op: Op, a: Term, b: Term) -> Term:
    overflow(run, op, lambda: t.sadd_overflow(a, b), lambda: t.uadd_overflow(a, b))
    return a + b


@strict("arith.subi", "index.sub")
def subi(run: Run, op: Op, a: Term, b: Term) -> Term:
    overflow(run, op, lambda: t.ssub_overflow(a, b), lambda: t.usub_overflow(a, b))
    return a - b


@strict("arith.muli", "index.mul")
def muli(run: Run, op: Op, a: Term, b: Term) -> Term:
    overflow(run, op, lambda: t.smul_overflow(a, b), lambda: t.umul_overflow(a, b))
    return a * b


def total(function: Binary, *names: str) -> None:
    """Ops with no flags, no UB and no poison of their own."""
    strict(*names)(lambda run, op, a, b: function(a, b))


total(operator.and_, "arith.andi", "index.and")
total(operator.or_, "arith.ori", "index.or")
total(operator.xor, "arith.xori", "index.xor")
total(t.smin, "arith.minsi", "index.mins")
total(t.smax, "arith.maxsi", "index.maxs")
total(t.umin, "arith.minui", "index.minu")
total(t.umax, "arith.maxui", "index.maxu")


@strict("arith.addui_extended")
def addui_extended(run: Run, op: Op, a: Term, b: Term) -> tuple[Term, Term]:
    return a + b, t.uadd_overflow(a, b)


@strict("arith.mului_extended")
def mului_extended(run: Run, op: Op, a: Term, b: Term) -> tuple[Term, Term]:
    return a * b, t.umul_high(a, b)


@strict("arith.mulsi_extended")
def mulsi_extended(run: Run, op: Op, a: Term, b: Term) -> tuple[Term, Term]:
    return a * b, t.smul_high(a, b)


def shift(run: Run, function: Binary, a: Term, amount: Term) -> Term:
    run.poison_if(t.uge(amount, t.width_of(a.width)), "the shift amount is not below the width")
    return function(a, amount)


@strict("arith.shli", "index.shl")
def shli(run: Run, op: Op, a: Term, amount: Term) -> Term:
    result = shift(run, t.shl, a, amount)
    overflow(run, op, lambda: t.ne(t.ashr(result, amount), a), lambda: t.ne(t.lshr(result, amount), a))
    return result


def shift_right(function: Binary, *names: str) -> None:
    @strict(*names)
    def meaning(run: Run, op: Op, a: Term, amount: Term) -> Term:
        result = shift(run, function, a, amount)
        if op.has("isExact"):
            run.poison_if(t.ne(t.shl(result, amount), a), "an exact shift drops a 1")
        return result


shift_right(t.lshr, "arith.shrui", "index.shru")
shift_right(t.ashr, "arith.shrsi", "index.shrs")


def division(function: Binary, *names: str, signed: bool) -> None:
    @elementwise(*names)
    def meaning(run: Run, op: Op, a: Scalar, b: Scalar) -> Scalar:
        run.ub_if(b.poison, "the divisor is poison")
        run.ub_if(t.eq(b.bits, 0), "the divisor is zero")
        if signed:
            may_be_min = a.poison | t.eq(a.bits, t.signed_min(a.width))
            run.ub_if(may_be_min & t.eq(b.bits, -1), "the signed division overflows")
        result = Scalar(function(a.bits, b.bits), a.poison)
        if function in (t.udiv, t.sdiv) and op.has("isExact"):
            inexact = t.ne((t.srem if signed else t.urem)(a.bits, b.bits), 0)
            if inexact is t.TRUE:
                run.note("poison: an exact division leaves a remainder")
            return result.poisoned(inexact)
        return result


def ceildivu(a: Term, b: Term) -> Term:
    return t.ite(t.eq(t.urem(a, b), 0), t.udiv(a, b), t.udiv(a, b) + 1)


division(t.udiv, "arith.divui", "index.divu", signed=False)
division(t.urem, "arith.remui", "index.remu", signed=False)
division(ceildivu, "arith.ceildivui", "index.ceildivu", signed=False)
division(t.sdiv, "arith.divsi", "index.divs", signed=True)
division(t.srem, "arith.remsi", "index.rems", signed=True)
division(t.ceildiv, "arith.ceildivsi", "index.ceildivs", signed=True)
division(t.floordiv, "arith.floordivsi", "index.floordivs", signed=True)


@strict("arith.cmpi")
def cmpi(run: Run, op: Op, a: Term, b: Term) -> Term:
    number = op.integer("predicate")
    if not 0 <= number < len(PREDICATES):
        raise InputError(f"{op.name} has no predicate {number}", op.span)
    return list(PREDICATES.values())[number](a, b)


@op("arith.select", forwards=True)
def select(run: Run, op: Op, condition: Scalar | Shaped, a: Value, b: Value) -> Value:
    if isinstance(condition, Shaped):
        picked: Shaped = lift(run, [condition, a, b], lambda *elements: select(run, op, *elements))
        invalid = t.any_of(value.invalid for value in (condition, a, b) if isinstance(value, Shaped))
        return Shaped(picked.shape, picked.poisoned(invalid).at, invalid)
    result = choose(condition.bits, a, b).poisoned(condition.poison)
    if isinstance(result, Shaped) and None in (getattr(op.type, "shape", None) or ()):
        return Shaped(result.shape, result.at, result.invalid | condition.poison)
    return result


@strict("arith.extui", "arith.index_castui", "index.castu")
def extui(run: Run, op: Op, a: Term) -> Term:
    return t.zext(a, run.width(op.type))


@strict("arith.extsi", "arith.index_cast", "index.casts")
def extsi(run: Run, op: Op, a: Term) -> Term:
    return t.sext(a, run.width(op.type))


@strict("arith.trunci")
def trunci(run: Run, op: Op, a: Term) -> Term:
    result = t.zext(a, run.width(op.type))
    overflow(run, op, lambda: t.ne(t.sext(result, a.width), a), lambda: t.ne(t.zext(result, a.width), a))
    return result


@elementwise("arith.bitcast")
def bitcast(run: Run, op: Op, a: Scalar) -> Scalar:
    return a
