"""The cost of a proof about vectors, as they grow."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row

PAIR = """
func.func @src(%a: {type}, %b: {type}) -> {type} {{
  %s = "vector.transpose"(%a) <{{permutation = array<i64: 1, 0>}}> : ({type}) -> {type}
  %t = "vector.transpose"(%b) <{{permutation = array<i64: 1, 0>}}> : ({type}) -> {type}
  %r = arith.addf %s, %t : {type}
  return %r : {type}
}}
func.func @tgt(%a: {type}, %b: {type}) -> {type} {{
  %s = arith.addf %a, %b : {type}
  %r = "vector.transpose"(%s) <{{permutation = array<i64: 1, 0>}}> : ({type}) -> {type}
  return %r : {type}
}}
"""


def run(bench: Bench) -> Iterator[Row]:
    for size in ("4",) if bench.quick else ("4", "4096", "[4]"):
        type, path = f"vector<{size}x{size}xf32>", bench.folder / "vectors.mlir"
        path.write_text(PAIR.format(type=type))
        done = bench.foldproof("check", path)
        yield Row(f"A transpose moved past a sum of {type}", f"{done.verdicts[0]}, {done.seconds:.2f} s")
