"""Real Dask processes on loopback."""

import json
import subprocess
import sys

import pytest
from commands import COMMAND, adds, foldproof, subtracts, wait_until, write

pytest.importorskip("distributed")

# The first job that meets `x.fatal` kills the Dask worker that it runs under.
PLUGIN = """
import os, signal
from foldproof.semantics.registry import strict

@strict("x.fatal")
def fatal(run, op, bits):
    if os.path.exists({armed!r}):
        os.remove({armed!r})
        os.kill(os.getppid(), signal.SIGKILL)
    return bits + 1
"""


@pytest.fixture
def scheduler(tmp_path):
    started = []
    file = tmp_path / "scheduler.json"

    def dask(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", file)
        address = json.loads(wait_until(lambda: file.exists() and file.read_text()))["address"]
        for _ in range(2):
            dask("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_quiet_run(scheduler, tmp_path):
    address, workers = scheduler
    plugin = write(tmp_path / "plugin.py", PLUGIN.format(armed=str(tmp_path / "armed")))
    fatal = 'func.func @f4(%x: i8) -> i8 {\n%r = "x.fatal"(%x) : (i8) -> i8\nreturn %r : i8\n}\n'
    source = write(tmp_path / "a.mlir", *(fatal if n == 4 else adds(f"f{n}", n) for n in range(9)))
    target = write(tmp_path / "b.mlir", *(subtracts(f"f{n}", -1) for n in range(9)))

    def results(*more):
        command = [*COMMAND, "check", source, target, "--json", "--plugin", plugin, "--timeout", "60", *more]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200)
        return [{**result, "seconds": 0} for result in json.loads(done.stdout)["results"]]

    quiet = results()
    assert [result["name"] for result in quiet if result["verdict"] == "proved"] == ["f1", "f4"]
    (tmp_path / "armed").touch()
    assert results("--scheduler", address) == quiet
    assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]


def test_a_bad_address_is_an_error(tmp_path):
    pair = write(tmp_path / "pair.mlir", adds("src", 1), adds("tgt", 2))
    done = foldproof("check", pair, "--scheduler", "nonsense://127.0.0.1:1")
    assert done.code == 2 and "cannot reach a Dask scheduler" in done.err
