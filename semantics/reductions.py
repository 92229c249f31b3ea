"""Stepping a few scalars over an index space, in order.

A small space is unrolled. Any other becomes one `fold` for each axis, so a reduction gives the same terms whether it is
written as one op or as a nest of loops.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import lanes_of, tabulate
from foldproof.semantics.terms import FALSE, TRUE, Term, fold
from foldproof.semantics.terms.float_bits import either_sign, is_zero
from foldproof.semantics.terms.float_formats import FloatFormat
from foldproof.semantics.terms.floats import any_nan, strip_nan
from foldproof.semantics.terms.fold_nans import hides_nan
from foldproof.semantics.values import Index, Scalar, count, indices

if TYPE_CHECKING:
    from foldproof.semantics.run import Condition, Run

UNROLLED, UNROLLED_AMONG_LOOPS = 32, 4
"""The most steps that are spelled out. Vector code is lowered to such chains, while linalg and loops are not."""
_LIMIT = "the most steps of a reduction that are spelled out"

Body = Callable[[Index, list[Scalar]], Sequence[Scalar]]


def reduce(run: Run, space: Sequence[Term], initial: Sequence[Scalar], body: Body) -> list[Scalar]:
    """The state after `body(index, state)` has replaced it at each index, in row-major order.

    The body may use the run, for undefined behaviour, choices and branches, but may have no effects.
    """
    steps = 0 if any(size.value == 0 for size in space) else count(space)
    if steps is None or steps > _most_unrolled(run):
        return _nest(run, space, (), list(initial), body)
    state = list(initial)
    for index in indices(space) if steps else ():
        with run.at_iteration(*index):
            state = list(body(index, state))
    return state


def _most_unrolled(run: Run) -> int:
    shared = run.world.shared
    if _LIMIT not in shared:
        ops = (op for function in run.world.functions for op in function.op.walk())
        has_loops = getattr(run.world.loops, "summaries", False) or any(op.name.startswith("linalg.") for op in ops)
        shared[_LIMIT] = UNROLLED_AMONG_LOOPS if has_loops else UNROLLED
    return int(shared[_LIMIT])


def _nest(run: Run, space: Sequence[Term], outer: Index, state: list[Scalar], body: Body) -> list[Scalar]:
    if not space:
        return list(body(outer, state))
    return _Axis(run, space[0], state).reduce(lambda step, state: _nest(run, space[1:], outer + step, state, body))


class _Axis:
    """One fold. Its components are the bits of each scalar, then the poison of each."""

    def __init__(self, run: Run, size: Term, initial: list[Scalar]) -> None:
        self.run, self.size, self.initial = run, size, initial
        (self.step,) = lanes_of([size], run.depth)
        self.first = _components(initial)
        self.variables = [
            t.symbol(f"state {run.depth}.{number}:{term.width}", term.width) for number, term in enumerate(self.first)
        ]
        self.stepped: list[Term] = []
        self.computed: dict[int, tuple[FloatFormat, Term]] = {}
        """For a float whose NaN bits are chosen once, at the end: when a step computes it."""
        self.compared: dict[int, Term] = {}
        """For one of those that `maxnumf` or `minnumf` steps: the operand. The sign of its zero is chosen then too."""

    def reduce(self, body: Body) -> list[Scalar]:
        run = self.run
        if self.size.value == 1:
            with run.at_iteration(self.step):
                return list(body((self.step,), self.initial))
        tabulate(run, [self.size], lambda _: self._execute(body))
        final = fold.fold(self.size, self.step, self.variables, self.first, self.stepped)
        for number, (format, when) in self.computed.items():
            result = final[number]
            if number in self.compared:
                signs = [
                    t.eq(self.first[number], zero) | self._ever(t.eq(self.compared[number], zero))
                    for zero in (0, format.sign_mask)
                ]
                result = either_sign(
                    format, result, t.all_of(signs) & is_zero(format, result), run.choice(format.width)
                )
            result = any_nan(format, result, run.choice(format.width))
            final[number] = t.ite(self._ever(when), result, self.initial[number].bits)
        return _scalars(final)

    def _ever(self, condition: Term) -> Term:
        """Whether a condition holds at some step."""
        flag = t.symbol("so far", 1)
        return fold.fold(
            self.size, self.step, [flag, *self.variables], [FALSE, *self.first], [flag | condition, *self.stepped]
        )[0]

    def _execute(self, body: Body) -> list[Scalar]:
        """Execute one step for all, and put the state that reaches it into what may go wrong there."""
        run = self.run
        ub, doubts = len(run.ub), len(run.doubts)
        results = list(body((self.step,), _scalars(self.variables)))
        self.stepped = _components(results)
        self._postpone_nans(run.ub[ub:])
        conditions = run.ub[ub:] + run.doubts[doubts:]
        holds = [condition.holds for condition in conditions]
        if not set(self.variables).isdisjoint(t.symbols(holds)):
            so_far = fold.fold(self.step, self.step, self.variables, self.first, self.stepped)
            holds = t.substitute(holds, dict(zip(self.variables, so_far, strict=True)))
            for condition, term in zip(conditions, holds, strict=True):
                condition.holds = term
        return results

    def _postpone_nans(self, ub: Sequence[Condition]) -> None:
        """Where no step can see the bits of a NaN that an earlier one computed, only the last choice of them counts."""
        for number, variable in enumerate(self.variables[: len(self.initial)]):
            formats: set[FloatFormat] = set()
            when = _when_computed(self.stepped[number], variable, formats)
            if when is None or len(formats) != 1:
                continue
            (format,) = formats
            others = [*self.stepped[:number], *self.stepped[number + 1 :], when, *(condition.holds for condition in ub)]
            step = strip_nan(format, self.stepped[number])
            extreme = _extreme_in(format, step, variable) if variable not in t.symbols(others) else None
            if extreme and set(self.variables).isdisjoint(t.symbols(extreme[1:])):
                step, self.compared[number] = extreme
            elif not hides_nan(format, variable, step, others):
                continue
            self.computed[number] = format, when
            self.first[number] = _without_idle_case(strip_nan(format, self.first[number]))
            self.stepped[number] = _without_idle_case(step)


def _extreme_in(format: FloatFormat, step: Term, variable: Term) -> tuple[Term, Term] | None:
    """If a step is `maxnumf` or `minnumf`: that without its choice between zeros, and the other operand."""
    for extreme in step.args[1:] if step.op == "ite" else ():
        if extreme.op == "fextreme" and variable in extreme.args:
            other = extreme.args[extreme.args[0] is variable]
            opposite = t.eq(variable | other, format.sign_mask) & t.ne(variable, other)
            choices = [symbol for symbol in t.symbols([step]) if symbol.width == step.width]
            if any(step is either_sign(format, extreme, opposite, choice) for choice in choices):
                return extreme, other
    return None


def _when_computed(term: Term, variable: Term, formats: set[FloatFormat]) -> Term | None:
    """When a step computes a float from its last value. None unless it otherwise keeps that value."""
    if term is variable:
        return FALSE
    if term.op == "ite":
        then, otherwise = (_when_computed(arm, variable, formats) for arm in term.args[1:])
        return None if then is None or otherwise is None else t.ite(term.args[0], then, otherwise)
    if term.op == "any_nan" and variable in t.symbols([term.args[0]]):
        formats.add(term.data)
        return TRUE
    return None


def _without_idle_case(term: Term) -> Term:
    """A fold of no steps is its initial value already."""
    if term.op == "ite" and term.args[2].op == "fold":
        size, initial, _ = fold.parts(term.args[2])
        if term.args[0] is t.eq(size, 0) and term.args[1] is initial[0]:
            return term.args[2]
    return term


def _components(scalars: Sequence[Scalar]) -> list[Term]:
    return [scalar.bits for scalar in scalars] + [scalar.poison for scalar in scalars]


def _scalars(components: Sequence[Term]) -> list[Scalar]:
    half = len(components) // 2
    return list(map(Scalar, components[:half], components[half:]))
