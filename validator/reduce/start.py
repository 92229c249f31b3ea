"""Finding, in the user's file, the fault to reduce."""

from __future__ import annotations

from collections.abc import Sequence

from foldproof.validator.checks import collect, pairs_in, plan_pass, run_pairs, select
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.loading.units import load
from foldproof.validator.options import Options
from foldproof.validator.pairing.plan import Pair
from foldproof.validator.reduce import trials
from foldproof.validator.reduce.program import text_of
from foldproof.validator.reduce.search import Reduction
from foldproof.validator.report import Report
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Schedule


def first_fault(
    text: Text, names: Sequence[str], flags: Sequence[str], opt: Opt, options: Options, schedule: Schedule
) -> Reduction | Report:
    """The first miscompile, or else the first breakdown of mlir-opt. With neither, the report of the check."""
    entries = select(plan_pass(text, flags, opt), names)
    done: dict[Pair, Result] = {}
    run_pairs(pairs_in(entries), options, schedule, done)
    for pair, result in done.items():
        if result.verdict == "refuted" and (module := pair.units[0].module):
            return Reduction(text_of(module), flags, trials.Outcome("refuted", result), opt, options)
    report = collect(entries, done)
    if any(result.verdict == "error" for result in report):
        units = load(text.chunks(opt_flags.split_marker(flags)), opt, flags)
        programs = [text_of(unit.module) for unit in units if unit.module]
        for program, outcome in zip(programs, trials.outcomes(programs, flags, opt, None), strict=True):
            if outcome.status in trials.BREAKDOWNS:
                return Reduction(program, flags, outcome, opt, options)
    return report
