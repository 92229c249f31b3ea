"""Shrinks the pipeline, and then the program, for as long as the fault stays."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.reader import read
from foldproof.validator.blame.steps import passes_of
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.reduce import trials
from foldproof.validator.reduce.edits import edits
from foldproof.validator.reduce.program import Program, blocks_of, each_alone, is_function, text_of
from foldproof.validator.reduce.retyping import values_in
from foldproof.validator.reduce.trials import Outcome

BATCH_CHARACTERS = 20_000
"""About so much text goes to one call of mlir-opt, as candidates of which the first to keep the fault wins."""


def module_of(program: str) -> Op:
    return read(program, trials.FILE).module


def count_ops(module: Op) -> int:
    """Those inside functions, with constants and terminators."""
    return sum(len(block.ops) for f in filter(is_function, module.walk()) for op in f.walk() for block in blocks_of(op))


@dataclass
class Reduction:
    """Holds the smallest faulty case so far, so that an interruption loses nothing."""

    program: str
    flags: Sequence[str]
    outcome: Outcome
    opt: Opt
    options: Options
    minimal: bool = False
    """Whether every edit was tried in the time that there was."""

    def run(self, seconds: float) -> None:
        if self.outcome.status == "hang":
            return
        deadline, options = time.monotonic() + seconds, self.options
        try:
            self.options = replace(options, explain=False, keep=None)
            self._isolate(self.outcome.result.name)
            self._single_out_a_pass()
            self._narrow_the_options()
            self.minimal = self._shrink(deadline)
            self._first_faulty([_renamed(self.program)], self.flags)
        finally:
            self.options = options

    def _first_faulty(self, programs: Sequence[str], flags: Sequence[str], deadline: float = 0) -> int | None:
        """Adopt the first program that keeps the fault, and return its place."""
        options = self.options if self.outcome.status == "refuted" else None
        for place, outcome in enumerate(trials.outcomes(programs, flags, self.opt, options)):
            if outcome.symptom == self.outcome.symptom:
                self.program, self.flags, self.outcome = programs[place], flags, outcome
                return place
            if deadline and time.monotonic() > deadline:
                break
        return None

    def _isolate(self, name: str) -> None:
        alone = [module for op, module in each_alone(module_of(self.program)) if name in ("", op.string("sym_name"))]
        self._first_faulty([text_of(module) for module in alone], self.flags)

    def _single_out_a_pass(self) -> None:
        """If a pipeline is wrong then so is one of its passes, on what the earlier ones made."""
        passes = passes_of(self.flags)
        if any(self._first_faulty([self.program], each.alone()) is not None for each in passes):
            return
        for before, each in pairwise(passes):
            (output,) = self.opt.run([Text(trials.FILE, self.program)], before.so_far)
            if isinstance(output, str) and self._first_faulty([text_of(module_of(output))], each.alone()) is not None:
                return

    def _narrow_the_options(self) -> None:
        """A fault that shows on plain inputs must not shrink into one that needs poison, aliases or a 32-bit index."""
        if self.outcome.status != "refuted":
            return
        for change in (
            {"index_width": self.options.index_width or 64},
            {"poison_inputs": False},
            {"aliased_inputs": False},
        ):
            wider, self.options = self.options, replace(self.options, **change)
            if self._first_faulty([self.program], self.flags) is None:
                self.options = wider
        self.options = replace(self.options, timeout=min(self.options.timeout, 0.5 + 4 * self.outcome.result.seconds))

    def _shrink(self, deadline: float) -> bool:
        """After a success, go on from the same place in the new list of edits. Stop after a full lap."""
        tried, start = {self.program}, 0
        while True:
            candidates = self._candidates(start, tried)
            # A crash takes its whole batch with it.
            size = 1 if self.outcome.status == "crash" else max(2, min(40, BATCH_CHARACTERS // len(self.program)))
            while batch := list(islice(candidates, size)):
                place = self._first_faulty([program for _, program in batch], self.flags, deadline)
                if time.monotonic() > deadline:
                    return False
                if place is not None:
                    tried.difference_update(program for _, program in batch[place + 1 :])
                    start = batch[place][0]
                    break
            else:
                return True

    def _candidates(self, start: int, tried: set[str]) -> Iterator[tuple[int, str]]:
        module = module_of(self.program)
        numbered = list(enumerate(edits(module, self.outcome.result.counterexample)))
        for number, edit in numbered[start:] + numbered[:start]:
            with suppress(ValueError):  # A constant has no counterpart in the new type.
                program = edit.applied(module)
                if program and program not in tried:
                    tried.add(program)
                    yield number, program


def _renamed(program: str) -> str:
    """Numbered values get consecutive numbers again. Names that someone chose stay."""
    copy = Program(module_of(program))
    counts = {"%arg": 0, "%": 0}
    arguments = {value for op in copy.module.walk() for block in blocks_of(op) for value in block.arguments}
    for value in values_in(copy.module):
        if value.name.rstrip("0123456789#") in ("%", "%arg", "%v"):
            stem = "%arg" if value in arguments else "%"
            value.name, counts[stem] = f"{stem}{counts[stem]}", counts[stem] + 1
    return copy.text() or program
