"""The rungs that reason about integers in place of bits."""

import time
from fractions import Fraction

from foldproof.semantics.terms import Term
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.integers import IntegerScript
from foldproof.validator.solvers.linearise import Linearisation
from foldproof.validator.solvers.polynomials import TooLarge
from foldproof.validator.solvers.rungs import Rung


class Integers(Rung):
    """The solver's own nonlinear arithmetic. Its time varies widely with the seed, so each attempt takes another."""

    method = "integers"
    solver = "z3"

    def __init__(self, formula: Term, budget: Budget, encoder: type[IntegerScript] = IntegerScript) -> None:
        super().__init__(formula, budget)
        self._encoder = encoder
        self._script: IntegerScript | None = None
        self._seed = 0

    def attempt(self, seconds: float) -> Answer | None:
        try:
            self._script = self._script or self._encoder(self.formula)
            return self._solve(self._script, seconds)
        except TooLarge:
            self.spent = True
            return None

    def _solve(self, script: IntegerScript, seconds: float) -> Answer | None:
        text = f"(set-option :random-seed {self._seed})\n{script.text()}"
        self._seed += 1
        reply = self.ask(self.solver, text, script.wanted(), seconds)
        if reply.status == "sat":
            self.spent = True
            return self.checked(script.symbols, reply.values)
        return Answer("unsat", self.method) if reply.status == "unsat" else None


class Lemmas(Integers):
    """Linear arithmetic, with lemmas about products added until no false model is left."""

    share = 2.0
    _linear: Linearisation | None = None

    def _solve(self, script: IntegerScript, seconds: float) -> Answer | None:
        linear = self._linear = self._linear or Linearisation(script)
        end = time.monotonic() + seconds
        while not self.spent:
            names = list(linear.monomials.values())
            reply = self.ask(self.solver, linear.text(), names + script.wanted(), end - time.monotonic())
            if reply.status != "sat":
                return Answer("unsat", self.method) if reply.status == "unsat" else None
            values = [Fraction(*value) if isinstance(value, tuple) else value for value in reply.values]
            if answer := self.checked(script.symbols, [round(value) for value in values[len(names) :]]):
                return answer
            self.spent = not linear.refine(values[: len(names)])
        return None


class SecondOpinion(Integers):
    """For cross-checks, where cvc5 is installed."""

    method = solver = "cvc5"
