"""Events: what a program does to the world outside it, in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import Origin, unknown
from foldproof.semantics.ir.attributes import ArrayAttr, DictAttr, SymbolRef
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.types import Type
from foldproof.semantics.terms import TRUE, Term
from foldproof.semantics.values import Scalar, Shaped, Value

if TYPE_CHECKING:
    from foldproof.semantics.run import Run

COUNT = "events"
"""The key in `Run.state` of the number of events so far."""
COUNT_WIDTH = 32


@dataclass(slots=True)
class Seen:
    """Something that an observer can see."""

    label: str
    type: Type | None
    value: Scalar | Shaped
    when: Term = TRUE


@dataclass(slots=True)
class Event:
    happens: Term
    position: Term
    identity: str
    """Two events match when this is equal and the target's `seen` refines the source's."""
    title: str
    """The event in a report's words, such as `the call to @f`."""
    seen: list[Seen]
    op: Op
    arguments: Sequence[tuple[Type, Value]]


def start(run: Run) -> None:
    run.state[COUNT] = Scalar(t.const(0, COUNT_WIDTH))


def seen_of(run: Run, noun: str, values: Sequence[tuple[Type, Value]]) -> list[Seen]:
    return [
        Seen(f"{noun} {number}", type if leaf is value else None, leaf)
        for number, (type, value) in enumerate(values)
        for leaf in value.observe(run)
    ]


def event(
    run: Run,
    identity: str,
    title: str,
    arguments: Sequence[tuple[Type, Value]],
    results: Sequence[Type] = (),
    *,
    foreign: bool = True,
) -> list[Value]:
    """Record an event, and give its unknown results: the k-th event of both programs gets the same ones.

    A foreign event runs code that we cannot see. It may read and write the memory that it can reach, and may never
    return.
    """
    if run.depth:
        raise Unsupported(f"{title} in a region that runs for each element")
    counter = run.state[COUNT]
    assert isinstance(counter, Scalar)
    position = counter.bits
    run.state[COUNT] = Scalar(position + 1)
    seen = seen_of(run, "argument", arguments)
    origin = Origin(f"event {identity}", (position,))
    run.events.append(Event(run.path, position, identity, title, seen, run.op, arguments))
    if foreign:
        if run.memory:
            seen += run.memory.hand_over([value for _, value in arguments], origin)
        stops = run.symbol("event stops", 1, (position,))
        if stops is TRUE:
            run.note("never returns")
        run.restrict(~stops)
    values = [unknown(run, type, origin.part(f"{number} : {type}")) for number, type in enumerate(results)]
    if position.value is not None:
        for number, pair in enumerate(zip(results, values, strict=True)):
            run.world.hidden.setdefault(f"result {number} of {title} (event {position.value})", pair)
    return values


def opaque(run: Run, op: Op, *operands: Value) -> list[Value]:
    """The meaning of an op that has none: a foreign event, known by all that is written in it."""
    from foldproof.semantics.ir.compare import fingerprint

    if op.successors:
        raise Unsupported(f"the terminator {op.name}")
    if op not in run.world.shared:
        apart = [SSA("", operand.type) for operand in op.operands]
        identity, captured = fingerprint(replace(op, operands=apart))
        used = [*op.operands, *(value for value in captured if value not in apart)]
        run.world.shared[op] = identity + symbols_behind(run, op), used
    identity, used = run.world.shared[op]
    op.ignore(*op.attributes)
    if any(value not in run.env for value in used):
        raise Unsupported(f"{op.name} uses a value before it is defined")
    run.world.assumptions[f"{op.name} has no semantics here, and is treated as opaque"] = None
    run.opaque[op.name] = None
    run.doubt_if(TRUE, f"{op.name} has no semantics here")
    arguments = [(value.type, run.env[value]) for value in used]
    return event(run, identity, op.name, arguments, [result.type for result in op.results])


def symbols_behind(run: Run, op: Op) -> str:
    """The definitions that an opaque op names, however indirectly. It may call them, so they are part of it."""
    from foldproof.semantics.ir.compare import fingerprint

    found: dict[Op, None] = {}
    pending = [(op, run.scope)]
    while pending:
        user, scope = pending.pop()
        for reference in _references(user):
            definition = scope.resolve(reference)
            if definition and definition[0] not in found:
                found[definition[0]] = None
                pending.append(definition)
    return "".join(fingerprint(definition)[0] for definition in found)


def _references(op: Op) -> Iterator[SymbolRef]:
    attributes = [attribute for inner in op.walk() for attribute in inner.attributes.values()]
    for attribute in attributes:
        if isinstance(attribute, SymbolRef):
            yield attribute
        elif isinstance(attribute, ArrayAttr):
            attributes += attribute.items
        elif isinstance(attribute, DictAttr):
            attributes += (value for _, value in attribute.entries)
