"""Types and attributes."""

import struct

import pytest

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import AffineExpr, FloatAttr, IntAttr, OtherAttr, StridedLayout, StringAttr
from foldproof.semantics.ir.grammar import cache_file
from foldproof.semantics.ir.reader import read, read_attribute, read_type
from foldproof.semantics.ir.types import I1, INDEX, FloatType, IntType, MemRefType, OtherType, TensorType, VectorType

F32 = FloatType("f32")


@pytest.mark.parametrize(
    "text, value",
    [
        ("ui7", IntType(7, "u")),
        ("tensor<0x?xf32>", TensorType((0, None), F32)),
        ("tensor <4 x index>", TensorType((4,), INDEX)),
        ("tensor<*xf32>", TensorType(None, F32)),
        ("vector<2x[4]xi1>", VectorType((2, 4), I1, frozenset({1}))),
        ("memref<f32, 0>", MemRefType((), F32)),
        ("memref<4xf32, strided<[2], offset: ?>>", MemRefType((4,), F32, StridedLayout((2,), None))),
        ("!llvm.func<i32 (i8) -> x>", OtherType("!llvm.func", "i32 (i8) -> x")),
    ],
)
def test_types(text, value):
    assert read_type(text) == value == read_type(str(value))


@pytest.mark.parametrize(
    "text, value",
    [
        ("255 : i8", IntAttr(-1, IntType(8))),
        ("255:ui8", IntAttr(255, IntType(8, "u"))),
        ("-1 : i1", IntAttr(1, I1)),
        ("-0x10", IntAttr(-16, IntType(64))),
        ("1.0 : f32", FloatAttr(0x3F800000, F32)),
        ("0x7F800001 : f32", FloatAttr(0x7F800001, F32)),
        (r'"a\n\\\C3\A9"', StringAttr("a\n\\é")),
        (r'"\FF"', OtherAttr(r'"\FF"')),
        ("#arith<overflow<nsw>>", OtherAttr("#arith.overflow", "nsw")),
        ("#index<cmp_predicate   eq>", OtherAttr("#index", "cmp_predicate eq")),
    ],
)
def test_attributes(text, value):
    assert read_attribute(text) == value == read_attribute(str(value))


@pytest.mark.parametrize(
    "text, values",
    [
        ("dense<[[1, 2], [3, 255]]> : tensor<2x2xi8>", (1, 2, 3, -1)),
        ("dense<[4, 4]> : vector<2xi8>", (4,)),
        ("dense<4> : tensor<1000000000000xi8>", (4,)),
        ('dense<"0x0100FFFF"> : tensor<2xi16>', (1, -1)),
        ('dense<"0x010000FFFF7F"> : tensor<2xi23>', (1, -1)),
        ('dense<"0x05"> : tensor<3xi1>', (1, 0, 1)),
        ('dense<"0xFF"> : tensor<30xi1>', (1,)),
        ("sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>", (0, 5, 6, 0)),
        ("sparse<1, 9> : tensor<2x2xi32>", (0, 0, 0, 9)),
        ("sparse<> : tensor<2x2xi32>", (0,)),
    ],
)
def test_elements(text, values):
    assert read_attribute(text).values == values


def test_a_huge_constant_is_the_same_however_it_is_written():
    numbers, type = range(-35_000, 35_000), "tensor<70000xi32>"
    packed = read_attribute(f'dense<"0x{struct.pack("<70000i", *numbers).hex()}"> : {type}')
    assert packed == read_attribute(f"dense<{list(numbers)}> : {type}") == read_attribute(str(packed))
    assert (len(packed.values), packed.values[1], packed.values[-2:]) == (70_000, -34_999, (34_998, 34_999))


def test_a_resource_that_cannot_be_decoded_still_compares_by_its_data():
    def value(data):
        text = "%0 = arith.constant dense_resource<r> : tensor<i8>\n{-# dialect_resources: {builtin: {r: %s}} #-}"
        return next(op for op in read(text.replace("%s", data), "t").module.walk() if op.results).attributes["value"]

    assert value('"0x0100000007"').values == (7,)
    assert value('"0x010000000708"') == value('"0x010000000708"') != value('"0x010000000709"')


def test_affine_operators_bind_as_in_mlir():
    d0, s0, two = AffineExpr("dim", 0), AffineExpr("symbol", 0), AffineExpr("constant", 2)
    negated = AffineExpr("*", 0, (d0, AffineExpr("constant", -1)))
    assert read_attribute("affine_map<(i)[n] -> (-i floordiv 2, n - i, i mod (n * 2))>").results == (
        AffineExpr("floordiv", 0, (negated, two)),
        AffineExpr("+", 0, (s0, negated)),
        AffineExpr("mod", 0, (d0, AffineExpr("*", 0, (s0, two)))),
    )
    assert read_attribute("affine_set<(i) : (i <= 2)>") == read_attribute("affine_set<(i) : (2 - i >= 0)>")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("256 : i8", "does not fit in i8"),
        ("-129 : i8", "does not fit in i8"),
        ("128 : si8", "does not fit in si8"),
        ("9223372036854775808 : index", "does not fit in index"),
        ("1 : f32", "write 1.0"),
        ("1.5 : i32", "expected an integer"),
        ("dense<[1, 2]> : tensor<3xi8>", "do not match the shape"),
        ("dense<[[1, 2, 3], [4]]> : tensor<2x2xi8>", "do not match the shape"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ('dense<"0x010203"> : tensor<2xi8>', "size of the data"),
        ("sparse<[[2]], [1]> : tensor<2xi8>", "outside the type"),
        ("vector<0xi8>", "positive"),
        ("memref<4xi8, strided<[1, 1]>>", "rank"),
        ("{a, a}", "twice"),
        ("#missing", "not defined"),
        ("affine_map<(i) -> (j)>", "j is not a dimension"),
        ("#demo.x<(>", "never closed"),
        ("[[], {}", "expected ',' or ']', found"),
        ("i8193", "limit of 8192 bits"),
        pytest.param("9" * 5000, "limit of 8192 bits", id="digits"),
        pytest.param("[" * 5000 + "]" * 5000, "limit of 64", id="brackets"),
        pytest.param("affine_map<(i) -> (" + "i + " * 5000 + "i)>", "limit of 128", id="sum"),
    ],
)
def test_bad_attributes(text, cause):
    with pytest.raises(InputError, match=cause):
        read_attribute(text)


@pytest.mark.parametrize("width, cause", [(1, "nested deeper"), (9, "expand to more")])
def test_aliases_cannot_get_round_the_limits(width, cause):
    text = "#a0 = 1\n" + "".join(f"#a{n + 1} = [{', '.join([f'#a{n}'] * width)}]\n" for n in range(100))
    with pytest.raises(InputError, match=cause):
        read(text, "t")


def test_the_parser_is_cached_only_where_no_one_else_can_write(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_file("mlir").startswith(str(tmp_path / "foldproof"))
    (tmp_path / "foldproof").chmod(0o777)
    assert cache_file("mlir") is False
