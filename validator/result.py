"""The outcome of a check, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from foldproof.semantics.errors import Span
from foldproof.semantics.terms import Model

Verdict = Literal["proved", "refuted", "error", "bounded", "vacuous", "unknown", "unsupported"]
Kind = Literal["value", "poison", "ub", "effect"]


@dataclass
class Step:
    """One executed op of a replay."""

    span: Span | None
    op: str
    values: dict[str, str]
    """Each result under the user's name."""
    note: str = ""
    """Why it gave poison or UB, or what effect it had."""
    iteration: tuple[int, ...] = ()
    """The trip of each enclosing loop, outermost first."""
    parts: bool = False
    """Whether this is the first place where the two programs part."""


@dataclass
class Counterexample:
    kind: Kind
    index_width: int
    inputs: dict[str, str]
    """The arguments, as `foldproof run` accepts them."""
    source: list[str]
    target: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    """Inputs that are not arguments: `vscale`, globals, what a call returned, which arguments alias."""
    source_trace: list[Step] = field(default_factory=list)
    target_trace: list[Step] = field(default_factory=list)
    switches: list[str] = field(default_factory=list)
    """Command-line switches under which the refutation goes away."""
    types: dict[str, str] = field(default_factory=dict)
    """A rule's types at the instance that fails."""
    pair: str = ""
    """That instance as an `.mlir` pair."""
    witness: Model | None = field(default=None, repr=False, compare=False)
    """The value of every input and choice, from which `validate` can replay the counterexample."""
    picks: dict[str, int] = field(default_factory=dict, repr=False, compare=False)


@dataclass
class Result:
    name: str
    verdict: Verdict
    reason: str = ""
    file: str = ""
    line: int = 0
    changed: bool = True
    seconds: float = 0.0
    method: str | None = None
    bounds: dict[str, int | list[int] | list[str]] | None = None
    assumptions: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    span: Span | None = None
    """The place of an error."""
    expected: str | None = None
    met: bool | None = None
    """Whether the result is the expected one, pinned fields included."""
    blame: dict[str, str | None] | None = None
    through: str | None = None
    """The caller that a private function was judged through."""
    known: bool = False
    """Listed in the baseline."""
    cached: bool = False
    flags: str | None = None
    """The flags that `pass` took from a lit test's RUN line."""
    opt: str | None = None
    """Under `prove --opt`, what mlir-opt did with the rule: applied, not applied, miscompiled or failed."""
