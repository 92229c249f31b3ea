import shutil

import pytest
from commands import adds, casts, foldproof, is_running, script, subtracts, wait_until, write
from support import MLIR_OPT, needs_mlir

from foldproof.validator.loading.opt import Opt

VERSIONS = [name for name in ("mlir-opt-16", "mlir-opt-19") if shutil.which(name)] + [MLIR_OPT]
MARKER = "// -----\n"
BROKEN = adds("broken", 1).replace("%x, %c", "%x, %missing")
CUSTOM = """func.func @f(%t: tensor<2xi8> loc("model.py":7:1), %at: index) -> i8 {
  %element = tensor.extract %t[%at] : tensor<2xi8> loc(fused["a(", "model.py":8:1])
  %one = arith.constant 1 : i8
  %sum = arith.addi %element, %one : i8
  return %sum : i8
}
"""


def run_pass(file, *flags, opt=MLIR_OPT, options=()):
    return foldproof("pass", file, "--json", "--opt", opt, *options, "--", *flags)


def faulty(tmp_path, action):
    """An mlir-opt that misbehaves on any input that holds @bad."""
    body = f'input=$(cat)\ncase "$input" in *@bad*) {action};; esac\nprintf "%s" "$input" | {MLIR_OPT} "$@"'
    return script(tmp_path / "faulty-opt", body)


def test_the_tool_is_found_in_the_documented_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MLIR_OPT", raising=False)
    for name in ("mlir-opt-9", "mlir-opt-21", "mlir-opt-old"):
        script(tmp_path / name, "")
    assert Opt().path == str(tmp_path / "mlir-opt-21")
    assert str(script(tmp_path / "mlir-opt", "")) == Opt().path
    monkeypatch.setenv("MLIR_OPT", "mlir-opt-9")
    assert Opt().path == str(tmp_path / "mlir-opt-9")
    assert Opt("mlir-opt-old").path == str(tmp_path / "mlir-opt-old")


def test_a_missing_tool_is_named(tmp_path):
    file = write(tmp_path / "a.mlir", CUSTOM)
    done = run_pass(file, "--cse", opt="no-such-opt")
    assert done.code == 2 and "cannot run no-such-opt" in done.err
    [result] = foldproof("check", file, file, "--json", "--opt", "no-such-opt").results
    assert result["verdict"] == "error" and "tensor.extract" in result["reason"] and "no-such-opt" in result["reason"]


def test_output_that_does_not_verify_is_an_error(tmp_path):
    output = '"builtin.module"() ({\n' + adds("f", 1).replace("-> i8", "-> i16") + "}) : () -> ()\n"
    opt = script(tmp_path / "opt", f"cat {write(tmp_path / 'out.mlir', output)}")
    assert run_pass(write(tmp_path / "a.mlir", adds("f", 1)), "--any", opt=opt).verdicts == [("f", "error")]


@needs_mlir
@pytest.mark.parametrize("opt", VERSIONS)
def test_a_bad_function_or_chunk_stops_no_other(tmp_path, opt):
    chunks = adds("same", 1), BROKEN, adds("f", 0) + BROKEN + adds("g", 0), "// nothing\n", CUSTOM, "garbage\n"
    done = run_pass(write(tmp_path / "a.mlir", MARKER.join(chunks)), "--split-input-file", "--inline", opt=opt)
    assert [(each["name"], each["verdict"], each["line"]) for each in done.results] == [
        ("same", "proved", 1),
        ("broken", "error", 7),
        ("f", "proved", 13),
        ("broken", "error", 18),
        ("g", "proved", 23),
        ("f", "proved", 31),
        ("", "error", 37),
    ]
    assert [each["place"]["line"] for each in done.results if each["verdict"] == "error"] == [9, 20, 38]
    assert done.code == 2 and not done.results[0]["changed"]


@needs_mlir
@pytest.mark.parametrize("opt", VERSIONS)
def test_custom_syntax_keeps_the_users_names_and_lines(tmp_path, opt):
    source = write(tmp_path / "a.mlir", CUSTOM, MARKER, CUSTOM)
    target = write(tmp_path / "b.mlir", CUSTOM, MARKER, CUSTOM.replace("addi", "subi"))
    done = foldproof("check", source, target, "--opt", opt)
    assert done.code == 1 and "input   %t = " in done.out and "input   %at = " in done.out
    assert "9  %element = tensor.extract %t[%at] : tensor<2xi8>  ->" in done.out
    assert "11  %sum = arith.subi %element, %one : i8" in done.out


@needs_mlir
def test_flags_about_output_do_not_get_in_the_way(tmp_path):
    flags = ["-o", tmp_path / "out", "--emit-bytecode", "-mlir-print-op-generic", "--mlir-print-ir-after-all"]
    flags += ["--mlir-elide-elementsattrs-if-larger", "1", "--verify-diagnostics", "--split-input-file=// cut"]
    file = write(tmp_path / "a.mlir", casts("f"), "// cut\n", adds("f", 0), "// cut\n// expected-error\n", BROKEN)
    done = run_pass(file, *flags, "--pass-pipeline", "builtin.module(func.func(canonicalize))")
    assert done.verdicts == [("f", "refuted"), ("f", "proved"), ("broken", "unsupported")]
    assert not (tmp_path / "out").exists()


@needs_mlir
def test_what_a_transform_script_prints_is_not_taken_for_the_target(tmp_path):
    transform = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        transform.print %root : !transform.any_op
        transform.yield
      }
    }"""
    file = write(tmp_path / "a.mlir", casts("f"), transform)
    assert run_pass(file, "--transform-interpreter", "--canonicalize").verdicts == [("f", "refuted")]


@needs_mlir
def test_an_unknown_flag_is_an_error_for_each_function(tmp_path):
    done = run_pass(write(tmp_path / "a.mlir", adds("f", 0), MARKER, adds("g", 0)), "--split-input-file", "--nonsense")
    assert done.verdicts == [("f", "error"), ("g", "error")] and "--nonsense" in done.results[0]["reason"]


@needs_mlir
def test_a_crash_costs_only_the_function_that_causes_it(tmp_path):
    file = write(tmp_path / "a.mlir", adds("f", 0), MARKER, adds("g", 0), subtracts("bad", 0), adds("h", 0))
    done = run_pass(file, "--split-input-file", "--canonicalize", opt=faulty(tmp_path, "kill -SEGV $$"))
    assert done.verdicts == [("f", "proved"), ("g", "proved"), ("bad", "error"), ("h", "proved")]
    assert "crashed: Segmentation fault" in done.results[2]["reason"]


def test_a_failure_with_no_place_costs_only_its_function_however_that_is_laid_out(tmp_path):
    packed = subtracts("bad", 0).replace("{\n", "{").replace("\n}", " }")
    file = write(tmp_path / "a.mlir", "module {\n", adds("f", 0), packed, "}\n")
    done = run_pass(file, "--canonicalize", opt=faulty(tmp_path, "exit 1"))
    assert done.verdicts == [("f", "proved"), ("bad", "error")]


def test_a_hanging_tool_is_ended_with_all_it_started(tmp_path):
    opt = script(tmp_path / "opt", f"sleep 600 &\necho $! > {tmp_path / 'pid'}\nwait")
    [result] = run_pass(write(tmp_path / "a.mlir", adds("f", 0)), opt=opt, options=["--opt-timeout", "1"]).results
    assert result["verdict"] == "error" and "did not finish in 1 s" in result["reason"]
    assert wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))
