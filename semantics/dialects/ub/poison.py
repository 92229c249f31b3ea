"""The ub dialect."""

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import poison_of
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.terms import FALSE, TRUE
from foldproof.semantics.values import Value


@op("ub.poison")
def poison(run: Run, op: Op) -> Value:
    kind = op.get("value", OtherAttr)
    if kind and kind.name != "#ub.poison":
        raise Unsupported(f"the kind of poison {kind.name}")
    return poison_of(run, op.type)


@op("ub.unreachable")
def unreachable(run: Run, op: Op) -> None:
    run.ub_if(TRUE, "unreachable code is reached")
    run.restrict(FALSE)
