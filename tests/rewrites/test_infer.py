"""`foldproof infer`."""

import pytest
from commands import foldproof, write
from rule_support import results_of, rule_of, text_of

from foldproof.rewrites.infer import repair
from foldproof.validator.options import Options

NSW = "%t = arith.addi %x, C1 overflow<nsw> {}; %r = arith.addi %t, C2 overflow<nsw>"
NSW += "=> %r = arith.addi %x, (C1 + C2) overflow<nsw>"


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr(repair, "MOST_EXAMPLES", 200)


@pytest.mark.parametrize(
    ("body", "precondition"),
    [
        (
            "%r = arith.divui C1, C2 : index => %r = udiv(C1, C2)",
            "trunc(C2, 32) != 0 and trunc(udiv(C1, C2), 32) == udiv(trunc(C1, 32), trunc(C2, 32))",
        ),
        (
            NSW.format(""),
            "not sadd_overflow(C1, C2) and (not is_index(%x) or not sadd_overflow(trunc(C1, 32), trunc(C2, 32)))",
        ),
        ("%r = arith.remui %x, C : i8 => %r = arith.andi %x, (C - 1)", "is_power_of_two(C)"),
        (
            "%r = arith.index_castui C : index to i64 => %r = zext(C)",
            "zext(C, width(%r)) == zext(trunc(C, 32), width(%r))",
        ),
        ("%r = arith.addi %x, %x => %r = arith.shli %x, 1", "width(%x) > 1"),
    ],
)
def test_the_weakest_precondition(body, precondition):
    found = repair.repairs(rule_of(body), Options(timeout=200))[1][0]
    assert (found.precondition, found.verdict, found.weakest) == (precondition, "proved", True)


def test_the_flags_that_a_target_may_keep():
    body = NSW.format(": i4").replace("<nsw>", "<nuw>").removesuffix("<nuw>") + "<nsw, nuw>"
    assert repair.repairs(rule_of(body), Options(timeout=200))[1][-1].flags == {"%r": ["nuw"]}


def test_the_output_is_a_file_of_rules_that_hold(tmp_path):
    done = foldproof("infer", write(tmp_path / "a.fold", text_of(NSW.format(": i4"))))
    assert done.code == 0 and [each.verdict for each in results_of(done.out)] == ["proved", "proved"]


def test_a_rule_that_no_precondition_mends(tmp_path):
    done = foldproof("infer", write(tmp_path / "a.fold", text_of("%r = arith.addi %x, %y => %r = %x")), "--json")
    assert done.code == 1 and (done.results[0]["verdict"], done.results[0]["repairs"]) == ("refuted", [])
