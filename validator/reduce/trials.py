"""What mlir-opt does with each of many small programs, from one call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foldproof.semantics.ir.compare import same
from foldproof.validator.checks import check_pair, collect, pairs_in
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt, OptCrashed, OptFailed, OptHung
from foldproof.validator.loading.transform import read_target
from foldproof.validator.loading.units import load
from foldproof.validator.options import Options
from foldproof.validator.pairing import plan
from foldproof.validator.reduce.pipes import piped
from foldproof.validator.report import worst
from foldproof.validator.result import Result
from foldproof.validator.workers.process import internal_error

FILE = "reduced.mlir"
BREAKDOWNS = ("crash", "hang", "invalid output")
FAULTS = ("refuted", *BREAKDOWNS)

_FROM_THE_VERIFIER = re.compile(r"'[\w.]+' op |does not dominate|no terminator")
_FROM_A_PASS = re.compile(r"legalize|[Uu]nsupported|not (yet )?(supported|implemented|bufferized)|cannot|failed to")


@dataclass(frozen=True)
class Outcome:
    status: str
    """A verdict, `unchanged`, one of BREAKDOWNS, or `rejected` for a program that mlir-opt declines."""
    result: Result
    pair: plan.Pair | None = None

    @property
    def symptom(self) -> str:
        """What stays the same while a program is shrunk: for a breakdown, its message without the particulars."""
        if self.status not in BREAKDOWNS:
            return self.status
        return f"{self.status}: " + re.sub(r"'[^'. ]*'|\d+", "…", self.result.reason.partition(": ")[2])


def outcomes(programs: Sequence[str], flags: Sequence[str], opt: Opt, options: Options | None) -> Iterator[Outcome]:
    """A program is checked only when its outcome is asked for. With no options, only breakdowns are looked for."""
    chunks = [Text(FILE, program) for program in programs]
    outputs = opt.run(chunks, opt_flags.for_transforming(flags)) if chunks else []
    doubted = [number for number, output in enumerate(outputs) if _breakdown(output)]
    alone = opt.run([chunks[number] for number in doubted], opt_flags.for_reading(flags)) if doubted else []
    valid = {number for number, output in zip(doubted, alone, strict=True) if isinstance(output, str)}
    for number, (chunk, output) in enumerate(zip(chunks, outputs, strict=True)):
        if isinstance(output, OptFailed):
            status = _breakdown(output) if number in valid else "rejected"
            found = Outcome(status, Result("", "error", output.message, FILE))
        elif options is None:
            found = Outcome("unknown", Result("", "unknown"))
        else:
            found = _checked(chunk, output, flags, opt, options)
        if found.status in FAULTS and not _can_be_written(chunk, flags, opt):
            found = Outcome("rejected", Result("", "error", "no custom form gives this program", FILE))
        yield found


def outcome(program: str, flags: Sequence[str], opt: Opt, options: Options) -> Outcome:
    return next(outcomes([program], flags, opt, options))


def _can_be_written(chunk: Text, flags: Sequence[str], opt: Opt) -> bool:
    """The generic form shows bodies that an op's name implies, as of `linalg.copy`. No pass expects those edited."""
    if "({" not in chunk.text:
        return True
    reading = opt_flags.for_reading(flags)
    custom, _ = piped(chunk.text, [[opt.path, *reading]])
    before, after = (read_target(FILE, output).module for output in opt.run([chunk, Text(FILE, custom)], reading))
    return before is not None and after is not None and same(before, after)


def _breakdown(output: str | OptFailed) -> str:
    """A pass may decline its input with an error. Output that the verifier turns down is a fault."""
    if isinstance(output, OptCrashed | OptHung):
        return "crash" if isinstance(output, OptCrashed) else "hang"
    message = output.message.partition(": ")[2] if isinstance(output, OptFailed) else ""
    declined = _FROM_A_PASS.search(message) and "failed to verify" not in message
    return "invalid output" if _FROM_THE_VERIFIER.search(message) and not declined else ""


def _checked(chunk: Text, output: str, flags: Sequence[str], opt: Opt, options: Options) -> Outcome:
    (source,) = load([chunk], opt, flags, "input")
    entries = plan.by_name(source, read_target(f"{FILE} (after)", output))
    done = {}
    for pair in pairs_in(entries):
        try:
            done[pair] = result = check_pair(pair, options)
        except Exception as error:  # It costs this program, and not the others of its batch.
            return Outcome("unknown", pair.result("unknown", internal_error(error)))
        if result.verdict == "refuted":
            return Outcome("refuted", result, pair)
    changed = [result for result in collect(entries, done) if result.changed]
    result = worst(changed) if changed else Result("", "proved", changed=False)
    return Outcome(result.verdict if changed else "unchanged", result)
