"""The ways to decide a formula. A rung is given one slice of time after another, and may keep what it has learned."""

import time
from collections.abc import Iterable, Sequence
from itertools import islice

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Term, floats
from foldproof.semantics.terms.term import function_of
from foldproof.semantics.terms.traverse import outside_folds
from foldproof.validator.solvers import process
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.smtlib import Script, model_terms, read_model
from foldproof.validator.solvers.testing import Tester, is_uncertain, outcome

LONGEST_SEARCH = 0.25
MOST_LESSONS = 24
WIDE = 8
"""Past this width, a circuit that multiplies or divides is hard for a SAT solver."""


def is_hard_arithmetic(term: Term) -> bool:
    if term.op in ("udiv", "urem", "sdiv", "srem", "umul_high", "smul_high", "umul_overflow", "smul_overflow"):
        return term.args[0].width > WIDE
    return term.op == "mul" and term.width > WIDE and abs(term.args[1].signed or 7).bit_count() > 2


def is_costly(term: Term) -> bool:
    return term.op in floats.COSTLY or is_hard_arithmetic(term)


def bit_vector_solver() -> str:
    return "bitwuzla" if process.installed("bitwuzla") else "z3"


def best_of(formula: Term, models: Iterable[Model]) -> Answer | None:
    """The first exact one among a few models that testing found, or else the first."""
    found = None
    for model in islice(models, 4):
        if outcome(formula, model):
            return Answer("sat", "testing", model)
        found = found or Answer("sat", "testing", model, exact=False)
    return found


class Rung:
    method: str
    share = 1.0
    """Its slices, relative to those of other rungs."""

    def __init__(self, formula: Term, budget: Budget) -> None:
        self.formula, self.budget = formula, budget
        self.spent = False
        """Whether more time would be of no use."""
        self.trouble = ""
        """What went wrong, other than running out of time."""

    def attempt(self, seconds: float) -> Answer | None:
        raise NotImplementedError

    def ask(self, solver: str, text: str, wanted: list[str], seconds: float) -> process.Reply:
        if self.budget.keep:
            from hashlib import sha256

            self.budget.keep.mkdir(parents=True, exist_ok=True)
            (self.budget.keep / f"query-{sha256(text.encode()).hexdigest()[:12]}.smt2").write_text(text)
        reply = process.solve(solver, text, wanted, seconds, self.budget.deadline)
        if reply.status == "error":
            self.spent, self.trouble = True, reply.reason
        return reply

    def checked(self, symbols: Sequence[Term], values: Sequence[int]) -> Answer | None:
        """A model counts only if the formula is true under it."""
        model = read_model(symbols, values)
        return Answer("sat", self.method, model) if outcome(self.formula, model) else None


class Search(Rung):
    method = "testing"
    share = 0.25

    def __init__(self, formula: Term, budget: Budget) -> None:
        super().__init__(formula, budget)
        self._tester = Tester(formula)

    def attempt(self, seconds: float) -> Answer | None:
        self.spent = seconds >= LONGEST_SEARCH
        deadline = min(self.budget.deadline, time.monotonic() + min(seconds, LONGEST_SEARCH))
        return best_of(self.formula, self._tester.search(deadline, rounds=int(min(seconds * 1600, 1000))))


class BitVectors(Rung):
    """The formula as it stands. Where a solver lacks an operator, it is told that operator's value at a few points."""

    def __init__(self, formula: Term, budget: Budget, solver: str | None = None) -> None:
        super().__init__(formula, budget)
        self.method = solver or bit_vector_solver()
        self._script: Script | None = None
        self._lessons = 0
        self._guess: Answer | None = None

    def attempt(self, seconds: float) -> Answer | None:
        end = time.monotonic() + seconds
        script = self._script = self._script or Script(self.formula)
        while True:
            lacking = [term for term in script.abstracted if not is_uncertain(term)]
            asked = [*script.symbols, *lacking]
            reply = self.ask(self.method, script.text(), script.wanted(asked), end - time.monotonic())
            if reply.status != "sat":
                self._lessons += 8 * bool(self._guess)
                gave_up = self._lessons > MOST_LESSONS or time.monotonic() + seconds > self.budget.deadline
                return Answer("unsat", self.method) if reply.status == "unsat" else self._guess if gave_up else None
            own = reply.values[: len(model_terms(script.symbols))]
            if answer := self.checked(script.symbols, own):
                return answer
            if not script.abstracted:
                self.spent, self.trouble = True, f"{self.method} gave a model that does not hold"
                return None
            self._guess = Answer("sat", self.method, read_model(script.symbols, own), exact=False)
            values = dict(zip(model_terms(asked), reply.values, strict=True))
            lessons = [_lesson(term, values) for term in lacking if not _is_right(term, values)]
            self._lessons += 1
            if not lessons or self._lessons > MOST_LESSONS:
                return self._guess
            for lesson in lessons:
                script.include(lesson)
                script.require(script.condition(lesson))


class Abstraction(Rung):
    """Costly operators are uninterpreted. Those that a false model got wrong regain their meaning, the newest first."""

    method = "abstraction"
    share = 0.5

    def __init__(self, formula: Term, budget: Budget) -> None:
        super().__init__(formula, budget)
        self._hidden = set(filter(is_costly, outside_folds([formula])))
        self._step = 1

    def attempt(self, seconds: float) -> Answer | None:
        end = time.monotonic() + seconds
        while self._hidden:
            script = Script(self.formula, self._hidden.__contains__)
            asked = [*script.symbols, *(term for term in script.abstracted if term in self._hidden)]
            reply = self.ask(bit_vector_solver(), script.text(), script.wanted(asked), end - time.monotonic())
            if reply.status != "sat":
                return Answer("unsat", self.method) if reply.status == "unsat" else None
            if answer := self.checked(script.symbols, reply.values[: len(model_terms(script.symbols))]):
                return answer
            values = dict(zip(model_terms(asked), reply.values, strict=True))
            wrong = [term for term in asked if term in self._hidden and not _is_right(term, values)]
            self._hidden -= set(wrong[-self._step :]) or self._hidden
            self._step *= 2
        self.spent = True
        return None


def _true_value(term: Term, values: dict[Term, int]) -> int:
    """What the operator gives on the values that a model has for its operands."""
    function = function_of(term.op, term.width, term.args[0].width, term.data)
    return function(*[values.get(arg, arg.value) for arg in term.args])


def _is_right(term: Term, values: dict[Term, int]) -> bool:
    return _true_value(term, values) == values[term]


def _lesson(term: Term, values: dict[Term, int]) -> Term:
    here = t.all_of(t.eq(arg, values[arg]) for arg in term.args if arg.value is None)
    return t.implies(here, t.eq(term, _true_value(term, values)))
