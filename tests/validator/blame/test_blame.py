import shutil

import pytest
from commands import adds, casts, foldproof, script, write
from support import MLIR_OPT, needs_mlir

from foldproof.validator import checks
from foldproof.validator.blame.steps import passes_of
from foldproof.validator.result import Result

FOLD_AFTER_PATTERN = """func.func @f(%x: index) -> index {
  %all = arith.constant -1 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %sum = arith.addi %x, %one : index
  %back = arith.addi %sum, %all : index
  %zero = arith.subi %back, %x : index
  %still = arith.addi %zero, %all : index
  %half = arith.divui %still, %two : index
  return %half : index
}
"""


def blame(tmp_path, text, *flags, opt=MLIR_OPT):
    return foldproof("pass", write(tmp_path / "a.mlir", text), "--blame", "--json", "--opt", opt, "--", *flags).results


def culprit(result):
    return result["blame"]["pass"], result["blame"]["pattern"]


def test_a_pipeline_is_split_into_passes():
    passes = passes_of(["-pass-pipeline=m(a, f(b{x=1,2 y='),'},c),d)", "--mlir-disable-threading", "-o", "x"])
    assert [each.name for each in passes] == ["a", "b", "c", "d"]
    assert passes[1].so_far == ("--mlir-disable-threading", "--pass-pipeline=m(a, f(b{x=1,2 y='),'}))")
    assert passes[2].alone("z=1") == ["--mlir-disable-threading", "--pass-pipeline=m(f(c{z=1}))"]
    first, second = passes_of(["-a=x=1", "--b", "--allow-unregistered-dialect"])
    assert first.so_far == ("--allow-unregistered-dialect", "-a=x=1") and second.so_far[1:] == ("-a=x=1", "--b")


@needs_mlir
@pytest.mark.parametrize(
    "flags",
    [
        ["--cse", "--symbol-dce", "--canonicalize", "--convert-arith-to-llvm"],
        ["--pass-pipeline=builtin.module(symbol-dce,func.func(cse,canonicalize{top-down=true}),sccp)"],
    ],
)
def test_the_pass_and_the_pattern_are_named(tmp_path, flags):
    wrong, right = blame(tmp_path, casts("f") + adds("g", 0), *flags)
    assert culprit(wrong) == ("canonicalize", "IndexCastOfIndexCast")
    assert right["verdict"] == "proved" and "blame" not in right


@needs_mlir
def test_a_pattern_is_not_blamed_for_a_fold_that_it_makes_possible(tmp_path):
    [result] = blame(tmp_path, FOLD_AFTER_PATTERN, "--canonicalize")
    assert result["blame"]["pattern"].startswith("the folder of") and "arith.divui" in result["blame"]["pattern"]


@pytest.mark.skipif(not shutil.which("mlir-opt-16"), reason="mlir-opt-16 is not installed")
def test_an_mlir_opt_with_no_log_of_patterns_still_gives_the_pass(tmp_path):
    [result] = blame(tmp_path, casts("f"), "--cse", "--canonicalize", opt="mlir-opt-16")
    assert culprit(result) == ("canonicalize", None)


def staged(tmp_path, **outputs):
    """An mlir-opt whose output depends only on the last pass."""
    for name, text in outputs.items():
        write(tmp_path / f"--{name}", '"builtin.module"() ({\n', text, "}) : () -> ()\n")
    return script(tmp_path / "opt", f'for last; do :; done\ncat "{tmp_path}/$last"')


def test_a_wrong_pass_is_found_even_if_a_later_one_hides_it(tmp_path):
    opt = staged(tmp_path, a=adds("f", 1), b=adds("f", 2), c=adds("f", 1).replace("%x, %c", "%c, %x"))
    [result] = blame(tmp_path, adds("f", 1), "--a", "--b", "--c", opt=opt)
    assert (result["verdict"], culprit(result)) == ("refuted", ("b", None)) and result["reason"].startswith("after b")


@pytest.mark.parametrize(("last", "verdict"), [(-1, "proved"), (1, "refuted")])
def test_small_steps_decide_what_the_whole_does_not(tmp_path, monkeypatch, last, verdict):
    def short_sighted(source, target, *rest):
        too_far = source.op.span.file.endswith("a.mlir") and target.op.span.file.endswith("(after)")
        return Result("f", "unknown", "out of time") if too_far else validate(source, target, *rest)

    validate = checks.validate
    monkeypatch.setattr(checks, "validate", short_sighted)
    opt = staged(tmp_path, a=adds("f", 1).replace("%x, %c", "%c, %x"), b=adds("f", last).replace("addi", "subi"))
    [result] = blame(tmp_path, adds("f", 1), "--a", "--b", opt=opt)
    assert result["verdict"] == verdict
    assert culprit(result)[0] == "b" if verdict == "refuted" else result["method"] == "pass by pass"
