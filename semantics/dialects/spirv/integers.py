"""spirv on integers and booleans. The opcode decides the signedness, whatever the type says."""

from foldproof.semantics import terms as t
from foldproof.semantics.borrowing import Attributes, numbered, overflow_flags, same_as
from foldproof.semantics.dialects.arith.integers import PREDICATES, Binary, division
from foldproof.semantics.dialects.llvm import constants as constants
from foldproof.semantics.dialects.llvm.integers import reverse, struct_of
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import IntType
from foldproof.semantics.registry import elementwise, strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Scalar

_COMPARISONS = {
    "spirv.IEqual": "eq",
    "spirv.INotEqual": "ne",
    "spirv.LogicalEqual": "eq",
    "spirv.LogicalNotEqual": "ne",
} | {
    f"spirv.{sign.upper()}{relation}": sign + short
    for sign in "su"
    for relation, short in (
        ("LessThan", "lt"),
        ("LessThanEqual", "le"),
        ("GreaterThan", "gt"),
        ("GreaterThanEqual", "ge"),
    )
}
_SHIFTS = {
    "spirv.ShiftLeftLogical": "arith.shli",
    "spirv.ShiftRightLogical": "arith.shrui",
    "spirv.ShiftRightArithmetic": "arith.shrsi",
}


def _wrapping(op: Op) -> Attributes:
    decorations = {"no_signed_wrap": "nsw", "no_unsigned_wrap": "nuw"}
    flags = [flag for decoration, flag in decorations.items() if op.has(decoration)]
    return overflow_flags(flags) if flags else {}


same_as({"spirv.IAdd": "arith.addi", "spirv.ISub": "arith.subi", "spirv.IMul": "arith.muli"}, _wrapping)
same_as(
    dict.fromkeys(_COMPARISONS, "arith.cmpi"),
    lambda op: numbered("predicate", list(PREDICATES).index(_COMPARISONS[op.name])),
)
same_as(
    {
        "spirv.SDiv": "arith.divsi",
        "spirv.UDiv": "arith.divui",
        "spirv.SRem": "arith.remsi",
        "spirv.UMod": "arith.remui",
        "spirv.BitwiseAnd": "arith.andi",
        "spirv.BitwiseOr": "arith.ori",
        "spirv.BitwiseXor": "arith.xori",
        "spirv.LogicalAnd": "arith.andi",
        "spirv.LogicalOr": "arith.ori",
        "spirv.Select": "arith.select",
        "spirv.SConvert": "arith.index_cast",
        "spirv.UConvert": "arith.index_castui",
        "spirv.GL.SAbs": "math.absi",
        "spirv.CL.s_abs": "math.absi",
    }
    | {f"spirv.GL.{sign.upper()}{end.title()}": f"arith.{end}{sign}i" for sign in "su" for end in ("min", "max")}
    | {f"spirv.CL.{sign}_{end}": f"arith.{end}{sign}i" for sign in "su" for end in ("min", "max")}
)
division(t.floormod, "spirv.SMod", signed=True)
strict("spirv.Not", "spirv.LogicalNot")(lambda run, op, a: ~a)
strict("spirv.BitCount")(lambda run, op, a: t.zext(t.ctpop(a), run.width(op.type)))
strict("spirv.BitReverse")(lambda run, op, a: reverse(a, 1))
strict("spirv.GL.SSign")(lambda run, op, a: t.zext(t.sgt(a, 0), a.width) - t.zext(t.slt(a, 0), a.width))
strict("spirv.GL.FindUMsb")(lambda run, op, a: ~t.ctlz(a) + t.width_of(a.width))
strict("spirv.GL.FindSMsb")(lambda run, op, a: ~t.ctlz(t.ite(t.slt(a, 0), ~a, a)) + t.width_of(a.width))
strict("spirv.GL.FindILsb")(lambda run, op, a: t.ite(t.eq(a, 0), ~a, t.cttz(a)))
struct_of("spirv.IAddCarry", lambda run, op, a, b: (a + b, t.zext(t.uadd_overflow(a, b), a.width)))
struct_of("spirv.ISubBorrow", lambda run, op, a, b: (a - b, t.zext(t.usub_overflow(a, b), a.width)))
struct_of("spirv.UMulExtended", lambda run, op, a, b: (a * b, t.umul_high(a, b)))
struct_of("spirv.SMulExtended", lambda run, op, a, b: (a * b, t.smul_high(a, b)))


def _on_integers(run: Run, op: Op, name: str, a: Scalar, b: Scalar) -> Scalar:
    type = IntType(a.width)
    result: Scalar = run.apply(name, [a, b], [type, type], type, _wrapping(op))
    return result


@elementwise("spirv.SNegate")
def negate(run: Run, op: Op, a: Scalar) -> Scalar:
    return _on_integers(run, op, "arith.subi", Scalar(t.const(0, a.width)), a)


@elementwise(*_SHIFTS)
def shift(run: Run, op: Op, a: Scalar, amount: Scalar) -> Scalar:
    """The amount may have another width."""
    fitted = t.zext(amount.bits, a.width)
    lost = t.ne(t.zext(fitted, amount.width), amount.bits)
    return _on_integers(run, op, _SHIFTS[op.name], a, Scalar(fitted, amount.poison | lost))


def clamp(name: str, least: Binary, greatest: Binary) -> None:
    @strict(name)
    def meaning(run: Run, op: Op, a: Term, low: Term, high: Term) -> Term:
        run.poison_if(t.ne(least(low, high), low), "the lower bound is above the upper one")
        return least(greatest(a, low), high)


clamp("spirv.GL.SClamp", t.smin, t.smax)
clamp("spirv.GL.UClamp", t.umin, t.umax)
