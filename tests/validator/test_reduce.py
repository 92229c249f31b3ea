"""`foldproof reduce`, on faults that mlir-opt 22 really has."""

import json
import shutil
import subprocess

import pytest
from support import MLIR_OPT, check_pass, function, needs_mlir, opt

from foldproof.cli.main import main
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.types import IntType
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.reduce import harness, retyping, trials
from foldproof.validator.reduce.edits import edits
from foldproof.validator.reduce.pipes import piped
from foldproof.validator.reduce.program import Program, each_alone, text_of
from foldproof.validator.reduce.search import count_ops, module_of
from foldproof.validator.result import Counterexample

pytestmark = needs_mlir
needs_runner = pytest.mark.skipif(not shutil.which("mlir-runner-22"), reason="mlir-runner-22 is not installed")

NOISY = """
func.func private @helper(%a: i32) -> i32 {
  %0 = arith.muli %a, %a : i32
  return %0 : i32
}
func.func @innocent(%a: i32) -> i32 {
  %0 = arith.subi %a, %a : i32
  return %0 : i32
}
func.func @f(%v: vector<8xindex>, %c: i1, %a: i32, %unused: f32) -> (i32, vector<8xindex>) {
  %k = arith.constant 77 : i32
  %b = arith.xori %a, %k : i32
  %h = call @helper(%b) : (i32) -> i32
  %w = arith.addi %v, %v : vector<8xindex>
  %r = scf.if %c -> vector<8xindex> {
    %narrow = arith.index_cast %w : vector<8xindex> to vector<8xi16>
    %back = arith.index_cast %narrow : vector<8xi16> to vector<8xindex>
    scf.yield %back : vector<8xindex>
  } else {
    scf.yield %v : vector<8xindex>
  }
  return %h, %r : i32, vector<8xindex>
}
"""


@pytest.fixture
def reduce(tmp_path, capsys):
    def run(text, *arguments):
        (tmp_path / "in.mlir").write_text(text)
        code = main(["reduce", str(tmp_path / "in.mlir"), "--json", "-j1", "--opt", MLIR_OPT, *arguments])
        return code, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    "flags, culprit",
    [
        (["--cse", "--canonicalize", "--symbol-dce"], "--canonicalize"),
        (
            ["--pass-pipeline=builtin.module(func.func(cse,canonicalize))"],
            "--pass-pipeline=builtin.module(func.func(canonicalize))",
        ),
    ],
)
def test_ops_arguments_widths_shapes_and_passes_all_shrink(reduce, flags, culprit):
    code, document = reduce(NOISY, "--", *flags)
    reduced = document["reduced"]
    assert (code, reduced["flags"]) == (1, [culprit])
    assert (
        reduced["reduced.mlir"]
        == """func.func @f(%arg0: index) -> index {
  %narrow = arith.index_cast %arg0 : index to i8
  %back = arith.index_cast %narrow : i8 to index
  func.return %back : index
}
"""
    )
    assert document["results"][0]["blame"]["pattern"] == "IndexCastOfIndexCast"
    assert check_pass(reduced["reduced.mlir"], culprit).verdict == "refuted"


@needs_runner
def test_the_commands_in_the_report_show_the_difference(reduce, tmp_path):
    _, document = reduce(NOISY, "--confirm", "--out", str(tmp_path / "bug"), "--", "--canonicalize")
    script = (tmp_path / "bug/report.md").read_text().split("```sh\n")[2].split("```")[0]
    printed = subprocess.run(["sh", "-c", script], cwd=tmp_path / "bug", capture_output=True, text=True).stdout
    found = document["results"][0]["counterexample"]
    assert [int(word) for word in printed.split()] == [int(*found[side]) % 2**64 for side in ("source", "target")]
    assert document["reduced"]["confirmed"] is True


def test_a_fault_that_needs_an_earlier_pass_is_put_down_to_the_later_one(reduce):
    text = """func.func @f(%x: index, %k: i1) -> index {
      %a = arith.index_cast %x : index to i8
      %again = arith.index_cast %x : index to i8
      %b = arith.select %k, %a, %again : i8
      %c = arith.index_cast %b : i8 to index
      return %c : index
    }"""
    assert reduce(text, "--", "--canonicalize")[0] == 0
    code, document = reduce(text, "--", "--cse", "--canonicalize")
    assert (code, document["reduced"]["flags"], document["reduced"]["ops"]) == (1, ["--canonicalize"], 3)


def test_invalid_output_is_reduced_and_is_not_called_a_miscompile(reduce):
    text = """func.func @f(%x: index, %y: index) -> index {
      %one = arith.constant 1 : index
      %s = arith.addi %x, %y : index
      %low, %high = arith.mulsi_extended %s, %one : index
      %t = arith.xori %high, %y : index
      return %t : index
    }"""
    code, document = reduce(text, "--", "--canonicalize")
    assert (code, document["reduced"]["status"], document["reduced"]["ops"]) == (2, "invalid output", 3)
    assert document["results"][0]["verdict"] == "error"


def test_an_edit_to_a_body_that_custom_form_hides_is_not_a_fault():
    program = opt("""func.func @f(%m: memref<2xi8>, %x: i8) {
      linalg.copy ins(%m : memref<2xi8>) outs(%m : memref<2xi8>)
      return
    }""")
    edited = program.replace('"linalg.yield"(%arg2)', '"linalg.yield"(%arg1)')
    assert check_pass(edited, "--canonicalize").verdict == "refuted"
    found = trials.outcomes([program, edited], ["--canonicalize"], Opt(MLIR_OPT), Options())
    assert [outcome.status for outcome in found] == ["proved", "rejected"]


def test_with_nothing_wrong_there_is_nothing_to_reduce(reduce):
    code, document = reduce(NOISY, "--function", "innocent", "--", "--canonicalize")
    assert (code, document["summary"]["proved"], "reduced" in document) == (0, 1, False)


def test_a_function_is_taken_out_with_its_callees():
    kept = {op.string("sym_name"): text_of(module).count("func.func") for op, module in each_alone(module_of(NOISY))}
    assert kept == {"helper": 1, "innocent": 1, "f": 2}


def test_no_edit_grows_the_program_or_touches_the_original():
    module = module_of(NOISY)
    smaller = [text for edit in edits(module, None) if (text := edit.applied(module))]
    assert len(smaller) > 20
    assert all(count_ops(module_of(text)) <= count_ops(module) for text in smaller)
    assert text_of(module) == text_of(module_of(NOISY))


def test_a_constant_shrinks_in_the_type_of_its_attribute():
    module = module_of("""func.func @f() -> !shape.size {
      %0 = "shape.const_size"() {value = 12 : index} : () -> !shape.size
      return %0 : !shape.size }""")
    assert any("value = 1 : index" in (edit.applied(module) or "") for edit in edits(module, None))


def test_narrowing_keeps_the_part_that_a_constant_plays():
    lines = (f"%{number} = arith.constant {value} : i32" for number, value in enumerate((-(2**31), 2**31 - 1, 31, 5)))
    program = Program(module_of("func.func @f() {" + "\n".join(lines) + "\nreturn }"))
    retyping.change_element(program, IntType(32), IntType(8))
    assert [op.integer("value") for op in program.module.walk() if op.results] == [-128, 127, 7, 5]


SHAPED = """func.func @f(%t: tensor<?x2xi8>, %m: memref<2xf32>, %v: vector<2xi1>) -> (tensor<?x2xi8>, vector<2xi1>) {
  return %t, %v : tensor<?x2xi8>, vector<2xi1>
}
"""


@needs_runner
def test_main_passes_and_prints_shaped_values():
    inputs = {"%t": "2x2 of 7 except [1, 0] = -3", "%m": "[1.0, 0.0]", "%v": "[true, false]"}
    whole = SHAPED + harness.main_for(function(SHAPED), Counterexample("value", 64, inputs, [], []))
    output, failure = piped(opt(whole, *harness.lowering(whole)), [harness.runner_command(Opt(MLIR_OPT))])
    assert (" ".join(output.split()), failure) == (f"7 7 -3 7 ( 1, 0 ) {0x3F800000} 0", "")


@pytest.mark.parametrize("width, first, reason", [(32, "[[1, 2]]", "32-bit index"), (64, "[[poison, 2]]", "poison")])
def test_there_is_no_main_for_what_a_run_cannot_show(width, first, reason):
    inputs = {"%t": first, "%m": "[1.0, 0.0]", "%v": "[true, false]"}
    with pytest.raises(Unsupported, match=reason):
        harness.main_for(function(SHAPED), Counterexample("value", width, inputs, [], []))
