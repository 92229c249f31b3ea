"""Two ops of a made-up dialect. Load them with `--plugin examples/dsp/plugin.py`."""

from foldproof.semantics import terms as t
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.signature import Var
from foldproof.semantics.ir.table import define
from foldproof.semantics.registry import strict
from foldproof.semantics.run import Run
from foldproof.semantics.terms import Term

# The custom form and the types. Rules, `check` and `hunt` all take them from here.
T = Var("T", ("int",))
define("dsp.add_sat average", "$lhs `,` $rhs attr-dict `:` type($result)", {"lhs": T, "rhs": T}, {"result": T})


@strict("dsp.add_sat")
def add_sat(run: Run, op: Op, a: Term, b: Term) -> Term:
    """Signed addition that stops at the limits."""
    limit = t.ite(t.slt(a, 0), t.signed_min(a.width), t.signed_max(a.width))
    return t.ite(t.sadd_overflow(a, b), limit, a + b)


@strict("dsp.average")
def average(run: Run, op: Op, a: Term, b: Term) -> Term:
    """Half the unsigned sum, rounded down. The carry becomes the top bit."""
    half = t.lshr(a + b, 1)
    return t.ite(t.uadd_overflow(a, b), half | t.signed_min(a.width), half)
