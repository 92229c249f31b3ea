"""Verdicts on rules with open types."""

import pytest
from rule_support import result_of, results_of

from foldproof.rewrites import prover

ADD_NSW = "%t = arith.addi %x, C1 overflow<nsw>; %r = arith.addi %t, C2 overflow<nsw> => %r = arith.addi %x, (C1 + C2)"


@pytest.mark.parametrize(
    ("body", "method"),
    [
        (ADD_NSW, "induction on bits"),
        (
            "%a = arith.andi %x, %y; %o = arith.ori %x, %y; %r = arith.addi %a, %o => %r = arith.addi %x, %y",
            "induction on bits",
        ),
        ("%t = arith.extui %x; %r = arith.extsi %t => %r = arith.extui %x", "induction on bits"),
        ("%f = llvm.freeze %x; %r = llvm.freeze %f => %r = llvm.freeze %x", "induction on bits"),
        ("%p = arith.muli %x, %y overflow<nuw>; %r = arith.divui %p, %y => %r = %x", "symbolic modulus"),
        (
            "when not is_index(C); %t = arith.shli %x, C; %r = arith.shrui %t, C => %r = arith.andi %x, lshr(-1, C)",
            "symbolic modulus",
        ),
        (
            "when not is_index(C) and is_power_of_two(C); %r = arith.muli %x, C => %r = arith.shli %x, log2(C)",
            "symbolic modulus",
        ),
    ],
)
def test_proved_for_every_width(body, method):
    result = result_of(body)
    assert (result.verdict, result.method, result.bounds) == ("proved", method, None)


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("when C != 0 and C & (C - 1) == 0; %r = arith.@ %x, C => %r = arith.andi %x, C - 1", "remui", "remsi"),
        ("when C & (C + 1) == 0; %r = arith.@ %x, C + 1 : i64 => %r = arith.andi %x, C", "remui", "remsi"),
        (
            "when is_power_of_two(C) and C > 0; %r = arith.divsi %x, C exact : @ => %r = arith.shrsi %x, log2(C)",
            "i64",
            "index",
        ),
        ("%r = arith.divui %x, 1024 => %r = arith.@ %x, 10", "shrui", "shrsi"),
        ("when C & 1 == @; %p = arith.muli %x, C; %r = arith.cmpi eq, %p, 0 => %r = arith.cmpi eq, %x, 0", "1", "0"),
        ("%n = arith.subi 0, %x; %r = math.@ %n => %r = math.@ %x", "cttz", "ctlz"),
        (
            "%p = math.ctpop %x; %r = arith.cmpi @, %p, 1 "
            "=> %m = arith.subi %x, 1; %a = arith.andi %x, %m; %r = arith.cmpi eq, %a, 0",
            "ule",
            "eq",
        ),
    ],
)
def test_powers_of_two_however_they_are_written(body, right, wrong):
    assert result_of(body.replace("@", right)).verdict == "proved"
    result = result_of(body.replace("@", wrong))
    assert result.verdict == "refuted"
    assert [each.met for each in results_of(result.counterexample.pair, "pair.mlir")] == [True]


@pytest.mark.parametrize(
    ("body", "type"),
    [
        ("%r = arith.addi %x, %x => %r = arith.shli %x, 1", "i1"),
        ("%r = arith.andi %x, 0xFFFFFFFFFFFFFFFF => %r = %x", "i65"),
        (f"%r = arith.muli %x, {2**300} => %r = 0", "i301"),
        ("%t = arith.remui -1, 3; %r = arith.muli %t, %x => %r = 0", "i3"),
        ("when width(%x) * 3 == 231; %r = arith.muli %x, %x => %r = %x", "i77"),
        ("%n = math.ctpop %x; %r = arith.cmpi ne, %n, 200 => %r = true", "i1"),
        ("%t = arith.index_cast %x : T to index; %r = arith.index_cast %t => %r = %x", "i33"),
        ("%r = arith.maxsi %x, signed_max => %r = signed_max", "index"),
        ("%r = arith.maxui C, 1 => %r = umax(C, 1)", "index"),
        ("%f = llvm.freeze %x; %r = arith.subi %f, %f => %g = llvm.freeze %x; %r = arith.subi %f, %g", "i1"),
    ],
)
def test_a_rule_that_fails_only_at_some_types(body, type):
    result = result_of(body)
    assert result.verdict == "refuted" and result.counterexample.types["C" if "maxui" in body else "%x"] == type
    assert [each.met for each in results_of(result.counterexample.pair, "pair.mlir")] == [True]


def test_index_constants_are_computed_at_64_bits():
    body = "when trunc(C2, 32) != 0; %r = arith.divui C1, C2 : index => %r = udiv(C1, C2)"
    found = result_of(body).counterexample
    assert (found.kind, found.index_width, list(found.inputs)) == ("value", 32, ["C1", "C2"])
    assert result_of(body, index_width=64).verdict == "proved"


@pytest.mark.parametrize(
    ("when", "verdict"),
    [
        ("true", "refuted"),
        ("C2 != 0", "proved"),
        ("udiv(C1, C2) != 9 and C2 != 0", "refuted"),
        ("C2 != 0 and udiv(C1, C2) != 9", "proved"),
        ("not (C2 == 0 or udiv(C1, C2) == 9)", "proved"),
        ("C2 != 0 and arith.divui(C1, C2) != 9", "proved"),
        ("arith.divui(C1, C2) != 9 and C2 != 0", "refuted"),
    ],
)
def test_the_compiler_must_not_divide_by_zero_even_where_the_source_does(when, verdict):
    result = result_of(f"when not is_index(C1); when {when}; %r = arith.divui C1, C2 => %r = udiv(C1, C2)")
    assert result.verdict == verdict
    assert verdict == "proved" or result.counterexample.kind == "ub"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("when C != C; %r = arith.addi %x, C => %r = 0", "vacuous"),
        ("when ult(C, 1) and C != 0; %r = arith.addi %x, C => %r = 0", "vacuous"),
        ("when width(%x) > 9 and width(%x) < 5; %r = arith.addi %x, 1 => %r = 0", "vacuous"),
        ("%r = arith.divui %x, 0 => %r = 1", "vacuous"),
        ("when width(%x) > 500; %r = arith.addi %x, 0 => %r = %x", "proved"),
        ("when width(%x) * 3 == 231; %r = arith.addi %x, 0 => %r = %x", "proved"),
        ("when is_index(%x); %r = arith.addi %x, 0 => %r = %x", "proved"),
    ],
)
def test_a_rule_that_never_applies_is_vacuous(body, verdict):
    assert result_of(body).verdict == verdict


def test_a_rule_checked_on_a_list_of_widths_is_bounded():
    result = result_of("%f = arith.uitofp %x : T to f16; %r = math.isnan %f => %r = false")
    assert result.verdict == "bounded" and {1, 2, 3, 64, 65} <= set(result.bounds["widths"])


def test_widths_outside_the_list_are_searched_when_there_is_no_proof(monkeypatch):
    monkeypatch.setattr(prover, "GLANCE", 10)
    result = result_of("when is_power_of_two(width(%x)) and width(%x) > 200; %r = arith.addi %x, 1 => %r = %x")
    assert result.counterexample.types == {"%x": "i256"}


def test_arithmetic_points_to_a_width_that_no_list_holds():
    result = result_of("when width(%x) > 9; %n = math.ctpop %x; %r = arith.cmpi ule, %n, (100 + 100) => %r = true")
    assert 200 < int(result.counterexample.types["%x"][1:]) <= 256


def test_an_open_float_type_is_each_of_the_common_ones():
    assert "f16, bf16, f32, f64" in result_of("%r = arith.addf %x, -0.0 => %r = %x").assumptions[0]
    assert result_of("%r = arith.addf %x, 0.0 => %r = %x").counterexample.inputs == {"%x": "-0.0"}
    assert result_of("%r = arith.addf 1.0, 1.0e-10 => %r = 1.0").counterexample.types == {"%r": "f64"}


def test_a_target_that_narrows_the_types_is_noted():
    assert result_of("%r = arith.select %c, 1, 0 => %r = arith.extui %c").assumptions
    assert not result_of("%r = arith.select %c, %x, %x => %r = %x").assumptions


@pytest.mark.parametrize(
    ("expect", "met"),
    [
        ("refuted", True),
        ("refuted kind=poison type=i2", True),
        ("refuted kind=value", False),
        ("refuted %z=1", False),
        ("proved", False),
    ],
)
def test_expectations(expect, met):
    assert result_of(f"expect {expect}; {ADD_NSW} overflow<nsw>").met is met
    assert result_of(f"expect {expect}; {ADD_NSW}").met is (expect == "proved")
