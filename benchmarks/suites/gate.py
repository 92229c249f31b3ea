"""The corpus gate from a cold start on two cores, and how much of the corpus holds for every width."""

import json
from collections import Counter
from collections.abc import Iterator

from benchmarks.harness import FOLDPROOF, Bench, Row
from benchmarks.suites.cache import CORPUS

FOR_EVERY_WIDTH = ("induction on bits", "symbolic modulus")


def run(bench: Bench) -> Iterator[Row]:
    path = min(CORPUS.rglob("*.fold")) if bench.quick else CORPUS
    cold = bench.command(FOLDPROOF, "prove", path, "--json", "--jobs", "2", "--no-cache")
    results = json.loads(cold.output)["results"]
    met = sum(result["met"] for result in results)
    yield Row(
        f"The corpus gate, {len(results)} entries on two cores",
        f"{met} as expected, {cold.seconds:.1f} s, {cold.megabytes:.0f} MB in the largest process",
    )
    methods = Counter(result["method"] for result in results if result["verdict"] == "proved")
    bounded = sum(result["verdict"] == "bounded" for result in results)
    proofs = ", ".join(f"{methods[method]} by {method}" for method in FOR_EVERY_WIDTH)
    yield Row("Right rules with open widths", f"proved for every width: {proofs}; {bounded} bounded")
