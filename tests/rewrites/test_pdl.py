"""PDL patterns, as they stand."""

import pytest
from rule_support import results_of
from support import needs_mlir

pytestmark = needs_mlir


def op(name, kind, operands, attributes="", type="%t"):
    given = f"({operands} : {', '.join(['!pdl.value'] * len(operands.split(',')))})" if operands else ""
    made = f'%{name}_op = pdl.operation "{kind}"{given} {attributes} -> ({type} : !pdl.type)\n'
    return made + f"%{name} = pdl.result 0 of %{name}_op\n"


def result_of(match, rewrite, type=""):
    inputs = "".join(f"{name} = pdl.operand : %t\n" for name in ("%x", "%y") if name in match)
    text = (
        f"pdl.pattern @p : benefit(1) {{\n%t = pdl.type {type}\n{inputs}{match}pdl.rewrite %r_op {{\n{rewrite}\n}}\n}}"
    )
    [result] = results_of(text, "patterns.mlir")
    return result


def constant(name, value):
    return f"%{name}_value = pdl.attribute {value}\n" + op(name, "arith.constant", "", f'{{"value" = %{name}_value}}')


def by(value):
    return f"pdl.replace %r_op with ({value} : !pdl.value)"


def test_a_pattern_with_an_open_type_is_proved_for_every_width():
    match = op("s", "arith.addi", "%x, %y") + op("r", "arith.subi", "%s, %y")
    assert result_of(match, by("%x")).reason == "for every width and index"
    assert result_of(match, by("%y")).verdict == "refuted"


def test_constants_are_fixed_or_symbolic():
    double = op("n", "arith.addi", "%x, %x") + "pdl.replace %r_op with %n_op"
    assert result_of(constant("c", "= 2 : i8") + op("r", "arith.muli", "%x, %c"), double).verdict == "proved"
    assert result_of(constant("c", "") + op("r", "arith.muli", "%x, %c"), double).verdict == "refuted"
    assert result_of(constant("c", "= 0.0 : f16") + op("r", "arith.subf", "%x, %c"), by("%x")).verdict == "proved"
    assert result_of(constant("c", "= 0.0 : f16") + op("r", "arith.addf", "%x, %c"), by("%x")).verdict == "refuted"


@pytest.mark.parametrize(("attribute", "verdict"), [("= 0 : i64", "proved"), ("", "refuted")])
def test_an_open_predicate_is_every_predicate(attribute, verdict):
    match = f"%p = pdl.attribute {attribute}\n%b = pdl.type : i1\n" + op(
        "r", "arith.cmpi", "%x, %y", '{"predicate" = %p}', "%b"
    )
    assert result_of(match, op("n", "arith.cmpi", "%y, %x", '{"predicate" = %p}', "%b") + by("%n")).verdict == verdict


def test_an_op_that_is_kept_may_carry_any_flag():
    """The select hides the poison of `x - y` under `nuw`, and the replacement does not."""
    match = "%p = pdl.attribute = 6 : i64\n%b = pdl.type : i1\n" + op(
        "c", "arith.cmpi", "%x, %y", '{"predicate" = %p}', "%b"
    )
    match += "%none = pdl.attribute = #arith.overflow<none>\n" + op(
        "plain", "arith.subi", "%x, %y", '{"overflowFlags" = %none}'
    )
    match += op("any", "arith.subi", "%x, %y") + op("r", "arith.select", "%c, %plain, %any")
    assert result_of(match, by("%plain")).verdict == "proved"
    assert result_of(match, by("%any")).counterexample.kind == "poison"


@pytest.mark.parametrize(("kind", "verdict"), [("arith.addi", "proved"), ("arith.ori", "refuted")])
def test_a_range_stands_for_all_operands_of_an_op(kind, verdict):
    made = '%{}_op = pdl.operation "{}"(%all : !pdl.range<value>) -> (%t : !pdl.type)\n'.format
    match = "%all = pdl.operands\n" + made("r", "arith.addi")
    assert result_of(match, made("n", kind) + "pdl.replace %r_op with %n_op").verdict == verdict


def test_a_native_constraint_is_unsupported():
    match = op("r", "arith.addi", "%x, %y") + 'pdl.apply_native_constraint "IsZero"(%y : !pdl.value)\n'
    result = result_of(match, by("%x"))
    assert result.verdict == "unsupported" and "IsZero" in result.reason
