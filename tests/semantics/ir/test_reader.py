"""Whole files: against mlir-opt, through the printer, and mutated at random."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import opt

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.compare import fingerprint, same
from foldproof.semantics.ir.printer import print_op
from foldproof.semantics.ir.reader import NeedsTool, read, split_chunks
from foldproof.semantics.program import symbol_name
from foldproof.semantics.terms.float_formats import FORMATS

CUSTOM = Path(__file__).with_name("custom.mlir").read_text()


def module(text, purpose="input"):
    parsed = read(text, "t.mlir", purpose=purpose)
    assert not parsed.broken
    return parsed.module


def op_named(root, name):
    return next(op for op in root.walk() if op.name == name)


@pytest.mark.parametrize("flags", [(), ("--mlir-print-debuginfo",)])
def test_custom_form_reads_as_mlir_opt_reads_it(flags):
    assert same(module(CUSTOM), module(opt(CUSTOM, *flags), "output"))


@pytest.mark.parametrize("generic", [False, True])
def test_what_is_printed_reads_back(generic):
    text = print_op(module(CUSTOM), generic=generic)
    assert same(module(CUSTOM), module(text))
    assert text == print_op(module(text), generic=generic)
    assert same(module(CUSTOM), module(opt(text)))


def test_the_printer_keeps_the_users_names_and_custom_form():
    text = """func.func @f(%x: i8, %n: index) -> i8 {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (i8) {
    %p:2 = arith.mulsi_extended %a, %x : i8
    %s = arith.addi %p#0, %p#1 overflow<nsw> : i8
    scf.yield %s : i8
  }
  func.return %r : i8
}"""
    assert print_op(op_named(module(text), "func.func")) == text
    assert print_op(op_named(module(text), "scf.for"), regions=False).endswith("-> (i8) {…}")


def test_the_printer_makes_clashing_names_unique():
    root = module(CUSTOM)
    for op in root.walk():
        for value in op.results:
            value.name = "%x"
    assert same(root, module(print_op(root)))


OLD = """func.func @f(%x: i8, %c: i1, %n: index) -> i8 {
  %0 = arith.addi %x, %x : i8
  cf.cond_br %c, ^a(%0 : i8), ^a(%x : i8)
^a(%y: i8):
  return %y : i8
}"""


@pytest.mark.parametrize("tool", ["mlir-opt-16", "mlir-opt-19"])
def test_older_tools_give_the_same_ir(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    done = subprocess.run([tool, "--mlir-print-op-generic"], input=OLD, capture_output=True, text=True, check=True)
    assert same(module(OLD), module(done.stdout))


def test_old_spellings():
    old = """"func.func"() ({
    ^bb0(%x: i8, %c: i1, %n: index):
      %0 = "arith.addi"(%x, %x) : (i8, i8) -> i8
      "cf.cond_br"(%c, %0, %x)[^bb1, ^bb1] {operand_segment_sizes = array<i32: 1, 1, 1>} : (i1, i8, i8) -> ()
    ^bb1(%y: i8):
      "func.return"(%y) : (i8) -> ()
    }) {function_type = (i8, i1, index) -> i8, sym_name = "f"} : () -> ()"""
    assert same(module(OLD), module(old))
    loop = (
        "func.func @f(%n: index) { %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {\n@@ }\nreturn }"
    )
    reduce = "scf.reduce(%i : index) { ^b(%a: index, %b: index): scf.reduce.return %a : index }"
    assert same(module(loop.replace("@@", reduce)), module(loop.replace("@@", f"{reduce}\nscf.yield")))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.partition("\n")[2].replace("\n", " "),
        lambda text: text.replace(", %", ",\n%").replace("  ", "\t"),
        lambda text: re.sub(r"(?m)(?<=i32)$", ' // } %x "', text),
        lambda text: re.sub(r"(?m)(arith\..*)$", r'\1 loc("a.py":1:2)', text),
    ],
)
def test_layout_does_not_matter(change):
    assert same(module(CUSTOM), module(change(CUSTOM)))


def test_a_line_that_repeats_an_earlier_one_may_still_go_on():
    text = """func.func @f(%x: i8, %y: i8, %c: i1) {
      %0 = arith.addi %x, %y : i8
      %1 = arith.addi %y, %0 : i8
      cf.assert %c, "a"
      cf.assert %c, "a"
        {demo.more}
      return }"""
    first, second, plain, tagged, _ = op_named(module(text), "func.func").regions[0].blocks[0].ops
    assert second.operands == [first.operands[1], first.results[0]]
    assert (second.span.line, second.span.column) == (3, 7)
    assert (list(plain.attributes), list(tagged.attributes)) == (["msg"], ["msg", "demo.more"])


def test_locations():
    text = """func.func @f(%x: i8 loc("in.mlir":1:14)) {
      %0 = arith.addi %x, %x : i8 loc(#call)
      return loc(unknown)
    }
    #inner = loc("name"("in.mlir":7:3 to :9))
    #call = loc(callsite(#inner at "other.mlir":1:1))"""
    block = op_named(read(text, "t.mlir", 10).module, "func.func").regions[0].blocks[0]
    add, end = block.ops
    assert (str(add.span), str(add.origin), end.origin) == ("t.mlir:11:7", "in.mlir:7:3", None)
    assert str(block.arguments[0].origin) == "in.mlir:1:14"


@pytest.mark.parametrize("type", ["f80", "f128"])
def test_a_wide_decimal_is_read_as_its_writer_meant_it(type):
    def value(text, purpose):
        return op_named(module(text, purpose), "arith.constant").attributes["value"]

    tenth = f"""func.func @f() -> {type} {{
      %a = arith.constant 1.0 : {type}
      %b = arith.constant 10.0 : {type}
      %r = arith.divf %a, %b : {type}
      return %r : {type} }}"""
    folded = opt(tenth, "--canonicalize")
    assert value(folded, "output").bits == FORMATS[type].round_ratio(1, 10) != value(folded, "input").bits
    assert value(folded, "input") == value(opt(folded), "output")
    for purpose in ("input", "output"):
        assert value(print_op(module(folded, purpose)), "unknown") == value(folded, purpose)
    assert isinstance(value(folded, "unknown"), OtherAttr)
    assert value(tenth, "unknown") == value(tenth, "input")


def test_chunks_know_their_first_line():
    chunks = split_chunks("a\r\n// -----\r\nb\r\n// ---------- banner\r\n  // ----- \r\nc")
    assert [(line, text.split()[0]) for line, text in chunks] == [(1, "a"), (2, "b"), (5, "c")]


def test_other_custom_syntax_needs_the_tool():
    with pytest.raises(NeedsTool, match=r"t:2:8: .*tensor\.empty"):
        read("func.func @f() {\n  %0 = tensor.empty() : tensor<4xi8>\n return }", "t")


@pytest.mark.parametrize(
    "old, new",
    [
        ("%x, %y overflow", "%y, %x overflow"),
        ("nuw, nsw", "nsw"),
        ("-0.0", "0.0"),
        ("i65", "i66"),
        ("-1: ^never, 7: ^end(%z : i32)", "-1: ^end(%z : i32), 7: ^never"),
        ("0100FFFF", "0100FFFE"),
        ("scf.yield %acc", "scf.yield %n"),
    ],
)
def test_a_small_change_is_seen(old, new):
    before, after = module(CUSTOM), module(CUSTOM.replace(old, new))
    assert not same(before, after)
    assert fingerprint(before)[0] != fingerprint(after)[0]


def test_a_fingerprint_lists_captured_values_in_order_of_use():
    text, captured = fingerprint(op_named(module(CUSTOM), "scf.for"))
    assert [value.name for value in captured] == ["%c1", "%n", "%c"]
    assert text == fingerprint(op_named(module(CUSTOM.replace("%acc", "%total")), "scf.for"))[0]


GOOD = "func.func @{}(%x: i8) -> i8 {{\n  return %x : i8\n}}\n"


@pytest.mark.parametrize("wrapper", ["@@", "module {\n@@}"])
@pytest.mark.parametrize(
    "bad",
    [
        GOOD.format("bad").replace("%x :", "%y :"),
        GOOD.format("bad").replace("}", ""),
        GOOD.format("bad").replace("return", "scf.if %x {\n return"),
        GOOD.format("bad").replace("(%x: i8)", "(%x i8"),
        GOOD.format("bad").replace("return", 'cf.assert %x, "unclosed\n return'),
        '"func.func"() ({\n "func.call"(%y) {callee = @a} : (i8) -> ()\n}) {sym_name = "bad"} : () -> ()\n',
    ],
)
def test_one_bad_function_does_not_stop_the_others(bad, wrapper):
    caller = "func.func @caller(%x: i8) {\n  call @bad(%x) : (i8) -> i8\n  return\n}\n"
    parsed = read(wrapper.replace("@@", GOOD.format("a") + bad + GOOD.format("b") + caller), "t")
    assert [symbol_name(op) for op in parsed.module.regions[0].blocks[0].ops] == ["a", "b"]
    assert [broken.name for broken in parsed.broken] == ["bad", "caller"]
    assert "@bad, which has an error" in parsed.broken[1].error.message


def test_a_bad_function_does_not_stop_the_others_on_its_line():
    parsed = read("func.func @a() { return %x : i8 }func.func @c() { x } func.func @b() { return }", "t")
    assert [symbol_name(op) for op in parsed.module.regions[0].blocks[0].ops] == ["b"]


def test_nesting_up_to_the_limit_is_read_printed_and_compared():
    def nest(depth):
        return "func.func @f(%c: i1) {" + "scf.if %c {" * (depth - 1) + "}" * (depth - 1) + "return }"

    assert same(module(nest(64)), module(print_op(op_named(module(nest(64)), "func.func"))))
    assert "limit of 64" in read(nest(5000), "t").broken[0].error.message


def test_a_long_chain_of_blocks_needs_no_recursion():
    blocks = "".join(f"cf.cond_br %c, ^b{n}, ^b0\n^b{n}:\n" for n in range(3000))
    assert len(op_named(module(f"func.func @f(%c: i1) {{ {blocks} return }}"), "func.func").regions[0].blocks) == 3001


def mutated(text, chance):
    tokens = re.findall(r"\s+|[%^@#!]?[\w.]+|.", text)
    for _ in range(chance.randint(1, 3)):
        place, other = chance.randrange(len(tokens)), chance.choice([*tokens, "-", "0x", "\0", "é", "1.e999999999"])
        tokens[place : place + chance.choice([0, 1, 1, 1, 4])] = chance.choice([[], [other], [other]])
    return "".join(tokens)


def check_mutants(seed, count):
    """Returns how many were valid."""
    chance, valid = random.Random(seed), 0
    functions = [op for op in module(CUSTOM).walk() if op.name == "func.func"]
    texts = [print_op(op, generic) + print_op(functions[0]) for op in functions[1:] for generic in (False, True)]
    for _ in range(count):
        text = mutated(chance.choice([CUSTOM, *texts]), chance)
        try:
            parsed = read(text, "t", purpose="input")
        except InputError as error:
            errors = [error]
        else:
            errors = [broken.error for broken in parsed.broken]
            assert same(parsed.module, module(print_op(parsed.module))), text
        assert all(error.span and 1 <= error.span.line <= text.count("\n") + 1 for error in errors), text
        valid += not errors
    return valid


def test_a_mutated_file_gives_ir_or_a_located_error():
    assert 10 < check_mutants(seed=1, count=600) < 300
