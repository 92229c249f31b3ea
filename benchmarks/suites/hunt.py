"""How many generated functions a hunt checks in a second, on one core, with mlir-opt and reductions included."""

import json
import resource
from collections.abc import Iterator

from benchmarks.harness import Bench, Row


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(bench: Bench) -> Iterator[Row]:
    count, before = 50 if bench.quick else 20_000, _processor_seconds()
    options = ("--programs", str(count), "--opt", bench.opt, "--out", bench.folder / "hunt")
    hunt = bench.foldproof("hunt", *options, "--", "--canonicalize")
    used, statuses = _processor_seconds() - before, json.loads(hunt.output)["hunt"]["programs"]
    checked = sum(statuses.get(status, 0) for status in ("proved", "refuted", "unchanged", "vacuous", "bounded"))
    rates = f"{checked / hunt.seconds:.0f} a second ({checked / used:.0f} for each second of processor time)"
    yield Row(f"`hunt` over `--canonicalize`, {count:,} functions", f"{checked:,} decided, {rates}")
