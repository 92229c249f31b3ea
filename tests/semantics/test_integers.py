"""When integer ops give poison or have UB. A real run cannot show either, so these follow the op definitions."""

import itertools

import pytest
from support import check, function

from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options

SIGNED, UNSIGNED = range(-4, 4), range(8)
POISON, UB = "poison", "ub"


def overflows(exact, fits):
    return POISON if exact not in fits else None


def by_zero(a, b):
    return UB if b == 0 else None


def signed_division(a, b):
    return UB if b == 0 or (a, b) == (-4, -1) else None


CONDITIONS = {
    "addi %a, %b overflow<nsw>": lambda a, b: overflows(a + b, SIGNED),
    "addi %a, %b overflow<nuw>": lambda a, b: overflows(a % 8 + b % 8, UNSIGNED),
    "subi %a, %b overflow<nsw>": lambda a, b: overflows(a - b, SIGNED),
    "subi %a, %b overflow<nuw>": lambda a, b: overflows(a % 8 - b % 8, UNSIGNED),
    "muli %a, %b overflow<nsw>": lambda a, b: overflows(a * b, SIGNED),
    "muli %a, %b overflow<nuw>": lambda a, b: overflows(a % 8 * (b % 8), UNSIGNED),
    "shli %a, %b": lambda a, b: overflows(b, range(3)),
    "shli %a, %b overflow<nsw>": lambda a, b: overflows(b, range(3)) or overflows(a << b, SIGNED),
    "shli %a, %b overflow<nuw>": lambda a, b: overflows(b, range(3)) or overflows(a % 8 << b, UNSIGNED),
    "shrui %a, %b": lambda a, b: overflows(b, range(3)),
    "shrui %a, %b exact": lambda a, b: overflows(b, range(3)) or overflows(a % (1 << b), [0]),
    "shrsi %a, %b exact": lambda a, b: overflows(b, range(3)) or overflows(a % (1 << b), [0]),
    "divui %a, %b exact": lambda a, b: by_zero(a, b) or overflows(a % 8 % (b % 8), [0]),
    "divsi %a, %b exact": lambda a, b: signed_division(a, b) or overflows(a % b, [0]),
    **{f"{name} %a, %b": by_zero for name in ("divui", "remui", "ceildivui")},
    **{f"{name} %a, %b": signed_division for name in ("divsi", "remsi", "ceildivsi", "floordivsi")},
}


def binary(op, type="i3"):
    return f"func.func @f(%a: {type}, %b: {type}) -> {type} {{ %r = arith.{op} : {type}\n return %r : {type} }}"


def outcome(f, *arguments):
    done = evaluate(f, list(map(str, arguments)), Options())
    return UB if done.ub else POISON if done.values == ["poison"] else None


@pytest.mark.parametrize("op", CONDITIONS)
def test_on_every_3_bit_input(op):
    f = function(binary(op))
    for a, b in itertools.product(SIGNED, SIGNED):
        assert outcome(f, a, b) == CONDITIONS[op](a, b), (a, b)


@pytest.mark.parametrize(
    ("op", "a", "b", "expected"),
    [
        ("andi", 0, "poison", POISON),
        ("divui", "poison", 2, POISON),
        ("divui", 1, "poison", UB),
        ("divsi", "poison", 2, POISON),
        ("divsi", "poison", -1, UB),
    ],
)
def test_poison_operands(op, a, b, expected):
    assert outcome(function(binary(f"{op} %a, %b")), a, b) == expected


@pytest.mark.parametrize(
    ("op", "type", "value", "expected"),
    [
        ("divsi %a, %b", "i1", "true", UB),
        ("shli %a, %b", "i1", "true", POISON),
        ("addi %a, %b overflow<nsw>", "i1", "true", POISON),
        ("addi %a, %b overflow<nsw, nuw>", "i0", 0, None),
        ("divui %a, %b", "i0", 0, UB),
        ("shrui %a, %b", "i0", 0, POISON),
    ],
)
def test_the_narrowest_types(op, type, value, expected):
    assert outcome(function(binary(op, type)), value, value) == expected


@pytest.mark.parametrize(("flag", "fits"), [("nsw", range(-2, 2)), ("nuw", range(4))])
def test_truncation_flags(flag, fits):
    f = function(f"func.func @f(%a: i3) -> i2 {{ %r = arith.trunci %a overflow<{flag}> : i3 to i2\n return %r : i2 }}")
    assert [outcome(f, a) for a in SIGNED] == [overflows(a, fits) for a in SIGNED]


def test_select_ignores_the_operand_not_picked():
    f = function("func.func @f(%c: i1, %a: i3, %b: i3) -> i3 { %r = arith.select %c, %a, %b : i3\n return %r : i3 }")
    assert [outcome(f, c, 1, "poison") for c in ("true", "false", "poison")] == [None, POISON, POISON]


def test_a_shift_by_40_is_poison_only_at_32_bits():
    def shifted(value):
        return f"""func.func @f(%x: index) -> index {{
          %n = index.constant 40
          %p = ub.poison : index
          %r = index.shl %x, %n
          return {value} : index }}"""

    assert check(shifted("%r"), shifted("%p"), index_width=32).verdict == "proved"
    assert check(shifted("%r"), shifted("%p")).counterexample.index_width == 64


@pytest.mark.parametrize(("highest", "verdict"), [(6, "proved"), (5, "refuted")])
def test_reflected_bounds_are_a_claim(highest, verdict):
    def bounds(low, high):
        return f"{{umin = {low} : i8, umax = {high} : i8, smin = {low} : i8, smax = {high} : i8}}"

    def doubled(claim):
        return f"""func.func @f() -> i8 {{
          %x = "test.with_bounds"() {bounds(1, 3)} : () -> i8
          %y = arith.addi %x, %x : i8
          %r = "test.reflect_bounds"(%y) {claim} : (i8) -> i8
          return %r : i8 }}"""

    assert check(doubled(""), doubled(bounds(2, highest))).verdict == verdict
