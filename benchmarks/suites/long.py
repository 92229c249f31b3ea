"""One changed op in a long function."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.rewriting import long_pair


def run(bench: Bench) -> Iterator[Row]:
    ops = 100 if bench.quick else 5000
    for where, place in (("start", 0), ("end", 1)):
        paths = [bench.write(f"long{size}", [long_pair(size, place)]) for size in (ops, 10 * ops)]
        short, long = (bench.foldproof("check", "--timeout", "100", path) for path in paths)
        figures = [f"{run.verdicts[0]}, {run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in (short, long)]
        growth = f"{long.seconds / short.seconds:.1f}x the time, {long.megabytes / short.megabytes:.1f}x the memory"
        yield Row(f"{ops:,} ops, one changed at the {where}", figures[0])
        yield Row(f"{10 * ops:,} ops, one changed at the {where}", f"{figures[1]} ({growth})")
