"""What `decide` promises its callers."""

import os
import signal
import subprocess
import sys
import time

import pytest

from foldproof.semantics import terms as t
from foldproof.semantics.terms.fold import fold
from foldproof.validator.solvers import ladder, process, rungs
from foldproof.validator.solvers.ladder import Answer, Budget, decide

x, y, z = (t.symbol(name, 64) for name in "xyz")
BITWISE = t.ne(x ^ y, (x | y) & ~(x & y))
DIVISION = ~t.umul_overflow(x, y) & t.ne(y, 0) & t.ne(t.udiv(x * y, y), x)
FACTORING = t.eq(t.umul_high(x, y), 0x7A1F3C55D20B9E61) & t.eq(x * y, 0x9D3B47C1E85F2A73) & t.eq((x ^ y) & 0xFF00, 0)
needs_bitwuzla = pytest.mark.skipif(not process.installed("bitwuzla"), reason="bitwuzla is not installed")


def ask(formula, seconds=120, **budget):
    return decide(formula, Budget(time.monotonic() + seconds, **budget))


@pytest.fixture(params=["both solvers", "z3 alone"])
def solvers(request, monkeypatch):
    if request.param == "z3 alone":
        monkeypatch.setattr(process, "installed", lambda solver: solver == "z3")


def test_methods(solvers):
    assert ask(t.ne(x + y, y + x)).method == "same term"
    assert ask(t.ne((x + y) * z, x * z + y * z)).method == "normalisation"
    assert ask(t.ne(x + y, x | y)).method == "testing"
    assert ask(BITWISE) == Answer("unsat", rungs.bit_vector_solver())
    assert ask(DIVISION) == Answer("unsat", "integers")


def test_simple_inputs_come_first():
    model = ask(t.ne(t.sdiv(x, 2), t.ashr(x, 1)) | t.symbol("x?", 1)).model
    assert abs(t.to_signed(model.value(x), 64)) <= 3 and not model.value(t.symbol("x?", 1))


def test_comparisons_are_solved_backwards():
    hidden = t.eq(t.udiv((x ^ 0x5A17C3) * 77 + y, 1000), 0x123456789) & t.eq(t.lshr(y, 9) ^ z, 0xFEDCBA987)
    answer = next(filter(None, (rungs.Search(hidden, Budget(1e12)).attempt(0.1 * n) for n in range(1, 20))))
    assert answer.model.value(hidden)


@pytest.mark.parametrize("solver", ["bitwuzla", "z3"])
def test_models_hold_functions_and_tables(solver):
    if not process.installed(solver):
        pytest.skip(f"{solver} is not installed")
    f = lambda index: t.symbol('f |"\n', 8, (index, t.TRUE, t.const(0, 0)))  # noqa: E731
    table = t.lookup(t.Table({(77, 1): 5, (9, 0): 6}, 2), 8, (f(y), t.eq(x, y + 1000)))
    formula = t.eq(f(x), 41) & t.eq(table, 5)
    answer = rungs.BitVectors(formula, Budget(1e12), solver).attempt(60)
    assert answer.exact and answer.model.values([f(x), f(y), x - y]) == [41, 77, 1000]
    assert rungs.BitVectors(formula & t.eq(f(x), f(y)), Budget(1e12), solver).attempt(60).status == "unsat"


def test_a_fold_is_one_opaque_value(solvers):
    step, state = t.symbol("step", 64), t.symbol("state", 64)
    (total,) = fold(x, step, [state], [y], [state + step])
    assert ask(t.ne(total ^ z, (total | z) & ~(total & z))).status == "unsat"
    guess = ask(t.eq(total * 3, z + 12345))
    assert (guess.status, guess.exact) == ("sat", False)


def test_kept_queries_stand_alone(tmp_path):
    import z3

    ask(BITWISE, keep=tmp_path)
    (query,) = tmp_path.glob("*.smt2")
    assert z3.Z3_eval_smtlib2_string(z3.main_ctx().ref(), query.read_text()) == "unsat\n"


@needs_bitwuzla
def test_cross_check_confirms():
    assert ask(BITWISE, cross_check=True).method == "bitwuzla, confirmed by z3"


def test_cross_check_says_when_there_is_no_second_solver(monkeypatch):
    monkeypatch.setattr(process, "installed", lambda solver: solver == "z3")
    answer = ask(BITWISE, cross_check=True)
    assert (answer.status, answer.method) == ("unsat", "z3, not confirmed") and "second solver" in answer.reason


@needs_bitwuzla
def test_cross_check_catches_a_false_proof(monkeypatch):
    monkeypatch.setattr(ladder, "cases", lambda formula: [])
    rare = t.eq(t.ctpop(x) + t.ctlz(x) * 64, 7 * 64 + 3)
    assert ask(rare).status == "unsat"
    answer = ask(rare, cross_check=True)
    assert answer.status == "unknown" and "disagrees" in answer.reason


def test_out_of_time():
    assert ask(FACTORING, seconds=0.2) == Answer("unknown", "none", reason="out of time")


@pytest.mark.parametrize(
    ("behaviour", "seconds", "reason"),
    [("time.sleep(600)", 0.5, "out of time"), ("os.abort()", 60, "crashed"), ("bytearray(1 << 50)", 60, "memory")],
)
def test_a_broken_solver_costs_one_unknown_and_leaves_no_process(behaviour, seconds, reason, tmp_path, monkeypatch):
    program = tmp_path / "solver.py"
    program.write_text(f"import os, time\nopen({str(tmp_path)!r} + f'/{{os.getpid()}}.pid', 'w')\n{behaviour}")
    process.stop()
    with monkeypatch.context() as patch:
        patch.setattr(process, "PROGRAM", str(program))
        answer = ask(BITWISE, seconds)
    assert answer.status == "unknown" and reason in answer.reason
    for started in tmp_path.glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(started.stem), 0)
    assert ask(BITWISE).status == "unsat"


def test_a_killed_solver_changes_no_answer():
    ask(BITWISE)
    process._idle[-1].child.kill()
    assert ask(BITWISE).status == "unsat"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an orphan runs until its own time limit")
def test_a_solver_dies_with_its_parent(tmp_path):
    from foldproof.validator.solvers.smtlib import Script

    (tmp_path / "query").write_text(Script(FACTORING).text())
    parent = """
import math, os, signal, threading
from foldproof.validator.solvers import process
process.solve("z3", "(check-sat)", [], 60, math.inf)
print(process._idle[0].child.pid, flush=True)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGKILL)).start()
process.solve("z3", open("query").read(), [], 600, math.inf)
"""
    done = subprocess.run([sys.executable, "-c", parent], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL
    for _ in range(1000):
        try:
            with open(f"/proc/{int(done.stdout)}/stat") as status:
                if status.read().split()[2] == "Z":
                    return
        except (FileNotFoundError, ProcessLookupError):
            return
        time.sleep(0.01)
    pytest.fail("the solver outlived its parent")
