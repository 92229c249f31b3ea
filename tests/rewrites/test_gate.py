"""`foldproof prove`, on every kind of entry."""

import subprocess
import sys

import pytest
from commands import ROOT, adds, foldproof, script, subtracts, write
from rule_support import corpus_rules, text_of
from support import MLIR_OPT, needs_mlir

RIGHT = "%r = arith.addi %x, 0 => %r = %x"
WRONG = "%r = arith.addi %x, 1 => %r = %x"
PYTHON = """\
from foldproof import rule
from foldproof.rewrites import arith

print("this must not reach standard output")

@rule
def minus_itself(x):
    return arith.subi(x, x), 0
"""


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (RIGHT, 0),
        (f"expect refuted; {WRONG}", 0),
        (WRONG, 1),
        (f"expect refuted; {RIGHT}", 1),
        (f"expect refuted kind=ub; {WRONG}", 1),
        ("%r = arith.addi %x => %r = %x", 2),
        ("%r = arith.divui %x, 0 => %r = %x", 3),
        ("expect vacuous; %r = arith.divui %x, 0 => %r = %x", 0),
    ],
)
def test_the_gate_passes_only_if_each_entry_is_as_expected(tmp_path, body, code):
    assert foldproof("prove", write(tmp_path / "a.fold", text_of(RIGHT, "first"), text_of(body))).code == code


def test_a_folder_gives_its_entries_in_order(tmp_path):
    write(tmp_path / "a.fold", "\ufeff", text_of(RIGHT).replace("\n", "\r\n"))
    write(
        tmp_path / "b.mlir",
        adds("src_a", 1),
        subtracts("tgt_a", -1),
        "// expect: refuted\n",
        adds("src", 1),
        adds("tgt", 2),
    )
    write(tmp_path / "deeper" / "c.py", PYTHON)
    write(tmp_path / "setup.py", "raise SystemExit('this must not run')")
    write(tmp_path / ".hidden" / "d.fold", text_of(WRONG))
    done = foldproof("prove", tmp_path, "--json")
    assert [(each["name"], each["verdict"], each["expected"]) for each in done.results] == [
        ("r", "proved", "proved"),
        ("src_a", "proved", "proved"),
        ("src", "refuted", "refuted"),
        ("minus_itself", "proved", "proved"),
    ]
    assert done.code == 0
    assert foldproof("prove", tmp_path, "--json", "--function", "a").verdicts == [("src_a", "proved")]
    assert foldproof("prove", tmp_path, "--function", "missing").code == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.fold", "// nothing\n"), ("a.mlir", adds("f", 1)), ("a.py", "x = 1"), ("a.py", "x ="), (None, "")],
)
def test_nothing_to_prove_is_an_error(tmp_path, name, text):
    good = write(tmp_path / "good.fold", text_of(RIGHT))
    done = foldproof("prove", good, write(tmp_path / name, text) if name else tmp_path / "missing.fold", "--json")
    assert (done.code, [verdict for _, verdict in done.verdicts]) == (2, ["proved", "error"])


def test_a_pair_states_its_flags(tmp_path):
    pair = """
    func.func @src(%x: i8) -> i8 {
      %r = arith.constant 0 : i8
      return %r : i8
    }
    func.func @tgt(%x: i8) -> i8 {
      %r = arith.subi %x, %x : i8
      return %r : i8
    }
    """
    chunks = [pair, "// flags: --index-width=32 --no-poison-inputs" + pair, "// flags: --fast" + pair]
    done = foldproof("prove", write(tmp_path / "a.mlir", "\n// -----\n".join(chunks)), "--json")
    assert [verdict for _, verdict in done.verdicts] == ["refuted", "proved", "error"]


def test_the_cache_follows_the_rule_and_not_its_expectation(tmp_path, monkeypatch):
    monkeypatch.delenv("FOLDPROOF_NO_CACHE")
    monkeypatch.setenv("FOLDPROOF_CACHE_DIR", str(tmp_path / "cache"))

    def run(*bodies):
        path = write(tmp_path / "a.fold", *map(text_of, bodies))
        return subprocess.run(
            [sys.executable, "-m", "foldproof", "prove", path, "--json"], capture_output=True, text=True
        )

    first, second = run(RIGHT, WRONG), run(RIGHT, WRONG)
    assert (first.stdout.count('"cached": true'), second.stdout.count('"cached": true')) == (0, 2)
    assert (first.returncode, second.returncode, run(f"expect refuted; {RIGHT}").returncode) == (1, 1, 1)


def test_pytest_collects_rules(tmp_path):
    write(
        tmp_path / "a.fold",
        text_of(RIGHT, "good"),
        text_of(WRONG, "bad"),
        text_of("%r = dsp.add_sat %x, 0 => %r = %x", "own"),
    )
    write(tmp_path / "pytest.ini", f"[pytest]\nfoldproof_plugins = {ROOT / 'examples/dsp/plugin.py'}\n")
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:hypothesispytest"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "a.fold::good PASSED" in output and "a.fold::bad FAILED" in output and "input   %x" in output
    assert "a.fold::own PASSED" in output


@needs_mlir
def test_rules_are_held_against_mlir_opt(tmp_path):
    nsw = "%t = arith.addi %x, C1 overflow<nsw> : i8; %r = arith.addi %t, C2 overflow<nsw>"
    nsw += "=> %r = arith.addi %x, (C1 + C2)"
    rules = [RIGHT, "%r = arith.addi %x, %x : i8 => %r = arith.shli %x, 1", f"expect refuted; {nsw} overflow<nsw>"]
    rules += [f"when sadd_overflow(C1, C2); {nsw}", f"repairs r; {nsw}"]
    path = write(tmp_path / "a.fold", *map(text_of, rules))
    done = foldproof("prove", path, "--opt", MLIR_OPT, "--json")
    assert [(each.get("opt"), each["met"]) for each in done.results] == [
        ("applied", True),
        ("not applied", True),
        ("miscompiled", True),
        ("miscompiled", False),
        (None, True),
    ]
    path = write(tmp_path / "b.fold", text_of(rules[1], "doubling"))
    assert "does not apply:\n  doubling" in foldproof("prove", path, "--opt", MLIR_OPT).out
    assert foldproof("prove", path, "--opt", script(tmp_path / "broken", "exit 1")).code == 2


def test_each_rule_of_the_corpus_names_what_it_models_and_what_it_repairs():
    rules = corpus_rules()
    names = {rule.name.partition("[")[0] for rule in rules}
    wrong = {rule.name.partition("[")[0] for rule in rules if rule.expectation().verdict == "refuted"}
    assert len(names) >= 250 and len({rule.name for rule in rules}) == len(rules)
    for rule in rules:
        words = dict(line.partition(" ")[::2] for line in str(rule).splitlines())
        assert words["models"] and words.get("repairs", min(wrong)) in wrong, rule.name


def test_an_expectation_above_a_target_belongs_to_its_pair(tmp_path):
    pairs = adds("src_a", 1), "// expect: refuted\n", adds("tgt_a", 2), adds("src_b", 1), subtracts("tgt_b", -1)
    done = foldproof("prove", write(tmp_path / "a.mlir", *pairs), "--json")
    assert [(each["expected"], each["met"]) for each in done.results] == [("refuted", True), ("proved", True)]


def test_a_file_that_cannot_be_read_gives_that_cause_whatever_it_expects(tmp_path):
    done = foldproof("prove", write(tmp_path / "a.mlir", "// expect: refuted\n" * 2, "}"), "--json")
    assert done.code == 2 and "comment" not in done.results[0]["reason"]
