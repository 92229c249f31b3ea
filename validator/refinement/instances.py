"""Choosing the indices at which a proof may use "the source has no UB at any index"."""

from collections import defaultdict
from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.lanes import is_lane, lanes_in
from foldproof.semantics.terms import Term

Binding = dict[Term, Term]
MOST_MATCHES = 12


def likely(hazards: Sequence[Term], goal: Term) -> list[Term]:
    """Each condition as it stands, at both ends of its range, and wherever it reads an element that the goal reads."""
    reads = defaultdict(list)
    for term in t.symbols([goal]):
        if not term.free >> 1:  # A read inside a fold may use the fold's own variables.
            reads[term.data].append(term)
    instances = []
    for hazard in hazards:
        lanes = lanes_in(hazard)
        inside = t.subterms([hazard])
        ends = {term.args[0]: term.args[1] - 1 for term in inside if term.op == "ult" and is_lane(term.args[0])}
        bindings = [{}, {lane: t.const(0, lane.width) for lane in lanes}, ends]
        patterns = (term for term in inside if term.op == "apply" and not term.free >> 1 and lanes_in(term))
        matches = (_match(pattern, read) for pattern in patterns for read in reads[pattern.data])
        bindings += list({tuple(match.items()): match for match in matches if match}.values())[:MOST_MATCHES]
        instances += [t.substitute([hazard], binding)[0] for binding in bindings]
    return instances


def _match(pattern: Term, read: Term) -> Binding:
    """Solve each argument that is a lane plus an offset."""
    binding = {}
    for arg, actual in zip(pattern.args, read.args, strict=True):
        lanes = lanes_in(arg)
        if len(lanes) == 1 and lanes[0].width == arg.width and not lanes_in(offset := arg - lanes[0]):
            binding[lanes[0]] = actual - offset
    return binding
