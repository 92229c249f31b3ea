"""What no run can confirm of tensor, linalg and shape: poison, undefined behaviour, aborts, and proofs at any size."""

import pytest
from support import check, check_pass, opt, run

from foldproof.semantics.dialects.linalg.named import CONTRACTIONS

T1, T2 = "tensor<?xi32>", "tensor<?x?xi32>"
EXTENTS = "tensor<?xindex>"


def f(arguments, result, body):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(3))
    return f"func.func @f({arguments}) -> ({result}) {{\n{constants}{body}\nreturn %r : {result}\n}}"


SLICE = f(f"%a: {T1}, %o: index, %n: index, %s: index", T1, f"%r = tensor.extract_slice %a[%o][%n][%s] : {T1} to {T1}")
INSERT = f(f"%a: {T1}, %b: {T1}, %n: index", T1, f"%r = tensor.insert_slice %a into %b[0][%n][1] : {T1} into {T1}")
EXTRACT = f(f"%a: {T1}, %i: index", "i32", f"%r = tensor.extract %a[%i] : {T1}")
DIM = f(f"%a: {T1}, %i: index", "index", f"%r = tensor.dim %a, %i : {T1}")
EMPTY = f("%n: index", T1, f"%r = tensor.empty(%n) : {T1}")
CAST = f(f"%a: {T1}", "tensor<2xi32>", f"%r = tensor.cast %a : {T1} to tensor<2xi32>")
EXPAND = f(f"%a: {T1}, %n: index", T2, f"%r = tensor.expand_shape %a [[0, 1]] output_shape [%n, %c2] : {T1} into {T2}")
CONCAT = f(f"%a: {T2}, %b: {T2}", T2, f"%r = tensor.concat dim(0) %a, %b : ({T2}, {T2}) -> {T2}")
PAD = f(
    f"%a: {T1}, %n: index, %d: i32",
    T1,
    f"%r = tensor.pad %a low[0] high[%n] {{ ^bb0(%i: index): %q = arith.divui %d, %d : i32\n"
    f"tensor.yield %q : i32 }} : {T1} to {T1}",
)
GATHER = f(
    "%a: tensor<2x3xi32>, %i: tensor<2x1xi8>",
    "tensor<2x2xi32>",
    "%r = tensor.gather %a[%i] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xi8>) -> tensor<2x2xi32>",
)
SCATTER = f(
    "%s: tensor<2x2x1xi32>, %a: tensor<2x3xi32>, %i: tensor<2x1xindex>",
    "tensor<2x3xi32>",
    "%r = tensor.scatter %s into %a[%i] scatter_dims([1]) unique "
    ": (tensor<2x2x1xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>",
)
ADD = f(f"%a: {T1}, %o: {T1}", T1, f"%r = linalg.add ins(%a, %a : {T1}, {T1}) outs(%o : {T1}) -> {T1}")
CONV = f(f"%a: {T1}, %k: {T1}, %o: {T1}", T1, f"%r = linalg.conv_1d ins(%a, %k : {T1}, {T1}) outs(%o : {T1}) -> {T1}")
PACK = f(
    f"%a: {T1}, %o: tensor<?x2xi32>",
    "tensor<?x2xi32>",
    f"%r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %o : {T1} -> tensor<?x2xi32>",
)
QUOTIENTS = f(
    f"%a: {T1}, %o: tensor<i32>",
    "tensor<i32>",
    f"%r = linalg.reduce ins(%a : {T1}) outs(%o : tensor<i32>) dimensions = [0] (%x: i32, %s: i32) {{\n"
    "%q = arith.divui %x, %s : i32\nlinalg.yield %q : i32 }",
)
BROADCAST = f(
    f"%a: {EXTENTS}, %b: {EXTENTS}", EXTENTS, f"%r = shape.broadcast %a, %b : {EXTENTS}, {EXTENTS} -> {EXTENTS}"
)
BOTH_ERRORS = f(
    f"%a: {EXTENTS}, %b: {EXTENTS}",
    "i1",
    f"%x = shape.broadcast %a, %b : {EXTENTS}, {EXTENTS} -> !shape.shape\n"
    f"%y = shape.meet %a, %b : {EXTENTS}, {EXTENTS} -> !shape.shape\n"
    "%r = shape.shape_eq %x, %y : !shape.shape, !shape.shape",
)
DIVIDE = f("%a: index, %b: index", "index", "%r = shape.div %a, %b : index, index -> index")
ANY = f(
    f"%a: {EXTENTS}, %b: {EXTENTS}",
    "index",
    f"%s = shape.any %a, %b : {EXTENTS}, {EXTENTS} -> {EXTENTS}\n%r = shape.rank %s : {EXTENTS} -> index",
)
SIZE = f("%a: index", "index", "%s = shape.index_to_size %a\n%r = shape.size_to_index %s : !shape.size")
UB = None


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (SLICE, ("[1, 2, 3]", 2, 2, -2), "[3, 1]"),
        (SLICE, ("[1, 2, 3]", 3, 0, 1), "0 of 0"),
        (SLICE, ("[1, 2, 3]", 4, 0, 1), UB),
        (SLICE, ("[1, 2, 3]", 1, 2, 2), UB),
        (SLICE, ("[1, 2, 3]", 0, 3, -(2**63)), UB),
        (SLICE, ("[1, 2, 3]", 0, -1, 1), UB),
        (SLICE, ("[1, 2, 3]", "poison", 1, 1), UB),
        (INSERT, ("[poison]", "[1, 2]", 1), "[poison, 2]"),
        (INSERT, ("[5]", "[1, 2]", 2), UB),
        (EXTRACT, ("[1, poison]", 1), "poison"),
        (EXTRACT, ("[1, 2]", 2), UB),
        (EXTRACT, ("[1, 2]", "poison"), UB),
        (DIM, ("[poison]", 0), "1"),
        (DIM, ("[1]", 1), UB),
        (EMPTY, (2,), "[poison, poison]"),
        (EMPTY, (-1,), UB),
        (CAST, ("[1]",), UB),
        (EXPAND, ("[1, 2, 3, 4]", 1), UB),
        (EXPAND, ("[1, 2, 3, 4]", 2**62 + 2), UB),
        (CONCAT, ("[[1]]", "[[1, 2]]"), UB),
        (PAD, ("[5]", 0, 0), "[5]"),
        (PAD, ("[5]", 1, 0), UB),
        (PAD, ("[5]", -1, 1), UB),
        (GATHER, ("[[1, 2, 3], [4, 5, 6]]", "[[2], [0]]"), "[[3, 6], [1, 4]]"),
        (GATHER, ("[[1, 2, 3], [4, 5, 6]]", "[[3], [0]]"), UB),
        (SCATTER, ("[[[1], [2]], [[3], [4]]]", "[[0, 0, 0], [0, 9, 0]]", "[[2], [0]]"), "[[3, 0, 1], [4, 9, 2]]"),
        (SCATTER, ("[[[1], [2]], [[3], [4]]]", "[[0, 0, 0], [0, 9, 0]]", "[[2], [2]]"), UB),
        (ADD, ("[1, 2]", "[poison, poison]"), "[2, 4]"),
        (ADD, ("[1]", "[0, 0]"), UB),
        (CONV, ("[1, 2, 3, 4]", "[1, 1]", "[0, 0]"), "[3, 5]"),
        (CONV, ("[1, 2]", "[1, 1]", "[0, 0]"), UB),
        (PACK, ("[1, 2, 3]", "[[0, 0], [0, 0]]"), UB),
        (PACK, ("[1, 2]", "[[0, 0], [0, 0]]"), UB),
        (QUOTIENTS, (str([1] * 39 + [0]), 1), "0"),
        (QUOTIENTS, (str([1] * 38 + [0, 1]), 1), UB),
        (BROADCAST, ("[2, 1]", "[0]"), "[2, 0]"),
        (BROADCAST, ("[2]", "[3]"), UB),
        (BOTH_ERRORS, ("[2]", "[3]"), "true"),
        (BOTH_ERRORS, ("[2]", "[1]"), "false"),
        (DIVIDE, (-1, 2), "-1"),
        (DIVIDE, (1, 0), UB),
        (ANY, ("[2]", "[2]"), "1"),
        (ANY, ("[2]", "[3]"), "poison"),
        (SIZE, (-1,), UB),
    ],
    ids=lambda value: value.split("%r = ")[-1].split()[0] if isinstance(value, str) and "%r" in value else None,
)
def test_edge_cases(text, arguments, expected):
    outcome = run(text, *arguments)
    assert (outcome.ub is not None) if expected is UB else outcome.values == [expected]


def test_a_mismatch_can_be_poison():
    assert run(CAST, "[1]", invalid_shapes="poison").values == ["[poison, poison]"]


def test_a_failing_constraint_aborts():
    text = f(f"%a: {EXTENTS}, %b: {EXTENTS}", "!shape.witness", f"%r = shape.cstr_eq %a, %b : {EXTENTS}, {EXTENTS}")
    assert run(text, "[1]", "[1, 2]").abort == "required equal shapes"
    assert run(text, "[1, 2]", "[1, 2]").abort is None


@pytest.mark.parametrize(
    "name", [name for name in CONTRACTIONS if name.startswith(("conv_2d_ng", "depthwise_conv_2d"))]
)
def test_a_named_op_is_its_generic_at_every_size(name):
    types = [f"tensor<{'?x' * len(letters)}i32>" if letters != "." else "i32" for letters in CONTRACTIONS[name].split()]
    ins = ", ".join(f"%a{number}" for number in range(len(types) - 1))
    text = f(
        ", ".join(f"%a{number}: {type}" for number, type in enumerate(types)),
        types[-1],
        f"%r = linalg.{name} {{strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[4, 5]> : tensor<2xi64>}} "
        f"ins({ins} : {', '.join(types[:-1])}) outs(%a{len(types) - 1} : {types[-1]}) -> {types[-1]}",
    )
    assert check_pass(text, "--linalg-generalize-named-ops").verdict == "proved"


def test_a_convolution_with_another_dilation_is_refuted():
    type = "tensor<?x?x?xi32>"
    text = f(
        f"%a: {type}, %k: {type}, %o: {type}",
        type,
        f"%r = linalg.conv_1d_nwc_wcf {{dilations = dense<2> : tensor<1xi64>}} ins(%a, %k : {type}, {type}) "
        f"outs(%o : {type}) -> {type}",
    )
    assert check(text, text.replace("dense<2>", "dense<1>")).verdict == "refuted"


BUFFERS = """
func.func @f(%m: memref<8xi32>) {
  %a = memref.subview %m[FROM][4][1] : memref<8xi32> to memref<4xi32, strided<[1], offset: FROM>>
  %b = memref.subview %m[4][4][1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  linalg.copy ins(%a : memref<4xi32, strided<[1], offset: FROM>>) outs(%b : memref<4xi32, strided<[1], offset: 4>>)
  return
}"""


@pytest.mark.parametrize(("start", "is_ub"), [(0, False), (1, True), (4, False)])
def test_parallel_iterations_may_not_share_a_cell(start, is_ub):
    assert (run(BUFFERS.replace("FROM", str(start)), list(range(8))).ub is not None) == is_ub


def test_a_reduction_sees_what_it_wrote_to_its_own_input():
    text = f(
        "%m: memref<3xi32>",
        "i32",
        """%last = memref.subview %m[2][1][1] : memref<3xi32> to memref<i32, strided<[], offset: 2>>
        linalg.reduce { arith.addi } ins(%m : memref<3xi32>) outs(%last : memref<i32, strided<[], offset: 2>>)
          dimensions = [0]
        %r = memref.load %m[%c2] : memref<3xi32>""",
    )
    assert run(text, "[1, 2, 4]").values == ["14"]


@pytest.mark.parametrize(
    ("source", "flag", "wrong"),
    [
        (
            f(f"%a: {EXTENTS}, %b: {EXTENTS}", "!shape.witness", f"%r = shape.cstr_eq %a, %b : {EXTENTS}, {EXTENTS}"),
            "--convert-shape-constraints",
            ("shape.shape_eq", "shape.is_broadcastable"),
        ),
        (
            f(
                f"%a: {EXTENTS}, %b: {EXTENTS}, %c: {EXTENTS}",
                "!shape.witness",
                f"%x = shape.cstr_eq %a, %b : {EXTENTS}, {EXTENTS}\n%y = shape.cstr_eq %b, %c : {EXTENTS}, {EXTENTS}\n"
                "%r = shape.assuming_all %x, %y",
            ),
            "--canonicalize",
            ("shape.cstr_eq", "shape.cstr_broadcastable"),
        ),
        (
            f("%a: !shape.shape", "!shape.size", "%r = shape.num_elements %a : !shape.shape -> !shape.size"),
            "--shape-to-shape-lowering",
            ("shape.mul", "shape.add"),
        ),
        (
            f(
                f"%a: {T1}, %o: index, %n: index",
                "tensor<2xi32>",
                f"%s = tensor.extract_slice %a[%o][%n][2] : {T1} to {T1}\n"
                f"%r = tensor.extract_slice %s[1][2][1] : {T1} to tensor<2xi32>",
            ),
            "--test-tensor-transform-patterns=test-fold-consecutive-insert-extract-slice",
            ("s0 + 2", "s0 + 1"),
        ),
    ],
)
def test_a_pass_is_proved_for_all_ranks_and_sizes_and_its_twin_refuted(source, flag, wrong):
    target = opt(source, flag)
    assert check(source, target).verdict == "proved"
    assert check(source, target.replace(*wrong)).verdict == "refuted"


def test_w12_shape_div_is_folded_toward_zero():
    text = f("", "index", "%a = arith.constant -1 : index\n%r = shape.div %a, %c2 : index, index -> index")
    found = check_pass(text, "--canonicalize").counterexample
    assert (found.source, found.target) == (["-1"], ["0"])


def test_w14_an_unused_failing_constraint_is_erased():
    text = f("", "i1", '%r = arith.constant false\n%w = shape.cstr_require %r, "never"')
    assert check_pass(text, "--canonicalize").counterexample.kind == "effect"


@pytest.mark.parametrize(
    ("type", "invariant", "excused"),
    [
        (T2, f"arith.addi %a, %b : {T2}", True),
        (T2, f"linalg.matmul ins(%a, %b : {T2}, {T2}) outs(%a : {T2}) -> {T2}", True),
        ("i32", f"tensor.extract %a[%n, %n] : {T2}", False),
    ],
)
def test_w21_an_op_that_may_be_undefined_is_hoisted_from_a_loop(type, invariant, excused):
    text = f(
        f"%a: {T2}, %b: {T2}, %n: index, %first: {type}",
        type,
        f"%r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %first) -> {type} {{\n"
        f"%y = {invariant}\nscf.yield %y : {type} }}",
    )
    result = check_pass(text, "--loop-invariant-code-motion")
    assert result.counterexample.kind == "ub"
    assert ("shape mismatch" in result.reason) == excused


def test_a_mismatch_on_buffers_is_never_just_poison():
    text = f(
        "%a: memref<?xi32>, %b: memref<?xi32>",
        "index",
        "linalg.copy ins(%a : memref<?xi32>) outs(%b : memref<?xi32>)\n%r = arith.addi %c0, %c1 : index",
    )
    assert "shape mismatch" in run(text, "[1]", "[1, 2]", invalid_shapes="poison").ub


def test_a_body_runs_even_if_there_is_no_output():
    text = f(
        f"%a: {T1}",
        "index",
        f"""linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}} ins(%a : {T1}) {{
          ^bb0(%x: i32): %q = arith.divui %x, %x : i32
          linalg.yield
        }}
        %r = arith.addi %c0, %c1 : index""",
    )
    assert (run(text, "[1, 2]").ub, run(text, "[1, 0]").ub is None) == (None, False)
