"""Casts, and signatures that a lowering changes."""

import pytest
from support import check, check_pass, run


def identity(type):
    return f"func.func @f(%x: {type}) -> {type} {{\nreturn %x : {type}\n}}"


def cast(old, new):
    return f"""func.func @f(%x: {old}) -> {new} {{
      %r = builtin.unrealized_conversion_cast %x : {old} to {new}
      return %r : {new}
    }}"""


@pytest.mark.parametrize(
    ("old", "new", "argument", "result"),
    [
        ("si8", "ui8", "-1", "255"),
        ("vector<1xi8>", "i8", "[3]", "3"),
        ("vector<i8>", "vector<1x1xi8>", "3", "[[3]]"),
        ("i16", "vector<2xi8>", "258", "[2, 1]"),
        ("vector<2x2xi8>", "vector<2xi16>", "[[2, 1], [poison, 0]]", "[258, poison]"),
    ],
)
def test_the_layout_of_a_cast(old, new, argument, result):
    assert run(cast(old, new), argument).values == [result]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("vector<2x3x[4]xf32>", "!llvm.array<2 x array<3 x vector<[4]xf32>>>"),
        ("vector<2x1xindex>", "!llvm.array<2 x vector<1xi64>>"),
        ("tensor<2x2xf32>", "!spirv.array<4 x f32>"),
        ("!spirv.struct<(i32 [0], !spirv.array<2 x si32, stride=4> [4])>", "!llvm.struct<(i32, array<2 x i32>)>"),
        ("tensor<?xindex>", "tensor<?xi32>"),
        ("vector<1xi64>", "vector<1x2xi32>"),
    ],
)
def test_related_signatures(old, new):
    assert check(identity(old), identity(new)).verdict == "proved"
    poison = f"func.func @f(%x: {new}) -> {new} {{\n%r = ub.poison : {new}\nreturn %r : {new}\n}}"
    assert check(identity(old), poison).verdict == "refuted"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("i32", "f32"),
        ("i8", "i32"),
        ("index", "i16"),
        ("i32", "vector<4xi8>"),
        ("vector<2x3xi8>", "vector<3x2xi8>"),
        ("vector<[1]xi8>", "i8"),
        ("vector<4xi8>", "vector<[4]xi8>"),
        ("tensor<1xi8>", "i8"),
        ("tensor<?xf32>", "!spirv.array<1 x f32>"),
        ("vector<2x2xi8>", "!llvm.array<3 x vector<2xi8>>"),
    ],
)
def test_unrelated_signatures(old, new):
    assert check(identity(old), identity(new)).verdict == "unsupported"


def test_a_fixed_index_skips_the_other_width():
    result = check(identity("index"), identity("i32"))
    assert result.verdict == "proved"
    assert any("64-bit index was skipped" in text for text in result.assumptions)
    assert check(identity("index"), identity("i32"), index_width=64).verdict == "unsupported"


def test_a_cast_with_no_meaning_decides_nothing_about_its_result():
    bitcast = cast("i32", "f32").replace("builtin.unrealized_conversion_cast", "arith.bitcast")
    assert check(bitcast, cast("i32", "f32")).verdict == "unsupported"
    assert check(cast("i32", "f32"), bitcast).verdict == "unsupported"


def test_the_bits_that_an_emulated_integer_gains_are_unknown():
    source = "func.func @f(%x: i4) -> i32 {\n%r = arith.extui %x : i4 to i32\nreturn %r : i32\n}"
    masked = cast("i4", "i32").replace(
        "return %r", "%low = arith.constant 15 : i32\n%s = arith.andi %r, %low : i32\nreturn %s"
    )
    assert check(source, masked).verdict == "proved"
    assert check(source, cast("i4", "i32")).verdict == "unsupported"


def test_wide_integers():
    def binary(name):
        return f"func.func @f(%a: i64, %b: i64) -> i64 {{\n%r = arith.{name} %a, %b : i64\nreturn %r : i64\n}}"

    flag = "--arith-emulate-wide-int=widest-int-supported=32"
    assert check_pass(binary("addi"), flag).verdict == "proved"
    no_carry = binary("addi").replace("i64", "vector<2xi32>")
    assert check(binary("addi"), no_carry).verdict == "refuted"


def test_a_huge_array_is_refused():
    type = "!llvm.array<100000 x array<100000 x i8>>"
    result = check(identity(type), identity(type))
    assert result.verdict == "unsupported" and "members" in result.reason
