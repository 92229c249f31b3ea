"""Running the command line in tests, and small programs to run it on."""

import contextlib
import io
import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from foldproof.cli.main import main

COMMAND = [sys.executable, "-m", "foldproof"]
ROOT = Path(__file__).parent.parent


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def results(self):
        return json.loads(self.out)["results"]

    @property
    def verdicts(self):
        return [(each["name"], each["verdict"] if each["changed"] else "unchanged") for each in self.results]


def foldproof(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Done(code, out.getvalue(), err.getvalue())


def write(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(parts), encoding="utf-8")
    return path


def adds(name, constant, visibility=""):
    """Five lines: a function that adds a constant."""
    return (
        f"func.func {visibility} @{name}(%x: i8) -> i8 {{\n"
        f"  %c = arith.constant {constant} : i8\n"
        "  %r = arith.addi %x, %c : i8\n"
        "  return %r : i8\n"
        "}\n"
    )


def subtracts(name, constant, visibility=""):
    return adds(name, constant, visibility).replace("addi", "subi")


def calls(name, callee, visibility=""):
    return (
        f"func.func {visibility} @{name}(%x: i8) -> i8 {{\n"
        f"  %r = func.call @{callee}(%x) : (i8) -> i8\n"
        "  return %r : i8\n"
        "}\n"
    )


def casts(name):
    """mlir-opt 22 canonicalizes this wrongly."""
    return (
        f"func.func @{name}(%wide: index) -> index {{\n"
        "  %byte = arith.index_cast %wide : index to i8\n"
        "  %back = arith.index_cast %byte : i8 to index\n"
        "  return %back : index\n"
        "}\n"
    )


def script(path, body):
    write(path, "#!/bin/sh\n", body, "\n").chmod(0o755)
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def is_running(pid):
    """A zombie has ended, even if nobody has collected it."""
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False
