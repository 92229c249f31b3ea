"""The obvious validator: one bit-vector query to Z3 for each pair of integer programs."""

import operator
from collections.abc import Callable
from typing import Any

import z3

from benchmarks.programs import Pair, Value, ops_of

Binary = Callable[[Any, Any], Any]
_PREDICATES: dict[str, Binary] = {
    "eq": operator.eq, "ne": operator.ne,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
    "ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE,
}  # fmt: skip
_OPS: dict[str, Binary] = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul,
    "andi": operator.and_, "ori": operator.or_, "xori": operator.xor,
    "shli": operator.lshift, "shrui": z3.LShR, "shrsi": operator.rshift,
    "divui": z3.UDiv, "divsi": operator.truediv, "remui": z3.URem, "remsi": z3.SRem,
    "minsi": lambda a, b: z3.If(a < b, a, b), "maxui": lambda a, b: z3.If(z3.ULT(a, b), b, a),
    "ceildivui": lambda a, b: z3.UDiv(a, b) + _bit(z3.URem(a, b) != 0, a.size()),
    "ceildivsi": lambda a, b: a / b + _bit(z3.And(z3.SRem(a, b) != 0, a ^ b >= 0), a.size()),
    "floordivsi": lambda a, b: a / b - _bit(z3.And(z3.SRem(a, b) != 0, a ^ b < 0), a.size()),
}  # fmt: skip


def _bit(condition: Any, width: int) -> Any:
    return z3.If(condition, z3.BitVecVal(1, width), 0)


def _meaning(value: Value, operands: list[tuple[Any, Any]], ub: list[Any]) -> tuple[Any, Any]:
    """The bits and the poison of an op's result."""
    op, word = (word.removeprefix("arith.").rstrip(",") for word in value.text.split()[:2])
    width = value.width
    if op == "constant":
        return z3.BitVecVal(int(word), width), z3.BoolVal(False)
    (a, first), (b, second) = operands[0], operands[-1]
    if op == "select":
        return z3.If(a == 1, operands[1][0], b), z3.Or(first, z3.If(a == 1, operands[1][1], second))
    poison = [first, second]
    extend = z3.SignExt if "si" in op else z3.ZeroExt
    if op == "cmpi":
        bits = _bit(_PREDICATES[word](a, b), 1)
    elif op in ("extui", "extsi", "trunci"):
        bits = z3.Extract(width - 1, 0, extend(width, a))
    elif op.endswith("_extended"):
        bits = z3.Extract(2 * width - 1, width, extend(width, a) * extend(width, b))
    else:
        bits = _OPS[op](a, b)
    for flag, extend in (("nsw", z3.SignExt), ("nuw", z3.ZeroExt)):
        if flag in value.text:
            poison.append(_OPS[op](extend(width, a), extend(width, b)) != extend(width, bits))
    if op.startswith("sh"):
        poison.append(z3.UGE(b, width))
    if "div" in op or "rem" in op:
        ub += [second, b == 0]
        if op.endswith("si"):
            ub.append(z3.And(z3.Or(first, a == 1 << (width - 1)), b == -1))
        if "exact" in value.text:
            poison.append(bits * b != a)
    return bits, z3.Or(poison)


def verdict(pair: Pair, seconds: int) -> str:
    known = {value: (z3.BitVec(f"a{i}", value.width), z3.Bool(f"p{i}")) for i, value in enumerate(pair.arguments)}
    source_ub: list[Any] = []
    target_ub: list[Any] = []
    for results, ub in (([pair.source, pair.premise or pair.source], source_ub), ([pair.target], target_ub)):
        for value in ops_of(results):
            known[value] = _meaning(value, [known[operand] for operand in value.operands], ub)
    if pair.premise:
        source_ub += [known[pair.premise][0] == 0, known[pair.premise][1]]
    (ours, allowed), (theirs, poison) = known[pair.source], known[pair.target]
    solver = z3.Solver()
    solver.set(timeout=1000 * seconds)
    solver.add(z3.Not(z3.Or(source_ub)), z3.Or(*target_ub, z3.And(z3.Not(allowed), z3.Or(poison, ours != theirs))))
    return {"sat": "refuted", "unsat": "proved"}.get(str(solver.check()), "unknown")
