import json

import pytest
from commands import adds, foldproof, write

PROGRAMS = """
func.func @divide(%a: i8, %b: i8) -> (i8, i8) {
  %q = arith.divsi %a, %b : i8
  return %q, %b : i8, i8
}
func.func @clear(%m: memref<2xi8>, %at: index, %x: i8) {
  "memref.store"(%x, %m, %at) : (i8, memref<2xi8>, index) -> ()
  return
}
func.func @negate(%x: f32) -> f32 {
  %r = arith.negf %x : f32
  return %r : f32
}
"""


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["--function", "divide", "-7", "2"], 0, "-3\n2\n"),
        (["poison", "--function", "@divide", "2"], 0, "poison\n2\n"),
        (["--function", "negate", "-2.5e0"], 0, "2.5\n"),
        (["--function", "divide", "1", "0"], 1, "undefined behaviour: "),
        (["--function", "divide", "1"], 2, "error: "),
        (["--function", "divide", "1", "one"], 2, "error: "),
        (["--function", "clear", "[1, 2]", "1", "0"], 0, "%m = [1, 0]\n"),
        (["1"], 2, "error: "),
    ],
)
def test_run(tmp_path, arguments, code, text):
    done = foldproof("run", write(tmp_path / "a.mlir", PROGRAMS), *arguments)
    assert done.code == code and (done.out + done.err).startswith(text)


def test_the_only_function_needs_no_name(tmp_path):
    done = foldproof("run", write(tmp_path / "a.mlir", adds("f", 1)), "127", "--json")
    assert json.loads(done.out)["values"] == ["-128"]


def test_ops():
    assert "arith.addi" in json.loads(foldproof("ops", "--json").out)["ops"]
    assert "ub.poison" in foldproof("ops", "ub").out and "arith" not in foldproof("ops", "ub").out
    assert foldproof("ops", "nonsense").code == 2
