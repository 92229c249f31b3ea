"""Identities of wide multiplication and division, and their wrong twins."""

from collections.abc import Iterator

from benchmarks import identities, more_identities
from benchmarks.harness import Bench, Row, score

SAMPLE = 4
"""The other tools mostly run to their timeout, so they get one identity in this many, at 64 bits."""


def run(bench: Bench) -> Iterator[Row]:
    known = dict(list(identities.IDENTITIES.items())[: 1 if bench.quick else None])
    pairs = list(identities.pairs(known))
    ours = bench.foldproof("check", bench.write("hard", pairs))
    yield Row(f"{len(known)} hard identities at 3 widths, and their twins: {len(pairs)} pairs", score(pairs, ours))
    if not bench.quick:
        pairs = list(identities.pairs(more_identities.IDENTITIES))
        ours = bench.foldproof("check", bench.write("more", pairs))
        yield Row(f"{len(more_identities.IDENTITIES)} more, not tuned on: {len(pairs)} pairs", score(pairs, ours))
        pairs = list(identities.pairs(dict(list(known.items())[::SAMPLE]), [64]))
        path = bench.write("sample", pairs)
        runs = bench.foldproof("check", path), bench.baseline(pairs), bench.run_peer(path)
        yield Row(f"{len(pairs)} pairs of the first batch, at 64 bits", *(score(pairs, run) for run in runs))
