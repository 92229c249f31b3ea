"""Running the user's mlir-opt."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from foldproof.semantics.errors import InputError
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.flags import MARKER

# mlir-opt 22 counts lines from the start of the file, and older ones from the start of the chunk.
PLACE = r"(?:within split at <stdin>:(?P<offset>\d+) offset |<stdin>):(?P<line>\d+):(?P<column>\d+)"
_ERROR = re.compile(rf"^(?:{PLACE}|(?P<elsewhere>.*?)): error: (?P<message>.*)", re.M)
_SEPARATOR = re.compile(rf"^{MARKER}$", re.M)
# Passes may print anything before the module. The generic print is aliases, one op, and then aliases and resources.
_TOP_OP = re.compile(r'^(?:%\S+ = )?"[\w.]+"\(.*\{$', re.M)
_ALIAS = re.compile(r"[#!][\w$.-]+ = ")


class OptFailed(InputError):
    """mlir-opt gave no output."""


class OptCrashed(OptFailed):
    pass


class OptHung(OptFailed):
    pass


@dataclass(frozen=True)
class Opt:
    tool: str | None = None
    """None looks for $MLIR_OPT, then `mlir-opt`, then the highest `mlir-opt-N`."""
    timeout: float = 120.0
    """Seconds for each call."""

    @cached_property
    def path(self) -> str:
        named = self.tool or os.environ.get("MLIR_OPT")
        found = shutil.which(named) if named else shutil.which("mlir-opt") or _highest_version()
        if found:
            return found
        if named:
            raise InputError(f"cannot run {named}: there is no such program")
        raise InputError("there is no mlir-opt on PATH; name one with --opt or MLIR_OPT")

    def run(self, chunks: Sequence[Text], flags: Sequence[str]) -> list[str | OptFailed]:
        """The generic print of each chunk of one file after the flags, or why there is none."""
        with self.start(chunks, flags) as call:
            return call.outputs()

    @contextmanager
    def start(self, chunks: Sequence[Text], flags: Sequence[str]) -> Iterator[OptCall]:
        """As `run`, but mlir-opt works in the background until its outputs are asked for."""
        split = ["--split-input-file"] if len(chunks) > 1 else []
        command = [self.path, "-", "--mlir-print-op-generic", *split, *flags]
        text, starts = _joined(chunks)
        with ExitStack() as stack:
            stdin, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
            stdin.write(text.encode())
            stdin.seek(0)
            try:
                quiet = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}  # Symbolizing a crash is slow, and unread.
                process = subprocess.Popen(
                    command, stdin=stdin, stdout=stdout, stderr=stderr, process_group=0, env=quiet
                )
            except OSError as error:
                raise InputError(f"cannot run {self.path}: {error.strerror}") from None
            try:
                yield OptCall(self, chunks, starts, flags, process, stdout, stderr)
            finally:
                _end(process)


@dataclass
class OptCall:
    opt: Opt
    chunks: Sequence[Text]
    starts: list[int]
    flags: Sequence[str]
    process: subprocess.Popen[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]

    def outputs(self) -> list[str | OptFailed]:
        name = Path(self.opt.path).name
        if not _wait(self.process, self.opt.timeout):
            return self._apart(OptHung(f"{name} did not finish in {self.opt.timeout:g} s"), 1)
        code, messages, printed = self.process.returncode, _contents(self.stderr), _contents(self.stdout)
        half = (len(self.chunks) + 1) // 2
        if crash := _crash(code, messages):
            return self._apart(OptCrashed(f"{name} crashed: {crash}"), half)
        errors = self._errors(name, messages)
        said = next(iter(messages.strip().splitlines()), "it printed no module")
        failure = errors.get(0) or OptFailed(f"{name} failed: {said}")
        if len(self.chunks) == 1:
            return [failure if code else _module_in(printed) or failure]
        if not printed.strip() and not errors:  # It never got as far as a chunk, as with an unknown flag.
            return [failure] * len(self.chunks)
        modules = [_module_in(piece) for piece in _SEPARATOR.split(printed)]
        if len(modules) != len(self.chunks) or (code and all(modules)):
            return self._apart(failure, half)
        outputs: list[str | OptFailed] = []
        for number, module in enumerate(modules):
            if module and not (code and number in errors):
                outputs.append(module)
            elif not module and number in errors:
                outputs.append(errors[number])
            else:  # With both a module and an error, or with neither, only a run of its own can tell.
                outputs += self.opt.run([self.chunks[number]], self.flags)
        return outputs

    def _apart(self, failure: OptFailed, size: int) -> list[str | OptFailed]:
        """After a failure that names no chunk, run smaller groups of chunks, so that it costs only its own."""
        if len(self.chunks) == 1:
            return [failure]
        groups = (self.chunks[start : start + size] for start in range(0, len(self.chunks), size))
        return [output for group in groups for output in self.opt.run(group, self.flags)]

    def _errors(self, name: str, messages: str) -> dict[int, OptFailed]:
        """The first error in each chunk."""
        errors: dict[int, OptFailed] = {}
        for match in _ERROR.finditer(messages):
            if match["line"]:
                number = max(bisect_right(self.starts, line_of(match)) - 1, 0)
                chunk, down = self.chunks[number], line_of(match) - self.starts[number]
                span = chunk.span(chunk.first_line + down, int(match["column"])) if down >= 0 else None
                errors.setdefault(number, OptFailed(f"{name} failed: {match['message']}", span))
            elif len(self.chunks) == 1:
                errors.setdefault(0, OptFailed(f"{name} failed: {match['elsewhere']}: {match['message']}"))
        return errors


def line_of(place: re.Match[str]) -> int:
    return int(place["line"]) + int(place["offset"] or 1) - 1


def _joined(chunks: Sequence[Text]) -> tuple[str, list[int]]:
    """The chunks with markers between them, and the line where each starts: as in its file, if that is free."""
    parts, starts, line = [], [], 1
    for number, chunk in enumerate(chunks):
        gap = max(chunk.first_line - line, 0)
        text = chunk.text.replace(MARKER, "// - - -") if len(chunks) > 1 else chunk.text
        parts += [MARKER if number else "", "\n" * gap, text]
        starts.append(line + gap)
        line += gap + text.count("\n")
    return "".join(parts), starts


def _crash(code: int, messages: str) -> str | None:
    if code >= 0 and "PLEASE submit a bug report" not in messages:
        return None
    if cause := re.search(r"Assertion .*|UNREACHABLE.*|LLVM ERROR.*", messages):
        return cause[0]
    return signal.strsignal(-code) if code < 0 else f"exit code {code}"


def _module_in(output: str) -> str | None:
    starts = [match.start() for match in _TOP_OP.finditer(output)]
    if not starts:
        return None
    before = output[: starts[-1]].splitlines(keepends=True)
    first = len(before)
    while first and _ALIAS.match(before[first - 1]):
        first -= 1
    return "".join(before[first:]) + output[starts[-1] :]


def _contents(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _wait(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether the process ended in time. `Popen.wait` with a timeout would poll, and so be late."""
    late = threading.Event()

    def stop() -> None:
        late.set()
        _end(process)

    timer = threading.Timer(seconds, stop)
    timer.start()
    try:
        process.wait()
    finally:
        timer.cancel()
        timer.join()
    return not late.is_set()


def _end(process: subprocess.Popen[bytes]) -> None:
    """End the whole group, since the tool may be a script around the real one."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _highest_version() -> str | None:
    tools = (tool for folder in os.get_exec_path() for tool in Path(folder).glob("mlir-opt-*"))
    versions = {int(number): tool for tool in tools if (number := tool.name.removeprefix("mlir-opt-")).isdecimal()}
    return shutil.which(f"mlir-opt-{max(versions)}") if versions else None
