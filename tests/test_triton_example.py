"""The worked plug-in under examples/triton."""

import json
import subprocess

import pytest
from commands import COMMAND, ROOT, write

FOLDER = ROOT / "examples" / "triton"
BEFORE = (FOLDER / "before.mlir").read_text(encoding="utf-8")
LOAD = "%values = tt.load %from, %inside"
CHANGES = {
    "after": ((FOLDER / "after.mlir").read_text(encoding="utf-8"), "proved"),
    "wrong": ((FOLDER / "wrong.mlir").read_text(encoding="utf-8"), "refuted"),
    "other_value": (BEFORE.replace(LOAD, f"{LOAD}, %eight"), "proved"),
    "other_sum": (BEFORE.replace("addi %scaled", "subi %scaled"), "refuted"),
    "other_axis": (BEFORE.replace("get_program_id x", "get_program_id y"), "refuted"),
    "other_address": (BEFORE.replace("tt.splat %y", "tt.splat %x"), "refuted"),
    "no_mask": (BEFORE.replace(LOAD, "%values = tt.load %from"), "refuted"),
    "no_store": (BEFORE.replace("tt.store", "// tt.store"), "refuted"),
    "new_flag": (BEFORE.replace("muli %id, %block", "muli %id, %block overflow<nsw>"), "refuted"),
    "volatile": (BEFORE.replace(LOAD, f"{LOAD} {{isVolatile = true}}"), "unsupported"),
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """In a process of its own, since a plug-in stays loaded."""
    folder = tmp_path_factory.mktemp("triton")
    before = write(folder / "before.mlir", *(BEFORE.replace("@scale", f"@{name}") for name in CHANGES))
    after = write(folder / "after.mlir", *(text.replace("@scale", f"@{name}") for name, (text, _) in CHANGES.items()))
    command = [*COMMAND, "check", "--plugin", FOLDER / "plugin.py", "--json", "--jobs", "1", before, after]
    results = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)["results"]
    return {result["name"]: result["verdict"] for result in results if result["changed"]}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_the_kernel(verdicts, name):
    assert verdicts[name] == CHANGES[name][1]
