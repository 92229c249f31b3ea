import pytest
from commands import adds, casts, foldproof, write
from support import MLIR_OPT, needs_mlir

from foldproof.validator.loading.files import Text
from foldproof.validator.loading.lit import run_lines


def runs(*lines):
    return run_lines(Text("suite/a.mlir", "".join(f"// {line}\n" for line in lines)))


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        (["RUN: mlir-opt %s -cse -o %t 2>&1 | FileCheck %s"], [["-cse"]]),
        (["RUN: mlir-opt -a='b=1 \\", "RUN: c=2' < %s > %t && FileCheck %s"], [["-a=b=1 c=2"]]),
        (['RUN: my-opt %s -pass-pipeline="a(b{c=|})"'], [["-pass-pipeline=a(b{c=|})"]]),
        (["RUN: mlir-opt %s -a", "RUN: mlir-opt %s -b", "RUN: mlir-opt %s -a | FileCheck %s"], [["-a"], ["-b"]]),
        (["RUN: mlir-opt %s -a | mlir-opt -b | mlir-runner -e main"], [["-a", "-b"]]),
        (["RUN: mlir-opt %s -a | mlir-opt -pass-pipeline=b"], [["-a"]]),
        (["DEFINE: %{go} = mlir-opt %s %{x}", "DEFINE: %{x} = -a", "RUN: %{go}"], [["-a"]]),
        (["DEFINE: %{x} = -a", "DEFINE: %{go} = mlir-opt %s %{x}", "REDEFINE: %{x} = -b", "RUN: %{go}"], [["-b"]]),
        (["RUN: mlir-opt %s -a=path=%S/b.mlir"], [["-a=path=suite/b.mlir"]]),
        (["RUN: mlir-opt %s -split-input-file | mlir-opt", "RUN: not mlir-opt %s -a", "RUN: mlir-opt %t -a"], []),
    ],
)
def test_flags_are_taken_from_run_lines(lines, flags):
    found = runs(*lines)
    assert [list(run.flags) for run in found] == flags and not any(run.refusal for run in found)


@pytest.mark.parametrize(
    "flags",
    ["--load-pass-plugin=x.so", "--log-actions-to=log", "-a=%t", "-a @more", "-a='open", "--remarks-output-file=x"],
)
def test_a_run_line_that_needs_more_than_data_is_refused(flags):
    [run] = runs(f"RUN: mlir-opt %s -cse {flags}")
    assert run.refusal


@needs_mlir
def test_a_folder_of_lit_tests_runs_no_shell(tmp_path):
    touch = f"touch {tmp_path / 'touched'}"
    write(
        tmp_path / "suite/a.mlir", f"// RUN: {touch}; mlir-opt %s -cse\n// RUN: mlir-opt %s -canonicalize\n", casts("f")
    )
    write(tmp_path / "suite/b/c.mlir", f'// RUN: mlir-opt %s "-cse=$({touch})"\n', adds("g", 0))
    write(tmp_path / "suite/inputs.mlir", adds("h", 0))
    done = foldproof("pass", tmp_path / "suite", "--json", "--opt", MLIR_OPT)
    assert done.verdicts == [("f", "unchanged"), ("f", "refuted"), ("g", "error")]
    assert [result["flags"] for result in done.results[:2]] == ["-cse", "-canonicalize"]
    assert not (tmp_path / "touched").exists()
    given = foldproof("pass", tmp_path / "suite", "--json", "--opt", MLIR_OPT, "--", "-canonicalize")
    assert given.verdicts == [("f", "refuted"), ("g", "proved"), ("h", "proved")]
    assert "has no RUN line" in foldproof("pass", tmp_path / "suite/inputs.mlir", "--opt", MLIR_OPT).out
