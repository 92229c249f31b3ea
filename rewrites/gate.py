"""The gate: every entry is checked, and must have the verdict that it expects."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from foldproof.rewrites.entries import Entry, Planner, failure
from foldproof.semantics.errors import InputError, Span
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.plugins import load_plugins
from foldproof.validator.report import Report
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Interrupted, Job, Schedule, run_jobs

if TYPE_CHECKING:
    from foldproof.rewrites.python import PythonRule

    Provable = PythonRule | str | os.PathLike[str]


def run_gate(entries: Sequence[Entry], schedule: Schedule) -> Report:
    try:
        outcomes, interrupted = run_jobs([e.work for e in entries if isinstance(e.work, Job)], schedule), False
    except Interrupted as stop:
        outcomes, interrupted = stop.outcomes, True
    done = iter(outcomes)
    results = [each.expect.judge(each.work if isinstance(each.work, Result) else next(done)) for each in entries]
    return Report(results, interrupted)


def named(entries: Sequence[Entry], names: Collection[str]) -> list[Entry]:
    """The entries with these names, and an error for each name that none has. No names select all."""
    if not names:
        return list(entries)
    known = [{name, name.partition("[")[0], name.removeprefix("src_")} for name in (e.place.name for e in entries)]
    wanted = [name.removeprefix("@") for name in names]
    chosen = [entry for entry, own in zip(entries, known, strict=True) if not own.isdisjoint([*wanted, ""])]
    missing = (name for name in wanted if not any(name in own for own in known))
    return chosen + [Entry(Result(name, "error", f"there is no entry {name}")) for name in missing]


def prove(
    *rules: Provable | Iterable[Provable],
    index_width: Literal[32, 64] | None = None,
    poison_inputs: bool = True,
    timeout: float = Options.timeout,
    cross_check: bool = False,
    jobs: int | None = None,
    cache: bool = True,
    opt: str | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Report:
    """Check rules, as `foldproof prove` does. The report is `ok` if each has the verdict that it expects.

    Each is a function under `@rule`, the path of a file or a folder, the text of a .fold or .mlir file, or a list of
    these. The keywords are the options of the command line. Bad input gives results with the verdict `error`.
    """
    if index_width not in (32, 64, None) or not timeout > 0 or (jobs is not None and jobs < 1):
        raise ValueError("index_width must be 32 or 64, and timeout and jobs must be above 0")
    try:
        load_plugins(map(Path, plugins))
    except InputError as error:
        return Report([failure("", Span("", 0), error)])
    options = Options(poison_inputs, index_width=index_width, timeout=timeout, cross_check=cross_check)
    report = run_gate(list(_entries(rules, Planner(options, Opt(opt), opt is not None))), Schedule(jobs, cache=cache))
    if report.interrupted:
        raise KeyboardInterrupt
    return report


def _entries(given: Iterable[object], planner: Planner) -> Iterator[Entry]:
    from foldproof.rewrites.python import PythonRule

    for each in given:
        if isinstance(each, PythonRule):
            yield planner.python_rule(each)
        elif isinstance(each, str) and "\n" in each:
            yield from planner.text(Text("<text>", each.removeprefix("\ufeff").replace("\r\n", "\n")))
        elif isinstance(each, str | os.PathLike):
            yield from planner.path(Path(each))
        elif isinstance(each, Iterable):
            yield from _entries(each, planner)
        else:
            raise TypeError(f"cannot prove {each!r}: give a function under @rule, a path, or text")
