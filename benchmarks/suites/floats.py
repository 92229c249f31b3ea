"""Float rewrites at 32 and 64 bits: right ones, and wrong ones that look right."""

from collections.abc import Callable, Iterator

from benchmarks.harness import Bench, Row, score
from benchmarks.programs import Pair, Value, argument, binary, cast, compare, select

add, sub, mul, div = map(binary, ("addf", "subf", "mulf", "divf"))
Rewrite = Callable[[Value, Value, Value], tuple[Value, Value]]


def neg(a: Value) -> Value:
    return Value(f"arith.negf {{}} : {a.type}", a.type, (a,))


def less(a: Value, b: Value | float) -> Value:
    return compare("olt", a, b)


RIGHT: dict[str, Rewrite] = {
    "commuted": lambda a, b, c: (add(mul(a, b), c), add(c, mul(b, a))),
    "doubled": lambda a, b, c: (mul(a, 2.0), add(a, a)),
    "halved": lambda a, b, c: (div(a, 2.0), mul(a, 0.5)),
    "subtracted": lambda a, b, c: (sub(a, b), add(a, neg(b))),
    "signs_cancelled": lambda a, b, c: (div(neg(a), neg(b)), div(a, b)),
    "select_hoisted": lambda a, b, c: (select(less(a, b), mul(a, c), mul(b, c)), mul(select(less(a, b), a, b), c)),
    "square_is_not_negative": lambda a, b, c: (less(mul(a, a), 0.0), less(a, a)),
    "difference_compared": lambda a, b, c: (less(sub(a, b), 0.0), less(a, b)),
}
WRONG: dict[str, Rewrite] = {
    "zero_added": lambda a, b, c: (add(a, 0.0), a),
    "reassociated": lambda a, b, c: (add(add(a, b), c), add(a, add(b, c))),
    "distributed": lambda a, b, c: (mul(add(a, b), c), add(mul(a, c), mul(b, c))),
    "reciprocal": lambda a, b, c: (div(a, 3.0), mul(a, 1 / 3)),
    "self_subtracted": lambda a, b, c: (sub(a, a), a.like(0.0)),
    "comparison_negated": lambda a, b, c: (less(a, b), compare("oge", a, b) ^ 1),
    "division_undone": lambda a, b, c: (mul(div(a, b), b), a),
    "narrowed": lambda a, b, c: (cast("extf", cast("truncf", a, "f16"), a.type), a),
}


def run(bench: Bench) -> Iterator[Row]:
    pairs = []
    for name, rewrite in list((RIGHT | WRONG).items())[:: 8 if bench.quick else 1]:
        for type in ("f32", "f64"):
            inputs = [argument(type) for _ in range(3)]
            pairs.append(Pair(f"{name}_{type}", inputs, *rewrite(*inputs), right=name in RIGHT))
    path = bench.write("floats", pairs)
    ours, peer = bench.foldproof("check", path), bench.run_peer(path)
    yield Row(f"{len(pairs)} float pairs, half of them right", score(pairs, ours), peer=score(pairs, peer))
