import json
import os
import subprocess

import pytest
from commands import COMMAND, ROOT, adds, foldproof, subtracts, write

from foldproof import check


def test_a_report_prints_as_the_command_line_does(tmp_path):
    source, target = write(tmp_path / "a.mlir", adds("f", 1)), write(tmp_path / "b.mlir", subtracts("f", 1))
    report = check(source, str(target))
    assert not report and not report.ok and f"{report}\n" == f"{report!r}\n" == foldproof("check", source, target).out


def test_options_reach_the_check():
    assert check(ROOT / "examples/divu.mlir", index_width=64).ok
    assert check(ROOT / "examples/divu.mlir", index_width=32).results[0].counterexample.index_width == 32
    with pytest.raises(ValueError, match="index_width"):
        check(ROOT / "examples/divu.mlir", index_width=16)


@pytest.mark.parametrize("source", ["missing.mlir", "func.func @src( {", adds("f", 1)])
def test_bad_input_is_a_report_that_is_not_ok(source):
    report = check(source)
    assert report.exit_code == 2 and "error" in str(report)


def test_an_installed_plug_in_is_loaded(tmp_path):
    write(tmp_path / "own-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: own\nVersion: 1\n")
    write(tmp_path / "own-1.dist-info/entry_points.txt", "[foldproof.plugins]\nown = own_ops\n")
    write(tmp_path / "own_ops.py", "from foldproof.semantics.registry import op\nop('own.op')(print)")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*COMMAND, "ops", "own", "--json"], env=environment, capture_output=True)
    assert json.loads(done.stdout) == {"ops": ["own.op"]}
