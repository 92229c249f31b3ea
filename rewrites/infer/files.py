"""Inference for each rule of some files, on the workers."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from foldproof.rewrites.entries import failure
from foldproof.rewrites.fold.listing import RuleText, list_rules
from foldproof.rewrites.fold.reader import read_rule
from foldproof.rewrites.infer.repair import Repair, repairs
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.validator.loading.files import Text
from foldproof.validator.options import Options
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Interrupted, Job, Schedule, run_jobs


@dataclass
class Inference:
    result: Result
    """Of the rule as it is written."""
    repairs: list[Repair] = field(default_factory=list)


def infer_all(
    texts: Sequence[Text], names: Collection[str], options: Options, schedule: Schedule
) -> tuple[list[Inference], bool]:
    """Also whether Ctrl-C cut it short. No names select every rule."""
    rules = [rule for text in texts for rule in list_rules(text)]
    if missing := set(names).difference(*({rule.name, rule.name.partition("[")[0]} for rule in rules)):
        raise InputError(f"there is no rule {min(missing)}")
    chosen = [rule for rule in rules if not names or rule.name in names or rule.name.partition("[")[0] in names]
    jobs = [Job(partial(_infer, rule, options), options.timeout, partial(_gave_up, rule)) for rule in chosen]
    try:
        return run_jobs(jobs, replace(schedule, cache=False)), False
    except Interrupted as stop:
        return stop.outcomes, True


def _infer(text: RuleText, options: Options) -> Inference:
    start = time.monotonic()
    try:
        result, found = repairs(read_rule(text), options)
    except (InputError, Unsupported) as error:
        return Inference(failure(text.name, text.span, error))
    seconds = time.monotonic() - start
    return Inference(replace(result, name=text.name, file=text.span.file, line=text.span.line, seconds=seconds), found)


def _gave_up(text: RuleText, reason: str) -> Inference:
    return Inference(Result(text.name, "unknown", reason, text.span.file, text.span.line))
