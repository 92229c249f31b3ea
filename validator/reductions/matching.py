"""When two reductions are equal: conditions, with free variables, none of which may be able to hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from foldproof.semantics import terms as t
from foldproof.semantics.terms import FALSE, Term, fold
from foldproof.semantics.values import delinearize, linearize, same_index
from foldproof.validator.reductions.chains import Chain, Chains, Nest
from foldproof.validator.reductions.combiners import (
    UNORDERED,
    changes,
    differ,
    operation,
    regroups,
    starts_apart,
    summand,
)
from foldproof.validator.reductions.opening import Binding, Names, at, mentions, reads, solve

Obstacles = list[Term]


def in_step(a: Term, b: Term, names: Names) -> Iterator[Obstacles]:
    """Two folds have the same count and first state, and each step does the same."""
    (count, first, _), (other_count, other_first, _) = fold.parts(a), fold.parts(b)
    if [x.width for x in (count, *first)] == [x.width for x in (other_count, *other_first)]:
        step, state = names.fresh(count.width), [names.fresh(part.width) for part in first]
        steps = map(differ, fold.step_from(a, step, state), fold.step_from(b, step, state))
        yield [
            t.ne(count, other_count),
            t.any_of(map(differ, first, other_first)),
            t.ult(step, count) & t.any_of(steps),
        ]


@dataclass(frozen=True)
class _Link:
    """A guess at which point of the whole each point of a piece is, and back."""

    piece: Nest
    forward: Binding
    back: Binding


def rearranged(whole: Chain, pieces: Chain, chains: Chains) -> Iterator[Obstacles]:
    """The pieces take each step of the one nest of the whole once, and any others that they take change nothing."""
    (nest,), state = whole.nests, chains.state
    if regroups(nest.step, state):
        pieces = chains.ungrouped(pieces)
    goes_on = at(nest.runs, {variable: t.const(0, variable.width) for variable in nest.variables})
    guesses = [[_by_reads(nest, piece) for piece in pieces.nests]]
    if len(pieces.nests) == 1 and len(nest.loops) != len(pieces.nests[0].loops):
        guesses.append([_by_position(nest, pieces.nests[0])])
    for guess in guesses:
        links = [link for link in guess if link]
        if not links:
            continue
        faults = [starts_apart(whole.first, pieces.first, nest.step, state, goes_on), *_one_to_one(nest, links)]
        for piece, link in zip(pieces.nests, guess, strict=True):
            counts = at(nest.runs, link.forward) if link else FALSE
            if link:
                faults.append(piece.runs & counts & differ(at(nest.step, link.forward), piece.step))
            alike = operation(piece.step) == operation(nest.step) and summand(nest.step, state) is not None
            faults.append(piece.runs & ~counts & changes(piece.step, state, whole.first if alike else None, goes_on))
        if regroups(nest.step, state):
            yield faults
            continue
        other = chains.names.copy(nest.loops)
        both = nest.runs & at(nest.runs, other)
        reordered = both & _before(nest.variables, list(other.values())) & ~_in_order(links, other)
        if not all(piece.step.op == UNORDERED and regroups(piece.step, state) for piece in pieces.nests):
            yield [reordered, *faults]
            later = at(nest.step, other)
            faults = [both & t.ne(at(later, {state: nest.step}), at(nest.step, {state: later})), *faults]
        yield faults


def _by_reads(nest: Nest, piece: Nest) -> _Link | None:
    """Points correspond when they read the same elements."""
    equations: list[tuple[Term, Term]] = []
    theirs = [read for read in reads(piece.step) if not read.free >> 1]
    for pattern in reads(nest.step):
        moves = [mentions(arg, nest.variables) for arg in pattern.args]
        candidates = [read for read in theirs if read.data == pattern.data]
        if candidates and any(moves):
            read = min(candidates, key=lambda read: _distance(pattern, moves, read, piece))
            equations += zip(pattern.args, read.args, strict=True)
    equations = [pair for pair in equations if not pair[0].free >> 1]
    forward = solve(nest.variables, equations)
    if len(forward) < len(nest.loops):
        return None
    first = {variable: t.const(0, variable.width) for variable in piece.variables}
    return _Link(piece, forward, first | solve(piece.variables, [(value, key) for key, value in forward.items()]))


def _distance(pattern: Term, moves: Sequence[bool], read: Term, piece: Nest) -> int:
    """How unlike two reads of one input look."""
    triples = zip(pattern.args, moves, read.args, strict=True)
    return sum((a is not b) + 2 * mentions(b, piece.variables) for a, moving, b in triples if not moving)


def _by_position(nest: Nest, piece: Nest) -> _Link | None:
    """Points correspond when as many come before them."""

    def reshaped(old: Nest, new: Nest) -> Binding:
        position = linearize(old.variables, [size for _, size in old.loops], old.variables[0].width)
        return dict(zip(new.variables, delinearize(position, [size for _, size in new.loops]), strict=True))

    variables = nest.variables + piece.variables
    if not nest.loops or not piece.loops or len({variable.width for variable in variables}) > 1:
        return None
    if any(mentions(size, variables) for _, size in nest.loops + piece.loops):
        return None
    return _Link(piece, reshaped(piece, nest), reshaped(nest, piece))


def _hit(link: _Link) -> Term:
    """When a piece takes the step at a point of the whole."""
    return at(link.piece.runs & same_index(list(link.forward), list(link.forward.values())), link.back)


def _one_to_one(nest: Nest, links: Sequence[_Link]) -> Iterator[Term]:
    taken = twice = FALSE
    for link in links:
        hit = _hit(link)
        taken, twice = taken | hit, twice | taken & hit
        returned = t.substitute(list(link.back.values()), link.forward)
        yield link.piece.runs & at(nest.runs, link.forward) & ~same_index(list(link.back), returned)
    yield nest.runs & (~taken | twice)


def _in_order(links: Sequence[_Link], other: Binding) -> Term:
    """When the pieces take the step at a point of the whole before that at another."""
    width = max([32, *(part.width for link in links for part in link.piece.variables)])
    place: list[Term] = []
    for link in links:
        own = [t.const(p, width) if isinstance(p, int) else t.zext(link.back[p], width) for p in link.piece.place]
        place = [t.ite(_hit(link), a, b) for a, b in zip_longest(own, place or own, fillvalue=t.const(0, width))]
    return _before(place, t.substitute(place, other))


def _before(a: Sequence[Term], b: Sequence[Term]) -> Term:
    result = FALSE
    for x, y in reversed(list(zip(a, b, strict=True))):
        result = t.ult(x, y) | t.eq(x, y) & result
    return result
