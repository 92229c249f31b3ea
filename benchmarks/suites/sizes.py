"""The same proof on a small tensor and on a huge one."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row

ELEMENTWISE = (
    "%s = arith.addi %a, %b : $\n%r = arith.subi %s, %c : $",
    "%s = arith.subi %b, %c : $\n%r = arith.addi %a, %s : $",
)
MATMUL = (
    "%r = linalg.matmul ins(%a, %b : $, $) outs(%c : $) -> $",
    """%t = linalg.transpose ins(%b : $) outs(%c : $) permutation = [1, 0]
    %r = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
      affine_map<(m, n, k) -> (m, n)>] ins(%a, %t : $, $) outs(%c : $) -> $""",
)


def _pairs(bodies: tuple[str, str], type: str, copies: int) -> str:
    functions = (
        f"func.func @{side}_{number}(%a: $, %b: $, %c: $) -> $ {{\n{body}\nreturn %r : $\n}}\n"
        for number in range(copies)
        for side, body in zip(("src", "tgt"), bodies, strict=True)
    )
    return "".join(functions).replace("$", type)


def run(bench: Bench) -> Iterator[Row]:
    copies = 1 if bench.quick else 200
    for name, bodies, element in (("elementwise", ELEMENTWISE, "i32"), ("matmul", MATMUL, "f32")):
        paths = {size: bench.folder / f"{name}{size}.mlir" for size in (4, 4096)}
        for size, path in paths.items():
            path.write_text(_pairs(bodies, f"tensor<{size}x{size}x{element}>", copies))
        small, large = (bench.foldproof("check", path) for path in paths.values())
        figures = [f"{run.verdicts.count('proved')} proved, {run.seconds:.2f} s" for run in (small, large)]
        yield Row(f"{copies} {name} pairs, 4x4", figures[0])
        yield Row(f"{copies} {name} pairs, 4096x4096", f"{figures[1]} ({large.seconds / small.seconds:.1f}x the time)")
