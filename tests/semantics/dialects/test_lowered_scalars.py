"""The scalar ops of llvm and spirv: what mlir-opt lowers to them is proved, and their own poison is seen."""

import pytest
from straight_line import for_spirv, program
from support import check, check_pass, opt, run

from foldproof.semantics.ir.reader import read
from foldproof.semantics.program import Function, Scope
from foldproof.validator.options import Options
from foldproof.validator.validate import validate

TO_LLVM = ("--convert-math-to-llvm", "--convert-arith-to-llvm", "--convert-ub-to-llvm")
TO_SPIRV = ("--convert-math-to-spirv", "--convert-arith-to-spirv", "--convert-ub-to-spirv")
BINARY = "addi subi muli andi ori xori shli shrui shrsi divui divsi remui minsi maxsi minui maxui"
FUNCTIONS = "absf ceil floor roundeven sqrt rsqrt exp log sin cos tan asin acos atan sinh cosh tanh"
INTEGERS = [
    *(f"{name} %x, %y" for name in BINARY.split()),
    *(f"cmpi {name}, %x, %y; select %0, %z, %w" for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "uge")),
    *("addi %x, %y overflow<nsw>", "muli %x, %y overflow<nuw>", "math.absi %x", "math.ctlz %x", "ub.poison"),
]
FLOATS = [
    *(f"{name}f %x, %y" for name in ("add", "sub", "mul", "div", "rem", "minnum", "maxnum")),
    *(
        f"cmpf {kind}{name}, %x, %y; select %0, %z, %w"
        for kind in "ou"
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    ),
    *(f"math.{name} %x" for name in FUNCTIONS.split()),
    *("negf %x", "math.fma %x, %y, %z", "math.copysign %x, %y", "addf %x, #0.1 fast", "math.round %x"),
    "fptosi %x : f32 to i32; uitofp %0 : i32 to f32",
]


@pytest.mark.parametrize(("capability", "flags"), [("Shader", TO_LLVM), ("Shader", TO_SPIRV), ("Kernel", TO_SPIRV)])
def test_lowerings_are_proved(capability, flags):
    lines = [(line, "i32") for line in INTEGERS] + [(line, "f32") for line in FLOATS]
    functions = [program(*case).replace("@f", f"@f{number}") for number, case in enumerate(lines)]
    source = for_spirv(" ".join(functions), capability)
    lowered = opt(source, *flags)
    assert '"arith.' not in lowered
    before, after = (Scope(read(text, "ops.mlir").module) for text in (source, lowered))
    for number, (line, _) in enumerate(lines):
        pair = (Function(scope.symbols[f"f{number}"], scope) for scope in (before, after))
        result = validate(*pair, Options(timeout=60))
        assert result.verdict == "proved", (line, result.reason)


def test_spirvs_own_ops_agree_with_their_lowering_to_llvm():
    for line in ("spirv.Not %x", "spirv.BitCount %x", "spirv.BitReverse %x", "spirv.SRem %x, %y"):
        assert check_pass(program(line, "i32"), "--convert-spirv-to-llvm").verdict == "proved", line


@pytest.mark.parametrize(
    ("line", "types", "outcomes"),
    [
        ("llvm.or disjoint %x, %y", ("i8",), {(1, 2): "3", (3, 2): "poison"}),
        ("llvm.zext nneg %x : i8 to i16", ("i8", "i16"), {(1, 0): "1", (-1, 0): "poison"}),
        ("llvm.uitofp nneg %x : i8 to f32", ("i8", "f32"), {(1, 0): "1.0", (-1, 0): "poison"}),
        ("llvm.add %x, %y overflow<nuw>", ("i8",), {(127, 1): "-128", (-1, 1): "poison"}),
        ("llvm.sdiv exact %x, %y", ("i8",), {(-4, 2): "-2", (3, 2): "poison", (1, 0): "ub", (-128, -1): "ub"}),
        ('"llvm.intr.abs"(%x) <{is_int_min_poison = true}> : (i8) -> i8', ("i8",), {(-3, 0): "3", (-128, 0): "poison"}),
        ('"llvm.intr.abs"(%x) <{is_int_min_poison = false}> : (i8) -> i8', ("i8",), {(-128, 0): "-128"}),
        ('"llvm.intr.cttz"(%x) <{is_zero_poison = true}> : (i8) -> i8', ("i8",), {(4, 0): "2", (0, 0): "poison"}),
        ("llvm.intr.ushl.sat(%x, %y) : (i8, i8) -> i8", ("i8",), {(3, 7): "-1", (0, 8): "poison"}),
        ("llvm.mlir.zero", ("i8",), {(1, 1): "0"}),
        ("spirv.SMod %x, %y", ("i8",), {(-7, 2): "1", (7, -2): "-1", (1, 0): "ub", (-128, -1): "ub"}),
        ("spirv.SNegate %x {no_signed_wrap}", ("i8",), {(1, 0): "-1", (-128, 0): "poison"}),
        (
            "trunci %x : i16 to i8; spirv.ShiftLeftLogical %0, %y : i8, i16",
            ("i16", "i8"),
            {(1, 2): "4", (1, 258): "poison"},
        ),
        ("spirv.GL.SClamp %z, %x, %y", ("i8",), {(-5, -1): "-1", (1, -1): "poison"}),
        ("spirv.GL.UClamp %z, %x, %y", ("i8",), {(1, -1): "1", (-1, 1): "poison"}),
        ("spirv.GL.SSign %x", ("i8",), {(-9, 0): "-1", (0, 0): "0", (9, 0): "1"}),
        ("spirv.GL.FindSMsb %x", ("i32",), {(-1, 0): "-1", (-5, 0): "2", (8, 0): "3"}),
        ("spirv.GL.FindILsb %x", ("i32",), {(0, 0): "-1", (12, 0): "2"}),
        ("spirv.FMod %x, %y", ("f32",), {(-7.0, 2.0): "1.0", (7.0, -2.0): "-1.0", (5.0, 3.0): "2.0"}),
        ("spirv.GL.FClamp %z, %x, %y", ("f32",), {(1.0, 2.0): "1.0", (2.0, 1.0): "poison"}),
        ("spirv.ConvertFToU %x : f32 to i8", ("f32", "i8"), {(3.5, 0): "3", (-1.0, 0): "poison"}),
    ],
)
def test_values_poison_and_undefined_behaviour(line, types, outcomes):
    text = opt(program(line, *types))
    for arguments, expected in outcomes.items():
        evaluation = run(text, *arguments, 0, 0)
        assert ("ub" if evaluation.ub else evaluation.values[0]) == expected, arguments


@pytest.mark.parametrize(
    ("chooses", "fixed"),
    [
        ("llvm.mlir.undef", "#7.0"),
        ("spirv.GL.Round #2.5", "#2.0"),
        ("spirv.GL.Round %x", "math.round %x"),
        ("spirv.GL.FMax %x, #0x7FC00000", "%x"),
        ("llvm.intr.fmuladd(%x, %y, %z) : (f32, f32, f32) -> f32", "math.fma %x, %y, %z"),
        ("llvm.intr.fmuladd(%x, %y, %z) : (f32, f32, f32) -> f32", "mulf %x, %y; addf %0, %z"),
        (
            "cmpf olt, %x, %y; llvm.select %0, %z, %w {fastmathFlags = #llvm.fastmath<nsz>} : i1, f32",
            "cmpf olt, %x, %y; select %0, %z, %w",
        ),
    ],
)
def test_a_choice_may_be_made_but_not_added(chooses, fixed):
    assert check(program(chooses), program(fixed)).verdict == "proved"
    assert check(program(fixed), program(chooses)).verdict == "refuted"


def test_a_dynamic_rounding_mode_is_unsupported():
    narrowed = program("llvm.intr.experimental.constrained.fptrunc %x dynamic ignore : f32 to f16", "f32", "f16")
    result = check(program("truncf %x : f32 to f16", "f32", "f16"), narrowed)
    assert (result.verdict, "dynamic rounding mode" in result.reason) == ("unsupported", True)
