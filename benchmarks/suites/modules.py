"""Many functions in one module. They are all equally easy, so that the growth is that of reading and scheduling."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row, Run

PAIR = """func.func @src_{n}(%x: i32, %y: i32) -> i32 {{
  %c = arith.constant {n} : i32
  %sum = arith.addi %x, %c : i32
  %more = arith.addi %sum, %y : i32
  %back = arith.subi %more, %x : i32
  %r = arith.maxsi %back, %x : i32
  return %r : i32
}}
func.func @tgt_{n}(%x: i32, %y: i32) -> i32 {{
  %c = arith.constant {n} : i32
  %sum = arith.addi %y, %c : i32
  %r = arith.{op} %x, %sum : i32
  return %r : i32
}}
"""


def _check(bench: Bench, count: int) -> Run:
    """One pair in ten is wrong."""
    path = bench.folder / f"module{count}.mlir"
    path.write_text("".join(PAIR.format(n=n, op="maxsi" if n % 10 else "maxui") for n in range(count)))
    run = bench.foldproof("check", path, repeats=3)
    assert run.verdicts == ["proved" if n % 10 else "refuted" for n in range(count)]
    return run


def run(bench: Bench) -> Iterator[Row]:
    count = 20 if bench.quick else 1000
    few, many = _check(bench, count), _check(bench, 10 * count)
    yield Row(f"A module of {count:,} pairs", f"{few.seconds:.2f} s, {few.megabytes:.0f} MB")
    growth = f"{many.seconds / few.seconds:.1f}x the time"
    yield Row(f"A module of {10 * count:,} pairs", f"{many.seconds:.2f} s, {many.megabytes:.0f} MB ({growth})")
