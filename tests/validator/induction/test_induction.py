"""Loop transformations are proved for every trip count, and their wrong twins are not."""

import pytest
from support import check, check_pass, function, opt

from foldproof.validator.induction.proof import Induction
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import Pair
from foldproof.validator.solvers.ladder import Budget

CONSTANTS = "\n".join(f"%c{value} = arith.constant {value} : i16" for value in (0, 1, 2, 3, 4, 100))


def f(body, result="%r", type="i16"):
    head = f"func.func private @g(i16) -> i16\nfunc.func @f(%n: i16, %x: i16, %c: i1, %t: tensor<4xi16>) -> {type}"
    return f"{head} {{\n{CONSTANTS}\n{body}\nreturn {result} : {type}\n}}"


def loop(body, name="%r", start="%x", lower="%c0", upper="%n", step="%c1", type="i16"):
    head = f"{name} = scf.for %i = {lower} to {upper} step {step} iter_args(%s = {start}) -> {type} : i16"
    return f"{head} {{\n{body}\nscf.yield %next : {type}\n}}\n"


def by_induction(source, target):
    pair = Pair(function(source), function(target), Options(timeout=60), 64, Budget(float("inf")))
    proof = Induction()(pair)
    return proof is not None and proof[0].verdict == "proved"


def mix(result, value, counter):
    return f"{result}_ = arith.muli {value}, %c3 : i16\n{result} = arith.xori {result}_, {counter} : i16\n"


MIX = mix("%next", "%s", "%i")
CALL = "%next = func.call @g(%s) : (i16) -> i16"
WHILE = """%w:2 = scf.while (%i = %c0, %s = %x) : (i16, i16) -> (i16, i16) {
  %more = arith.cmpi slt, %i, %n : i16
  scf.condition(%more) %s, %i : i16, i16
} do { ^bb0(%s: i16, %i: i16):
  BODY
  %j = arith.addi %i, %c1 : i16
  scf.yield %j, %next : i16, i16
}
%r = arith.addi %w#0, %c0 : i16""".replace("BODY", MIX)
POSITIVE = "%runs = arith.cmpi sgt, %n, %c0 : i16\n"
SPLIT = "%m = arith.maxsi %n, %c0 : i16\n%left = arith.remui %m, %c2 : i16\n%split = arith.subi %m, %left : i16\n"
TWICE = mix("%half", "%s", "%i") + "%j = arith.addi %i, %c1 : i16\n" + mix("%next", "%half", "%j")
DIVIDE = "%q = arith.divui %c100, %x : i16\n"
ADD_Q = "%next = arith.addi %s, %q : i16"
FIRST = "%k = arith.constant 0 : index\n"


def branches(condition, then, otherwise):
    return f"%r = scf.if {condition} -> i16 {{\n{then} : i16\n}} else {{\n{otherwise} : i16\n}}"


# Each has a source, a target, and a change that makes the target wrong.
PAIRS = {
    "for to while": (loop(MIX), WHILE, ("slt", "sle")),
    "while to for": (WHILE, loop(MIX), ("%c0 to", "%c1 to")),
    "calls": (loop(CALL), loop("%t2 = arith.addi %s, %c0 : i16\n" + CALL.replace("%s", "%t2")), ("%s, %c0", "%s, %i")),
    "dead loop": (loop(MIX, "%dead") + loop(CALL), loop(CALL), ("to %n", "to %x")),
    "constant argument": (loop("%next = arith.muli %s, %c1 : i16"), "%r = arith.addi %x, %c0 : i16", ("%c0", "%c1")),
    "closed form": (
        loop("%next = arith.addi %s, %c3 : i16"),
        "%m = arith.maxsi %n, %c0 : i16\n%p = arith.muli %m, %c3 : i16\n%r = arith.addi %x, %p : i16",
        ("maxsi", "maxui"),
    ),
    "last value": (
        loop("%next = arith.addi %i, %c1 : i16"),
        POSITIVE + "%r = arith.select %runs, %n, %x : i16",
        ("sgt", "sge"),
    ),
    "dropped flag": (
        loop("%next = arith.addi %s, %i overflow<nsw> : i16"),
        loop("%next = arith.addi %s, %i : i16"),
        ("%i :", "%i overflow<nuw> :"),
    ),
    "shifted range": (
        loop("%j = arith.addi %i, %c4 : i16\n" + mix("%next", "%s", "%j"), upper="%c100"),
        "%u = arith.addi %c100, %c4 : i16\n" + loop(MIX, lower="%c4", upper="%u"),
        ("%c100, %c4", "%c100, %c3"),
    ),
    "hoisted from a loop that runs": (
        "%u = arith.maxsi %n, %c1 : i16\n" + loop(DIVIDE + ADD_Q, upper="%u"),
        "%u = arith.maxsi %n, %c1 : i16\n" + DIVIDE + loop(ADD_Q, upper="%u"),
        ("%q = ", "%bad = arith.divui %x, %n : i16\n%q = "),
    ),
    "guarded and hoisted": (
        loop(DIVIDE + ADD_Q),
        POSITIVE + branches("%runs", DIVIDE + loop(ADD_Q, "%l") + "scf.yield %l", "scf.yield %x"),
        ("sgt", "sge"),
    ),
    "unswitched": (
        "%p = arith.cmpi ult, %n, %c2 : i16\n"
        + loop(branches("%p", CALL.replace("%next", "%a") + "\nscf.yield %a", "scf.yield %i").replace("%r", "%next")),
        "%p = arith.cmpi ult, %n, %c2 : i16\n"
        + branches(
            "%p", loop(CALL, "%a") + "scf.yield %a", loop("%next = arith.ori %i, %i : i16", "%b") + "scf.yield %b"
        ),
        ("ori %i, %i", "ori %i, %s"),
    ),
    "first trip peeled": (
        "%u = arith.maxsi %n, %c1 : i16\n" + loop(MIX, upper="%u"),
        "%u = arith.maxsi %n, %c1 : i16\n" + mix("%first", "%x", "%c0") + loop(MIX, "%r", "%first", "%c1", "%u"),
        ("%first_, %c0", "%first_, %c1"),
    ),
    "unrolled with a remainder": (
        loop(MIX),
        SPLIT + loop(TWICE, "%main", upper="%split", step="%c2") + loop(MIX, start="%main", lower="%split"),
        ("%half_, %i", "%half_, %c0"),
    ),
    "range of a carried value": (
        loop("%a = arith.addi %s, %c1 : i16\n%next = arith.minsi %a, %c100 : i16", "%l", "%c0")
        + "%r = arith.maxsi %l, %c0 : i16",
        loop("%a = arith.addi %s, %c1 : i16\n%next = arith.minui %a, %c100 : i16", start="%c0"),
        ("%a, %c100", "%a, %c4"),
    ),
    "element kept in a scalar": (
        FIRST
        + loop(
            "%e = tensor.extract %s[%k] : tensor<4xi16>\n"
            + mix("%v", "%e", "%i")
            + "%next = tensor.insert %v into %s[%k] : tensor<4xi16>",
            start="%t",
            type="tensor<4xi16>",
        ),
        FIRST
        + "%e = tensor.extract %t[%k] : tensor<4xi16>\n"
        + loop(MIX, "%v", "%e")
        + "%r = tensor.insert %v into %t[%k] : tensor<4xi16>",
        ("%s = %e", "%s = %x"),
    ),
}


@pytest.mark.parametrize(("source", "target", "change"), PAIRS.values(), ids=PAIRS)
def test_proved_and_its_twin_refuted(source, target, change):
    type = "tensor<4xi16>" if "tensor.insert" in source else "i16"
    assert change[0] in target
    source, target, wrong = (f(body, type=type) for body in (source, target, target.replace(*change)))
    assert by_induction(source, target)
    assert not by_induction(source, wrong)
    assert check(source, wrong, explain=False).verdict == "refuted"


def late(trip):
    skip = f"%late = arith.constant {trip} : i16\n%skip = arith.cmpi eq, %i, %late : i16\n"
    return f(
        skip.split("\n")[0]
        + loop(skip.split("\n")[1] + mix("%v", "%s", "%i") + "%next = arith.select %skip, %s, %v : i16")
    )


def test_a_fault_on_a_late_trip_is_found_or_bounded():
    found = check(f(loop(MIX)), late(300))
    assert found.verdict == "refuted" and int(found.counterexample.inputs["%n"]) > 300
    missed = check(f(loop(MIX)), late(30000))
    assert missed.verdict == "bounded" and missed.bounds["trips"] >= 2


def test_the_target_must_end_when_the_source_does():
    counts_to_n = WHILE.replace("slt", "ne").replace("%j = arith.addi %i, %c1", "%j = arith.addi %i, %c2")
    returns, may_spin = f("", "%x"), f(counts_to_n, "%x")
    assert by_induction(may_spin, returns)
    assert not by_induction(returns, may_spin)


def test_a_wrong_guess_does_not_hide_behind_the_undefined_behaviour_that_it_implies():
    divides = "%q = arith.divui %c100, %s : i16\n%next = arith.ori %s, %q : i16"
    assert not by_induction(f(loop(divides, start="%c1")), f(loop("%next = arith.ori %s, %s : i16", start="%c0")))


def passes(value):
    return loop(CALL.replace("%s", value))


def test_a_choice_made_before_a_loop_cannot_follow_its_trips():
    frozen = "%u = ub.poison : i16\n%k = llvm.freeze %u : i16\n"
    assert by_induction(f(loop(frozen + CALL.replace("%s", "%k"))), f(passes("%i")))
    assert by_induction(f(frozen + passes("%k")), f(passes("%c4")))
    assert not by_induction(f(frozen + passes("%k")), f(passes("%i")))


KERNEL = """func.func @f(%a: memref<?x?xf32>, %b: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 1000 {
      %square = arith.mulf %x, %x : f32
      %u = affine.load %a[%i, %j] : memref<?x?xf32>
      %v = affine.load %b[%j] : memref<?xf32>
      %w = math.fma %u, %square, %v : f32
      affine.store %w, %b[%j] : memref<?xf32>
    }
  }
  return
}"""


@pytest.mark.parametrize(
    "flags",
    [
        "--loop-invariant-code-motion",
        "--lower-affine",
        "--lower-affine --scf-for-to-while",
        "--lower-affine --convert-scf-to-cf",
        "--pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=3}))",
    ],
)
def test_passes_on_loops_over_memory_that_may_overlap(flags):
    result = check_pass(KERNEL, *flags.split())
    assert result.verdict == "proved", result.reason


def test_lowered_loops_are_still_counted():
    source = """func.func @f(%a: memref<300x200xi32>, %b: memref<300x200xi32>) {
      linalg.add ins(%a, %a : memref<300x200xi32>, memref<300x200xi32>) outs(%b : memref<300x200xi32>)
      return
    }"""
    lowered = opt(source, "--convert-linalg-to-loops", "--convert-scf-to-cf")
    assert check(source, lowered, aliased_inputs=False).verdict == "proved"
    assert "value = 200 : index" in lowered
    short = lowered.replace("value = 200 : index", "value = 199 : index")
    assert check(source, short, aliased_inputs=False).verdict == "refuted"


def test_loops_in_a_row_whose_tests_start_out_constant():
    counts = WHILE.replace("%i, %n", "%i, %c100")
    again = counts.replace("%w", "%v").replace("%s = %x", "%s = %r").replace("%r = arith", "%z = arith")
    source = loop(MIX, "%r", upper="%c100") + loop(MIX, "%z", "%r", upper="%c100")
    assert by_induction(f(source, "%z"), f(f"{counts}\n{again}", "%z"))


def test_a_source_that_always_runs_out_of_bounds_is_vacuous():
    too_long = KERNEL.replace("memref<?xf32>", "memref<999xf32>").replace("to %n", "to 2")
    assert check_pass(too_long, "--loop-invariant-code-motion").verdict == "vacuous"
    assert check_pass(too_long.replace("999", "1000"), "--loop-invariant-code-motion").verdict == "proved"
