"""What an empty cache costs, and what a full one saves."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import FOLDPROOF, Bench, Row
from benchmarks.rewriting import everyday_pairs

CORPUS = Path(__file__).parents[2] / "corpus"


def run(bench: Bench) -> Iterator[Row]:
    pairs = list(everyday_pairs(20 if bench.quick else 500))
    work = {
        f"{len(pairs)} everyday pairs": ("check", bench.write("everyday", pairs)),
        "The corpus gate": ("prove", min(CORPUS.rglob("*.fold")) if bench.quick else CORPUS),
    }
    for name, (subcommand, path) in work.items():
        cached = ("env", "FOLDPROOF_NO_CACHE=", f"FOLDPROOF_CACHE_DIR={bench.folder / subcommand}", FOLDPROOF)
        off = bench.foldproof(subcommand, path)
        cold, warm = (bench.command(*cached, subcommand, path, "--json", "--jobs", "1") for _ in range(2))
        yield Row(f"{name}, cache empty", f"{cold.seconds:.2f} s ({cold.seconds / off.seconds:.2f}x that with none)")
        yield Row(f"{name}, second run", f"{warm.seconds:.2f} s ({cold.seconds / warm.seconds:.1f}x as fast)")
