"""What every suite uses: timing a command, and turning what it printed into verdicts."""

import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.programs import Pair

FOLDPROOF = str(Path(sys.executable).with_name("foldproof"))
TIMEOUT = 10
"""Seconds for each pair, for every tool."""
_ALIVE2_VERDICTS = re.compile(
    r"^Transformation (seems to be correct|doesn't verify)|^ERROR: (?:Timeout|SMT Error)", re.M
)


@dataclass(frozen=True)
class Row:
    """A line of the table."""

    measure: str
    ours: str
    baseline: str = ""
    peer: str = ""


@dataclass
class Run:
    seconds: float
    """On the wall clock, start-up included."""
    megabytes: float = 0
    """The peak of the largest process."""
    output: str = ""
    verdicts: list[str] = field(default_factory=list)

    def against(self, ours: "Run") -> str:
        return f"{self.seconds:.2f} s ({self.seconds / ours.seconds:.1f}x)"


@dataclass(frozen=True)
class Bench:
    folder: Path
    """For a suite's own files."""
    peer: str | None = None
    opt: str = "mlir-opt-22"
    quick: bool = False
    """Whether to use small inputs, to see that the suites run."""

    def command(self, *words: str | Path, repeats: int = 1) -> Run:
        """The fastest of some runs of a command."""
        return min((_timed([str(word) for word in words]) for _ in range(repeats)), key=lambda run: run.seconds)

    def foldproof(self, *words: str | Path, repeats: int = 1) -> Run:
        """Run a subcommand on one core, with no cache."""
        run = self.command(FOLDPROOF, words[0], "--json", "--jobs", "1", "--no-cache", *words[1:], repeats=repeats)
        run.verdicts = [result["verdict"] for result in json.loads(run.output)["results"]]
        return run

    def write(self, name: str, pairs: Sequence[Pair]) -> Path:
        """A file of @src_NAME and @tgt_NAME functions."""
        path = self.folder / f"{name}.mlir"
        path.write_text("".join(pair.mlir() for pair in pairs))
        return path

    def baseline(self, pairs: Sequence[Pair]) -> Run:
        """One plain Z3 query for each pair. It is given the programs ready parsed, and its start-up is not counted."""
        from benchmarks.baseline import verdict

        start = time.perf_counter()
        verdicts = [verdict(pair, TIMEOUT) for pair in pairs]
        return Run(time.perf_counter() - start, verdicts=verdicts)

    def run_peer(self, path: Path, *, with_lowering: bool = False, repeats: int = 1) -> Run | None:
        """Run the peer on a file of pairs, if there is one. Its verdicts are read if it words them as Alive2 does."""
        if self.peer is None:
            return None
        lowered, lowering = path.with_suffix(".ll"), 0.0
        if "{llvm}" in self.peer:
            dialect, translate = path.with_suffix(".llvm.mlir"), self.opt.replace("mlir-opt", "mlir-translate")
            flags = ("--arith-expand", "--convert-to-llvm")
            lowering += self.command(self.opt, *flags, path, "-o", dialect, repeats=repeats).seconds
            lowering += self.command(translate, "--mlir-to-llvmir", dialect, "-o", lowered, repeats=repeats).seconds
        words = [word.replace("{mlir}", str(path)).replace("{llvm}", str(lowered)) for word in shlex.split(self.peer)]
        run = self.command(*words, repeats=repeats)
        run.seconds += lowering * with_lowering
        names = {"seems to be correct": "proved", "doesn't verify": "refuted"}
        run.verdicts = [names.get(found, "unknown") for found in _ALIVE2_VERDICTS.findall(run.output)]
        return run


_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss, end="")
"""
"""A process starts with its parent's peak memory on record, so a small one must start the command."""


def _timed(words: list[str]) -> Run:
    printed = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *words], text=True)
    output, _, figures = printed.rpartition("\n")
    status, seconds, peak = map(float, figures.split())
    if not 0 <= status <= 3:
        raise subprocess.CalledProcessError(int(status), words)
    return Run(seconds, peak / (1 << (20 if sys.platform == "darwin" else 10)), output)


def score(pairs: Sequence[Pair], run: Run | None) -> str:
    """How many pairs of known truth a run decided rightly, and how many wrongly."""
    if run is None or len(run.verdicts) != len(pairs):
        return "" if run is None else f"{run.seconds:.1f} s"
    found = [(pair.right, verdict) for pair, verdict in zip(pairs, run.verdicts, strict=True)]
    wrongly = found.count((True, "refuted")) + found.count((False, "proved"))
    proved, refuted = found.count((True, "proved")), found.count((False, "refuted"))
    return f"{proved} proved, {refuted} refuted, {wrongly} wrongly, {run.seconds:.1f} s"
