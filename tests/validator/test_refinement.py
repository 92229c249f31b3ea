"""Choices, vacuity, opaque ops and the counterexamples that are shown."""

import pytest
from support import check, run

from foldproof.semantics.errors import InputError


def f(body, arguments="%x: i8", results="i8"):
    return f"func.func @f({arguments}) -> ({results}) {{\n{body}\n}}"


def two(first, second):
    return f(f"%a = llvm.freeze %x : i8\n%b = llvm.freeze %x : i8\nreturn {first}, {second} : i8, i8", results="i8, i8")


def test_one_choice_must_serve_all_results():
    assert check(two("%a", "%b"), two("%a", "%a")).verdict == "proved"
    assert check(two("%a", "%a"), two("%a", "%b")).verdict == "refuted"


def arbitrary(op, constant):
    return f(f"""%p = ub.poison : i8
      %a = llvm.freeze %p : i8
      %k = arith.constant {constant} : i8
      %r = arith.{op} %a, %k : i8
      return %r : i8""")


def constant(value):
    return f(f"%r = arith.constant {value} : i8\nreturn %r : i8")


def test_the_source_may_need_a_choice_that_no_guess_gives():
    assert check(arbitrary("muli", 3), constant(1)).verdict == "proved"
    assert check(arbitrary("muli", 2), constant(1)).verdict == "refuted"
    assert check(constant(0), arbitrary("muli", 2)).verdict == "refuted"


def test_the_source_has_ub_if_any_choice_leads_to_it():
    divided = f("%p = ub.poison : i8\n%a = llvm.freeze %p : i8\n%r = arith.divui %x, %a : i8\nreturn %r : i8")
    assert check(divided, constant(1)).verdict == "vacuous"


@pytest.mark.parametrize("type", ["vector<4xi8>", "vector<1000xi8>"])
def test_a_choice_is_new_for_each_lane(type):
    broadcast = f"%v = vector.broadcast {{}} : i8 to {type}\n"
    early = f("%a = llvm.freeze %x : i8\n" + broadcast.format("%a") + f"return %v : {type}", results=type)
    late = f(broadcast.format("%x") + f"%a = llvm.freeze %v : {type}\nreturn %a : {type}", results=type)
    assert check(late, early).verdict == "proved"
    assert check(early, late).verdict == "refuted"


def test_the_bits_of_one_nan_are_one_choice():
    def bits(second):
        body = f"""%a = arith.addf %x, %x : f32
          %b = arith.addf %x, %x : f32
          %i = arith.bitcast %a : f32 to i32
          return %i, {second} : i32, f32"""
        return f(body, "%x: f32", "i32, f32")

    assert check(bits("%b"), bits("%a")).verdict == "proved"
    assert check(bits("%a"), bits("%b")).verdict == "refuted"


def test_ub_in_a_lane_counts_on_both_sides():
    type = "tensor<?xi8>"

    def dividing(body):
        return f(f"{body}\nreturn %x : {type}", f"%x: {type}, %y: {type}", type)

    divides, remains = (dividing(f"%q = arith.{name} %x, %y : {type}") for name in ("divui", "remui"))
    assert check(divides, remains).verdict == "proved"
    assert check(dividing(f"%q = arith.addi %x, %y : {type}"), remains).counterexample.kind == "ub"


def test_users_state_preconditions():
    frozen, plain = "%r = llvm.freeze %x : i8\nreturn %r : i8", "return %x : i8"
    assert check(f(frozen), f(plain)).counterexample.switches == ["--no-poison-inputs"]
    assert check(f(frozen, "%x: i8 {llvm.noundef}"), f(plain)).verdict == "proved"
    assert check(f(plain), f(plain, "%x: i8 {llvm.noundef}")).counterexample.kind == "ub"
    assumed = "%k = arith.constant 5 : i8\n%c = arith.cmpi eq, %x, %k : i8\nllvm.intr.assume %c : i1\n"
    assert check(f(assumed + plain), constant(5)).verdict == "proved"
    assert check(f(assumed + plain), constant(6)).counterexample.inputs == {"%x": "5"}


def test_an_unread_attribute_is_never_dropped():
    def adding(attribute):
        return f(f'%r = "arith.addi"(%x, %x) {{{attribute}}} : (i8, i8) -> i8\nreturn %r : i8')

    result = check(adding(""), adding("saturate"))
    assert (result.verdict, result.reason) == ("unsupported", "the attribute saturate on arith.addi")
    assert check(adding(""), adding("my.tag")).verdict == "proved"


def test_code_around_an_opaque_op_is_proved_and_never_refuted():
    def around(op, attribute="1"):
        return f(f"""%z = arith.constant 0 : i8
          %y = arith.{op} %x, %z : i8
          %r = "my.op"(%y) {{mode = {attribute}}} : (i8) -> i8
          return %r : i8""")

    result = check(around("addi"), around("ori"))
    assert result.verdict == "proved" and "my.op" in result.assumptions[0]
    assert check(around("addi"), around("andi")).verdict == "unsupported"
    assert check(around("addi"), around("addi", "2")).verdict == "unsupported"


def test_a_counterexample_is_small_and_marks_where_the_programs_part():
    def halved(op, by):
        return f(f"%c = arith.constant {by} : i32\n%r = arith.{op} %x, %c : i32\nreturn %r : i32", "%x: i32", "i32")

    found = check(halved("divsi", 2), halved("shrsi", 1)).counterexample
    assert (found.inputs, found.source, found.target) == ({"%x": "-1"}, ["0"], ["-1"])
    assert [step.op for step in found.target_trace if step.parts] == ["arith.shrsi"]


@pytest.mark.parametrize(
    ("type", "text"),
    [
        ("i8", "-3"),
        ("i8", "poison"),
        ("f32", "0x7FC00001"),
        ("vector<i1>", "true"),
        ("tensor<?x2xf32>", "[[1.5, poison], [-0.0, 2.0]]"),
        ("tensor<?x?xi8>", "0x3 of 0"),
        ("tensor<4096x4096xi8>", "4096x4096 of 1 except [7, 9] = poison, [4000, 3071] = -2"),
    ],
)
def test_what_is_shown_can_be_run(type, text):
    assert run(f(f"return %x : {type}", f"%x: {type}", type), text).values == [text]


@pytest.mark.parametrize(
    ("type", "text"),
    [
        ("i8", "256"),
        ("i8", "1.5"),
        ("tensor<2xi8>", "[1]"),
        ("tensor<?x?xi8>", "[[1], [1, 2]]"),
        ("tensor<?xi8>", "[1"),
    ],
)
def test_a_bad_argument_is_refused(type, text):
    with pytest.raises(InputError, match="argument %x"):
        run(f(f"return %x : {type}", f"%x: {type}", type), text)


def test_one_nan_cannot_match_a_different_one_in_each_lane():
    type = "vector<100xi32>"

    def bits(first, second):
        return f(
            f"{first}\n{second}\n%r = arith.bitcast %w : vector<100xf32> to {type}\nreturn %r : {type}",
            "%x: f32",
            "vector<100xi32>",
        )

    early = bits("%v = arith.addf %x, %x : f32", "%w = vector.broadcast %v : f32 to vector<100xf32>")
    late = bits("%v = vector.broadcast %x : f32 to vector<100xf32>", "%w = arith.addf %v, %v : vector<100xf32>")
    assert check(late, early).verdict == "proved"
    assert check(early, late).verdict == "refuted"


def test_a_malformed_op_is_an_error_with_its_place():
    malformed = f('%r = "memref.load"(%x) : (i8) -> i8\nreturn %r : i8')
    result = check(malformed, constant(1))
    assert (result.verdict, result.reason) == (
        "error",
        "test.mlir:2:1: operand 0 of memref.load cannot have the type i8",
    )


def test_run_takes_what_a_counterexample_shows():
    assert "noundef" in run(f("return %x : i8", "%x: i8 {llvm.noundef}"), "poison").ub
    type = "memref<?xvector<2xi8>>"
    loading = f(f"%r = affine.load %m[1] : {type}\nreturn %r : vector<2xi8>", f"%m: {type}", "vector<2xi8>")
    assert run(loading, "[[1, 2], [3, 4]]").values == ["[3, 4]"]


def test_a_fast_math_flag_may_be_dropped_but_not_gained():
    def remainder(flags):
        return f(f"%r = arith.remf %x, %y fastmath<{flags}> : f32\nreturn %r : f32", "%x: f32, %y: f32", "f32")

    assert check(remainder("arcp"), remainder("none")).verdict == "proved"
    assert check(remainder("none"), remainder("arcp")).verdict == "unknown"


def test_ub_at_every_checked_rank_is_not_vacuous():
    def sized(axis):
        body = f"%c = arith.constant {axis} : index\n%r = tensor.dim %t, %c : tensor<*xi8>\nreturn %r : index"
        return f(body, "%t: tensor<*xi8>", "index")

    assert check(sized(5), sized(6)).verdict == "unknown"
