"""A file of small random pairs, parsing and start-up included."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, Row, Run
from benchmarks.rewriting import everyday_pairs

THROUGH_PYTHON = "import sys, foldproof; foldproof.check(sys.argv[1], jobs=1, cache=False)"


def _agreement(ours: Run, theirs: Run | None) -> str:
    if theirs is None or len(theirs.verdicts) != len(ours.verdicts):
        return ""
    both = [(a.replace("vacuous", "proved"), b) for a, b in zip(ours.verdicts, theirs.verdicts, strict=True)]
    differing = sum(a != b and "unknown" not in (a, b) for a, b in both)
    return f"{theirs.verdicts.count('unknown')} unknown, {differing} differ"


def run(bench: Bench) -> Iterator[Row]:
    pairs = list(everyday_pairs(20 if bench.quick else 500))
    path = bench.write("everyday", pairs)
    ours, baseline, peer = bench.foldproof("check", path, repeats=3), bench.baseline(pairs), bench.run_peer(path)
    yield Row(
        f"{len(pairs)} everyday pairs",
        f"{ours.seconds:.2f} s",
        baseline.against(ours),
        peer.against(ours) if peer else "",
    )
    counts = ", ".join(f"{ours.verdicts.count(verdict)} {verdict}" for verdict in sorted(set(ours.verdicts)))
    yield Row("Their verdicts", counts, _agreement(ours, baseline), _agreement(ours, peer))
    python = bench.command(sys.executable, "-c", THROUGH_PYTHON, path, repeats=3)
    yield Row("The same through Python", f"{python.seconds:.2f} s")
