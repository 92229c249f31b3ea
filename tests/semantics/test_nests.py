"""Loop nests as index functions."""

import random
import time

import pytest
from support import check, check_pass, function

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.values import Shaped, indices
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import Pair
from foldproof.validator.solvers.ladder import Budget
from foldproof.validator.summaries import summarized

PLACES = ["%i", "%j", "%i", "%j", "%i + 1", "%j * 2", "%i + %j", "4 - %i", "0", "2", "%i * 2 + 1", "%j floordiv 2"]


def random_nest(rng):
    names = iter(range(1000))

    def access(places):
        return f"%{rng.choice('ab')}[{rng.choice(places)}, {rng.choice(places)}] : memref<8x8xi8>"

    def statement(places, carried):
        x, y, z, w = (f"%v{next(names)}" for _ in range(4))
        target = access(places)
        return (
            f"""
          {x} = affine.load {target if rng.random() < 0.5 else access(places)}
          {y} = affine.load {access(places)}
          {z} = arith.{rng.choice(["addi", "muli", "xori"])} {x}, {y} : i8
          {w} = arith.subi {z}, {carried if rng.random() < 0.2 else "%x"} : i8
          affine.store {w}, {target}""",
            y,
        )

    outer_places = [place for place in PLACES if "j" not in place]
    before = statement(outer_places, "%s")[0] if rng.random() < 0.3 else ""
    inner, last = statement(PLACES, "%u")
    inner += statement(PLACES, "%u")[0] if rng.random() < 0.3 else ""
    return f"""
      func.func @f(%a: memref<8x8xi8>, %b: memref<8x8xi8>, %x: i8) -> i8 {{
        %r = affine.for %i = {rng.choice([0, 1])} to {rng.choice([3, 4])} iter_args(%s = %x) -> i8 {{ {before}
          %t = affine.for %j = 0 to {rng.choice([2, 4])} step {rng.choice([1, 1, 2])} iter_args(%u = %s) -> i8 {{
            {inner}
            %next = arith.addi %u, {last if rng.random() < 0.3 else "%x"} : i8
            affine.yield %next : i8
          }}
          affine.yield %t : i8
        }}
        return %r : i8
      }}"""


def elements(outcome):
    values = [seen.value for seen in outcome.seen]
    return [x for v in values for x in ([v.at(i) for i in indices(v.shape)] if isinstance(v, Shaped) else [v])]


def compare_with_a_run(seed):
    """Whether the nest has a summary. If so, it must give what a concrete run gives."""
    rng = random.Random(seed)
    f = function(text := random_nest(rng))
    pair = Pair(f, f, Options(aliased_inputs=False), 32, Budget(time.monotonic() + 60))
    try:
        execution = summarized(pair)
    except OutOfBudget:
        return False
    if execution is None:
        return False
    cells = [(i, j) for i in range(8) for j in range(8)]
    model = t.Model({f"arg{n}": t.Table({cell: rng.randrange(256) for cell in cells}, 5) for n in range(3)})
    model.tables["arg0?"] = t.Table({rng.choice(cells): 1})
    claimed, actual = elements(execution.source), elements(pair.execute(model).source)
    values = model.values([term for scalar in claimed for term in (scalar.bits, scalar.poison)])
    for bits, poison, scalar in zip(values[::2], values[1::2], actual, strict=True):
        assert poison == scalar.poison.value and (poison or bits == scalar.bits.value), text
    return True


def test_summaries_agree_with_concrete_runs():
    assert sum(compare_with_a_run(seed) for seed in range(30)) >= 10


def transposing(rows="2048", place="%j, %i"):
    return f"""
      func.func @f(%a: memref<2048x2048xf32>, %b: memref<2048x2048xf32>) {{
        affine.for %i = 0 to {rows} {{
          affine.for %j = 0 to 2048 {{
            %x = affine.load %a[%i, %j] : memref<2048x2048xf32>
            %y = arith.mulf %x, %x : f32
            affine.store %y, %b[{place}] : memref<2048x2048xf32>
          }}
        }}
        return
      }}"""


@pytest.mark.parametrize(
    "flags", ["--affine-loop-tile=tile-size=48", "--pass-pipeline=any(func.func(affine-loop-unroll))"]
)
def test_a_large_nest_is_proved_through(flags):
    assert check_pass(transposing(), flags, aliased_inputs=False).verdict == "proved"


@pytest.mark.parametrize("wrong", [transposing(rows="2047"), transposing(place="%i, %j")])
def test_a_wrong_large_nest_is_refuted(wrong):
    assert check(transposing(), wrong, aliased_inputs=False).verdict == "refuted"


@pytest.mark.parametrize("sizes", ["?x?", "256x256"])
def test_matmul_is_its_loops(sizes):
    type = f"memref<{sizes}xf32>"
    source = f"""
      func.func @f(%a: {type}, %b: {type}, %c: {type}) {{
        linalg.matmul ins(%a, %b : {type}, {type}) outs(%c : {type})
        return
      }}"""
    assert check_pass(source, "--convert-linalg-to-loops", aliased_inputs=False).verdict == "proved"


def test_a_recurrence_is_not_taken_for_a_parallel_loop():
    def shifting(source):
        return f"""
          func.func @f(%a: memref<100xi32>) {{
            %old = memref.alloc() : memref<100xi32>
            memref.copy %a, %old : memref<100xi32> to memref<100xi32>
            affine.for %i = 1 to 100 {{
              %x = affine.load {source}[%i - 1] : memref<100xi32>
              affine.store %x, %a[%i] : memref<100xi32>
            }}
            return
          }}"""

    assert check(shifting("%a"), shifting("%old")).verdict == "refuted"


def test_a_fault_that_equal_elements_hide_is_refuted():
    def steps(trips):
        return f"""
          func.func @f(%a: memref<20000xf32>) -> f32 {{
            %zero = arith.constant 0.0 : f32
            %r = affine.for %i = 1 to {trips} iter_args(%sum = %zero) -> f32 {{
              %x = affine.load %a[%i] : memref<20000xf32>
              %y = affine.load %a[%i - 1] : memref<20000xf32>
              %d = arith.subf %x, %y : f32
              %next = arith.addf %sum, %d : f32
              affine.yield %next : f32
            }}
            return %r : f32
          }}"""

    assert check(steps(3000), steps(2990)).verdict == "refuted"
