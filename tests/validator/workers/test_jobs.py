import os
import signal
import sys
import time
from functools import partial

import pytest
from commands import is_running, wait_until

from foldproof.validator.workers import jobs
from foldproof.validator.workers.jobs import Interrupted, Job, Schedule, run_jobs

pytestmark = pytest.mark.parametrize("count", [1, 3])


@pytest.fixture(autouse=True)
def start_all_workers_at_once(monkeypatch):
    monkeypatch.setattr(jobs, "WORTH_MORE_WORKERS", 0)


def job(function, *arguments, timeout=60):
    return Job(partial(function, *arguments), timeout, "failed: {}".format)


def around(middle, count, **schedule):
    first, outcome, last = run_jobs([job(abs, -1), middle, job(abs, -3)], Schedule(count, **schedule))
    assert (first, last) == (1, 3)
    return outcome


def test_outcomes_come_in_the_order_of_the_jobs(count):
    def slow_first(number):
        time.sleep(0.1 if number == 0 else 0)
        return number, os.getpid()

    seen = []
    schedule = Schedule(count, progress=lambda *done: seen.append(done))
    numbers, pids = zip(*run_jobs([job(slow_first, number) for number in range(20)], schedule), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(pids)) == count and not any(map(is_running, pids))
    assert list(dict.fromkeys(each for each in seen if each[0])) == [(done, 20) for done in range(1, 21)]


def test_the_deadline_holds_for_code_that_never_returns_to_python(count):
    assert around(job(sum, range(10**15), timeout=0.01), count) == "failed: out of time"


def test_an_exception_costs_one_job(count):
    assert around(job(divmod, 1, 0), count).startswith("failed: internal error: ZeroDivisionError")


def test_a_crash_costs_one_job(count):
    assert "the worker died (Killed" in around(job(signal.raise_signal, signal.SIGKILL), count)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_the_memory_limit_holds(count):
    def allocate(size):
        return len(bytearray(size))

    assert around(job(allocate, 300 << 20), count, memory=100 << 20) == "failed: out of memory"
    assert around(job(allocate, 30 << 20), count, memory=100 << 20) == 30 << 20


def test_a_killed_worker_changes_no_outcome(count, tmp_path):
    def killed_once():
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            signal.raise_signal(signal.SIGKILL)
        return 2

    assert around(job(killed_once), count) == 2


def test_an_interruption_keeps_what_is_done_and_leaves_no_process(count, tmp_path):
    def hang():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def interrupt(done, total):
        if 0 < done < total:
            wait_until(lambda: count == 1 or list(tmp_path.iterdir()))
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        run_jobs([job(abs, -1), job(hang)], Schedule(count, progress=interrupt))
    assert stop.value.outcomes == [1, "failed: interrupted"]
    assert not any(is_running(int(file.name)) for file in tmp_path.iterdir())
