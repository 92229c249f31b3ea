"""Reading .fold files: what is accepted, and what a mistake is told."""

import random

import pytest
from rule_support import corpus_rules, result_of, results_of, rule_of, text_of

from foldproof.rewrites.fold.listing import list_rules
from foldproof.rewrites.fold.printer import print_rule
from foldproof.rewrites.fold.reader import read_rule
from foldproof.rewrites.instances import families
from foldproof.rewrites.programs import rewrite
from foldproof.rewrites.typecheck import infer_types
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir import table
from foldproof.semantics.ir.fields import Choice
from foldproof.validator.loading.files import Text


@pytest.mark.parametrize(
    ("body", "wrong"),
    [
        ("%c = arith.constant 3 : i8; %r = arith.muli %x, %c => %t = arith.addi %x, %x; %r = arith.addi %t, @", "%t"),
        ("%c = arith.constant C; %r = arith.subi %x, %c => %r = arith.addi %x, @", ("-C", "C")),
        ("%c = index.constant 2; %r = index.mul %x, %c => %r = index.add %x, @", "2"),
        ("%r = index.cmp slt(%x, %y) => %r = arith.cmpi @, %y, %x", ("sgt", "sge")),
        ("%q = arith.divsi %a, %b @; %r = arith.muli %q, %b : i4 => %r = %a", ("exact", "")),
        ("%r = arith.cmpf true, %x, %y : f16 => %r = @", ("true", "false")),
        ("%r = arith.select %c, %x, %y : i1, i8 => %n = arith.xori %c, @; %r = arith.select %n, %y, %x", ("1", "0")),
        ("%r:2 = arith.addui_extended %x, %x => %r#1 = arith.cmpi @, %x, 0", ("slt", "sgt")),
        ("%r = math.clampf %x to [1.0, 1.0] : f16 => %r = math.clampf %x to [@, 1.0]", ("1.0", "0.5")),
        ("%r = arith.truncf %x downward : f16 to f8E5M2 => %r = arith.truncf %x @", ("downward", "upward")),
        ("%r = llvm.add %x, %y => %r = llvm.@ %y, %x", ("add", "sub")),
        (
            '%r = "llvm.icmp"(%x, %y) <{predicate = 2 : i64}> : (T, T) -> i1 => %r = arith.cmpi @, %x, %y',
            ("slt", "ult"),
        ),
        ("%t = arith.addi %x, 1; %r = arith.muli %t, 2 => %t = arith.muli %x, 2; %r = arith.addi %t, @", ("2", "1")),
        ("%t = arith.addi %x, %y; %r = arith.ori %t, %t => %r = @", ("%t", "%y")),
        ("define twice(N) = N + N; %r = arith.muli C, 4 => %r = twice(@)", ("twice(C)", "C")),
        ("%p = ub.poison : i8; %r = arith.addi %x, @ => %r = 0", ("%p", "%x")),
        (
            "when C != 1 and; (C == 0 ||; C == 1; ); and @; %r = arith.addi %x, C : i8 => %r = %x",
            ("true", "true or true"),
        ),
        ("%r = arith.addi %x, 0x100 : @ => %r = %x", ("i8", "i9")),
    ],
)
def test_a_form_is_read_and_its_wrong_twin_is_refuted(body, wrong):
    right, wrong = wrong if isinstance(wrong, tuple) else ("%x", wrong)
    assert result_of(body.replace("@", right)).verdict == "proved"
    assert result_of(body.replace("@", wrong)).verdict == "refuted"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 << 1", 14),
        ("-7 / 2", -3),
        ("udiv(-7, 2)", 124),
        ("floordiv(-7, 2) + ceildiv(7, 2) + srem(-7, 2) + urem(-7, 2)", 0),
        ("(-8 >> 1) + lshr(-8, 4) + shl(1, 9)", 11),
        ("ctlz(5) * 100 + cttz(8) * 10 + ctpop(7)", 21),
        ("log2(65) + abs(-3) + ~0", 8),
        ("smin(-1, 1) + umin(-1, 1) + smax(-1, 2) + umax(-1, 2)", 1),
        ("signed_min + signed_max + umul_high(200, 200) + smul_high(-128, 2)", -102),
        ("width(%x) * 2", 16),
        ("sext((-1 : i4)) + zext((-1 : i4)) + trunc((257 : i16))", 15),
        ("1 if (-1 : i8) < 0 and not ult((-1 : i8), 0) else 2", 1),
        ("1 if sadd_overflow((100 : i8), 100) and not uadd_overflow((100 : i8), 100) else 2", 1),
        ("1 if is_power_of_two((-128 : i8)) and not is_power_of_two((0 : i8)) else 2", 1),
        ("1 if width(%x) < 256 and (200 : i8) > width(%x) and (200 : i8) < width(%x) * 32 else 2", 1),
        ("-7 % 4 + 0b101 + popcount(7) + divui(-2, 64)", 8),
        ("1 if 0 < (3 : i8) < 4 && !(0 < (4 : i8) < 4) else 2", 1),
        ("1 if (-1 : i8) u< 1 || (1 : i8) u>= -1 else 2", 2),
        ("1 if is_power_of_two(width(%x)) and width(%x) / 3 == 2 and width(%x) % 3 == log2(4) else 2", 1),
        ("zext(signed_max(i4)) + sext(signed_min(3))", 3),
        ("arith.fptosi(abs((-2.5 : f32)))", 2),
        ("arith.fptosi((2.5 : f32) * -2.0)", -5),
    ],
)
def test_constant_expressions(expression, value):
    body = "%r = arith.andi %x, 0 : i8 => %r = ({}) - {}"
    assert result_of(body.format(expression, value)).verdict == "proved"
    assert result_of(body.format(expression, value + 1)).verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "place", "cause"),
    [
        ("%r = arith.addii %x, 0 => %r = %x", "arith.addii", "did you mean arith.addi?"),
        ("%r = arith.addi %x => %r = %x", "arith.addi", "has 2 operands, not 1"),
        ("%r = arith.addi %x, => %r = %x", "", "expected an operand"),
        ("%r = arith.addi %x, (C => %r = %x", "", "expected ')'"),
        ("%r = arith.addi %x, 0 exact => %r = %x", "exact", "takes no `exact`"),
        ("%r = arith.addi %x, 0 overflow<nsz> => %r = %x", "overflow", "nsz is not one of nsw, nuw"),
        ("%r = arith.cmpi lt, %x, 0 => %r = false", "lt", "takes no `lt`"),
        ("%r = arith.cmpi %x, 0 => %r = false", "arith.cmpi", "needs its predicate"),
        ("%r = arith.addi %x, 0 : int => %r = %x", "int", "type"),
        ("%r = arith.addi %x, 0 => %r = %y", "%y", "%y is not in the source"),
        ("%r = arith.addi %x, 0 => %r = C", "C", "C is not in the source"),
        ("%r = arith.addi %x, K => %r = %x", "K", "constants with C"),
        ("%r = arith.addi %x, 0 => %s = %x", "%s", "must define %r"),
        ("%r = arith.addi %x, 0 => %r = arith.ori %r, 0", "%r, 0", "which it replaces"),
        ("%r = arith.addi %x, 0; %r = arith.addi %x, 0 => %r = %x", "%r", "defined twice"),
        ("%r = arith.addi %t, 0; %t = arith.addi %r, 0 => %t = %r", "%t", "used before"),
        ("%r = arith.addi %x, 1.5 => %r = %x", "1.5", "is a float, but here it must be an integer or index"),
        ("%t = arith.addi %x, 0 : i8; %r = arith.addi %t, 0 : i16 => %r = %x", "%r", "is i8, but here it must be i16"),
        ("%r = arith.extsi %x => %r = %x", "%r", "no types fit"),
        ("%r = arith.trunci %x : i8 to i16 => %r = 0", "%r", "no types fit"),
        ("when %x != 0; %r = arith.divui %x, %x => %r = 1", "%x", "not a constant"),
        ("when C + 1; %r = arith.addi %x, C : i8 => %r = %x", "+", "here it must be i1"),
        ("when udvi(C, 2) == 0; %r = arith.addi %x, C => %r = %x", "udvi", "did you mean udiv?"),
        ("when trunc(C) == 0; %r = arith.addi %x, C => %r = %x", "trunc", "nothing tells the type"),
        ("when trunc(C, 0) == 0; %r = arith.addi %x, C => %r = %x", "0)", "a width from 1"),
        ("%r = arith.addi %x, C => %r = %x $", "$", "unexpected '$'"),
        ("%r = arith.addi %x, 0", "rule", "needs a source"),
        ("expect wrong; %r = arith.addi %x, 0 => %r = %x", "expect", "expected a verdict"),
        ("expect refuted kind=bad; %r = arith.addi %x, 0 => %r = %x", "expect", "kind is one of"),
        ("for P, Q in (a, b), c; %r = arith.addi %x, 0 => %r = %x", "for", "expected `for P in"),
        ("wen C == 0; %r = arith.addi %x, C => %r = %x", "wen", "one of when"),
        ("%r = arith.addi %x, " + "-" * 3000 + "C => %r = %x", "-", "nested 60 deep"),
    ],
)
def test_a_mistake_gets_a_place_and_a_cause(body, place, cause):
    result = result_of(body)
    assert result.verdict == "error" and cause in result.reason
    rest = result.span.text[result.span.column - 1 :]
    assert rest.startswith(place) if place else not rest


@pytest.mark.parametrize("body", ["%r = my.op %x => %r = %x", "%r = arith.addi %x, 0 : vector<4xi8> => %r = %x"])
def test_what_has_no_meaning_in_a_rule_is_unsupported(body):
    assert result_of(body).verdict == "unsupported"


def test_a_broken_rule_costs_only_itself():
    text = (
        "stray\n" + text_of("%r = arith.addi %x, ( => %r = %x", "a") + text_of("%r = arith.addi %x, 0 => %r = %x", "b")
    )
    assert [(each.name, each.line, each.verdict) for each in results_of(text)] == [
        ("", 1, "error"),
        ("a", 2, "error"),
        ("b", 6, "proved"),
    ]


def test_each_row_of_a_for_line_is_a_rule():
    body = "for P, ANSWER in (sle, true), (slt, true); for T in i8, index; %r = arith.cmpi P, %x, %x : T => %r = ANSWER"
    assert [(each.name, each.verdict) for each in results_of(text_of(body))] == [
        ("r[sle,i8]", "proved"),
        ("r[sle,index]", "proved"),
        ("r[slt,i8]", "refuted"),
        ("r[slt,index]", "refuted"),
    ]


def test_spacing_and_comments_do_not_matter():
    text = "\trule  r // first\n\n when\t(C==0)//x\n%r=arith.addi %x,C overflow< nsw ,nuw >:i8\n  =>  // then\n%r=%x"
    [rule] = list_rules(Text("test.fold", text))
    clean = rule_of("when C == 0; %r = arith.addi %x, C overflow<nsw, nuw> : i8 => %r = %x")
    assert print_rule(read_rule(rule)) == print_rule(clean)


@pytest.mark.parametrize("dialect", ["arith", "index", "math"])
def test_every_op_can_stand_in_a_rule(dialect):
    for signature in table.signatures(dialect):
        if "value" not in signature.attributes:
            fields = signature.attributes.values()
            words = [next(iter(each.options)) for each in fields if isinstance(each, Choice) and not each.optional]
            operands = ", ".join([*words, *(f"%x{n}" for n in range(len(signature.operands)))])
            line = f"{', '.join(f'%r{n}' for n in range(len(signature.results)))} = {signature.name} {operands}"
            rule = rule_of(f"{line} => {line}")
            assert families(infer_types(rule), None), signature.name


def shape_of(rule):
    return [sorted(family.describe().items()) for family in families(infer_types(rule), None)]


def test_a_printed_rule_reads_back_the_same():
    for text in corpus_rules()[::3]:
        rule = read_rule(text)
        [printed] = list_rules(Text("printed.fold", print_rule(rule)))
        again = read_rule(printed)
        assert (print_rule(again), shape_of(again)) == (print_rule(rule), shape_of(rule))


def test_mutated_text_gives_a_rule_or_a_located_error():
    generator, texts = random.Random(4), [f"rule r\n{text}\n" for text in corpus_rules()]
    pieces = [*'()<>,:=%-.#{}"\n\t\0é²', "=>", " to ", "C", "width(", " if ", "i0", "9" * 5000, "1e999", "0x", "for "]
    read = 0
    for _ in range(1500):
        text = generator.choice(texts)
        for _ in range(generator.choice([1, 1, 2, 4])):
            start, other = generator.randrange(7, len(text) + 1), generator.choice(texts).split()
            piece = generator.choice(["", generator.choice(pieces), f" {generator.choice(other)} "])
            text = text[:start] + piece + text[start + generator.choice([0, 0, 1, 3, 8]) :]
        for each in list_rules(Text("fuzz.fold", text)):
            try:
                rule = read_rule(each)
                rewrite(rule, families(infer_types(rule), rule.span)[0])
                read += 1
            except InputError as error:
                assert error.span and error.span.file == "fuzz.fold", text
            except Unsupported:
                pass
    assert 100 < read < 1400
