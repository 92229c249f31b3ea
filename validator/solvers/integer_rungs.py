"""The rungs that reason about integers in place of bits."""

from foldproof.semantics.terms import Term
from foldproof.validator.solvers.answers import Answer, Budget
from foldproof.validator.solvers.integers import IntegerScript
from foldproof.validator.solvers.rungs import Rung


class Integers(Rung):
    """The solver's own nonlinear arithmetic. Its time varies widely with the seed, so each attempt takes another."""

    method = "integers"

    def __init__(self, formula: Term, budget: Budget, solver: str = "z3") -> None:
        super().__init__(formula, budget)
        self._solver = solver
        self._script: IntegerScript | None = None
        self._seed = 0

    def attempt(self, seconds: float) -> Answer | None:
        script = self._script = self._script or IntegerScript(self.formula)
        text = f"(set-option :random-seed {self._seed})\n{script.text()}"
        self._seed += 1
        reply = self.ask(self._solver, text, script.wanted(), seconds)
        if reply.status == "sat":
            self.spent = True
            return self.checked(script.symbols, reply.values)
        return Answer("unsat", self.method) if reply.status == "unsat" else None
