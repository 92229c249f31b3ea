"""Taking all that a loop can change apart into slots, and putting it together again."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import count

from foldproof.semantics.errors import Unsupported
from foldproof.semantics.flows import Flow
from foldproof.semantics.values import Record, Scalar, Shaped, Value
from foldproof.validator.induction.cuts import INVALID, VALUE, Key, Leaf

Change = Callable[[Key, Leaf], Leaf]


def places(flow: Flow) -> dict[Hashable, Value]:
    return {**dict(enumerate(flow.values)), **flow.state}


def changed(flow: Flow, change: Change) -> Flow:
    """The flow with each slot passed through a function. A value with no slots, such as a memref, stays."""
    values = [_value(number, value, change) for number, value in enumerate(flow.values)]
    return Flow(flow.route, {key: _value(key, value, change) for key, value in flow.state.items()}, values)


def leaves(flow: Flow, head: Flow) -> dict[Key, Leaf]:
    """The slots of a flow that has come back to a head."""
    now = places(flow)
    for place, value in places(head).items():
        if not _has_slots(value) and now[place] is not value:
            raise Unsupported(f"a {type(value).__name__.lower()} that a loop changes")
    found: dict[Key, Leaf] = {}
    changed(flow, found.setdefault)
    return found


def _has_slots(value: Value) -> bool:
    return all(map(_has_slots, value.fields)) if isinstance(value, Record) else isinstance(value, Scalar | Shaped)


def _value(place: Hashable, value: Value, change: Change) -> Value:
    numbers = count()

    def leaf(old: Leaf) -> Value:
        number = next(numbers)
        new = change(Key(place, number, VALUE), old)
        if isinstance(old, Scalar):
            return new
        assert isinstance(new, Shaped)

        def bits(part: int, term: Scalar) -> Scalar:
            result = change(Key(place, number, part), term)
            assert isinstance(result, Scalar)
            return result

        shape = tuple(bits(axis, Scalar(size)).bits for axis, size in enumerate(old.shape))
        invalid = bits(INVALID, Scalar(old.invalid)).bits
        return new if shape == new.shape and invalid is new.invalid else Shaped(shape, new.at, invalid)

    return value.map(leaf) if _has_slots(value) else value
