"""The llvm and spirv ops that vector lowers to, checked through mlir-opt's own lowerings."""

import pytest
from support import check, check_pass, opt, run

LLVM, SPIRV = "--convert-vector-to-llvm", "--convert-vector-to-spirv"


def f(arguments, result, body):
    return f"func.func @f({arguments}) -> {result} {{\n%r = {body}\nreturn %r : {result}\n}}"


V, W = "vector<4xi32>", "vector<[4]xi32>"
MATMUL = f(
    "%a: vector<2x3xi8>, %b: vector<3x2xi8>, %c: vector<2x2xi8>",
    "vector<2x2xi8>",
    """vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>]}
      %a, %b, %c : vector<2x3xi8>, vector<3x2xi8> into vector<2x2xi8>""",
)
RIGHT = [
    (LLVM, f(f"%v: {V}, %i: index", "i32", f"vector.extract %v[%i] : i32 from {V}"), "extractelement"),
    (LLVM, f("%x: i32", "vector<2x[4]xi32>", "vector.broadcast %x : i32 to vector<2x[4]xi32>"), "shufflevector"),
    (
        LLVM,
        f(f"%v: {V}, %m: vector<2x4xi32>", "vector<2x4xi32>", f"vector.insert %v, %m[1] : {V} into vector<2x4xi32>"),
        "insertvalue",
    ),
    (LLVM, f(f"%v: {V}, %w: {W}", W, f"vector.scalable.insert %v, %w[4] : {V} into {W}"), "vector.insert"),
    (LLVM, f(f"%w: {W}", V, f"vector.scalable.extract %w[0] : {V} from {W}"), "vector.extract"),
    (
        LLVM,
        f(f"%a: {W}, %b: {W}", "vector<[8]xi32>", f"vector.interleave %a, %b : {W} -> vector<[8]xi32>"),
        "interleave2",
    ),
    (
        LLVM,
        f("%w: vector<[8]xi32>", W, f"vector.deinterleave %w : vector<[8]xi32> -> {W}").replace("%r =", "%s, %r ="),
        "deinterleave2",
    ),
    (LLVM, f("", "vector<[4]xindex>", "vector.step : vector<[4]xindex>"), "stepvector"),
    (LLVM, f("", "index", "vector.vscale"), "intr.vscale"),
    (LLVM, f(f"%w: {W}", "i32", f"vector.reduction <minui>, %w : {W} into i32"), "reduce.umin"),
    (
        LLVM,
        f("%v: vector<4xf32>, %x: f32", "f32", "vector.reduction <add>, %v, %x : vector<4xf32> into f32"),
        "reduce.fadd",
    ),
    (
        LLVM,
        f(
            f"%v: {V}, %m: vector<4xi1>",
            "i32",
            f"vector.mask %m {{ vector.reduction <and>, %v : {V} into i32 }} : vector<4xi1> -> i32",
        ),
        "vp.reduce.and",
    ),
    (
        f"{LLVM}=vector-transpose-lowering=llvmintr",
        f("%m: vector<2x3xi8>", "vector<3x2xi8>", "vector.transpose %m, [1, 0] : vector<2x3xi8> to vector<3x2xi8>"),
        "matrix.transpose",
    ),
    (SPIRV, f("%x: i32", V, f"vector.broadcast %x : i32 to {V}"), "CompositeConstruct"),
    (SPIRV, f(f"%v: {V}, %x: i32", V, f"vector.insert %x, %v[2] : i32 into {V}"), "CompositeInsert"),
    (SPIRV, f(f"%v: {V}", "i32", f"vector.reduction <add>, %v : {V} into i32"), "CompositeExtract"),
    (SPIRV, f(f"%a: {V}, %b: {V}", V, f"vector.shuffle %a, %b [7, 0, 0, 4] : {V}, {V}"), "VectorShuffle"),
]


@pytest.mark.parametrize(("flag", "source", "op"), RIGHT, ids=[op for _, _, op in RIGHT])
def test_a_right_lowering(flag, source, op):
    lowered = opt(source, flag)
    assert op in lowered
    assert check(source, lowered).verdict == "proved"


def test_a_sum_that_starts_from_plus_zero():
    """W27."""
    found = check_pass(f("%v: vector<2xf32>", "f32", "vector.reduction <add>, %v : vector<2xf32> into f32"), LLVM)
    assert found.verdict == "refuted"
    assert (found.counterexample.source, found.counterexample.target) == (["-0.0"], ["0.0"])


def test_a_mask_bound_that_is_cut_to_32_bits():
    """W28."""
    source = f("%n: index", "vector<4xi1>", "vector.create_mask %n : vector<4xi1>")
    found = check_pass(source, LLVM)
    assert found.verdict == "refuted" and found.counterexample.index_width == 64
    assert check_pass(source, f"{LLVM}=force-32bit-vector-indices=0").verdict == "proved"


def test_matrices_are_column_major():
    """The values are those of mlir-runner under `-enable-matrix`."""
    lowered = opt(MATMUL, f"{LLVM}=vector-contract-lowering=llvmintr")
    arguments = "[[1, 2, 3], [4, 5, 6]]", "[[1, 0], [0, 1], [0, 0]]", "[[0, 0], [0, 0]]"
    assert run(lowered, *arguments).values == ["[[1, 2], [1, 2]]"]
    assert run(MATMUL, *arguments).values == ["[[1, 2], [4, 5]]"]


def test_an_index_out_of_range_is_poison_in_llvm_and_ub_in_spirv():
    llvm = f(f"%v: {V}, %i: i64", "i32", f"llvm.extractelement %v[%i : i64] : {V}")
    spirv = f(f"%v: {V}, %i: i64", "i32", f"spirv.VectorExtractDynamic %v[%i] : {V}, i64")
    assert run(llvm, "[1, 2, 3, 4]", 3).values == run(spirv, "[1, 2, 3, 4]", 3).values == ["4"]
    assert run(llvm, "[1, 2, 3, 4]", 1 << 32, index_width=32).values == ["poison"]
    assert "out of range" in run(spirv, "[1, 2, 3, 4]", 1 << 32, index_width=32).ub


@pytest.mark.parametrize(
    ("op", "total", "result"),
    [
        ("SDot", None, -1 * 2 + 3 * -4),
        ("UDot", None, 255 * 2 + 3 * 252),
        ("SUDot", None, -1 * 2 + 3 * 252),
        ("SDotAccSat", 20, 6),
        ("SDotAccSat", -32760, -32768),
        ("UDotAccSat", -2, -1),
    ],
)
def test_integer_dot_products(op, total, result):
    operands = "%a, %b" if total is None else "%a, %b, %c"
    text = f("%a: vector<2xi8>, %b: vector<2xi8>, %c: i16", "i16", f"spirv.{op} {operands} : vector<2xi8> -> i16")
    assert run(text, "[-1, 3]", "[2, -4]", total or 0).values == [str(result)]


def test_float_products():
    arguments, type = "%a: vector<2xf32>, %b: vector<2xf32>, %x: f32", "vector<2xf32>"
    values = "[1.0, 2.0]", "[3.0, 4.0]", "5.0"
    assert run(f(arguments, "f32", f"spirv.Dot %a, %b : {type} -> f32"), *values).values == ["11.0"]
    scaled = f(arguments, type, f"spirv.VectorTimesScalar %a, %x : ({type}, f32) -> {type}")
    assert run(scaled, *values).values == ["[5.0, 10.0]"]
