"""A forked process that runs calls one at a time, and that the kernel ends when one overruns."""

from __future__ import annotations

import fcntl
import gc
import os
import pickle
import resource
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NoReturn, Protocol

from foldproof.semantics.terms.term import forget_unused

Call = tuple[Callable[[], object], float]
"""A function, and the seconds that it may take."""


class Calls(Protocol):
    def __getitem__(self, number: int, /) -> Call: ...


_parent_ends: set[int] = set()
"""A child closes these, so that each worker sees the end of its input once the parent is gone."""
_imported_by_workers: list[str] = []
"""Modules of ours that a worker needed. The parent imports them before it forks again, so no later worker has to."""
_forking = threading.Lock()


@dataclass(frozen=True)
class Failure:
    reason: str
    retry: bool = False
    """Whether the cause may lie outside the call, as when someone kills the worker."""


class Worker:
    """The child inherits the calls, so only their numbers and their outcomes cross the pipes."""

    def __init__(self, calls: Calls, memory: int) -> None:
        with _forking:
            while _imported_by_workers:
                import_module(_imported_by_workers.pop())
            requests, replies, lifeline = os.pipe(), os.pipe(), os.pipe()
            _parent_ends.update((requests[1], replies[0], lifeline[1]))
            self.pid = os.fork()
            if self.pid == 0:
                _forking.release()
                _serve(calls, memory, requests[0], replies[1], lifeline[0])
            with suppress(OSError):
                os.setpgid(self.pid, self.pid)
            for descriptor in (requests[0], replies[1], lifeline[0]):
                os.close(descriptor)
        self.lifeline = lifeline[1]
        self.requests = os.fdopen(requests[1], "wb", buffering=0)
        self.replies = os.fdopen(replies[0], "rb")
        self.alive = True

    def run(self, number: int) -> object:
        """The call's outcome, or a `Failure`."""
        try:
            self.requests.write(pickle.dumps(number))
            _imported_by_workers.extend(pickle.load(self.replies))
            return pickle.load(self.replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = self.close()
        if code == -signal.SIGALRM:
            return Failure("out of time")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Failure(f"the worker died ({cause}): a solver crashed or ran out of memory", retry=True)

    def kill(self) -> None:
        """End the worker and whatever it started. A `run` in another thread then returns."""
        if self.alive:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> int:
        """End the worker, and return its exit code."""
        if not self.alive:
            return 0
        self.kill()
        self.alive = False
        _parent_ends.difference_update((self.requests.fileno(), self.replies.fileno(), self.lifeline))
        os.close(self.lifeline)
        self.requests.close()
        self.replies.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class Slot:
    """A place for one worker, which is started when it is needed and replaced when it dies."""

    def __init__(self, calls: Calls, memory: int) -> None:
        self.calls, self.memory = calls, memory
        self.worker: Worker | None = None

    def ready(self) -> Worker:
        if self.worker is None or not self.worker.alive:
            self.worker = Worker(self.calls, self.memory)
        return self.worker

    def run(self, number: int) -> object:
        outcome = self.ready().run(number)
        return self.ready().run(number) if worth_retrying(outcome) else outcome

    def close(self) -> None:
        if self.worker:
            self.worker.close()


def worth_retrying(outcome: object) -> bool:
    return isinstance(outcome, Failure) and outcome.retry


def _serve(calls: Calls, memory: int, requests: int, replies: int, lifeline: int) -> NoReturn:
    try:
        _isolate(memory, lifeline)
        with os.fdopen(requests, "rb") as reader, os.fdopen(replies, "wb") as writer:
            while True:
                _answer(calls[pickle.load(reader)], writer)
                forget_unused()
    finally:
        os._exit(1)


def _isolate(memory: int, lifeline: int) -> None:
    os.setpgid(0, 0)
    for descriptor in _parent_ends:
        os.close(descriptor)
    _parent_ends.clear()
    os.dup2(2, 1)  # What a solver or a plug-in prints stays out of the report.
    sys.stdout = sys.stderr
    for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    # Nothing is written to this pipe, so SIGIO comes only when the parent is gone. On Linux it ends a busy worker.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    gc.freeze()  # A collection would touch, and so copy, every page of the parent.
    gc.set_threshold(100_000, 20, 50)
    gc.enable()
    if sys.platform == "linux":
        inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_DATA, (inherited + memory, inherited + memory))


def _answer(call: Call, writer: BinaryIO) -> None:
    function, seconds = call
    known = len(sys.modules)
    # The default action of SIGALRM ends the process, even in a solver that never returns to Python.
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
    try:
        reply = pickle.dumps(function())
    except MemoryError:
        reply = pickle.dumps(Failure("out of memory"))
    except Exception as error:
        reply = pickle.dumps(Failure(internal_error(error)))
    signal.setitimer(signal.ITIMER_REAL, 0)
    imported = [name for name in list(sys.modules)[known:] if name.startswith("foldproof.")]
    writer.write(pickle.dumps(imported) + reply)
    writer.flush()


def internal_error(error: Exception) -> str:
    """One line that says what went wrong and where. FOLDPROOF_DEBUG=1 adds the traceback."""
    import traceback

    if os.environ.get("FOLDPROOF_DEBUG"):
        traceback.print_exception(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error: {type(error).__name__}: {str(error)[:200]} ({Path(frame.filename).name}:{frame.lineno})"
