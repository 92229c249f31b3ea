"""The reader alone, verifier included, on custom and generic form."""

import gc
import time
from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.suites.modules import PAIR
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.reader import read


def _seconds(text: str) -> float:
    gc.disable()  # The command line all but does so too.
    start = time.process_time()
    read(text, "reading.mlir")
    seconds = time.process_time() - start
    gc.enable()
    return seconds


def run(bench: Bench) -> Iterator[Row]:
    for count in (5, 50) if bench.quick else (500, 5000):
        custom = "".join(PAIR.format(n=n, op="maxsi") for n in range(count))
        module = read(custom, "reading.mlir").module
        ops = sum(1 for _ in module.walk())
        for form, text in (("custom", custom), ("generic", print_op(module, generic=True))):
            seconds = min(_seconds(text) for _ in range(3))
            yield Row(f"Reading {count:,} pairs in {form} form", f"{seconds:.2f} s, {ops / seconds:,.0f} ops a second")
