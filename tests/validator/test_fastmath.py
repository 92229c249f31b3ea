"""Fast-math flags: `nnan`, `ninf` and `nsz` have exact meanings, and the other four permit rewrites."""

import pytest
from straight_line import program
from support import check, check_pass

from foldproof.validator.fastmath.finding import ASSUMPTION

LEFT = "addf %x, %y {0}; addf %0, %z {0}"
RIGHT = "addf %y, %z {0}; addf %x, %0 {0}"
SPLIT = "mulf %x, %y {0}; addf %0, %z {0}"
SPREAD = "mulf %x, %y {0}; mulf %x, %z {0}; addf %0, %1 {0}"
FACTORED = "addf %y, %z {0}; mulf %x, %0 {0}"
THROUGH_F16 = "truncf %x {0} : f32 to f16; extf %0 {1} : f16 to f32"
TYPES = pytest.mark.parametrize("type", ["f32", "vector<1000xf32>"])


def verdict(source, target, type="f32"):
    return check(program(source, type), program(target.replace("TYPE", type), type), timeout=20)


@TYPES
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (LEFT.format("fast"), LEFT.format("fast")),
        (LEFT.format("fast"), LEFT.format("")),
        (LEFT.format("fast"), LEFT.format("contract,nsz")),
        ("addf %x, %y reassoc", "addf %y, %x reassoc"),
        ("mulf %x, #1.0 fast", "%x"),
        ("addf %x, #0.0 nsz", "%x"),
        ("subf %x, %x nnan", "#0.0"),
        ("mulf %x, #0.0 nnan,nsz", "#0.0"),
        ("addf %x, %y reassoc; %x", "mulf %x, %y contract; %x"),
        ("math.exp %x afn", "math.exp %x"),
    ],
)
def test_a_strict_proof_assumes_nothing(source, target, type):
    result = verdict(source, target, type)
    assert (result.verdict, result.assumptions) == ("proved", []), result.reason


@TYPES
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (LEFT.format("reassoc"), RIGHT.format("reassoc")),
        (LEFT.format("reassoc"), RIGHT.format("")),
        (LEFT.format("fast"), RIGHT.format("fast")),
        (SPLIT.format("contract"), "math.fma %x, %y, %z contract"),
        (SPLIT.format("fast"), "math.fma %x, %y, %z fast"),
        ("mulf %x, %y fast; subf %z, %0 contract", "negf %x; math.fma %0, %y, %z"),
        (SPREAD.format("reassoc,nsz"), FACTORED.format("")),
        ("addf %x, #0.1 reassoc; addf %0, #0.2 reassoc", "addf %x, #0.3 reassoc"),
        ("addf %x, %y fast; subf %0, %y fast", "%x"),
        (SPLIT.format("contract"), "llvm.intr.fmuladd(%x, %y, %z) : (TYPE, TYPE, TYPE) -> TYPE"),
        ("divf %x, %y arcp", "divf #1.0, %y; mulf %x, %0"),
        ("divf %x, #3.0 arcp", "mulf %x, #0.333333343"),
        (
            LEFT.format("reassoc") + "; math.exp %1 afn; mulf %2, %w reassoc; mulf %3, %x reassoc",
            RIGHT.format("") + "; math.exp %1; mulf %w, %x; mulf %2, %3",
        ),
    ],
)
def test_a_permitted_rewrite_is_proved_and_named(source, target, type):
    result = verdict(source, target, type)
    assert (result.verdict, result.assumptions) == ("proved", [ASSUMPTION]), result.reason


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("addf %x, %y", "addf %x, %y reassoc"),
        ("math.exp %x", "math.exp %x afn"),
        ("addf %x, %y reassoc", "addf %x, %y reassoc,contract"),
        ("addf %x, %y reassoc; mulf %0, %z", "addf %x, %y reassoc; mulf %0, %z reassoc"),
        ("addf %x, %y arcp; addf %x, %y; mulf %0, %1", "addf %x, %y arcp; mulf %0, %0"),
        (LEFT.format("contract"), RIGHT.format("contract")),
        ("addf %x, %y; addf %0, %z reassoc", RIGHT.format("")),
        ("mulf %x, %y; addf %0, %z contract", "math.fma %x, %y, %z"),
        ("math.fma %x, %y, %z contract", SPLIT.format("")),
        ("divf %x, %y reassoc", "divf #1.0, %y; mulf %x, %0"),
        ("addf %x, #1.0e+30 reassoc; addf %0, #1.0 reassoc", "addf %x, #2.0; addf %0, #1.0e+30"),
        ("math.exp %x afn", "math.sin %x"),
        ("math.sqrt %x afn", "mulf %x, #0.5"),
    ],
)
def test_a_gained_flag_or_a_rewrite_that_only_rounds_otherwise_is_not_proved(source, target):
    assert check(program(source), program(target), timeout=0.4).verdict == "unknown"


@TYPES
@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [
        (LEFT.format(""), RIGHT.format(""), "value"),
        (LEFT.format(""), RIGHT.format("reassoc"), "value"),
        (LEFT.format("fast"), "subf %y, %z fast; addf %x, %0 fast", "value"),
        (SPLIT.format("contract"), "math.fma %x, %z, %y contract", "value"),
        (SPREAD.format("reassoc"), FACTORED.format("reassoc"), "value"),
        ("addf %x, #0.0 reassoc", "%x", "value"),
        ("addf %x, %y", "addf %x, %y nnan", "poison"),
        ("addf %x, %y nnan", "addf %x, %y ninf", "poison"),
        ("addf %x, %y", "addf %x, %y nsz", "value"),
        ("divf %x, %y", "divf %x, %y nsz", "value"),
    ],
)
def test_an_exact_difference_is_refuted(source, target, kind, type):
    result = verdict(source, target, type)
    assert result.verdict == "refuted", result.reason
    assert result.counterexample.kind == kind


def test_a_rounding_is_skipped_only_when_both_casts_permit_it():
    result = check_pass(program(THROUGH_F16.format("contract", "contract")), "--canonicalize")
    assert (result.verdict, result.assumptions) == ("proved", [ASSUMPTION])
    assert verdict(THROUGH_F16.format("", ""), "%x").verdict == "refuted"
    assert verdict(THROUGH_F16.format("", "contract"), "%x").verdict == "unknown"
    assert verdict("%x", THROUGH_F16.format("contract", "contract")).verdict == "refuted"


def test_a_long_sum_is_reversed():
    def chain(names):
        return "; ".join(["negf %w", *(f"addf %{number}, %{name} reassoc" for number, name in enumerate(names))])

    assert verdict(chain("x" * 200 + "y" * 200), chain("yx" * 200)).verdict == "proved"
    assert verdict(chain("x" * 200 + "y" * 200), chain("yx" * 199 + "yy")).verdict == "refuted"
