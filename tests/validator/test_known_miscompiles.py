"""Wrong integer results of mlir-opt 22.1.8, each refuted from its real output."""

import pytest
from support import check_pass

CANONICALIZE, RANGES = "--canonicalize", "--int-range-optimizations"
NARROWING = "--arith-int-range-narrowing=int-bitwidths-supported=8"


def on_index(op, a, b):
    return f"%a = arith.constant {a} : index; %b = arith.constant {b} : index; %r = {op} %a, %b"


def chain(first, a, second, b, flag):
    return (
        f"%a = arith.constant {a} : i8; %b = arith.constant {b} : i8;"
        f"%t = arith.{first} %x, %a overflow<{flag}> : i8; %r = arith.{second} %t, %b overflow<{flag}> : i8"
    )


def round_trip(op, wide, narrow):
    return f"%t = arith.{op} %x : {wide} to {narrow}; %r = arith.{op} %t : {narrow} to {wide}"


def widened(type, op):
    return f"%a = arith.extui %x : {type} to i32; %b = arith.extui %y : {type} to i32; %r = arith.{op} %a, %b : i32"


UNSIGNED_INDEX = (
    "%a = arith.index_castui %x : i32 to index; %z = arith.constant 0 : index; %c = arith.constant 3 : index;"
)
WRONG = [
    # The type of %x and %y, the type of %r, the body, the flags, and the only index width at which it is wrong.
    *(
        ("i1", "index", on_index(f"arith.{op}", a, b) + " : index", CANONICALIZE, 32)
        for op, a, b in [
            ("divui", -1, 2),
            ("shrui", -1, 1),
            ("remui", -1, 7),
            ("ceildivui", -1, 2),
            ("maxsi", 2**31, 0),
        ]
    ),
    ("i1", "i1", on_index("arith.cmpi slt,", 2**31, 0) + " : index", CANONICALIZE, 32),
    ("i1", "i64", "%a = arith.constant -1 : index; %r = arith.index_castui %a : index to i64", CANONICALIZE, 32),
    ("index", "index", round_trip("index_cast", "index", "i8"), CANONICALIZE, None),
    ("index", "index", round_trip("index_castui", "index", "i8"), CANONICALIZE, None),
    ("i64", "i64", round_trip("index_cast", "i64", "index"), CANONICALIZE, 32),
    ("i8", "i8", chain("addi", 100, "addi", 100, "nsw"), CANONICALIZE, None),
    ("i8", "i8", chain("subi", 5, "addi", 3, "nuw"), CANONICALIZE, None),
    ("i8", "i8", chain("muli", 64, "muli", 2, "nsw"), CANONICALIZE, None),
    *(
        (
            "i32",
            "i8",
            f"%t = arith.trunci %x : i32 to i16; %r = arith.trunci %t overflow<{flag}> : i16 to i8",
            CANONICALIZE,
            None,
        )
        for flag in ("nsw", "nuw")
    ),
    (
        "i32",
        "i8",
        "%c = arith.constant 24 : i32; %t = arith.shrsi %x, %c : i32; %r = arith.trunci %t overflow<nsw> : i32 to i8",
        CANONICALIZE,
        None,
    ),
    *(
        (
            "index",
            "i1",
            f"%z = index.constant 0; %t = index.sub %x, %y; %r = index.cmp {predicate}(%t, %z)",
            CANONICALIZE,
            None,
        )
        for predicate in ("ugt", "slt")
    ),
    ("i1", "index", on_index("index.ceildivs", -(2**63), 2), CANONICALIZE, 64),
    (
        "i8",
        "i8",
        "%a = arith.constant -128 : i8; %b = arith.constant 3 : i8; %r = arith.ceildivsi %a, %b : i8",
        RANGES,
        None,
    ),
    ("i32", "i1", UNSIGNED_INDEX + "%r = arith.cmpi sge, %a, %z : index", RANGES, 32),
    ("i32", "index", UNSIGNED_INDEX + "%r = arith.divsi %a, %c : index", "--arith-unsigned-when-equivalent", 32),
    ("i8", "i32", widened("i8", "maxsi"), NARROWING, None),
    ("i8", "i1", widened("i8", "cmpi slt,"), NARROWING, None),
    ("i4", "i32", widened("i4", "shrui"), NARROWING, None),
    ("i1", "index", "%r = arith.index_cast %x : i1 to index", "--convert-arith-to-spirv", 32),
]


@pytest.mark.parametrize(("operand", "result", "body", "flags", "width"), WRONG)
def test_refuted(operand, result, body, flags, width):
    lines = body.replace(";", "\n")
    source = f"func.func @f(%x: {operand}, %y: {operand}) -> {result} {{\n{lines}\nreturn %r : {result}\n}}"
    found = check_pass(source, flags).counterexample
    assert found is not None and found.index_width == (width or 64)
    if width and "spirv" not in flags:
        assert found.switches == [f"--index-width {96 - width}"]
