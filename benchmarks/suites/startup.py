"""One small pair from a cold start. The peer's time includes its lowering."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.programs import Pair, argument
from benchmarks.rewriting import EXPANSIONS
from benchmarks.suites.everyday import THROUGH_PYTHON


def run(bench: Bench) -> Iterator[Row]:
    a, b = argument("i32"), argument("i32")
    path = bench.write("small", [Pair("small", [a, b], a + b, EXPANSIONS["addi"](a, b))])
    repeats = 1 if bench.quick else 7
    ours = bench.foldproof("check", path, repeats=repeats)
    peer = bench.run_peer(path, with_lowering=True, repeats=repeats)
    figure = f"{ours.verdicts[0]}, {ours.seconds:.2f} s, {ours.megabytes:.0f} MB"
    yield Row("One pair that needs a solver, from a cold start", figure, peer=peer.against(ours) if peer else "")
    python = bench.command(sys.executable, "-c", THROUGH_PYTHON, path, repeats=repeats)
    yield Row("The same through Python", f"{python.seconds:.2f} s")
