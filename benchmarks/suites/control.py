"""Many branches in a row, and one loop at several trip counts."""

import json
from collections.abc import Iterator

from benchmarks.harness import Bench, Row

BRANCH = """  %c{n} = arith.cmpi slt, %v{n}, %y : i32
  %v{next} = scf.if %c{n} -> i32 {{
    %a{n} = arith.addi %v{n}, %v0 : i32
    scf.yield %a{n} : i32
  }} else {{
    %b{n} = arith.xori %v{n}, %y : i32
    scf.yield %b{n} : i32
  }}
"""
LOOP = """func.func @{name}(%x: i32, %n: index) -> i32 {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %trips = {trips}
  {before}
  %r = scf.for %i = %zero to %trips step %one iter_args(%sum = %x) -> i32 {{
    {inside}
    %scaled = arith.muli %sum, %square : i32
    %next = arith.xori %scaled, %x : i32
    scf.yield %next : i32
  }}
  return %r : i32
}}
"""
SQUARE = "%square = arith.muli %x, %x : i32"


def branches(count: int) -> str:
    """The target ends with a shift where the source adds a value to itself."""
    body = "".join(BRANCH.format(n=n, next=n + 1) for n in range(count))
    ends = {"src": f"arith.addi %v{count}, %v{count}", "tgt": f"arith.shli %v{count}, %one"}
    return "".join(
        f"func.func @{name}(%v0: i32, %y: i32) -> i32 {{\n  %one = arith.constant 1 : i32\n{body}"
        f"  %r = {end} : i32\n  return %r : i32\n}}\n"
        for name, end in ends.items()
    )


def hoisting(trips: int | None) -> str:
    bound = f"arith.constant {trips} : index" if trips else "arith.addi %n, %zero : index"
    return LOOP.format(name="src", trips=bound, before="", inside=SQUARE) + LOOP.format(
        name="tgt", trips=bound, before=SQUARE, inside=""
    )


def run(bench: Bench) -> Iterator[Row]:
    def measured(name: str, text: str) -> tuple[str, float]:
        """The time of the check itself: start-up would hide how it grows."""
        path = bench.folder / f"{name}.mlir"
        path.write_text(text)
        runs = (bench.foldproof("check", "--timeout", "100", path) for _ in range(1 if bench.quick else 3))
        results = [json.loads(run.output)["results"][0] for run in runs]
        return results[0]["verdict"], min(result["seconds"] for result in results)

    few = 2 if bench.quick else 100
    (_, short), (verdict, long) = (measured(f"ifs{count}", branches(count)) for count in (few, 10 * few))
    yield Row(f"{10 * few:,} `scf.if`s in a row", f"{verdict}, {long:.3f} s ({long / short:.1f}x the time of {few})")
    for trips in (None,) if bench.quick else (100, 1_000_000, 1_000_000_000, None):
        verdict, seconds = measured(f"loop{trips}", hoisting(trips))
        yield Row(
            f"Hoisting from a loop of {f'{trips:,}' if trips else 'any number of'} trips", f"{verdict}, {seconds:.3f} s"
        )
