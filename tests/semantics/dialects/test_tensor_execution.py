"""tensor, linalg and shape against real execution: one program prints the same here and under mlir-runner."""

import random
import re
from math import prod

import pytest
import runner
from support import function, opt

from foldproof.semantics.dialects.linalg.named import CONTRACTIONS
from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options

LOWER_FIRST = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    transform.foreach %p : !transform.op<"linalg.pack"> {
    ^bb0(%one: !transform.op<"linalg.pack">):
      %0:3 = transform.structured.lower_pack %one : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    }
    %u = transform.structured.match ops{["linalg.unpack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.unpack">
    transform.foreach %u : !transform.op<"linalg.unpack"> {
    ^bb0(%one: !transform.op<"linalg.unpack">):
      %0:4 = transform.structured.lower_unpack %one : (!transform.op<"linalg.unpack">)
        -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
            !transform.op<"tensor.extract_slice">)
    }
    %s = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
    %d = transform.structured.decompose_interface %s : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""
PASSES = (
    "--transform-interpreter",
    "--test-transform-dialect-erase-schedule",
    "--shape-to-shape-lowering",
    "--convert-shape-constraints",
    "--remove-shape-constraints",
    "--convert-shape-to-std",
    *runner.BUFFERIZE,
    "--memref-expand",
)


def tensor(sizes, element="i32"):
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{element}>"


class Case:
    """`body` makes `%r` from `%a`, `%b`… `$a` is the type of `%a`, and `%c3` the index 3.

    An operand is `2x3` or `2x3:f32`, and `?2` is a dynamic size that is 2.
    """

    def __init__(self, operands, result, body):
        self.operands, self.result, self.body = operands.split(), result, body

    def text(self, rng):
        lines, body = [f"%c{n} = arith.constant {n} : index" for n in range(7)], self.body
        lines += ["%seven = arith.constant 7 : i32"]
        result = self.result
        for name, operand in zip("abcde", self.operands, strict=False):
            shape, _, element = operand.partition(":")
            given, element = re.findall(r"\??\d+", shape), element or "i32"
            sizes = [int(size.lstrip("?")) for size in given]
            numbers = [rng.randint(-9, 9) + (0.0 if element == "f32" else 0) for _ in range(prod(sizes))]
            for size in reversed(sizes):
                numbers = [numbers[start : start + size] for start in range(0, len(numbers), size or 1)]
            static, seen = tensor(sizes, element), tensor([size[0] if "?" in size else size for size in given], element)
            lines += [f"%{name}_static = arith.constant dense<{numbers[0] if numbers else ''}> : {static}"]
            lines += [f"%{name} = tensor.cast %{name}_static : {static} to {seen}"]
            body, result = body.replace(f"${name}", seen), result.replace(f"${name}", seen)
        return "\n".join([*lines, body.replace("$r", result), *printing(result)])


def printing(type):
    if not type.startswith("tensor"):
        return [f"vector.print %r : {type}"]
    *sizes, element = re.split(r"(?<=[\d?])x", type[7:-1])
    axes = range(len(sizes))
    lines = [f"%n{k} = tensor.dim %r, %c{k} : {type}\nvector.print %n{k} : index" for k in axes]
    lines += [f"scf.for %i{k} = %c0 to %n{k} step %c1 {{" for k in axes]
    lines += [f"%element = tensor.extract %r[{', '.join(f'%i{k}' for k in axes)}] : {type}"]
    return [*lines, f"vector.print %element : {element}", "}" * len(sizes)]


def generic(maps, iterators, operands, body, outputs=1):
    """`maps` is like `ij: i,j | j`. The body's arguments are `%x0`, `%x1`…"""
    loops, results = maps.split(":")
    listed = ", ".join(f"affine_map<({', '.join(loops)}) -> ({part})>" for part in results.split("|"))
    kinds = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in iterators)
    ins, outs = ([f"%{name}" for name in part] for part in (operands[:-outputs], operands[-outputs:]))
    groups = "".join(
        f" {word}({', '.join(names)} : {', '.join(names).replace('%', '$')})"
        for word, names in (("ins", ins), ("outs", outs))
        if names
    )
    arguments = ", ".join(f"%x{number}: i32" for number in range(len(operands)))
    types = ", ".join(outs).replace("%", "$")
    return f"""linalg.generic {{indexing_maps = [{listed}], iterator_types = [{kinds}]}}{groups} {{
        ^bb0({arguments}): {body} }} -> ({types})"""


HORNER = "%t = arith.muli %x1, %seven : i32\n%s = arith.addi %t, %x0 : i32\nlinalg.yield %s : i32"
PADDING = "{ ^bb0(%i: index, %j: index): %v = arith.index_cast %j : index to i32\ntensor.yield %v : i32 }"
EXTENTS = "%x = shape.shape_of %a : $a -> tensor<?xindex>\n%y = shape.shape_of %b : $b -> tensor<?xindex>\n"
PAIR = "%x, %y : tensor<?xindex>, tensor<?xindex>"

TENSOR = [
    Case("", "tensor<?x2xi32>", "%r = tensor.splat %seven[%c3] : $r"),
    Case("", "tensor<?x2xi32>", "%r = tensor.splat %seven[%c0] : $r"),
    Case("", "tensor<i32>", "%r = tensor.from_elements %seven : $r"),
    Case("", "tensor<2x3xindex>", "%r = tensor.from_elements %c1, %c2, %c3, %c4, %c5, %c6 : $r"),
    Case("", "tensor<?x3xi32>", f"%r = tensor.generate %c2 {PADDING} : $r"),
    Case("", "index", "%e = tensor.empty(%c5) : tensor<2x?xi32>\n%r = tensor.dim %e, %c1 : tensor<2x?xi32>"),
    Case("?2x3", "index", "%r = tensor.rank %a : $a"),
    Case("?2x3", "$a", "%r = tensor.insert %seven into %a[%c1, %c0] : $a"),
    Case(":i32", "$a", "%r = tensor.insert %seven into %a[] : $a"),
    Case("2x?3x2", "tensor<2x?xi32>", "%r = tensor.collapse_shape %a [[0], [1, 2]] : $a into $r"),
    Case("?0x3", "tensor<?xi32>", "%r = tensor.collapse_shape %a [[0, 1]] : $a into $r"),
    Case("1x1", "tensor<i32>", "%r = tensor.collapse_shape %a [] : $a into $r"),
    Case(":i32", "tensor<1x1xi32>", "%r = tensor.expand_shape %a [] output_shape [1, 1] : $a into $r"),
    Case("?6", "tensor<?x1x2xi32>", "%r = tensor.expand_shape %a [[0, 1, 2]] output_shape [%c3, 1, 2] : $a into $r"),
    Case(
        "?2x?3",
        "tensor<?x?xi32>",
        "%s = tensor.from_elements %c3, %c2 : tensor<2xindex>\n"
        "%r = tensor.reshape %a(%s) : ($a, tensor<2xindex>) -> $r",
    ),
    Case("?4x5", "tensor<?x2xi32>", "%r = tensor.extract_slice %a[%c1, 0][%c2, 2][%c2, 3] : $a to $r"),
    Case("?4x5", "tensor<?xi32>", "%r = tensor.extract_slice %a[2, 1][1, %c3][1, 1] : $a to $r"),
    Case("?4", "tensor<?xi32>", "%r = tensor.extract_slice %a[%c4][%c0][1] : $a to $r"),
    Case("5", "tensor<3xi32>", "%r = tensor.extract_slice %a[4][3][-2] : $a to $r"),
    Case("3x3", "tensor<i32>", "%r = tensor.extract_slice %a[2, 1][1, 1][1, 1] : $a to $r"),
    Case("?2x2 ?4x5", "$b", "%r = tensor.insert_slice %a into %b[%c1, 0][%c2, 2][%c2, 3] : $a into $b"),
    Case("?0 ?4x5", "$b", "%r = tensor.insert_slice %a into %b[1, 1][1, %c0][1, 1] : $a into $b"),
    Case("3 5", "$b", "%r = tensor.insert_slice %a into %b[4][3][-2] : $a into $b"),
    Case("?2x1", "tensor<?x4xi32>", f"%r = tensor.pad %a low[%c1, 1] high[0, 2] {PADDING} : $a to $r"),
    Case("?0x2", "tensor<?x2xi32>", f"%r = tensor.pad %a low[%c1, 0] high[1, 0] {PADDING} : $a to $r"),
    Case("2x?1 2x?0 2x?3", "tensor<2x?xi32>", "%r = tensor.concat dim(1) %a, %b, %c : ($a, $b, $c) -> $r"),
]
LINALG = [
    *(
        Case(f"?{m}x?{n} ?{m}", "$b", "%r = " + generic("ij: i,j | i", "pr", "ab", HORNER))
        for m, n in ((2, 3), (2, 0), (0, 2), (1, 1), (2, 40))
    ),
    Case("?6x?7 :i32", "$b", "%r = " + generic("ij: j,i | ", "rr", "ab", HORNER)),
    Case(":i32 :i32", "$b", "%r = " + generic(": | ", "", "ab", HORNER)),
    Case("?2x?3 ?4", "$b", "%r = " + generic("ij: i,j | i + j", "rr", "ab", HORNER)),
    Case("?3 ?3x?3", "$b", "%r = " + generic("i: i | i,i", "p", "ab", HORNER)),
    Case("?3 ?5", "$b", "%r = " + generic("i: (4 - i) floordiv 2 | i", "p", "ab", HORNER)),
    *(
        Case(
            "?2x?3 ?3x?2 ?2",
            f"${wanted}",
            f"{results} = "
            + generic(
                "ij: i,j | j,i | i",
                "pr",
                "abc",
                "%j = linalg.index 1 : index\n%k = arith.index_cast %j : index to i32\n"
                "%p = arith.muli %x0, %k : i32\n%s = arith.subi %p, %x2 : i32\nlinalg.yield %p, %s : i32, i32",
                outputs=2,
            ),
        )
        for wanted, results in (("b", "%r, %other"), ("c", "%other, %r"))
    ),
    Case("?2x?0", "$a", "%r = linalg.fill ins(%seven : i32) outs(%a : $a) -> $a"),
    Case(":i32", "$a", "%r = linalg.fill ins(%seven : i32) outs(%a : $a) -> $a"),
    Case(
        "2x3:i8 2x3", "$b", "%r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%a : $a) outs(%b : $b) -> $b"
    ),
    Case("?2x3 ?2x3 ?2x3", "$c", "%r = linalg.map { arith.subi } ins(%a, %b : $a, $b) outs(%c : $c)"),
    Case("2x?3x2 ?3", "$b", "%r = linalg.reduce { arith.addi } ins(%a : $a) outs(%b : $b) dimensions = [0, 2]"),
    Case("2x3x4 3x4x2", "$b", "%r = linalg.transpose ins(%a : $a) outs(%b : $b) permutation = [1, 2, 0]"),
    Case("?3 2x?3x1", "$b", "%r = linalg.broadcast ins(%a : $a) outs(%b : $b) dimensions = [0, 2]"),
    *(
        Case("?3 ?3 ?3", "$c", f"%r = linalg.{name} ins(%a, %b : $a, $b) outs(%c : $c) -> $c")
        for name in ("add", "sub", "mul", "max", "min", "elementwise kind=#linalg.elementwise_kind<sub>")
    ),
    *(
        Case("?3:f32 ?3:f32", "$b", f"%r = linalg.{name} ins(%a : $a) outs(%b : $b) -> $b")
        for name in ("abs", "negf", "square", "ceil", "floor", "round", "exp", "tanh")
    ),
    Case(
        "3x2 4x3 4x2",
        "$c",
        "%r = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, "
        "affine_map<(m, n, k) -> (n, m)>] ins(%a, %b : $a, $b) outs(%c : $c) -> $c",
    ),
    Case("?2x?0 ?0x?1 ?2x?1", "$c", "%r = linalg.matmul ins(%a, %b : $a, $b) outs(%c : $c) -> $c"),
    Case("2x3:f32 2x3:f32", "$b", "%r = linalg.softmax dimension(1) ins(%a : $a) outs(%b : $b) -> $b"),
    Case(
        "5x3 2x2x2x3",
        "$b",
        "%r = linalg.pack %a padding_value(%seven : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] "
        "inner_tiles = [2, 3] into %b : $a -> $b",
    ),
    Case(
        "2x3x4 4x1x3x2",
        "$b",
        "%r = linalg.pack %a outer_dims_perm = [2, 0, 1] inner_dims_pos = [0] inner_tiles = [2] into %b : $a -> $b",
    ),
    Case(
        "4x1x3x2 2x3x4",
        "$b",
        "%r = linalg.unpack %a outer_dims_perm = [2, 0, 1] inner_dims_pos = [0] inner_tiles = [2] into %b : $a -> $b",
    ),
    Case("2x2x2x3 5x3", "$b", "%r = linalg.unpack %a inner_dims_pos = [1, 0] inner_tiles = [2, 3] into %b : $a -> $b"),
]
SHAPE = [
    *(
        Case(operands, "i1", f"{EXTENTS}%r = shape.{name} {PAIR}")
        for name in ("shape_eq", "is_broadcastable")
        for operands in ("?2x?3 ?2x?3", "?2x?3 ?3", "?2x?3 ?2", "?0x?1 ?1x?4", ":i32 ?2")
    ),
    *(
        Case(operands, "tensor<?xindex>", f"{EXTENTS}%r = shape.broadcast {PAIR} -> $r")
        for operands in ("?2x?1 ?3", "?1 ?2x?0", ":i32 :i32")
    ),
    *(
        Case(operands, "index", f"{EXTENTS}%r = shape.{name} %x : tensor<?xindex> -> index")
        for name in ("rank", "num_elements")
        for operands in ("?2x?3x4 1", ":i32 1")
    ),
    Case("?2x?3 1", "index", f"{EXTENTS}%r = shape.get_extent %x, %c1 : tensor<?xindex>, index -> index"),
    Case("?2x?3", "index", "%r = shape.dim %a, %c1 : $a, index -> index"),
    *(Case("", "index", f"%r = shape.{name} %c2, %c3 : index, index -> index") for name in ("add", "mul")),
    Case("", "tensor<3xindex>", "%r = shape.const_shape [4, 5, 6] : $r"),
    *(
        Case(
            "?2x?3x4 1",
            "tensor<?xindex>",
            f"{EXTENTS}%at = arith.constant {position} : index\n"
            f'{results} = "shape.split_at"(%x, %at) : ($r, index) -> ($r, $r)',
        )
        for position in (0, 1, -1)
        for results in ("%r, %tail", "%head, %r")
    ),
]
ONLY_BEFORE_22 = ("matmul_unsigned", "_transpose_a", "_transpose_b")


def contraction(name):
    """Each loop has its own size, so mlir-opt rejects the op if the table has its operands wrong."""
    operands = CONTRACTIONS[name].split()
    size = {letter: 2 for letter in "bdhinKDWB"} | {letter: 3 for letter in "mwfHC"} | {"g": 1, "c": 2, "j": 1, "L": 4}
    windows = [letter for letter in operands[0] if letter in "dhw"]
    plain = name.endswith("d") or not windows
    strides, dilations = ([1] * len(windows),) * 2 if plain else ([2, 1, 3][: len(windows)], [1, 2, 2][: len(windows)])
    spans = {
        letter: (size[letter] - 1) * stride + (size[letter.upper()] - 1) * dilation + 1
        for letter, stride, dilation in zip(windows, strides, dilations, strict=True)
    }
    shapes = [
        "x".join(str((size | spans if number == 0 else size)[letter]) for letter in operands[number].strip("."))
        + ":i32"
        for number in (0, 1, -1)
    ]
    vector = f"tensor<{len(windows)}xi64>"
    steps = "" if plain else f"{{strides = dense<{strides}> : {vector}, dilations = dense<{dilations}> : {vector}}}"
    ins = "%a, %b, %seven, %seven : $a, $b, i32, i32" if len(operands) == 5 else "%a, %b : $a, $b"
    return Case(" ".join(shapes), "$c", f"%r = linalg.{name} {steps} ins({ins}) outs(%c : $c) -> $c")


NAMED = [contraction(name) for name in CONTRACTIONS if not name.endswith(ONLY_BEFORE_22)]


@pytest.mark.parametrize("cases", [TENSOR, LINALG, NAMED, SHAPE], ids=["tensor", "linalg", "named", "shape"])
def test_ops_compute_what_the_runner_does(cases):
    rng = random.Random(0)
    functions = "".join(f"func.func @f{n}() {{\n{case.text(rng)}\nreturn\n}}\n" for n, case in enumerate(cases))
    calls = "".join(f'func.call @f{n}() : () -> ()\nvector.print str "end\\n"\n' for n in range(len(cases)))
    module = f"{functions}func.func @main() {{\n{calls}return\n}}\n"
    theirs = runner.printed(module + LOWER_FIRST, *PASSES).split("end")
    ours = evaluate(function(opt(module), "main"), [], Options(timeout=100))
    assert ours.ub is None
    assert len(theirs) == len(cases) + 1
    for case, got, expected in zip(cases, ours.output.split("end"), theirs, strict=False):
        assert list(map(float, got.split())) == pytest.approx(list(map(float, expected.split())), rel=1e-5), case.body
