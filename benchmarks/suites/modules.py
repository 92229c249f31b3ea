"""Many functions in one module."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.rewriting import everyday_pairs


def run(bench: Bench) -> Iterator[Row]:
    count = 20 if bench.quick else 1000
    pairs = list(everyday_pairs(10 * count))
    few, many = (bench.foldproof("check", bench.write(f"many{size}", pairs[:size])) for size in (count, 10 * count))
    yield Row(f"A module of {count:,} pairs", f"{few.seconds:.2f} s, {few.megabytes:.0f} MB")
    growth = f"{many.seconds / few.seconds:.1f}x the time"
    yield Row(f"A module of {10 * count:,} pairs", f"{many.seconds:.2f} s, {many.megabytes:.0f} MB ({growth})")
