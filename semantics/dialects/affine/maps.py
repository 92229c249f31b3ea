"""Affine expressions, on signed mathematical integers.

In the source, any value on the way that does not fit an index makes the result poison. In the target only the result
must fit. An expression is first computed at the index width, which is all that most of them need.
"""

from __future__ import annotations

from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import AffineExpr, AffineMap, IntegerSet
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import FALSE, TRUE, Term, bounds
from foldproof.semantics.values import Scalar, Value

ASSUMPTION = "affine expressions of the source do not overflow"


def evaluate_map(run: Run, map: AffineMap, operands: Sequence[Value]) -> list[Scalar]:
    """The map's results. The operands are its dimensions and then its symbols."""
    _check(run, map, operands)
    return [evaluate(run, result, map.dims, operands) for result in map.results]


def satisfies(run: Run, set: IntegerSet, operands: Sequence[Value]) -> Term:
    _check(run, set, operands)
    holds = TRUE
    for expression, is_equality in set.constraints:
        value = run.defined(evaluate(run, expression, set.dims, operands), "a constraint")
        holds &= t.eq(value, 0) if is_equality else t.sge(value, 0)
    return holds


def _check(run: Run, map: AffineMap | IntegerSet, operands: Sequence[Value]) -> None:
    if len(operands) != map.dims + map.symbols:
        raise InputError(f"the operands of {run.op.name} do not match {map}", run.op.span)


def evaluate(run: Run, expression: AffineExpr, dims: int, operands: Sequence[Value]) -> Scalar:
    if not expression.operands:
        return _leaf(run, expression, dims, operands)
    narrow = _Evaluation(run, dims, operands, exact=False)
    result = narrow.of(expression)
    if narrow.overflow is FALSE or run.side == SOURCE or _in_source(run, expression) or not narrow.overflows_inside:
        if narrow.overflow is not FALSE:
            run.world.assumptions[ASSUMPTION] = None
        narrow.state_ub()
        return result
    run.world.assumptions[ASSUMPTION] = None
    exact = _Evaluation(run, dims, operands, exact=True)
    wide = exact.of(expression)
    exact.state_ub()
    bits = t.sext(wide.bits, result.width)
    too_large = t.ne(t.sext(bits, wide.width), wide.bits) if wide.width > result.width else FALSE
    if exact.divisors:
        return Scalar(t.ite(narrow.overflow, bits, result.bits), wide.poison | narrow.overflow & too_large)
    return Scalar(result.bits, wide.poison | narrow.overflow & too_large)


def _in_source(run: Run, expression: AffineExpr) -> bool:
    """A proof may read an expression that the target has kept as the source does: that only gives the target more
    poison, and both sides the same terms. A replay, on which a refutation rests, never does."""
    world = run.world
    if world.model is not None or not world.functions:
        return False
    if _in_source not in world.shared:
        attributes = [attribute for op in world.functions[0].op.walk() for attribute in op.attributes.values()]
        world.shared[_in_source] = {
            *(result for map in attributes if isinstance(map, AffineMap) for result in map.results),
            *(left for set in attributes if isinstance(set, IntegerSet) for left, _ in set.constraints),
        }
    return expression in world.shared[_in_source]


def _leaf(run: Run, expression: AffineExpr, dims: int, operands: Sequence[Value]) -> Scalar:
    if expression.kind == "constant":
        return Scalar(run.index(expression.value))
    operand = operands[expression.value + (dims if expression.kind == "symbol" else 0)]
    if not isinstance(operand, Scalar) or operand.width != run.index_width:
        raise InputError(f"the operands of an affine map in {run.op.name} must be indices", run.op.span)
    return operand


class _Evaluation:
    """If it is exact, each value is as wide as it needs to be."""

    def __init__(self, run: Run, dims: int, operands: Sequence[Value], *, exact: bool) -> None:
        self.run, self.dims, self.operands, self.exact = run, dims, operands, exact
        self.overflow = FALSE
        self.overflows_inside = False
        """Whether a value other than the result may overflow."""
        self.divisors: list[Scalar] = []

    def of(self, expression: AffineExpr) -> Scalar:
        if not expression.operands:
            return _leaf(self.run, expression, self.dims, self.operands)
        left, right = self.of(expression.operands[0]), self.of(expression.operands[1])
        self.overflows_inside = self.overflow is not FALSE
        a, b, kind, poison = left.bits, right.bits, expression.kind, left.poison | right.poison
        if self.exact:
            sizes = _needed(a), _needed(b)
            width = max(sum(sizes) if kind == "*" else max(sizes) + (kind == "+"), a.width, b.width)
            a, b = t.sext(a, width), t.sext(b, width)
        if kind not in "+*":
            self.divisors.append(right)
            return Scalar(divide(kind, a, b), poison)
        overflow = FALSE if self.exact else (t.sadd_overflow if kind == "+" else t.smul_overflow)(a, b)
        self.overflow |= overflow
        return Scalar(a + b if kind == "+" else a * b, poison | overflow)

    def state_ub(self) -> None:
        for divisor in self.divisors:
            self.run.ub_if(divisor.poison | t.sle(divisor.bits, 0), "an affine divisor is poison or not positive")


def _needed(term: Term) -> int:
    return max((end if end >= 0 else ~end).bit_length() for end in bounds.signed(term)) + 1


def divide(kind: str, a: Term, b: Term) -> Term:
    """`floordiv`, `ceildiv` or `mod`, for a positive divisor."""
    if kind == "ceildiv":
        floor = divide("floordiv", a, b)
        return t.ite(t.eq(divide("mod", a, b), 0), floor, floor + 1)
    if bounds.non_negative(a):
        return t.urem(a, b) if kind == "mod" else t.udiv(a, b)
    if b.value is not None and b.value.bit_count() == 1:
        return a & (b.value - 1) if kind == "mod" else t.ashr(a, b.value.bit_length() - 1)
    return t.floormod(a, b) if kind == "mod" else t.floordiv(a, b)
