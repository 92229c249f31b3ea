"""Running many jobs, on this machine or on a cluster, with the same outcomes in the same order."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from foldproof.validator.result import Result
from foldproof.validator.workers.process import Call, Failure, Slot, worth_retrying

if TYPE_CHECKING:
    from foldproof.validator.workers.memo import Memo

T = TypeVar("T")
Finished = Generator[tuple[int, Any], None, None]
"""The number and the outcome of each call, as they end."""

WORTH_MORE_WORKERS = 0.15
"""Seconds of work after which further workers are started."""
TICK = 0.25


@dataclass(frozen=True)
class Job(Generic[T]):
    """For a cluster, `run` must be picklable, as a `functools.partial` of a module's function is."""

    run: Callable[[], T]
    """Called in a worker. What it returns must be picklable."""
    timeout: float
    """The seconds that `run` means to keep to. Shortly after them it is ended."""
    failed: Callable[[str], T]
    """Makes the outcome of a job that gave none, from the reason."""
    key: Callable[[], str] | None = None
    """For a job whose outcome is a `Result`: all that decides it, as text. With none, it is never cached."""
    replay: Callable[[Result], T | None] | None = None
    """Confirms a cached refutation, in a worker. If it gives None, `run` is called after all."""


@dataclass(frozen=True)
class Schedule:
    """Where and how jobs run. Nothing here changes a verdict."""

    jobs: int | None = None
    """None uses all cores."""
    memory: int = 4 << 30
    """Bytes for each job."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""
    cache: bool = True
    progress: Callable[[int, int], None] | None = None
    """Told how many jobs are done, and of how many: after each job, and now and then during a long one."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with an outcome for each job: those that were not done have failed as `interrupted`."""

    def __init__(self, outcomes: list[Any]) -> None:
        super().__init__()
        self.outcomes = outcomes


def run_jobs(jobs: Sequence[Job[T]], schedule: Schedule) -> list[T]:
    """The outcome of each job, in the order of the jobs."""
    done: dict[int, T] = {}
    memo = _memo(jobs, schedule)
    tell = schedule.progress
    tick = (lambda: tell(len(done), len(jobs))) if tell else None
    try:
        runs = memo.recall(done) if memo else {number: job.run for number, job in enumerate(jobs)}
        numbers = list(runs)
        calls = [(run, jobs[number].timeout * 1.05 + 1) for number, run in runs.items()]
        with closing(_finished(calls, schedule, tick)) as finished:
            for position, outcome in finished:
                number = numbers[position]
                done[number] = jobs[number].failed(outcome.reason) if isinstance(outcome, Failure) else outcome
                if tick:
                    tick()
    except KeyboardInterrupt:
        if tell:
            tell(len(jobs), len(jobs))
        raise Interrupted([done[n] if n in done else job.failed("interrupted") for n, job in enumerate(jobs)]) from None
    finally:
        if memo:
            memo.store(done)
    return [done[number] for number in range(len(jobs))]


def _memo(jobs: Sequence[Job[Any]], schedule: Schedule) -> Memo | None:
    if (
        not schedule.cache
        or os.environ.get("FOLDPROOF_NO_CACHE", "0") not in ("", "0")
        or not any(job.key for job in jobs)
    ):
        return None
    from foldproof.validator.workers.memo import Memo

    return Memo(jobs)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _finished(calls: Sequence[Call], schedule: Schedule, tick: Callable[[], None] | None) -> Finished:
    if schedule.scheduler and calls:
        from foldproof.validator.workers.cluster import on_cluster

        return on_cluster(calls, schedule.scheduler, schedule.memory)
    count = min(schedule.jobs or cores(), len(calls))
    return (
        _on_many(calls, count, schedule.memory, tick)
        if count > 1 or (tick and calls)
        else _on_one(calls, schedule.memory)
    )


def _on_one(calls: Sequence[Call], memory: int) -> Finished:
    with closing(Slot(calls, memory)) as slot:
        for number in range(len(calls)):
            yield number, slot.run(number)


def _on_many(calls: Sequence[Call], count: int, memory: int, tick: Callable[[], None] | None) -> Finished:
    """Each thread only waits for its worker. This thread does all the forking, so no child inherits a held lock."""
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    slots = [Slot(calls, memory) for _ in range(count)]
    idle, spare = slots[:1], slots[1:]
    waiting, retried = deque(range(len(calls))), set()
    running: dict[Future[object], tuple[int, Slot]] = {}
    grow_at = time.monotonic() + WORTH_MORE_WORKERS
    threads = ThreadPoolExecutor(count)
    try:
        while waiting or running:
            if spare and time.monotonic() >= grow_at:
                idle, spare = spare + idle, []
            while waiting and idle:
                number, slot = waiting.popleft(), idle.pop()
                running[threads.submit(slot.ready().run, number)] = number, slot
            ended = wait(running, WORTH_MORE_WORKERS if spare else TICK, FIRST_COMPLETED).done
            if tick and not ended:
                tick()
            for future in ended:
                number, slot = running.pop(future)
                idle.append(slot)
                if worth_retrying(future.result()) and number not in retried:
                    retried.add(number)
                    waiting.appendleft(number)
                else:
                    yield number, future.result()
    finally:
        for slot in slots:
            if slot.worker:
                slot.worker.kill()
        threads.shutdown()
        for slot in slots:
            slot.close()
