"""Contents written one cell at a time. A write at a known position costs the same however many came before."""

from bisect import bisect_left
from collections.abc import Sequence

from foldproof.semantics import terms as t
from foldproof.semantics.terms import Term
from foldproof.semantics.values import Index, Scalar, Shaped, same_index

Place = tuple[int | None, ...]


class Cells(Shaped):
    """Some contents after the first `length` writes of a log. Later versions extend the same log."""

    __slots__ = ("_base", "_length", "_log", "_versions")

    def __init__(self, base: Shaped, log: list[tuple[Index, Scalar]], versions: dict[Place, list[int]]) -> None:
        super().__init__(base.shape, self._find)
        self._base, self._log, self._versions, self._length = base, log, versions, len(log)

    def _latest(self, place: Place) -> tuple[Index, Scalar] | None:
        versions = self._versions.get(place, [])
        earlier = bisect_left(versions, self._length)
        return self._log[versions[earlier - 1]] if earlier else None

    def _find(self, index: Index) -> Scalar:
        place = tuple([part.value for part in index])
        if None not in place:
            written = self._latest(place)
            return written[1] if written else self._base.at(index)
        writes = [write for known in self._versions if (write := self._latest(known))]
        result = self._base.at(index)
        if len(writes) > 8 and all(not value.bits.free and not value.poison.free for _, value in writes):
            keys = [tuple(part.data for part in position) for position, _ in writes]

            def column(values: list[Term]) -> Term:
                return t.lookup(
                    t.Table({key: value.data for key, value in zip(keys, values, strict=True)}), values[0].width, index
                )

            known = Scalar(column([value.bits for _, value in writes]), column([value.poison for _, value in writes]))
            return known.choose(column([t.TRUE] * len(writes)), result)
        for position, value in writes:
            result = value.choose(same_index(index, position), result)
        return result


def stored(contents: Shaped, position: Sequence[Term], value: Scalar) -> Shaped:
    place = tuple([part.value for part in position])
    if None in place:
        return contents.updated(position, value)
    if isinstance(contents, Cells) and contents._length == len(contents._log):
        base, log, versions = contents._base, contents._log, contents._versions
    else:
        base, log, versions = contents, [], {}
    versions.setdefault(place, []).append(len(log))
    log.append((tuple(position), value))
    return Cells(base, log, versions)
