"""Each vector op, on random inputs, gives what mlir-runner gives."""

import random
import re
from math import prod

import pytest
import runner
from support import function, opt

from foldproof.semantics.program import Function
from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options

CASES = {}
"""Each has the types of %a, %b, …, the type of %r, and the ops that compute it. `%c2` is the index 2."""
INTEGER_KINDS = ["add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"]
FLOAT_KINDS = ["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"]


def vector(text):
    return f"vector<{text}>" if "x" in text.replace("index", "") else text


def case(name, arguments, result, body):
    """`2xi8` is short for that vector, and `{0}` and `{r}` stand for the types of %a and %r."""
    types = [text if "<" in text else vector(text) for text in arguments.split()]
    result = result if "<" in result else vector(result)
    body = re.sub(r"\{(\d|r)\}", lambda found: result if found[1] == "r" else types[int(found[1])], body)
    CASES[name] = types, result, body if "%r" in body else f"%r = {body}"


for source, result in [("i32", "vector<i32>"), ("vector<i32>", "2xi32"), ("3x1xi32", "2x3x2xi32"), ("1xi32", "1xi32")]:
    case(f"broadcast {source}", source, result, "vector.broadcast %a : {0} to {r}")
for source, position, result in [
    ("vector<i32>", "", "i32"),
    ("2x3xi32", "1", "3xi32"),
    ("2x3xi32", "1, %c2", "i32"),
    ("1x1xi32", "0, 0", "i32"),
]:
    name = f"{source} at {position}"
    case(f"extract {name}", source, result, f"vector.extract %a[{position}] : {{r}} from {{0}}")
    case(f"insert {name}", f"{result} {source}", source, f"vector.insert %a, %b[{position}] : {{0}} into {{r}}")
case(
    "extract_strided_slice",
    "4x3x2xi32",
    "2x1x2xi32",
    "vector.extract_strided_slice %a {offsets = [1, 2], sizes = [2, 1], strides = [1, 1]} : {0} to {r}",
)
case(
    "insert_strided_slice",
    "1x2xi32 2x3x4xi32",
    "2x3x4xi32",
    "vector.insert_strided_slice %a, %b {offsets = [1, 2, 1], strides = [1, 1]} : {0} into {r}",
)
case("shuffle", "2x2xi32 1x2xi32", "4x2xi32", "vector.shuffle %a, %b [2, 0, 1, 2] : {0}, {1}")
case("shuffle 0-D", "vector<i32> vector<i32>", "3xi32", "vector.shuffle %a, %b [1, 0, 1] : {0}, {1}")
case("transpose", "2x3x4xi32", "3x4x2xi32", "vector.transpose %a, [1, 2, 0] : {0} to {r}")
case("transpose 1", "1x3xi32", "3x1xi32", "vector.transpose %a, [1, 0] : {0} to {r}")
for source, result in [("2x3x4xi32", "4x1x6xi32"), ("2x1x6xi32", "2x3x2xi32"), ("1x1xi32", "vector<i32>")]:
    case(f"shape_cast {source}", source, result, "vector.shape_cast %a : {0} to {r}")
for source, result in [("2x4xi8", "2x1xi32"), ("2xi32", "4xi16"), ("3xi16", "2xi24"), ("vector<f32>", "vector<i32>")]:
    case(f"bitcast {source}", source, result, "vector.bitcast %a : {0} to {r}")
case("bitcast i1", "8xi1", "1xi8", "vector.bitcast %a : {0} to {r}")
case("interleave", "2x3xi32 2x3xi32", "2x6xi32", "vector.interleave %a, %b : {0} -> {r}")
case("interleave 0-D", "vector<i32> vector<i32>", "2xi32", "vector.interleave %a, %b : {0} -> {r}")
case("deinterleave even", "2x4xi32", "2x2xi32", "%r, %s = vector.deinterleave %a : {0} -> {r}")
case("deinterleave odd", "2xi32", "1xi32", "%s, %r = vector.deinterleave %a : {0} -> {r}")
case("from_elements", "i32 i32 i32", "2x2xi32", "vector.from_elements %a, %b, %c, %a : {r}")
case("from_elements 0-D", "i32", "vector<i32>", "vector.from_elements %a : {r}")
case("to_elements", "2x2xi32", "i32", "%p, %q, %r, %s = vector.to_elements %a : {0}")
case("step", "", "5xindex", "vector.step : {r}")
case("create_mask", "", "3x4xi1", "vector.create_mask %c2, %c5 : {r}")
case("create_mask negative", "", "2xi1", "%n = arith.subi %c0, %c1 : index\n%r = vector.create_mask %n : {r}")
case("create_mask 0-D", "", "vector<i1>", "vector.create_mask %c2 : {r}")
case("constant_mask", "", "3x4xi1", "vector.constant_mask [2, 1] : {r}")
case("fma", "2x2xf32 2x2xf32 2x2xf32", "2x2xf32", "vector.fma %a, %b, %c : {r}")
case("fma 0-D", "vector<f32> vector<f32> vector<f32>", "vector<f32>", "vector.fma %a, %b, %c : {r}")

for element, kinds in (("i32", INTEGER_KINDS), ("f32", FLOAT_KINDS)):
    for kind in kinds:
        name, reduction = f"{kind} {element}", f"vector.reduction <{kind}>, %a"
        case(f"reduction {name}", f"5x{element}", element, reduction + " : {0} into {r}")
        case(f"reduction from a start {name}", f"1x{element} {element}", element, reduction + ", %b : {0} into {r}")
        case(
            f"outerproduct {name}",
            f"2x{element} 3x{element} 2x3x{element}",
            f"2x3x{element}",
            f"vector.outerproduct %a, %b, %c {{kind = #vector.kind<{kind}>}} : {{0}}, {{1}}",
        )
case("reduction 0-D", "vector<i32> i32", "i32", "vector.reduction <add>, %a, %b : {0} into {r}")
case("long reduction", "40xi32", "i32", "vector.reduction <maxsi>, %a : {0} into {r}")
case(
    "masked reduction",
    "6xi32 6xi1 i32",
    "i32",
    "vector.mask %b { vector.reduction <add>, %a, %c : {0} into {r} } : {1} -> {r}",
)
case(
    "masked reduction with no start",
    "8xf32 8xi1",
    "f32",
    "vector.mask %b { vector.reduction <add>, %a : {0} into {r} } : {1} -> {r}",
)
case("multi_reduction", "2x3x2xi32 3xi32", "3xi32", "vector.multi_reduction <add>, %a, %b [0, 2] : {0} to {r}")
case("multi_reduction to a scalar", "2x1xf32 f32", "f32", "vector.multi_reduction <mul>, %a, %b [0, 1] : {0} to {r}")
case(
    "masked multi_reduction",
    "2x3xi32 2xi32 2x3xi1",
    "2xi32",
    "vector.mask %c { vector.multi_reduction <add>, %a, %b [1] : {0} to {r} } : {2} -> {r}",
)
case("axpy", "3xi32 i32", "3xi32", "vector.outerproduct %a, %b : {0}, {1}")
MATMUL = """vector.contract {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (j, i)>],
  iterator_types = ["parallel", "parallel", "reduction"]} %a, %b, %c : {0}, {1} into {r}"""
case("contract", "2x4xf32 3x4xf32 3x2xf32", "3x2xf32", MATMUL)
case("contract of one step", "2x1xi32 3x1xi32 3x2xi32", "3x2xi32", MATMUL)
case(
    "masked contract", "2x2xi32 3x2xi32 3x2xi32 2x3x2xi1", "3x2xi32", f"vector.mask %d {{ {MATMUL} }} : {{3}} -> {{r}}"
)
for inclusive in ("true", "false"):
    scan = f"vector.scan <add>, %a, %b {{inclusive = {inclusive}, reduction_dim = 0}} : {{0}}, {{1}}"
    case(f"scan {inclusive}", "3x2xi32 2xi32", "3x2xi32", f"%r, %s = {scan}")
    case(f"scan's total {inclusive}", "3xi32 vector<i32>", "vector<i32>", f"%s, %r = {scan}")

GRID = "memref<3x4xi32>"
SWAP = "permutation_map = affine_map<(i, j) -> (j, i)>"
case("read past the end", f"{GRID} i32", "3x3xi32", "vector.transfer_read %a[%c1, %c2], %b : {0}, {r}")
case("read 0-D", f"{GRID} i32", "vector<i32>", "vector.transfer_read %a[%c1, %c2], %b : {0}, {r}")
case(
    "read transposed",
    f"{GRID} i32 2x3xi1",
    "3x2xi32",
    f"vector.transfer_read %a[%c1, %c2], %b, %c {{{SWAP}}} : {{0}}, {{r}}",
)
case(
    "read broadcast",
    f"{GRID} i32",
    "3x2xi32",
    """vector.transfer_read %a[%c1, %c2], %b
    {in_bounds = [false, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : {0}, {r}""",
)
case(
    "read under a mask",
    f"{GRID} i32 2x3xi1",
    "2x3xi32",
    "vector.mask %c { vector.transfer_read %a[%c1, %c2], %b : {0}, {r} } : {2} -> {r}",
)
case("read a tensor", "tensor<3x4xi32> i32", "1x3xi32", "vector.transfer_read %a[%c1, %c2], %b : {0}, {r}")
case("load", GRID, "2xi32", "vector.load %a[%c1, %c2] : {0}, {r}")
case("load 0-D", GRID, "vector<i32>", "vector.load %a[%c1, %c2] : {0}, {r}")
for name in ("maskedload", "expandload"):
    case(name, f"{GRID} 4xi1 4xi32", "4xi32", f"vector.{name} %a[%c1, %c0], %b, %c : {{0}}, {{1}}, {{2}} into {{r}}")
STEPS = "%i = arith.constant dense<[2, -1, 0, 1]> : vector<4xi8>\n"
case(
    "gather",
    f"{GRID} 4xi1 4xi32",
    "4xi32",
    STEPS + "%r = vector.gather %a[%c2, %c1][%i], %b, %c : {0}, vector<4xi8>, {1}, {2} into {r}",
)
for name, arguments, body in [
    ("write past the end", "3x3xi32", "vector.transfer_write %b, %a[%c1, %c2] : {1}, {0}"),
    ("write 0-D", "vector<i32>", "vector.transfer_write %b, %a[%c1, %c2] : {1}, {0}"),
    ("write transposed", "3x2xi32 2x3xi1", f"vector.transfer_write %b, %a[%c1, %c2], %c {{{SWAP}}} : {{1}}, {{0}}"),
    ("store", "2xi32", "vector.store %b, %a[%c1, %c2] : {0}, {1}"),
    ("maskedstore", "4xi1 4xi32", "vector.maskedstore %a[%c1, %c0], %b, %c : {0}, {1}, {2}"),
    ("compressstore", "4xi1 4xi32", "vector.compressstore %a[%c1, %c0], %b, %c : {0}, {1}, {2}"),
    ("scatter", "4xi1 4xi32", STEPS + "vector.scatter %a[%c2, %c1][%i], %b, %c : {0}, vector<4xi8>, {1}, {2}"),
]:
    case(
        name,
        f"{GRID} {arguments}",
        "3x4xi32",
        body + "\n%pad = arith.constant 0 : i32\n%r = vector.transfer_read %a[%c0, %c0], %pad : {0}, {r}",
    )
case(
    "write a tensor",
    "tensor<3x4xi32> 3xi32 i32",
    "3x4xi32",
    """%t = vector.transfer_write %b, %a[%c1, %c2] : {1}, {0}
    %r = vector.transfer_read %t[%c0, %c0], %c : {0}, {r}""",
)

case("llvm shuffle", "2xi32 2xi32", "3xi32", "llvm.shufflevector %a, %b [3, 0, 2] : {0}")
case(
    "llvm lane mask",
    "",
    "4xi1",
    """%p = arith.constant 253 : i8
    %q = arith.constant 255 : i8
    %r = llvm.intr.get.active.lane.mask %p, %q : i8, i8 to {r}""",
)
case(
    "llvm predicated reduction",
    "i32 8xi32 8xi1",
    "i32",
    """%n = arith.constant 5 : i32
    %r = "llvm.intr.vp.reduce.add"(%a, %b, %c, %n) : ({0}, {1}, {2}, i32) -> {r}""",
)


def _parts(type):
    sizes, element = re.fullmatch(r"(?:\w+<)?((?:\d+x)*)(\w+)>?", type).groups()
    return [int(size) for size in sizes.split("x")[:-1]], element


def _random(name, type, rng):
    """Floats are small whole numbers other than 0, so that no order of operations rounds them."""
    shape, element = _parts(type)

    def literal(sizes):
        if sizes:
            return f"[{', '.join(literal(sizes[1:]) for _ in range(sizes[0]))}]"
        if element == "f32":
            return f"{rng.choice([-3, -2, -1, 1, 2, 3, 5])}.0"
        return str(rng.getrandbits(runner.width(element)))

    if not type.startswith("memref"):
        return f"{name} = arith.constant {f'dense<{literal(shape)}>' if '<' in type else literal(shape)} : {type}"
    cells = type.replace("memref", "vector")
    return f"""{name} = memref.alloca() : {type}
        {name}_cells = arith.constant dense<{literal(shape)}> : {cells}
        vector.transfer_write {name}_cells, {name}[%c0, %c0] : {cells}, {type}"""


def _functions(number, name):
    """The op is in a function of its own, so that nothing folds it."""
    (types, result, body), rng = CASES[name], random.Random(name)
    names = [f"%{letter}" for letter in "abcd"[: len(types)]]
    constants = "\n".join(f"%c{value} = arith.constant {value} : index" for value in range(6))
    inputs = "\n".join(_random(argument, type, rng) for argument, type in zip(names, types, strict=True))
    shape, element = _parts(result)
    flat = f"vector<{prod(shape)}x{element}>"
    cast = "shape_cast" if shape else "broadcast"
    return f"""
        func.func @op{number}({", ".join(f"{a}: {type}" for a, type in zip(names, types, strict=True))}) -> {result} {{
          {constants}
          {body}
          return %r : {result}
        }}
        func.func @case{number}() {{
          {constants}
          {inputs}
          %r = call @op{number}({", ".join(names)}) : ({", ".join(types)}) -> {result}
          %flat = vector.{cast} %r : {result} to {flat}
          vector.print %flat : {flat}
          return
        }}"""


@pytest.fixture(scope="module")
def outcomes():
    """The module's scope, and the line that mlir-runner prints for each case."""
    calls = "".join(f"call @case{number}() : () -> ()\n" for number in range(len(CASES)))
    text = "".join(_functions(*pair) for pair in enumerate(CASES)) + f"func.func @main() {{\n{calls}return\n}}"
    lowered = opt(text, "--test-vector-scan-lowering")
    lines = runner.printed(lowered, *runner.BUFFERIZE).splitlines()
    return function(opt(text), "main").scope, dict(zip(CASES, lines, strict=True))


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_runner(outcomes, name):
    scope, lines = outcomes
    ours = evaluate(Function(scope.symbols[f"case{list(CASES).index(name)}"], scope), [], Options())
    assert ours.ub is None
    assert ours.output.strip() == lines[name]
