"""A hunt: rounds of programs through mlir-opt, and a reduction of each case that no earlier finding explains."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from random import Random

from foldproof.semantics.errors import InputError
from foldproof.validator.blame.steps import passes_of
from foldproof.validator.hunt.generate import menu
from foldproof.validator.hunt.rounds import Case, Round, Tools, reduce_case, run_round
from foldproof.validator.hunt.state import Finding, State, resume
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text, read_text
from foldproof.validator.loading.opt import Opt, OptFailed
from foldproof.validator.loading.units import load
from foldproof.validator.reduce.program import each_alone, text_of
from foldproof.validator.reduce.search import count_ops
from foldproof.validator.workers.jobs import Job, Schedule, cores, run_jobs

ROUND = 500
"""Programs in a round, which is one call of mlir-opt. A round of mutants is a fifth of that, as they are larger."""
SEEDS_IN_A_ROUND = 20
MAX_SEED_OPS = 200
CRASH_EVERY = 300
"""Programs like a known crash are skipped while it has come up more often than once in so many."""
ROUND_SECONDS = 60.0
REDUCE_SECONDS = 20.0


def seeds_in(paths: Sequence[Path], flags: Sequence[str], opt: Opt) -> list[str]:
    """Each small function of these files and folders, as a program of its own."""
    seeds = []
    for file in (file for path in paths for file in (sorted(path.rglob("*.mlir")) if path.is_dir() else [path])):
        for unit in load(read_text(file).chunks(), opt, flags):
            alone = each_alone(unit.module) if unit.module else ()
            seeds += [text_of(module) for _, module in alone if count_ops(module) <= MAX_SEED_OPS]
    if paths and not seeds:
        raise InputError(f"there is no valid function of at most {MAX_SEED_OPS} ops to mutate in {paths[0]}")
    return seeds


@dataclass
class Hunt:
    tools: Tools
    flags: Sequence[str]
    folder: Path
    schedule: Schedule
    seed: int = 0
    ops: Sequence[str] = ()
    seeds: Sequence[str] = ()

    @cached_property
    def state(self) -> State:
        settings = {
            "flags": list(self.flags),
            "seed": self.seed,
            "ops": list(self.ops),
            "files": sha256("".join(self.seeds).encode()).hexdigest(),
            "options": repr(replace(self.tools.options, timeout=0, keep=None)),
            "mlir-opt": self.tools.opt.path,
        }
        return resume(self.folder, settings)

    def run(self, seconds: float, programs: int | None = None) -> Iterator[Finding | None]:
        """Yields each new finding, and None after each step. `programs` includes those of earlier runs."""
        last = time.monotonic()
        deadline, state = last + seconds, self.state
        self._prepare()
        while (left := deadline - time.monotonic()) > 0:
            if state.pending:
                found = self._reduce(left)
            elif numbers := self._next_rounds(programs):
                found = self._search(numbers, programs, left)
            else:
                break
            state.seconds, last = state.seconds + time.monotonic() - last, time.monotonic()
            state.save(self.folder)
            yield from (*found, None)

    def _prepare(self) -> None:
        """Refuse bad flags or ops at once. This also loads what each worker would otherwise load for itself."""
        menu(self.ops)
        probe = Text("probe.mlir", "func.func @f() {\n  return\n}\n")
        (output,) = self.tools.opt.run([probe], opt_flags.for_transforming(self.flags))
        if isinstance(output, OptFailed) and not self.seeds:
            raise InputError(output.message)
        if isinstance(output, str):
            load([Text(probe.file, output)], self.tools.opt)
        self.folder.mkdir(parents=True, exist_ok=True)

    @property
    def _size(self) -> int:
        return ROUND // 5 if self.seeds else ROUND

    @property
    def _width(self) -> int:
        return self.schedule.jobs or cores()

    def _next_rounds(self, programs: int | None) -> list[int]:
        numbers = range(self.state.rounds, self.state.rounds + 2 * self._width)
        return [number for number in numbers if programs is None or number * self._size < programs]

    def _search(self, numbers: list[int], programs: int | None, left: float) -> list[Finding]:
        """One pass can hide the fault of the next, so the rounds take turns: the pipeline, then each pass alone."""
        passes, state = passes_of(self.flags), self.state
        turns = [list(self.flags), *(each.alone() for each in passes if len(passes) > 1)]
        slow = (each for each in state.findings if each.writeup.status in ("crash", "hang"))
        avoid = [case for each in slow if each.hits * CRASH_EVERY > state.counts.total() for case in each.cases]
        seconds, jobs = min(left / 2, ROUND_SECONDS), []
        for number in numbers:
            seed, size = f"{self.seed}/{number}", min(self._size, (programs or 2**62) - number * self._size)
            seeds = Random(seed).sample(self.seeds, min(len(self.seeds), SEEDS_IN_A_ROUND))
            flags = turns[number % len(turns)]
            run = partial(run_round, self.tools, flags, seed, size, self.ops, seeds, avoid, seconds)
            jobs.append(Job(run, seconds + 2 * self.tools.opt.timeout, _lost))
        cases: list[Case] = []
        for done in run_jobs(jobs, self.schedule):
            state.counts.update(done.counts)
            state.remark = done.remark or state.remark
            cases += done.cases
        state.rounds, state.pending = numbers[-1] + 1, sorted(cases, key=lambda case: len(case.program))
        self._drop_explained()
        return []

    def _reduce(self, left: float) -> list[Finding]:
        state, seconds = self.state, min(max(left, 5), REDUCE_SECONDS)
        cases = state.pending[: self._width]
        jobs = [Job(partial(reduce_case, self.tools, case, seconds), 3 * seconds, str) for case in cases]
        reduced = run_jobs(jobs, self.schedule)
        del state.pending[: len(cases)]
        found = []
        for case, outcome in zip(cases, reduced, strict=True):
            if isinstance(outcome, str):
                state.set_aside(case, outcome, self.folder)
            else:
                found.append(state.record(*outcome, self.folder))
        self._drop_explained()
        return [finding for finding in found if finding]

    def _drop_explained(self) -> None:
        cases, self.state.pending = self.state.pending, []
        for case in cases:
            if finding := self.state.explaining(case):
                finding.hits += 1
            else:
                self.state.pending.append(case)


def _lost(reason: str) -> Round:
    lost = Round(remark=reason)
    lost.counts["lost rounds"] = 1
    return lost
