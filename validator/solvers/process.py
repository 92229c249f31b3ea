"""Solvers run in a process of their own, so that one that hangs, crashes or fills memory costs only its answer.

The process is started on first use and kept, so a query pays for one round trip through a pipe.
"""

import atexit
import marshal
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

PROGRAM = os.path.join(os.path.dirname(__file__), "adapters.py")
GRACE = 1.0
"""Seconds that a solver may take beyond its slice, to start and to stop, before it is killed."""
LONGEST = 1e6
"""The most seconds that every solver and system call accepts as a limit."""


class Reply(NamedTuple):
    status: str
    """`sat`, `unsat`, `unknown` or `error`."""
    values: list[Any]
    """Integers, but a real that is not whole is a numerator and a denominator."""
    reason: str


@cache
def installed(solver: str) -> bool:
    return find_spec(solver) is not None


class _Process:
    def __init__(self) -> None:
        watched, self._lifeline = os.pipe()
        self.child = subprocess.Popen(
            [sys.executable, "-S", "-P", PROGRAM, str(watched)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[watched],
            process_group=0,
        )
        os.close(watched)
        assert self.child.stdin and self.child.stdout
        self.requests, self.replies = self.child.stdin, self.child.stdout
        marshal.dump([str(folder) for folder in sys.path], self.requests)

    def ask(self, request: bytes, deadline: float) -> Reply:
        marshal.dump(request, self.requests)
        self.requests.flush()
        poll = select.poll()
        poll.register(self.replies, select.POLLIN)
        if not poll.poll(1000 * max(0, deadline - time.monotonic())):
            raise TimeoutError
        return Reply(*marshal.load(self.replies))

    def end(self) -> None:
        self.child.kill()
        self.child.wait()
        self.close()

    def close(self) -> None:
        os.close(self._lifeline)
        self.replies.close()
        with suppress(BrokenPipeError):
            self.requests.close()


_idle: list[_Process] = []


def solve(solver: str, text: str, wanted: list[str], seconds: float, deadline: float) -> Reply:
    """Give a solver `seconds` for a query, and return by the deadline whatever it does. A crash is retried once."""
    for _ in range(2):
        now = time.monotonic()
        seconds = min(seconds, deadline - now, LONGEST)
        try:
            if seconds <= 0:
                raise TimeoutError
            return _ask(marshal.dumps((solver, text, wanted, seconds)), min(deadline, now + seconds + GRACE))
        except TimeoutError:
            return Reply("unknown", [], "out of time")
        except (EOFError, BrokenPipeError):
            continue
    return Reply("error", [], f"{solver} crashed or ran out of memory")


def _ask(request: bytes, deadline: float) -> Reply:
    try:
        process = _idle.pop()
    except IndexError:
        process = _Process()
    reply = None
    try:
        reply = process.ask(request, deadline)
        return reply
    finally:
        if reply and reply.status != "error":
            _idle.append(process)
        else:
            process.end()


@atexit.register
def stop() -> None:
    """End the processes that are waiting for a query."""
    while _idle:
        _idle.pop().end()


def _disown() -> None:
    """A forked child must not talk to its parent's solvers, nor hold their pipes open."""
    while _idle:
        process = _idle.pop()
        process.close()
        process.child.returncode = 0


os.register_at_fork(after_in_child=_disown)
