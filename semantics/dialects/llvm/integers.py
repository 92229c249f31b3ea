"""llvm's instructions and intrinsics on integers."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul, sub

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import Attributes, kept, overflow_flags, same_as
from foldproof.semantics.dialects.arith.integers import OVERFLOW_FLAGS, Binary, shift
from foldproof.semantics.dialects.math.integers import absolute
from foldproof.semantics.ir.attributes import IntAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import Semantics, on_bits, on_elements, op, strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Record


def _overflow(op: Op) -> Attributes:
    """MLIR 22 keeps these flags as a bit mask, and earlier versions as words."""
    if isinstance(op.attributes.get("overflowFlags"), IntAttr):
        mask = op.integer("overflowFlags")
        return overflow_flags(flag for bit, flag in enumerate(("nsw", "nuw")) if mask >> bit & 1)
    return overflow_flags(op.flags("overflowFlags", OVERFLOW_FLAGS))


same_as({f"llvm.{name}": f"arith.{name}i" for name in ("add", "sub", "mul", "shl", "trunc")}, _overflow)
same_as(
    {"llvm.udiv": "arith.divui", "llvm.sdiv": "arith.divsi", "llvm.lshr": "arith.shrui", "llvm.ashr": "arith.shrsi"},
    lambda op: kept(op, "isExact"),
)
same_as({"llvm.icmp": "arith.cmpi"}, lambda op: kept(op, "predicate"))
same_as(
    {
        "llvm.urem": "arith.remui",
        "llvm.srem": "arith.remsi",
        "llvm.and": "arith.andi",
        "llvm.xor": "arith.xori",
        "llvm.sext": "arith.extsi",
        "llvm.intr.smin": "arith.minsi",
        "llvm.intr.smax": "arith.maxsi",
        "llvm.intr.umin": "arith.minui",
        "llvm.intr.umax": "arith.maxui",
        "llvm.intr.ctpop": "math.ctpop",
    }
)


@strict("llvm.or")
def or_(run: Run, op: Op, a: Term, b: Term) -> Term:
    if op.has("isDisjoint"):
        run.poison_if(t.ne(a & b, 0), "the operands of a disjoint or share a 1")
    return a | b


def check_non_negative(run: Run, op: Op, a: Term) -> None:
    if op.has("nonNeg"):
        run.poison_if(t.slt(a, 0), "the operand is negative under nneg")


@strict("llvm.zext")
def zext(run: Run, op: Op, a: Term) -> Term:
    check_non_negative(run, op, a)
    return t.zext(a, run.width(op.type))


def flagged(name: str, function: Callable[[Term], Term], flag: str, is_excluded: Callable[[Term], Term]) -> None:
    """An intrinsic with a flag that makes one operand poison. In MLIR 16 the flag is a second operand."""

    @strict(name)
    def meaning(run: Run, op: Op, a: Term, is_set: Term = t.FALSE) -> Term:
        run.poison_if((is_set | op.has(flag)) & is_excluded(a), f"{flag} excludes this operand")
        return function(a)


flagged("llvm.intr.abs", absolute, "is_int_min_poison", lambda a: t.eq(a, t.signed_min(a.width)))
flagged("llvm.intr.ctlz", t.ctlz, "is_zero_poison", lambda a: t.eq(a, 0))
flagged("llvm.intr.cttz", t.cttz, "is_zero_poison", lambda a: t.eq(a, 0))


def reverse(a: Term, unit: int) -> Term:
    return reduce(t.concat, [t.extract(a, part * unit, unit) for part in range(a.width // unit)])


strict("llvm.intr.bitreverse")(lambda run, op, a: reverse(a, 1))
strict("llvm.intr.bswap")(lambda run, op, a: reverse(a, 8))


@strict("llvm.intr.fshl", "llvm.intr.fshr")
def funnel_shift(run: Run, op: Op, high: Term, low: Term, amount: Term) -> Term:
    amount = t.urem(amount, t.width_of(low.width))
    left = amount if op.name == "llvm.intr.fshl" else t.width_of(low.width) - amount
    return t.shl(high, left) | t.lshr(low, t.width_of(low.width) - left)


def three_way(name: str, less: Binary) -> None:
    @strict(name)
    def meaning(run: Run, op: Op, a: Term, b: Term) -> Term:
        width = run.width(op.type)
        return t.zext(less(b, a), width) - t.zext(less(a, b), width)


three_way("llvm.intr.scmp", t.slt)
three_way("llvm.intr.ucmp", t.ult)


def struct_of(name: str, function: Semantics) -> None:
    """An elementwise op on bits whose results come in one struct."""
    on_values = on_elements(on_bits(function))
    op(name)(lambda *arguments: Record(on_values(*arguments)))


def with_overflow(name: str, function: Binary, overflows: Binary) -> None:
    struct_of(f"llvm.intr.{name}.with.overflow", lambda run, op, a, b: (function(a, b), overflows(a, b)))


with_overflow("sadd", add, t.sadd_overflow)
with_overflow("uadd", add, t.uadd_overflow)
with_overflow("ssub", sub, t.ssub_overflow)
with_overflow("usub", sub, t.usub_overflow)
with_overflow("smul", mul, t.smul_overflow)
with_overflow("umul", mul, t.umul_overflow)


def _signed_limit(a: Term) -> Term:
    return t.ite(t.slt(a, 0), t.signed_min(a.width), t.signed_max(a.width))


def _all_ones(a: Term) -> Term:
    return t.const(-1, a.width)


def saturating(name: str, function: Binary, overflows: Binary, limit: Callable[[Term], Term]) -> None:
    @strict(f"llvm.intr.{name}.sat")
    def meaning(run: Run, op: Op, a: Term, b: Term) -> Term:
        return t.ite(overflows(a, b), limit(a), shift(run, function, a, b) if function is t.shl else function(a, b))


saturating("sadd", add, t.sadd_overflow, _signed_limit)
saturating("ssub", sub, t.ssub_overflow, _signed_limit)
saturating("uadd", add, t.uadd_overflow, _all_ones)
saturating("usub", sub, t.usub_overflow, lambda a: t.const(0, a.width))
saturating("sshl", t.shl, lambda a, b: t.ne(t.ashr(t.shl(a, b), b), a), _signed_limit)
saturating("ushl", t.shl, lambda a, b: t.ne(t.lshr(t.shl(a, b), b), a), _all_ones)
