"""`foldproof hunt`: what it generates, what it finds, and how it resumes."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from support import MLIR_OPT, check_pass, needs_mlir, opt

from foldproof.cli.main import main
from foldproof.semantics import registry
from foldproof.semantics.ir import table
from foldproof.semantics.ir.reader import read
from foldproof.semantics.ir.signature import Var
from foldproof.validator.hunt import campaign
from foldproof.validator.hunt.draws import Draws
from foldproof.validator.hunt.generate import generate, menu
from foldproof.validator.hunt.mutate import Mutator
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.reduce.search import module_of

CASTS = ("--ops", "arith.index_cast*", "--index-width", "64", "--timeout", "5")


def generated(seed, count, *patterns):
    draws, ops = Draws(seed), menu(patterns)
    return [generate(draws, ops) for _ in range(count)]


@pytest.fixture
def hunt(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(campaign, "ROUND", 40)

    def run(*arguments, out="out", tool=MLIR_OPT):
        code = main(["hunt", "--json", "-j1", "--opt", str(tool), "--out", str(tmp_path / out), *arguments])
        return code, json.loads(capsys.readouterr().out)

    return run


def test_a_seed_decides_the_programs():
    assert generated("1", 20) == generated("1", 20) != generated("2", 20)


@needs_mlir
def test_generated_programs_are_valid_and_reach_the_edges():
    programs = generated("1", 1500, "arith.*", "index.*", "math.*", "scf.*", "ub.*")
    assert not any(read(program, "t").broken for program in programs)
    assert all(isinstance(each, str) for each in Opt(MLIR_OPT).run([Text("t", program) for program in programs], []))
    text = "".join(programs)
    assert {signature.name for signature in menu(["arith.*", "scf.*"])[0]} <= set(re.findall(r"\w+\.\w+", text))
    for edge in ("-128 : i8", "4294967296 : index", "overflow<nsw, nuw>", " exact ", "-0.0 : f32", "vector<2xi1>"):
        assert edge in text


def test_a_plug_ins_ops_take_part(monkeypatch):
    table.signatures()
    monkeypatch.setattr(table, "_entries", dict(table._entries))
    number = Var("T", ("int",))
    for name in ("toy.known", "toy.meaningless"):
        table.define(name, "$x attr-dict `:` type($x)", {"x": number}, {"result": number})
    monkeypatch.setitem(registry.SEMANTICS, "toy.known", lambda run, op, x: x)
    assert set(re.findall(r'"(toy\.\w+)"\(', "".join(generated("1", 10, "toy.*")))) == {"toy.known"}


@needs_mlir
def test_mutants_of_any_dialect_are_varied_and_mostly_valid():
    seed = opt("""func.func @f(%v: vector<4x4xi32>, %i: index) -> (vector<2x2xi32>, index) {
      %0 = vector.extract_strided_slice %v {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]}
        : vector<4x4xi32> to vector<2x2xi32>
      %1 = arith.addi %0, %0 : vector<2x2xi32>
      %2 = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%i)
      return %1, %2 : vector<2x2xi32>, index
    }""")
    mutator = Mutator(Draws("1"), [module_of(seed)], menu(()))
    mutants = [Text("t", text) for text in {mutator.mutant() for _ in range(300)} if text]
    valid = [output for output in Opt(MLIR_OPT).run(mutants, []) if isinstance(output, str)]
    assert len(valid) > len(mutants) / 2 > 50
    for pattern in (r"offsets = [^]]*", r"affine_map.*", r"arith\.\w+", r"vector<4x4x\w+"):
        assert len(set(re.findall(pattern, "".join(valid)))) > 2


@needs_mlir
def test_findings_are_real_small_and_grouped_by_cause(hunt):
    code, document = hunt(*CASTS, "--programs", "80", "--", "--cse", "--canonicalize")
    findings = {result["finding"]["cause"]: result for result in document["results"]}
    assert code == 1
    assert "--canonicalize: IndexCastOfIndexCast" in findings
    assert len(findings) == len(document["results"]) < document["hunt"]["programs"]["refuted"]
    for result in findings.values():
        assert result["finding"]["ops"] <= 4
        assert check_pass(Path(result["file"]).read_text(), *result["finding"]["flags"]).verdict == "refuted"


@needs_mlir
def test_mutating_a_right_program_finds_a_fault_near_it(hunt, tmp_path):
    (tmp_path / "seed.mlir").write_text("""func.func @f(%x: i8) -> i8 {
      %k = arith.constant 60 : i8
      %a = arith.addi %x, %k overflow<nsw> : i8
      %b = arith.addi %a, %k overflow<nsw> : i8
      return %b : i8
    }""")
    assert check_pass((tmp_path / "seed.mlir").read_text(), "--canonicalize").verdict == "proved"
    code, document = hunt(str(tmp_path / "seed.mlir"), "--programs", "160", "--", "--canonicalize")
    assert code == 1
    assert "--canonicalize: AddIAddConstant" in [result["finding"]["cause"] for result in document["results"]]


@needs_mlir
def test_an_interrupted_hunt_ends_as_a_quiet_one_does(hunt, monkeypatch):
    def gist(document):
        findings = [(result["finding"]["cause"], result["finding"]["hits"]) for result in document["results"]]
        return findings, document["hunt"]["programs"]

    arguments, calls, run_jobs = (*CASTS, "--programs", "120", "--", "--canonicalize"), Counter(), campaign.run_jobs

    def interrupting(jobs, schedule):
        calls["all"] += 1
        if calls["all"] == 2:
            raise KeyboardInterrupt
        return run_jobs(jobs, schedule)

    quiet = hunt(*arguments, out="quiet")
    monkeypatch.setattr(campaign, "run_jobs", interrupting)
    code, document = hunt(*arguments)
    assert (code, document["results"]) == (130, [])
    assert document["hunt"]["pending"] > 0
    assert gist(hunt(*arguments)[1]) == gist(quiet[1])


@needs_mlir
def test_a_crash_is_reduced_and_kept_apart(hunt, tmp_path):
    tool = tmp_path / "fragile-opt"
    tool.write_text(f"""#!/bin/sh
text=$(cat)
case "$* $text" in *--cse*arith.xori*) kill -SEGV $$;; esac
printf '%s\\n' "$text" | {MLIR_OPT} "$@"
""")
    tool.chmod(0o755)
    code, document = hunt("--ops", "arith.[ax]*[dr]i", "--programs", "6", "--", "--cse", tool=tool)
    (result,) = document["results"]
    assert (code, result["verdict"], result["finding"]["cause"]) == (2, "error", "--cse: crash on arith.xori")
    assert Path(result["file"]).parent.parent.name == "crashes"
    assert result["finding"]["ops"] == 2


@needs_mlir
def test_a_hunt_stops_on_its_budget_and_finds_nothing_in_a_right_pass(hunt):
    code, document = hunt("--ops", "arith.[ax]*[dr]i", "--budget", "1.5", "--", "--cse")
    assert (code, document["results"]) == (0, [])
    assert document["hunt"]["programs"]["unchanged"] > 0


@needs_mlir
def test_what_is_refused(hunt, tmp_path):
    def refusal(*arguments):
        code, document = hunt("--programs", "1", *arguments)
        assert code == 2
        return document["results"][0]["reason"]

    assert "no-such-pass" in refusal("--", "--no-such-pass")
    assert "matches nothing.*" in refusal("--ops", "nothing.*", "--", "--cse")
    assert not (tmp_path / "out").exists()
    assert hunt("--programs", "1", "--", "--cse")[0] == 0
    assert "differs in its seed" in refusal("--seed", "1", "--", "--cse")
    (tmp_path / "out/hunt.json").write_text('{"format": 1, "rounds"')
    assert "cannot resume" in refusal("--", "--cse")
