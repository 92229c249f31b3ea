"""Decides whether a formula can be true."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Model, Term
from foldproof.validator.solvers import process
from foldproof.validator.solvers.normalise import cases
from foldproof.validator.solvers.smtlib import Script, read_model
from foldproof.validator.solvers.testing import Tester, outcome


@dataclass(frozen=True)
class Budget:
    deadline: float
    """On the clock of `time.monotonic`."""
    cross_check: bool = False
    keep: Path | None = None
    """A folder in which to save each query."""


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "unknown"]
    method: str
    model: Model | None = None
    reason: str = ""
    exact: bool = True
    """False if the model rests on a guess at the value of a fold or a math function."""


def _tested(formula: Term, models: Iterable[Model]) -> Answer | None:
    found = None
    for model in islice(models, 4):
        if outcome(formula, model):
            return Answer("sat", "testing", model)
        found = found or Answer("sat", "testing", model, exact=False)
    return found


def decide(formula: Term, budget: Budget) -> Answer:
    if formula.value is not None:
        return Answer("sat", "same term", Model()) if formula.value else Answer("unsat", "same term")
    tester = Tester(formula)
    if found := _tested(formula, tester.first()):
        return found
    simpler = t.any_of(cases(formula))
    if simpler is t.FALSE:
        return Answer("unsat", "normalisation")
    script = Script(simpler)
    solver = "bitwuzla" if process.installed("bitwuzla") else "z3"
    text = script.text()
    if budget.keep:
        budget.keep.mkdir(parents=True, exist_ok=True)
        (budget.keep / f"query-{hashlib.sha256(text.encode()).hexdigest()[:12]}.smt2").write_text(text)
    reply = process.solve(solver, text, script.wanted(), process.LONGEST, budget.deadline)
    if reply.status == "sat":
        model = read_model(script.symbols, reply.values)
        return Answer("sat", solver, model, exact=bool(outcome(formula, model)))
    return Answer("unsat", solver) if reply.status == "unsat" else Answer("unknown", solver, reason=reply.reason)
