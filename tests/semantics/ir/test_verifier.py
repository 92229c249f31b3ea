"""What hand-written input can get wrong, and a plug-in's own formats."""

import random

import pytest

from foldproof.semantics.ir import table
from foldproof.semantics.ir.compare import same
from foldproof.semantics.ir.fields import Choice, numbered
from foldproof.semantics.ir.functions import define_functions
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.reader import read, read_type
from foldproof.semantics.ir.signature import Derived, Like, Var, optional
from foldproof.semantics.ir.types import I1, IntType


def errors(body):
    text = f"func.func @f(%x: i8, %c: i1, %n: index, %f: f32, %v: vector<2xi8>) {{\n{body}\nreturn\n}}"
    return [broken.error for broken in read(text, "t").broken]


@pytest.mark.parametrize(
    "wrong, right, body, cause",
    [
        ("%y", "%x", "%0 = arith.addi %x, @@ : i8", "2:21: %y is not defined"),
        ("%c", "%x", "%0 = arith.addi %x, @@ : i8", "2:21: %c has the type i1, but is used as i8"),
        ("%0", "%x", "%0 = arith.addi %x, @@ : i8", "not defined on every path"),
        ("%x", "%0", "@@ = arith.addi %x, %x : i8", "%x is defined twice"),
        ("%0:2", "%0", "@@ = arith.addi %x, %x : i8", "1 results, not 2"),
        ("%0#2", "%0#1", "%0:2 = arith.mului_extended %x, %x : i8\n%1 = math.absi @@ : i8", "%0#2 is not defined"),
        ("add", "addi", "%0 = arith.@@ %x, %x : i8", "did you mean arith.add"),
        ("", ": i8", "%0 = arith.addi %x, %x @@", "2:23: expected ':', found 'return'"),
        ("addi", "addf", "%0 = arith.@@ %f, %f : f32", "must be a signless integer or index, not f32"),
        ("nws", "nsw", "%0 = arith.addi %x, %x overflow<@@> : i8", "nws is not one of nsw, nuw"),
        ("lt", "slt", "%0 = arith.cmpi @@, %x, %x : i8", "expected one of eq, ne, slt"),
        ("10", "9", '%0 = "arith.cmpi"(%x, %x) <{predicate = @@}> : (i8, i8) -> i1', "predicate cannot be 10"),
        (
            "i1",
            "vector<2xi1>",
            '%0 = "arith.cmpi"(%v, %v) {predicate = 0} : (vector<2xi8>, vector<2xi8>) -> @@',
            "result",
        ),
        ("i9", "i8", '%0 = "arith.addi"(%x, %x) : (i8, i8) -> @@', "result must be (i8), not (i9)"),
        ("arith.addi", "math.absi", '%0 = "@@"(%x) : (i8) -> i8', "wrong number of operands: 1, not 2"),
        ("i9", "i8", '%0 = "arith.constant"() {value = 1 : @@} : () -> i8', "must be (i9)"),
        ("ui8", "i8", "%0 = arith.constant 1 : @@", "signless"),
        ("i8", "i9", "%0 = arith.extsi %x : i8 to @@", "i8 must be wider than i8"),
        ("f32", "bf16", "%0 = arith.truncf %f : f32 to @@", "wider"),
        ("vector<3xi9>", "vector<2xi9>", "%0 = arith.extui %v : vector<2xi8> to @@", "same shape"),
        ("i16", "i32", "%0 = arith.bitcast %f : f32 to @@", "equally wide"),
        ("i32", "index", "%0 = arith.index_cast %x : i8 to @@", "exactly one"),
        ("%x, %x, %x : i8,", "%c, %x, %x :", "%0 = arith.select @@ i8", "must be i1"),
        ("return %x : i8\n^b:", "return\n^b:", "@@", "the function declares ()"),
        ("return", "", "@@\nindex.sizeof", "must be the last op"),
        ("%0 = index.sizeof", "return", "@@\n^b:", "must end with a terminator"),
        ("func.return", "scf.yield", "scf.execute_region { @@ }", "must stand in func.func"),
        (
            "%n : index",
            "%x : i8",
            "%0 = scf.execute_region -> i8 { scf.yield @@ }",
            "does not fit its scf.execute_region",
        ),
        ("", "else { scf.yield %x : i8 }", "%0 = scf.if %c -> i8 { scf.yield %x : i8 } @@", "needs an else"),
        ("%i", "%n", "scf.for %i = %n to %n step %n {}\n%0 = index.add %n, @@", "%i is not defined"),
        ("%y", "%x", "%0 = math.absi @@ : i8\nscf.if %c { %y = math.absi %x : i8 }", "every path"),
        ("1", "2", "scf.index_switch %n case 1 { scf.yield } case @@ { scf.yield } default { scf.yield }", "its own"),
        ("^c", "^b", "cf.br @@\n^b:", "^c is not defined"),
        ("", "(%x : i8)", "cf.br ^b@@\n^b(%y: i8):", "^b takes (i8), but is given ()"),
        ("%c : i1", "%x : i8", "cf.switch %x : i8, [default: ^b(%x : i8), 1: ^b(@@)]\n^b(%y: i8):", "given (i1)"),
        (
            "^b",
            "^a",
            "cf.cond_br %c, ^a, @@\n^a:\n%0 = index.sizeof\ncf.br ^b\n^b:\n%1 = index.add %0, %0",
            "every path",
        ),
        ("@g", "@f", "%0 = constant @@ : (i8, i1, index, f32, vector<2xi8>) -> ()", "there is no function @g"),
        ("call @f() : () -> ()", "", "@@", "but is used as () -> ()"),
        ("linalg.x", "demo.x", '"@@"() ({ %0 = "a.b"(%0) : (i8) -> i8 }) : () -> ()', "every path"),
    ],
)
def test_a_fault_is_named_and_its_fix_is_accepted(wrong, right, body, cause):
    (error,) = errors(body.replace("@@", wrong))
    assert cause in str(error)
    assert not errors(body.replace("@@", right))


def test_a_name_defined_twice_leaves_out_both():
    parsed = read("func.func @f() { return }\nfunc.func @f() { return }\nfunc.func @g() { return }", "t")
    assert [broken.error.message for broken in parsed.broken] == ["@f is defined twice"] * 2
    assert len(parsed.module.regions[0].blocks[0].ops) == 1


def test_dominance_agrees_with_searching_for_a_path():
    chance, verdicts = random.Random(0), set()
    for _ in range(300):
        edges = [(chance.randrange(1, 8), chance.randrange(1, 8)) for _ in range(8)]
        definition, use = chance.sample(range(1, 8), 2)
        reached = [0]
        for block in reached:
            reached += [target for target in set(edges[block]) if target != definition and target not in reached]
        ops = {definition: "%0 = index.sizeof\n", use: "%1 = index.add %0, %0\n"}
        blocks = (f"{ops.get(n, '')}cf.cond_br %c, ^b{a}, ^b{b}\n^b{n + 1}:\n" for n, (a, b) in enumerate(edges))
        assert bool(errors("".join(blocks))) == (use in reached)
        verdicts.add(use in reached)
    assert verdicts == {False, True}


def test_a_plug_in_adds_custom_forms(monkeypatch):
    table.signatures()
    monkeypatch.setattr(table, "_entries", dict(table._entries))
    pointer = Var("P")
    pointee = Derived(pointer, lambda type: (read_type(type.body),))
    define_functions("toy")
    table.define("toy.id", "$axis attr-dict", {}, {"id": IntType(32)}, {"axis": Choice(numbered("x y z", 32))})
    table.define(
        "toy.load",
        "$ptr (`,` $mask^)? (`,` $other^)? attr-dict `:` type($ptr)",
        {"ptr": pointer, "mask": optional(Like(pointer, I1)), "other": optional(pointee)},
        {"result": pointee},
    )
    text = """toy.func public @f(%p: !toy.ptr<i32>, %m: i1) -> i32 {
      %0 = toy.id y
      %1 = toy.load %p : !toy.ptr<i32>
      %2 = toy.load %p, %m, %0 : !toy.ptr<i32>
      toy.return %2 : i32
    }"""
    module = read(text, "t").module
    sizes = [op.integers("operandSegmentSizes") for op in module.walk() if op.name == "toy.load"]
    assert sizes == [(1, 0, 0), (1, 1, 1)]
    assert same(module, read(print_op(module), "t").module)
    assert "used as i1" in read(text.replace("%m, %0", "%0"), "t").broken[0].error.message
