"""Reductions that were tiled, split, padded or reordered, each with a twin that is wrong."""

import random
import time

import pytest
from support import check, check_pass, opt

from foldproof.semantics import terms as t
from foldproof.semantics.terms.fold import fold
from foldproof.validator.reductions.proving import Prover
from foldproof.validator.solvers.ladder import Budget

K, J, S, R = (t.symbol(name, 16) for name in "ijsr")
COMBINERS = {"horner": lambda s, x: s * 3 + x, "add": lambda s, x: s + x, "max": t.smax, "sub": lambda s, x: x - s}


def nest(first, combine, offset, outer, inner, weights):
    element = t.symbol("a", 16, (K * weights[0] + J * weights[1] + offset,))
    (row,) = fold(t.const(inner, 16), J, [R], [S], [combine(R, element)])
    return fold(t.const(outer, 16), K, [S], [first], [row])[0]


@pytest.mark.parametrize("name", COMBINERS)
def test_rearrangements_are_proved_only_when_they_take_the_same_steps(name):
    """Twelve elements, as one or two nests that may skip, repeat or reorder some."""
    rng, combine, proofs = random.Random(name), COMBINERS[name], 0
    whole = nest(t.symbol("first", 16), combine, 0, 1, 12, (0, 1))
    for _ in range(25):
        pieces, taken = t.symbol("first", 16), []
        for start, outer, inner in rng.choice([[(0, 3, 4)], [(0, 2, 2), (4, 4, 2)], [(6, 2, 3), (0, 3, 2)]]):
            weights = rng.choice([(inner, 1), (inner, 1), (1, outer), (inner - 1, 1)])
            offset, rows = start + (rng.random() < 0.1), outer + rng.choice([0] * 10 + [-1, 1])
            pieces = nest(pieces, combine, offset, rows, inner, weights)
            taken += [offset + i * weights[0] + j * weights[1] for i in range(rows) for j in range(inner)]
        if Prover(Budget(time.monotonic() + 30)).decide(t.ne(whole, pieces)).status == "unsat":
            assert (sorted(taken) if name in ("add", "max") else taken) == list(range(12))
            proofs += 1
        else:
            assert taken != list(range(12))
    assert proofs


def transformed(text, script):
    return opt(
        text
        + f"""module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
            %op = transform.structured.match interface{{LinalgOp}} attributes {{it}} in %root
              : (!transform.any_op) -> !transform.any_op
            {script.replace("ANY", "!transform.any_op")}
            transform.yield
          }}
        }}""".replace("{it}", "{test.it}"),
        "--transform-interpreter",
        "--test-transform-dialect-erase-schedule",
    )


def matmul(m, k, n, element="f32", *, fill=False):
    a, b, c = (f"tensor<{rows}x{columns}x{element}>" for rows, columns in ((m, k), (k, n), (m, n)))
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %zero = arith.constant {"0.0" if element == "f32" else "0"} : {element}
      %z = linalg.fill ins(%zero : {element}) outs(%c : {c}) -> {c}
      %r = linalg.matmul {{test.it}} ins(%a, %b : {a}, {b}) outs({"%z" if fill else "%c"} : {c}) -> {c}
      return %r : {c}
    }}"""


SPLIT = "%0:4 = transform.structured.split_reduction %op {split_factor = 4} : (ANY) -> (ANY, ANY, ANY, ANY)"
PACK = "%0 = transform.structured.pack %op packed_sizes = [0, 0, 48] : (ANY) -> ANY"
TILE = "%0:2 = transform.structured.tile_using_for %op tile_sizes [0, 0, 8] : (ANY) -> (ANY, ANY)"


@pytest.mark.parametrize("script", [SPLIT, PACK], ids=["split", "pad"])
def test_added_zeros_are_harmless_unless_the_sum_may_be_minus_zero(script):
    for source in (matmul(99, 1024, 99, "i32"), matmul(99, 1024, 99, fill=True)):
        assert check(source, transformed(source, script), index_width=32).verdict == "proved"
    source = matmul(99, 1024, 99)
    found = check(source, transformed(source, script), index_width=32).counterexample
    assert "-0.0" in found.source[0]
    assert "-0.0" not in found.target[0]


def test_regrouping_floats_is_listed_as_an_assumption():
    source = matmul(99, 1024, 99, fill=True)
    assert any("regrouped" in text for text in check(source, transformed(source, SPLIT), index_width=32).assumptions)


def test_a_tiled_reduction_is_proved_at_every_size():
    source = matmul("?", "?", "?", "i32")
    target = transformed(source, TILE)
    assert check(source, target, index_width=32).verdict == "proved"
    assert check(source, target.replace("s0, 8)", "s0, 7)"), index_width=32).verdict == "refuted"


def generic_sum(order, body):
    return f"""func.func @f(%a: tensor<40x50xf32>, %o: tensor<f32>) -> tensor<f32> {{
      %r = linalg.generic {{indexing_maps = [affine_map<({order}) -> (i, j)>, affine_map<({order}) -> ()>],
          iterator_types = ["reduction", "reduction"]}} ins(%a : tensor<40x50xf32>) outs(%o : tensor<f32>) {{
        ^bb0(%x: f32, %s: f32):
          %t = arith.{body} : f32
          linalg.yield %t : f32
      }} -> tensor<f32>
      return %r : tensor<f32>
    }}"""


def loop_sum(order):
    sizes = {"i": "%c40", "j": "%c50"}
    outer, inner = order.split(", ")
    return f"""func.func @f(%a: tensor<40x50xf32>, %o: tensor<f32>) -> tensor<f32> {{
      {"".join(f"%c{n} = arith.constant {n} : index " for n in (0, 1, 40, 50))}
      %first = tensor.extract %o[] : tensor<f32>
      %all = scf.for %{outer} = %c0 to {sizes[outer]} step %c1 iter_args(%p = %first) -> f32 {{
        %row = scf.for %{inner} = %c0 to {sizes[inner]} step %c1 iter_args(%s = %p) -> f32 {{
          %x = tensor.extract %a[%i, %j] : tensor<40x50xf32>
          %t = arith.addf %s, %x : f32
          scf.yield %t : f32
        }}
        scf.yield %row : f32
      }}
      %r = tensor.from_elements %all : tensor<f32>
      return %r : tensor<f32>
    }}"""


def test_only_a_source_in_no_fixed_order_may_be_reordered():
    unordered = generic_sum("i, j", "addf %s, %x")
    assert check(unordered, generic_sum("j, i", "addf %s, %x"), index_width=32).verdict == "proved"
    assert check(unordered, loop_sum("j, i"), index_width=32).verdict == "proved"
    assert check(loop_sum("i, j"), unordered, index_width=32, timeout=1).verdict != "proved"
    assert check(loop_sum("i, j"), loop_sum("j, i"), index_width=32, timeout=1).verdict != "proved"


def test_a_combiner_that_is_not_associative_may_not_be_reordered():
    pair = (generic_sum(order, "subf %x, %s") for order in ("i, j", "j, i"))
    assert check(*pair, index_width=32, timeout=2).verdict != "proved"


def layers(rows):
    type = "tensor<256x1024xf32>"
    weights = f"%w = arith.constant dense<1.3> : tensor<1024x1024xf32> %o = arith.constant dense<0.1> : {type}"
    maps = ", ".join(f"affine_map<(m, n, k) -> ({part})>" for part in (f"{rows}, k", "k, n", "m, n"))
    steps = "".join(
        f"""%x{n + 1} = linalg.generic {{indexing_maps = [{maps}],
            iterator_types = ["parallel", "parallel", "reduction"]}}
            ins(%x{n}, %w : {type}, tensor<1024x1024xf32>) outs(%o : {type}) {{
          ^bb0(%a: f32, %b: f32, %s: f32):
            %zero = arith.constant 0.0 : f32
            %positive = arith.cmpf ugt, %a, %zero : f32
            %relu = arith.select %positive, %a, %zero : f32
            %p = arith.mulf %relu, %b : f32
            %t = arith.addf %s, %p : f32
            linalg.yield %t : f32
        }} -> {type}\n"""
        for n in range(3)
    )
    return f"func.func @f(%x0: {type}) -> {type} {{ {weights}\n{steps} return %x3 : {type} }}"


def test_layers_that_always_round_are_told_apart_by_poison():
    assert check_pass(layers("m"), "--canonicalize").verdict == "proved"
    assert check(layers("m"), layers("255 - m")).counterexample.kind == "poison"


def test_the_greatest_of_both_zeros_is_either():
    def greatest(op):
        return f"""func.func @f(%a: tensor<?xf32>, %o: tensor<f32>) -> tensor<f32> {{
          %r = linalg.reduce {{ arith.{op} }} ins(%a : tensor<?xf32>) outs(%o : tensor<f32>) dimensions = [0]
          return %r : tensor<f32>
        }}"""

    def of_zeros(op, elements):
        inputs = f"%a = arith.constant dense<{elements}> : tensor<9xf32> %o = arith.constant dense<-1.0> : tensor<f32>"
        return (
            greatest(op)
            .replace("%a: tensor<?xf32>, %o: tensor<f32>", "")
            .replace("?", "9")
            .replace("%r =", f"{inputs} %r =")
        )

    minus_zero = (
        "func.func @f() -> tensor<f32> { %r = arith.constant dense<-0.0> : tensor<f32> return %r : tensor<f32> }"
    )
    assert check_pass(greatest("maxnumf"), "--linalg-generalize-named-ops").verdict == "proved"
    assert check(of_zeros("maxnumf", [0.0] * 8 + [-0.0]), minus_zero).verdict == "proved"
    assert check(of_zeros("maxnumf", [0.0] * 8 + [-2.0]), minus_zero).verdict == "refuted"
    assert check(of_zeros("maximumf", [0.0] * 8 + [-0.0]), minus_zero).verdict == "refuted"


@pytest.mark.parametrize(
    ("type", "flagged"), [("i8", "addi %s, %x overflow<nsw>"), ("f32", "addf %s, %x fastmath<nnan>")]
)
def test_a_flag_on_the_combiner_may_be_dropped_but_not_added(type, flagged):
    bodies = (flagged, flagged.rpartition(" ")[0])
    strong, weak = (generic_sum("i, j", body).replace("40x50", "?x?").replace("f32", type) for body in bodies)
    assert check(strong, weak, index_width=32).verdict == "proved"
    assert check(weak, strong, index_width=32).counterexample.kind == "poison"


def test_the_rounding_of_constants_is_no_counterexample():
    rows = [[1e9, 1.0, -1e9, 0.0, 0.0, 0.0]] * 2

    def returning(body):
        return f"func.func @f() -> tensor<2xf32> {{ {body} return %r : tensor<2xf32> }}"

    source = returning(f"""%a = arith.constant dense<{rows}> : tensor<2x6xf32>
      %o = arith.constant dense<0.0> : tensor<2xf32>
      %r = linalg.reduce {{ arith.addf }} ins(%a : tensor<2x6xf32>) outs(%o : tensor<2xf32>) dimensions = [1]""")
    assert check(source, returning("%r = arith.constant dense<1.0> : tensor<2xf32>")).verdict == "unknown"


def test_a_long_sum_that_is_spelled_out_matches_its_fold():
    source = matmul(2, 7, 1, "i8")
    target = transformed(source, TILE.replace("0, 0, 8", "0, 0, 3"))
    assert check(source, target, index_width=32).verdict == "proved"
