"""Parallel loops: races on memory, elements written twice, and reductions."""

import pytest
from support import check, check_pass, run


def over_memory(loop, read, written):
    return f"""func.func @f(%m: memref<100xi8>) {{
      {loop} {{
        %v = affine.load %m[{read}] : memref<100xi8>
        %w = arith.addi %v, %v : i8
        affine.store %w, %m[{written}] : memref<100xi8>
      }}
      return
    }}"""


SEQUENTIAL, PARALLEL = "affine.for %i = 0 to 9", "affine.parallel (%i) = (0) to (9)"


@pytest.mark.parametrize(("read", "written"), [("%i", "%i"), ("%i + 9", "%i"), ("%i * 2 + 1", "%i * 2")])
def test_independent_trips_may_run_in_parallel(read, written):
    assert check(over_memory(SEQUENTIAL, read, written), over_memory(PARALLEL, read, written)).verdict == "proved"


@pytest.mark.parametrize(("read", "written"), [("%i + 1", "%i"), ("%i", "%i + 8"), ("%i + 10", "0")])
def test_a_race_is_undefined(read, written):
    sequential, parallel = (over_memory(loop, read, written) for loop in (SEQUENTIAL, PARALLEL))
    result = check(sequential, parallel)
    assert result.verdict == "refuted" and "race" in result.reason
    assert check(parallel, sequential).verdict == "vacuous"


def test_a_race_through_indices_in_memory_is_never_proved_away():
    sequential = """func.func @f(%m: memref<?xi8>, %places: memref<?xindex>, %n: index, %x: i8) {
      affine.for %i = 0 to %n {
        %place = memref.load %places[%i] : memref<?xindex>
        memref.store %x, %m[%place] : memref<?xi8>
      }
      return
    }"""
    parallel = sequential.replace("affine.for %i = 0 to %n", "affine.parallel (%i) = (0) to (symbol(%n))")
    assert check(sequential, parallel, timeout=2).verdict in ("refuted", "unknown")


def test_atomics_do_not_race():
    source = """func.func @f(%m: memref<i8>, %x: i8) {
      scf.forall (%i) in (3) { %old = memref.atomic_rmw addi %x, %m[] : (i8, memref<i8>) -> i8 }
      return
    }"""
    assert list(run(source, 1, 2).memory.values()) == ["7"]


def test_an_element_that_two_iterations_write_is_poison():
    source = """func.func @f(%t: tensor<5xi8>, %piece: tensor<2xi8>, %step: index) -> tensor<5xi8> {
      %r = scf.forall (%i) in (2) shared_outs(%out = %t) -> tensor<5xi8> {
        %at = arith.muli %i, %step : index
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %piece into %out[%at] [2] [1] : tensor<2xi8> into tensor<5xi8>
        }
      }
      return %r : tensor<5xi8>
    }"""
    assert run(source, "[0, 0, 0, 0, 0]", "[1, 2]", 2).values == ["[1, 2, 1, 2, 0]"]
    assert run(source, "[0, 0, 0, 0, 0]", "[1, 2]", 1).values == ["[1, poison, 2, 0, 0]"]


def test_a_float_reduction_may_be_given_an_order_but_not_lose_it():
    source = """func.func @f(%m: memref<?xf32>, %n: index) -> f32 {
      %r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
        %v = affine.load %m[%i] : memref<?xf32>
        affine.yield %v : f32
      }
      return %r : f32
    }"""
    ordered = """func.func @f(%m: memref<?xf32>, %n: index) -> f32 {
      %zero = arith.constant 0.0 : f32
      %r = affine.for %i = 0 to %n iter_args(%sum = %zero) -> f32 {
        %v = affine.load %m[%i] : memref<?xf32>
        %next = arith.addf %sum, %v : f32
        affine.yield %next : f32
      }
      return %r : f32
    }"""
    assert check_pass(source, "--lower-affine").verdict == "proved"
    assert check(source, ordered).verdict == "proved"
    assert check(ordered, source, timeout=2).verdict == "unknown"


def with_effect(loop, written, effect):
    return "func.func private @g(i8)\n" + over_memory(loop, "%i", written).replace("%w =", f"{effect}\n%w =")


def test_prints_do_not_hide_races():
    def verdict(written):
        return check(*(with_effect(loop, written, "vector.print %v : i8") for loop in (SEQUENTIAL, PARALLEL))).verdict

    assert (verdict("%i"), verdict("0")) == ("proved", "refuted")


def test_a_loop_that_cannot_be_probed_is_trusted_only_as_it_was():
    call = "func.call @g(%v) : (i8) -> ()"
    sequential, parallel = (with_effect(loop, "%i", call) for loop in (SEQUENTIAL, PARALLEL))
    unrelated = over_memory(PARALLEL, "%i", "%i").replace("@f", "@other")
    assert check(sequential + unrelated, parallel).verdict == "unsupported"
    result = check(parallel, parallel)
    assert result.verdict == "proved" and any("races" in text for text in result.assumptions)
    changed = parallel.replace("%w =", "%unused = arith.muli %v, %v : i8\n%w =")
    assert check(parallel, changed).bounds == {"races": 0}
    assert "race" in run(with_effect(PARALLEL, "0", call), [1] * 100).ub
