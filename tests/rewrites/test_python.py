"""Rules written in Python."""

import pytest
from rule_support import rule_of, text_of

from foldproof import prove, rule
from foldproof.rewrites import arith, const, index, llvm, math
from foldproof.rewrites.fold.printer import print_rule


@rule
def sub_of_add(x, y):
    return arith.subi(arith.addi(x, y), y), x


@rule(expect="refuted kind=poison")
def keeps_nsw(x, C1, C2):
    return arith.addi(arith.addi(x, C1, nsw=True), C2, overflow="nsw"), arith.addi(x, C1 + C2, nsw=True)


@rule(types={"C1": "index"})
def divu(C1, C2):
    low1, low2, quotient = const.trunc(C1, 32), const.trunc(C2, 32), const.udiv(C1, C2)
    return arith.divui(C1, C2), quotient, (low2 != 0) & (const.trunc(quotient, 32) == const.udiv(low1, low2))


@rule
def both_halves(x):
    return arith.mului_extended(x, 1), (x, 0)


@rule
def words_and_types(x, y):
    wide = arith.extui(x.typed("i4"), type="i8")
    return arith.cmpi("slt", arith.shrui(wide, llvm.freeze(y), exact=True), 0), False


@rule
def floats(x):
    return arith.maximumf(math.absf(x, type="f16"), -float("inf"), nnan=True), math.absf(x)


@rule
def keyword_names(x):
    return index.and_(x, -1), x


def test_right_rules_pass_and_print_well():
    report = prove(sub_of_add, [keeps_nsw, divu], both_halves, words_and_types, floats, keyword_names, timeout=60)
    assert report.ok, report
    assert [result.verdict for result in report].count("proved") == 6
    assert "sub_of_add: proved, for every width and index" in str(report)
    assert report.results[0].file == __file__


def test_a_python_rule_is_the_same_as_a_fold_rule():
    text = "expect refuted kind=poison; %0 = arith.addi %x, C1 overflow<nsw>; %1 = arith.addi %0, C2 overflow<nsw>"
    text += "=> %2 = arith.addi %x, C1 + C2 overflow<nsw>; %1 = %2"
    assert str(keeps_nsw) == print_rule(rule_of(text)).replace("rule r", "rule keeps_nsw")


def test_a_wrong_rule_shows_its_own_lines():
    @rule
    def wrong(x):
        halved = arith.divsi(x, 2, type="i8")
        return halved, arith.shrsi(x, 1)

    report = prove(wrong)
    assert not report.ok and report.results[0].counterexample.inputs == {"%x": "-1"}
    assert "halved = arith.divsi(x, 2" in str(report)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: (arith.addi(x, 0), x + 1), "not a constant"),
        (lambda x, C: (arith.addi(x, C), x if C == 0 else 0), "cannot branch"),
        (lambda x: arith.addi(x, 0), "returns its source"),
        (lambda x: (x, x), "the result of an op"),
        (lambda x: (arith.addi(x, None), x), "found None"),
        (lambda x: (arith.addi(x, 1 // 0), x), "ZeroDivisionError"),
        (lambda x: (arith.addi(x, 0, exact=True), x), "takes no `exact`"),
    ],
)
def test_a_mistake_is_an_error_at_its_line(function, cause):
    [result] = prove(rule(function))
    assert result.verdict == "error" and cause in result.reason and "lambda x" in result.span.text


def test_prove_takes_text_and_options():
    text = text_of("%r = arith.select %c, %x, false => %r = arith.andi %c, %x")
    assert not prove(text).ok and prove(text, poison_inputs=False).ok
    assert not prove().ok
    with pytest.raises(TypeError, match="under @rule"):
        prove(lambda x: x)
