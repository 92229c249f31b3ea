"""What the source and the target share: the inputs, and the conditions under which both execute."""

from __future__ import annotations

import time
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget, WrongIndexWidth
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import Type
from foldproof.semantics.program import Function
from foldproof.semantics.settings import Settings
from foldproof.semantics.terms import Model, Term
from foldproof.semantics.values import Value

if TYPE_CHECKING:
    from foldproof.semantics.loops import Unrolling

SOURCE, TARGET = "source", "target"
ALIASING = "aliasing"
"""The pick that is 1 when memref arguments may overlap, and 0 when they are separate."""


@dataclass(eq=False)
class World:
    settings: Settings
    width: int
    """The index width. Semantics read `Run.index_width`, which notes that the width mattered."""
    deadline: float = float("inf")
    model: Model | None = None
    """Concrete values for the inputs. Without one they are symbols."""
    picks: dict[str, int] = field(default_factory=dict)
    """The case taken for each input that is enumerated, such as the rank of an unranked tensor."""
    loops: Unrolling | None = None
    """How loops are executed. By default they are unrolled."""

    unsummarized: Container[Op] = ()
    """Loops that are known to have no summary."""
    functions: Sequence[Function] = ()
    """The programs that will run."""
    width_matters: bool = False
    premises: dict[Term, None] = field(default_factory=dict)
    """What holds of the inputs."""
    costly_premises: dict[Term, None] = field(default_factory=dict)
    """More premises, which a query includes only after a model has broken them."""
    sizes: dict[Term, None] = field(default_factory=dict)
    """The inputs that are dynamic sizes. A counterexample keeps them small."""
    cases: dict[str, Sequence[int]] = field(default_factory=dict)
    hidden: dict[str, tuple[Type, Value]] = field(default_factory=dict)
    """Inputs that are not arguments, under the name that a report gives them."""
    assumptions: dict[str, None] = field(default_factory=dict)
    """What a proof takes on trust, in the report's words."""
    bounds: dict[str, int | list[int] | list[str]] = field(default_factory=dict)
    """Limits past which a proof claims nothing."""
    loop_bounds: dict[str, int] = field(default_factory=dict)
    """The same, for limits that count only if some run is cut off by them."""
    doubtful_ub: dict[str, str] = field(default_factory=dict)
    """Causes of UB that stand for what is not modelled, each with the name of the bound if the source can meet it."""
    objection: str = ""
    """Why the pair is not proved even if no input fails."""
    wishes: list[Term] = field(default_factory=list)
    """What makes a counterexample easier to read."""
    remarks: dict[str, str] = field(default_factory=dict)
    """What a report should say of a replay's inputs besides their values."""
    shared: dict[Hashable, Any] = field(default_factory=dict)
    """Whatever else a dialect needs both sides to agree on."""

    def symbol(self, name: str, width: int, args: tuple[Term, ...] = ()) -> Term:
        """An input, or with arguments a function that is an input."""
        return t.symbol(name, width, args) if self.model is None else self.model.term(name, width, args)

    def pick(self, name: str, cases: Sequence[int], *, complete: bool = False) -> int:
        """One case of an input that cannot be symbolic. Each is checked in turn. An incomplete list is a bound."""
        self.cases[name] = cases
        if not complete:
            self.bounds[name] = list(cases)
        return self.picks.setdefault(name, cases[0])

    def pin_index_width(self, width: int, why: str) -> None:
        self.width_matters = True
        if width != self.width:
            raise WrongIndexWidth(why)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfBudget("out of time while executing the program")
