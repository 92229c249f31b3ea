"""The wrong results of mlir-opt 22 in docs/findings/vector.md, each with the kind of its counterexample."""

import pytest
from support import check_pass

LLVM, SPIRV = "--convert-vector-to-llvm", "--convert-vector-to-spirv"
FINDINGS = {
    "no reduced axis": (
        "--canonicalize",
        "(%v: vector<2xi8>, %a: vector<2xi8>) -> vector<2xi8>",
        "%r = vector.multi_reduction <add>, %v, %a [] : vector<2xi8> to vector<2xi8>",
        "value",
    ),
    "a masked unit axis": (
        "--canonicalize",
        "(%v: vector<1xi8>, %a: i8, %m: vector<1xi1>) -> i8",
        "%r = vector.mask %m { vector.multi_reduction <add>, %v, %a [0] : vector<1xi8> to i8 } : vector<1xi1> -> i8",
        "value",
    ),
    "a slice of a mask": (
        "--canonicalize",
        "(%n: index) -> vector<1xi1>",
        """%m = vector.create_mask %n : vector<2xi1>
        %r = vector.extract_strided_slice %m {offsets = [1], sizes = [1], strides = [1]}
          : vector<2xi1> to vector<1xi1>""",
        "value",
    ),
    "a scalable read in bounds": (
        "--canonicalize",
        "(%b: memref<2xi8>, %x: i8) -> vector<[2]xi8>",
        "%r = vector.transfer_read %b[%c0], %x : memref<2xi8>, vector<[2]xi8>",
        "ub",
    ),
    "a masked gather": (
        "--lower-vector-mask",
        "(%t: tensor<2xi8>, %i: vector<1xindex>, %m: vector<1xi1>, %n: vector<1xi1>, %p: vector<1xi8>) -> vector<1xi8>",
        """%r = vector.mask %m { vector.gather %t[%c0][%i], %n, %p
          : tensor<2xi8>, vector<1xindex>, vector<1xi1>, vector<1xi8> into vector<1xi8> }
          : vector<1xi1> -> vector<1xi8>""",
        "value or ub",
    ),
    "a masked maximum": (
        LLVM,
        "(%v: vector<2xf32>, %m: vector<2xi1>) -> f32",
        "%r = vector.mask %m { vector.reduction <maximumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32",
        "value",
    ),
    "an fma that may be split": (
        LLVM,
        "(%a: vector<1xf16>, %b: vector<1xf16>, %c: vector<1xf16>) -> vector<1xf16>",
        "%r = vector.fma %a, %b, %c : vector<1xf16>",
        "value",
    ),
    "a dynamic index": (
        SPIRV,
        "(%v: vector<3xi32>, %i: index) -> i32",
        "%r = vector.extract %v[%i] : i32 from vector<3xi32>",
        "ub",
    ),
    "the accumulator comes last": (
        SPIRV,
        "(%v: vector<2xf32>, %a: f32) -> f32",
        "%r = vector.reduction <add>, %v, %a : vector<2xf32> into f32",
        "value",
    ),
    "a sum that saturates": (
        "--test-vector-reduction-to-spirv-dot-prod",
        "(%a: vector<4xi8>, %b: vector<4xi8>, %x: i32) -> i32",
        """%p = arith.extsi %a : vector<4xi8> to vector<4xi32>
        %q = arith.extsi %b : vector<4xi8> to vector<4xi32>
        %s = arith.muli %p, %q : vector<4xi32>
        %r = vector.reduction <add>, %s, %x : vector<4xi32> into i32""",
        "value",
    ),
    "a load of one lane": (
        "--test-vector-sink-patterns",
        "(%b: memref<4xi8>, %i: index) -> i8",
        "%v = vector.load %b[%c0] : memref<4xi8>, vector<4xi8>\n%r = vector.extract %v[%i] : i8 from vector<4xi8>",
        "ub",
    ),
    "a write of one lane": (
        "--test-scalar-vector-transfer-lowering",
        "(%t: tensor<?xi8>, %v: vector<1xi8>) -> tensor<?xi8>",
        "%r = vector.transfer_write %v, %t[%c0] : vector<1xi8>, tensor<?xi8>",
        "ub",
    ),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_is_refuted(name):
    flag, signature, body, kind = FINDINGS[name]
    result = signature.partition("->")[2]
    text = f"func.func @f{signature} {{\n%c0 = arith.constant 0 : index\n{body}\nreturn %r : {result}\n}}"
    found = check_pass(text, flag, poison_inputs=False)
    assert found.verdict == "refuted"
    assert found.counterexample.kind in kind
