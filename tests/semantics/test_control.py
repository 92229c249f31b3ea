"""Branches, calls, asserts and affine expressions: verdicts, each with a wrong twin."""

import pytest
from support import check, check_pass, run

from foldproof.semantics.errors import Unsupported


def f(signature, body, *others):
    return "\n".join([*others, f"func.func @f{signature} {{\n{body}\n}}"])


def verdict(source, target, **options):
    result = check(source, target, **options)
    return result.counterexample.kind if result.counterexample else result.verdict


PICK = "(%c: i1, %x: i8, %y: i8) -> i8"
SELECT = f(PICK, "%r = arith.select %c, %x, %y : i8\nreturn %r : i8")
BRANCHES = {
    "scf.if": "%r = scf.if %c -> i8 { scf.yield %x : i8 } else { scf.yield %y : i8 }\nreturn %r : i8",
    "cond_br": "cf.cond_br %c, ^a(%x : i8), ^a(%y : i8)\n^a(%r: i8): return %r : i8",
    "two returns": "cf.cond_br %c, ^a, ^b\n^a: return %x : i8\n^b: return %y : i8",
    "switch": "%s = arith.extui %c : i1 to i8\ncf.switch %s : i8, [default: ^a(%y : i8), 1: ^a(%x : i8)]\n"
    "^a(%r: i8): return %r : i8",
    "index_switch": "%s = arith.index_castui %c : i1 to index\n"
    "%r = scf.index_switch %s -> i8 case 1 { scf.yield %x : i8 } default { scf.yield %y : i8 }\nreturn %r : i8",
}


@pytest.mark.parametrize("body", BRANCHES.values(), ids=BRANCHES)
def test_a_branch_is_a_select_that_is_undefined_on_poison(body):
    assert verdict(f(PICK, body), SELECT) == "proved"
    assert verdict(SELECT, f(PICK, body)) == "ub"
    assert verdict(SELECT, f(PICK, body), poison_inputs=False) == "proved"
    assert verdict(f(PICK, body), SELECT.replace("%x, %y :", "%y, %x :")) in ("value", "poison")


def test_a_counterexample_shows_the_path_taken():
    source = f(PICK, BRANCHES["two returns"])
    result = check(source, source.replace("^b: return %y", "^b: return %x"))
    assert "goes to ^b" in [step.note for step in result.counterexample.target_trace]


def test_a_loop_with_two_entries_is_unsupported():
    source = f(PICK, "cf.cond_br %c, ^a, ^b\n^a: cf.br ^b\n^b: cf.cond_br %c, ^a, ^end\n^end: return %x : i8")
    assert "more than one entry" in check(source, SELECT).reason


NESTED_EXIT = f(
    "(%n: i8) -> i8",
    """%zero = arith.constant 0 : i8
    %one = arith.constant 1 : i8
    cf.br ^outer(%zero : i8)
    ^outer(%i: i8):
    cf.br ^inner(%zero : i8)
    ^inner(%j: i8):
    %product = arith.muli %i, %j : i8
    %found = arith.cmpi sge, %product, %n : i8
    cf.cond_br %found, ^end, ^next
    ^next:
    %k = arith.addi %j, %one : i8
    %h = arith.addi %i, %one : i8
    %more = arith.cmpi slt, %j, %i : i8
    cf.cond_br %more, ^inner(%k : i8), ^outer(%h : i8)
    ^end:
    return %product : i8""",
)


def test_a_value_leaves_two_loops_at_once():
    assert [run(NESTED_EXIT, n).values for n in (0, 5, 13)] == [["0"], ["6"], ["16"]]
    assert verdict(NESTED_EXIT, NESTED_EXIT.replace("%i, %j :", "%j, %i :")) == "proved"
    assert verdict(NESTED_EXIT, NESTED_EXIT.replace("return %product", "return %n")) == "value"


@pytest.mark.parametrize(
    ("kind", "lower", "upper", "step", "outcome"),
    [
        ("", 0, 10, 3, "4"),
        ("", 5, -5, 1, "0"),
        ("unsigned", 5, -6, 5, "49"),
        ("", 0, 0, 0, "not positive"),
        ("", 0, 10, -1, "not positive"),
        ("", 100, 127, 100, "overflows"),
        ("unsigned", 100, -1, 100, "overflows"),
        ("", "poison", 0, 1, "poison"),
    ],
)
def test_trips_of_a_counted_loop(kind, lower, upper, step, outcome):
    source = f(
        "(%l: i8, %u: i8, %s: i8) -> i8",
        f"""%zero = arith.constant 0 : i8
        %one = arith.constant 1 : i8
        %r = scf.for {kind} %i = %l to %u step %s iter_args(%n = %zero) -> i8 : i8 {{
          %m = arith.addi %n, %one : i8
          scf.yield %m : i8
        }}
        return %r : i8""",
    )
    evaluation = run(source, lower, upper, step)
    assert evaluation.values == [outcome] if outcome.isdigit() else outcome in evaluation.ub


def test_an_endless_loop_with_no_effects_is_undefined():
    spins = f("(%c: i1)", "cf.br ^a\n^a: cf.cond_br %c, ^a, ^b\n^b: return")
    returns = f("(%c: i1)", "return")
    assert "never ends" in run(spins, "true").ub
    assert verdict(spins, returns) == "proved"
    assert verdict(returns, spins, poison_inputs=False) == "ub"


def test_an_endless_loop_that_prints_may_not_be_dropped():
    prints = f(
        "(%c: i1)", 'cf.br ^a\n^a: cf.cond_br %c, ^b, ^c\n^b: "vector.print"(%c) : (i1) -> ()\ncf.br ^a\n^c: return'
    )
    assert verdict(prints, f("(%c: i1)", "return"), timeout=1) != "proved"


EXTERNAL = "func.func private @g(i8) -> i8"


def calls(first, second):
    body = f"%a = call @g({first}) : (i8) -> i8\n%b = call @g({second}) : (i8) -> i8\nreturn %b : i8"
    return f(PICK, body, EXTERNAL)


def test_calls_to_declarations_are_compared_in_order():
    assert verdict(calls("%x", "%y"), calls("%x", "%y")) == "proved"
    assert verdict(calls("%x", "%y"), calls("%y", "%x")) == "effect"
    assert verdict(calls("%x", "%x"), calls("%x", "%x").replace("return %b", "return %a")) in ("value", "poison")


def test_an_indirect_call_runs_the_function_that_was_picked():
    helpers = [f"func.func private @{name}(%x: i8, %y: i8) -> i8 {{ return %{name} : i8 }}" for name in "xy"]
    body = """%p = func.constant @x : (i8, i8) -> i8
        %q = func.constant @y : (i8, i8) -> i8
        %g = arith.select %c, %p, %q : (i8, i8) -> i8
        %r = func.call_indirect %g(%x, %y) : (i8, i8) -> i8
        return %r : i8"""
    assert verdict(f(PICK, body, *helpers), SELECT) == "proved"
    assert verdict(f(PICK, body.replace("%p, %q", "%q, %p"), *helpers), SELECT) in ("value", "poison")


def test_a_callee_may_not_be_given_poison_under_noundef():
    body = "%r = call @g(%x) : (i8) -> i8\nreturn %r : i8"
    plain, strict = (
        f"func.func private @g(%a: i8 {mark}) -> i8 {{ return %a : i8 }}" for mark in ("", "{llvm.noundef}")
    )
    assert verdict(f(PICK, body, strict), f(PICK, body, plain)) == "proved"
    assert verdict(f(PICK, body, plain), f(PICK, body, strict)) == "ub"


FACTORIAL = f(
    "(%n: i32) -> i32",
    """%one = arith.constant 1 : i32
    %small = arith.cmpi sle, %n, %one : i32
    %r = scf.if %small -> i32 { scf.yield %one : i32 } else {
      %m = arith.subi %n, %one : i32
      %rest = func.call @f(%m) : (i32) -> i32
      %p = arith.muli %n, %rest : i32
      scf.yield %p : i32
    }
    return %r : i32""",
)


def test_recursion_is_bounded():
    assert run(FACTORIAL, 12).values == ["479001600"]
    result = check(FACTORIAL, FACTORIAL.replace("%n, %rest", "%rest, %n"))
    assert result.verdict == "bounded" and "recursion" in result.bounds
    assert verdict(FACTORIAL, FACTORIAL.replace("muli", "addi")) == "value"


def test_an_unknown_terminator_is_an_event():
    source = f(PICK, '"my.br"(%c)[^a, ^b] : (i1) -> ()\n^a: return %x : i8\n^b: cf.br ^c\n^c: return %y : i8')
    result = check(source, source.replace("cf.br ^c\n^c:", ""))
    assert result.verdict == "proved" and "my.br" in result.assumptions[0]
    assert verdict(source, source.replace("[^a, ^b]", "[^b, ^a]")) == "unsupported"
    with pytest.raises(Unsupported):
        run(source, "true", 1, 2)


def applied(expression):
    body = f"%r = affine.apply affine_map<(a)[b] -> ({expression})>(%a)[%b]\nreturn %r : index"
    return f("(%a: index, %b: index) -> index", body)


def test_only_the_source_may_not_overflow_on_the_way():
    factored, spread = applied("(a - b) * 4"), applied("a * 4 - b * 4")
    result = check(factored, spread)
    assert result.verdict == "proved" and any("do not overflow" in text for text in result.assumptions)
    assert verdict(spread, factored) == "proved"
    assert verdict(applied("a"), applied("(a * 4 + 1) floordiv 4")) == "proved"
    assert verdict(applied("a"), applied("(a * 4 + 1) ceildiv 4")) in ("value", "poison")
    wrapping = f("(%a: index, %b: index) -> index", "%r = arith.addi %a, %b : index\nreturn %r : index")
    assert verdict(applied("a + b"), wrapping) == "proved"
    assert verdict(wrapping, applied("a + b")) == "poison"


def test_affine_divisors_must_be_positive_and_unused_operands_do_not_poison():
    assert "not positive" in run(applied("a mod b"), 1, 0).ub
    assert "not positive" in run(applied("a floordiv b"), 1, -1).ub
    assert run(applied("a + 1"), 1, "poison").values == ["2"]


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        ("%r:2 = affine.delinearize_index %x into (4, 8) : index, index", 31, "3"),
        ("%r:2 = affine.delinearize_index %x into (4, 8) : index, index", 32, "poison"),
        ("%r:2 = affine.delinearize_index %x into (8) : index, index", -1, "-1"),
        ("%r:1 = affine.linearize_index disjoint [%x, %x] by (4, 8) : index", 4, "poison"),
        ("%r:1 = affine.linearize_index disjoint [%x, %x] by (8) : index", 4, "36"),
        ("%r:1 = affine.linearize_index [%x, %x] by (4, 8) : index", 9, "81"),
        ("%r:1 = affine.linearize_index [%x, %x] by (4, 8) : index", 1 << 62, "poison"),
    ],
)
def test_index_bases(op, x, expected):
    assert run(f("(%x: index) -> index", f"{op}\nreturn %r#0 : index"), x).values == [expected]


LOWERED = f(
    "(%n: i32, %x: i32, %c: i1) -> i32",
    """%zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %r = scf.for %i = %zero to %n step %one iter_args(%sum = %x) -> i32 : i32 {
      %next = scf.if %c -> i32 {
        %called = func.call @g(%sum) : (i32) -> i32
        scf.yield %called : i32
      } else { scf.yield %i : i32 }
      scf.yield %next : i32
    }
    return RESULT : i32""",
    "func.func private @g(i32) -> i32",
)


def test_loops_branches_and_calls_lower_to_llvm_and_spirv():
    assert check_pass(LOWERED.replace("RESULT", "%r"), "--convert-scf-to-cf", "--convert-to-llvm").verdict == "proved"
    assert check_pass(LOWERED.replace("RESULT", "%x"), "--convert-scf-to-spirv").verdict == "proved"
    result = check_pass(LOWERED.replace("RESULT", "%r"), "--convert-scf-to-spirv")
    assert result.counterexample.kind == "poison" and int(result.counterexample.inputs["%n"]) <= 0


def test_a_lowering_to_runtime_calls_is_not_refuted():
    for body in ('cf.assert %c, "no"', "vector.print %x : i8"):
        assert check_pass(f(PICK, f"{body}\nreturn %x : i8"), "--convert-to-llvm").verdict == "unsupported"


def hoisted(op):
    body = f"""%zero = arith.constant 0 : i8
        %one = arith.constant 1 : i8
        %r = scf.for %i = %zero to %n step %one iter_args(%last = %x) -> i8 : i8 {{
          %q = arith.{op} %x, %y : i8
          scf.yield %q : i8
        }}
        return %r : i8"""
    return f("(%n: i8, %x: i8, %y: i8) -> i8", body)


def on_indices(op):
    return f("(%x: index, %y: index) -> index", f"%r = {op}\nreturn %r : index")


WRONG_RESULTS = {
    "nested ifs": (
        f(
            "(%x: i1, %y: i1)",
            "scf.if %x { scf.if %y { func.call @g() : () -> () } }\nreturn",
            "func.func private @g()",
        ),
        "--canonicalize",
    ),
    **{f"hoisted {op}": (hoisted(op), "--loop-invariant-code-motion") for op in ("remui", "remsi", "floordivsi")},
    "ceildivs": (on_indices("index.ceildivs %x, %y"), "--convert-index-to-llvm"),
    "floordivs": (on_indices("index.floordivs %x, %y"), "--convert-index-to-llvm"),
    "floordivs in spirv": (on_indices("index.floordivs %x, %y"), "--convert-index-to-spirv"),
    "ceildiv": (applied("a ceildiv 2"), "--lower-affine"),
    "index_switch": (
        on_indices("scf.index_switch %x -> index case 1 { scf.yield %x : index } default { scf.yield %y : index }"),
        "--convert-scf-to-cf",
    ),
}


@pytest.mark.parametrize(("source", "flag"), WRONG_RESULTS.values(), ids=WRONG_RESULTS)
def test_wrong_results_of_mlir_22_are_refuted(source, flag):
    assert check_pass(source, flag).verdict == "refuted"


def test_their_right_twins_are_proved():
    assert check_pass(*WRONG_RESULTS["nested ifs"], poison_inputs=False).verdict == "proved"
    assert check_pass(*WRONG_RESULTS["index_switch"], index_width=32).verdict == "proved"
    assert check_pass(hoisted("muli"), "--loop-invariant-code-motion").verdict == "proved"
    assert check_pass(applied("a floordiv 2"), "--lower-affine").verdict == "proved"


def test_what_a_trip_allocates_on_the_stack_dies_with_it():
    body = """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %outer = memref.alloca() : memref<i8>
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%m = %outer) -> memref<i8> {
          %inner = memref.alloca() : memref<i8>
          scf.yield %inner : memref<i8>
        }
        %v = memref.load %r[] : memref<i8>
        return"""
    assert run(f("(%n: index)", body), 0).ub is None
    assert "freed" in run(f("(%n: index)", body), 2).ub
