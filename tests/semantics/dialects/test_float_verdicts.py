"""What execution cannot show of the float ops and of math: choices, poison and undefined behaviour."""

import pytest
from straight_line import for_spirv, program
from support import check, check_pass, run

from foldproof.semantics.terms.float_formats import FORMATS


def verdict(source, target, type="f32", result=None):
    return check(program(source, type, result), program(target, type, result)).verdict


@pytest.mark.parametrize("type", ["f32", "vector<100xf64>", "bf16", "f8E4M3FN"])
@pytest.mark.parametrize(
    ("source", "target", "reverse"),
    [
        ("mulf %x, #1.0", "%x", "refuted"),
        ("addf %x, #-0.0", "%x", "refuted"),
        ("subf #-0.0, %x", "negf %x", "refuted"),
        ("addf %x, %y; mulf %0, %z; negf %1", "addf %y, %x; mulf %z, %0; negf %1", "proved"),
        ("addf %x, %y; math.absf %0", "addf %y, %x; negf %0; math.absf %1", "proved"),
        ("minnumf %x, %y", "minnumf %y, %x", "proved"),
        ("maximumf %x, %x", "%x", "refuted"),
        ("math.powf %x, #2.0", "mulf %x, %x", "proved"),
        ("math.rsqrt %x", "math.sqrt %x; divf #1.0, %0", "proved"),
        ("math.clampf %x to [%y, %z]", "minimumf %x, %z; maximumf %0, %y", "refuted"),
    ],
)
def test_refinements_and_their_reverses(source, target, reverse, type):
    assert (verdict(source, target, type), verdict(target, source, type)) == ("proved", reverse)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("addf %x, #0.0", "%x"),
        ("subf %x, %x", "#0.0"),
        ("minimumf %x, %y", "minnumf %x, %y"),
        ("math.round %x", "math.roundeven %x"),
        ("mulf %x, %y; addf %0, %z", "math.fma %x, %y, %z"),
        ("math.sin %x", "math.cos %x"),
        ("math.exp %x; math.log %0", "%x"),
    ],
)
def test_wrong_identities(source, target):
    assert verdict(source, target) == "refuted"


def test_zeros_of_opposite_sign_give_either():
    assert [verdict("maxnumf #0.0, #-0.0", zero) for zero in ("#0.0", "#-0.0")] == ["proved", "proved"]
    assert [verdict("maximumf #0.0, #-0.0", zero) for zero in ("#0.0", "#-0.0")] == ["proved", "refuted"]
    assert verdict("maxnumf #0.0, #0.0", "#-0.0") == "refuted"


def test_the_bits_of_a_computed_nan_are_a_choice():
    computed = "divf #0.0, #0.0; bitcast %0 : f32 to i32"
    bits = [verdict(computed, f"constant {value} : i32", result="i32") for value in ("0xFF800001", "0xFF800000")]
    assert bits == ["proved", "refuted"]
    assert verdict("constant 0x7FC00000 : i32", computed, result="i32") == "refuted"


@pytest.mark.parametrize("type", ["f32", "vector<2xf32>"])
def test_a_function_of_constants_may_be_one_float_off(type):
    sine = FORMATS["f32"].parse("0.841470985")
    verdicts = [verdict("math.sin #1.0", f"#0x{sine + step:X}", type) for step in (-2, -1, 0, 1, 2)]
    assert verdicts == ["refuted", "proved", "proved", "proved", "refuted"]


@pytest.mark.parametrize(
    ("source", "target"),
    [("negf %x; math.cos %0", "math.cos %x"), ("math.powf %x, #3.0", "mulf %x, %x; mulf %0, %x")],
)
def test_no_verdict_rests_on_an_invented_value(source, target):
    assert check(program(source), program(target), timeout=1).verdict == "unknown"


@pytest.mark.parametrize(
    ("line", "types", "defined", "poison"),
    [
        ("fptosi %x : f32 to i8", ("f32", "i8"), {"-128.9": "-128", "127.9": "127"}, ["-129.0", "128.0", "0x7FC00000"]),
        ("fptoui %x : f32 to i8", ("f32", "i8"), {"-0.5": "0", "255.5": "-1"}, ["-1.0", "256.0", "0x7F800000"]),
        ("addf %x, #1.0 nnan", ("f32",), {"0x7F800000": "0x7F800000"}, ["0x7FC00000"]),
        ("subf %x, %x nnan", ("f32",), {"1.0": "0.0"}, ["0x7F800000"]),
        ("divf #1.0, %x ninf", ("f32",), {"2.0": "0.5"}, ["0.0", "0x7F800000"]),
        ("cmpf ord, %x, %x nnan", ("f32", "i1"), {"1.0": "true"}, ["0x7FC00000"]),
        ("math.clampf #0.5 to [%x, #1.0]", ("f32",), {"0.0": "0.5", "1.0": "1.0"}, ["1.5"]),
        ("truncf %x : f32 to f4E2M1FN", ("f32", "f4E2M1FN"), {"100.0": "6.0", "0xFF800000": "-6.0"}, ["0x7FC00000"]),
        ("divf %x, #0.0", ("f6E2M3FN",), {"1.0": "7.5"}, ["0.0"]),
        ("truncf %x : f32 to f8E4M3FN", ("f32", "f8E4M3FN"), {"464.0": "448.0", "465.0": "0x7F"}, []),
        ("negf %x", ("f8E5M2FNUZ",), {"0.0": "0.0", "0x80": "0x80", "1.0": "-1.0"}, []),
        ("truncf %x downward : f32 to bf16", ("f32", "bf16"), {"257.5": "256.0", "-256.5": "-258.0"}, []),
        ("truncf %x upward : f32 to f16", ("f32", "f16"), {"2048.5": "2050.0", "-1.0e+10": "-65504.0"}, []),
        ("truncf %x toward_zero : f32 to f16", ("f32", "f16"), {"-2049.5": "-2048.0"}, []),
        ("truncf %x to_nearest_away : f32 to f16", ("f32", "f16"), {"2049.0": "2050.0"}, []),
    ],
)
def test_the_edges_of_what_is_defined(line, types, defined, poison):
    for argument, expected in (defined | dict.fromkeys(poison, "poison")).items():
        assert run(program(line, *types), *[argument] * 4).values == [expected], argument


def test_zero_to_a_negative_power_is_undefined():
    assert "negative power" in run(program("math.ipowi %x, %y", "i8"), 0, -1, 0, 0).ub
    assert verdict("%x", "math.ipowi %x, %y; %x", "i8") == "refuted"
    assert verdict("%x", "math.ipowi %x, #3; %x", "i8") == "proved"
    assert verdict("math.ipowi %x, #3", "muli %x, %x; muli %0, %x", "i8") == "proved"


def test_a_scale_has_no_arithmetic():
    scaled = program("addf %x, %y", "f8E8M0FNU")
    assert check(scaled, program("%x", "f8E8M0FNU")).reason == "arith.addf on f8E8M0FNU"


WRONG_IN_MLIR = {
    "W9": (program("sitofp %x : i32 to f32; truncf %0 : f32 to bf16", "i32", "bf16"), "--canonicalize"),
    "W15": (program("maximumf %x, %y"), "--arith-expand"),
    "W15-spirv": (for_spirv(program("maximumf %x, %y")), "--convert-arith-to-spirv"),
    "W29-ceil": (program("math.ceil %x"), "--math-expand-ops"),
    "W29-round": (program("math.round %x"), "--math-expand-ops"),
    "W29-fma": (program("math.fma %x, %y, %z"), "--math-expand-ops"),
    "W30": (program("math.clampf %x to [#0.0, #1.0]"), "--math-expand-ops"),
    "f4-ties": (program("truncf #2.5 : f32 to f4E2M1FN", "f32", "f4E2M1FN"), "--arith-expand=include-f4e2m1=true"),
    "scale-0": (program("extf %x : f8E8M0FNU to f32", "f8E8M0FNU", "f32"), "--arith-expand=include-f8e8m0=true"),
    "fpowi-0": (program("constant -1 : i32; math.fpowi %x, %0 : f32, i32"), "--math-expand-ops"),
    "expm1": (program("math.expm1 %x"), "--convert-math-to-llvm"),
}


@pytest.mark.parametrize("row", WRONG_IN_MLIR)
def test_mlirs_own_wrong_results_are_refuted(row):
    result = check_pass(*WRONG_IN_MLIR[row])
    assert result.verdict == "refuted", result.reason


@pytest.mark.parametrize(
    ("source", "flag"),
    [
        (program("sitofp %x : i16 to f32; truncf %0 : f32 to bf16", "i16", "bf16"), "--canonicalize"),
        (program("maxnumf %x, %y"), "--arith-expand"),
        (program("truncf %x : f32 to bf16", "f32", "bf16"), "--arith-expand=include-bf16=true"),
        (program("math.rsqrt %x"), "--math-expand-ops"),
        (program("math.erf %x; math.powf %0, %y"), "--convert-math-to-libm"),
    ],
)
def test_their_right_twins_are_proved(source, flag):
    assert check_pass(source, flag).verdict == "proved"


def test_an_expansion_that_loses_only_its_last_digits_is_not_refuted():
    assert check_pass(program("math.exp2 %x"), "--math-expand-ops", timeout=0.5).verdict == "unknown"


def test_a_library_name_alone_does_not_make_a_call_pure():
    target = "func.func private @sinf(f32) -> f32\n" + program("func.call @sinf(%x) : (f32) -> f32")
    assert check(program("math.sin %x"), target).counterexample.kind == "effect"


@pytest.mark.parametrize("type", ["f80", "f128"])
@pytest.mark.parametrize(
    "line", ["divf #1.0, #3.0", "mulf #0.1, #-1.0e-300", "addf #3.14159265358979323846264338327, #1.0"]
)
def test_folds_wider_than_a_double_are_read_in_full(line, type):
    assert check_pass(program(line, type), "--canonicalize").verdict == "proved"
