"""From the user's files to a report: load, pair, run the jobs, and collect."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from foldproof.semantics.errors import InputError
from foldproof.semantics.program import Function
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.loading.transform import transform
from foldproof.validator.loading.units import Unit, load, loading
from foldproof.validator.options import Options
from foldproof.validator.pairing import plan
from foldproof.validator.pairing.plan import Callee, Entry, Pair
from foldproof.validator.pairing.symbols import Symbols
from foldproof.validator.report import NOTHING, Report, worst
from foldproof.validator.result import Counterexample, Result, Step
from foldproof.validator.validate import validate
from foldproof.validator.workers.jobs import Interrupted, Job, Schedule, run_jobs


def plan_files(source: Text, target: Text | None, opt: Opt) -> list[Entry]:
    """Pair the functions of two files by name or, given one file, its @src functions with its @tgt functions."""
    if target is None:
        entries = [entry for unit in load(source.chunks(), opt) for entry in plan.within(unit)]
        return entries or [nothing(source.file, "it has no @src and @tgt, and no second file was given")]
    with loading(source.chunks(), opt) as sources, loading(target.chunks(), opt) as targets:
        return list(plan.by_chunks(sources(), targets())) or [nothing(source.file, "it has no function")]


def plan_pass(text: Text, flags: Sequence[str], opt: Opt, keep: Path | None = None) -> list[Entry]:
    """Pair each function of a file with what mlir-opt makes of it."""
    units = transform(text.chunks(opt_flags.split_marker(flags)), flags, opt)
    if keep:
        targets = f"{opt_flags.MARKER}\n".join(target.text.text for _, target in units)
        _unused(keep / f"{_file_name(Path(text.file).stem)}.tgt.mlir").write_text(targets, encoding="utf-8")
    expecting = opt_flags.find(flags, "verify-diagnostics")
    run = plan.PassRun(flags, opt)
    entries: list[Entry] = []
    for source, target in units:
        found = plan.by_name(source, target, run)
        entries += map(partial(_if_expected, source), found) if expecting else found
    return entries


def nothing(file: str, why: str) -> Result:
    return Result("", "error", f"{NOTHING}: {why}", file)


def find_function(text: Text, name: str | None, opt: Opt) -> Function:
    """The first function of this name. Without a name, the only function or @main."""
    units = load(text.chunks(), opt, purpose="input")
    symbols = [symbol for unit in units if unit.module for symbol in Symbols(unit.module).definitions]
    faults = [fault for unit in units for fault in unit.faults]
    name = name.removeprefix("@") if name else symbols[0].name if len(symbols) == 1 and not faults else "main"
    for symbol in symbols:
        if symbol.name == name:
            return symbol.function
    errors = [fault.error for fault in faults if fault.name == name] + [unit.error for unit in units if unit.error]
    held = ", ".join(f"@{symbol.name}" for symbol in symbols[:10]) or "none"
    raise errors[0] if errors else InputError(f"{text.file} has no function @{name}; --function takes one of: {held}")


def select(entries: Iterable[Entry], names: Collection[str]) -> list[Entry]:
    """The entries with these names, and an error for each name that none has. No names select all."""
    if not names:
        return list(entries)
    wanted = {name.removeprefix("@"): False for name in names}
    chosen = []
    for entry in entries:
        matches = wanted.keys() & {entry.name, entry.name.removeprefix("src_")}
        wanted.update(dict.fromkeys(matches, True))
        if matches or not entry.name:
            chosen.append(entry)
    return chosen + [Result(name, "error", f"there is no function @{name}") for name in wanted if not wanted[name]]


def run_plan(entries: Sequence[Entry], options: Options, schedule: Schedule) -> Report:
    done: dict[Pair, Result] = {}
    try:
        run_pairs(pairs_in(entries), options, schedule, done)
    except KeyboardInterrupt:
        return collect(entries, done, interrupted=True)
    return collect(entries, done)


def pairs_in(entries: Iterable[Entry]) -> list[Pair]:
    needed = (each for entry in entries for each in (entry.callers if isinstance(entry, Callee) else [entry]))
    return list(dict.fromkeys(entry for entry in needed if isinstance(entry, Pair)))


def run_pairs(pairs: Sequence[Pair], options: Options, schedule: Schedule, done: dict[Pair, Result]) -> None:
    """Put a result for each pair in `done`, even when Ctrl-C ends the run."""
    jobs = [pair_job(pair, _keeping(options, pair, number)) for number, pair in enumerate(pairs, 1)]
    try:
        done.update(zip(pairs, run_jobs(jobs, schedule), strict=True))
    except Interrupted as stop:
        done.update(zip(pairs, stop.outcomes, strict=True))
        raise


def collect(entries: Iterable[Entry], done: Mapping[Pair, Result], interrupted: bool = False) -> Report:
    results = []
    for entry in entries:
        results.append(_result(entry, done))
        results[-1].flags = entry.flags
    return Report(results, interrupted)


def pair_job(pair: Pair, options: Options) -> Job[Result]:
    check = partial(check_pair, pair, options)
    key = None if options.keep else partial(_question, pair, options)
    return Job(check, options.timeout, partial(pair.result, "unknown"), key, check)


def check_pair(pair: Pair, options: Options, earlier: Result | None = None) -> Result:
    result = validate(pair.source.function, pair.target.function, options, earlier.counterexample if earlier else None)
    if result.verdict == "refuted" and pair.hidden_callers:
        return pair.result("unknown", f"{result.reason}, but a caller that cannot be followed may rule that input out")
    result.name, result.file, result.line = pair.name, pair.file, pair.line
    if result.counterexample:
        _show_renaming(pair, result.counterexample)
    return result


def _show_renaming(pair: Pair, found: Counterexample) -> None:
    """mlir-opt renames arguments, so the target's trace starts with what they hold."""
    before, after = pair.source.function.arguments, pair.target.function.arguments
    if [each.type for each in before] == [each.type for each in after] and len(after) == len(found.inputs):
        pairs = zip(after, found.inputs.items(), strict=True)
        found.target_trace[:0] = [
            Step(None, name, {new.name: value}) for new, (name, value) in pairs if new.name != name
        ]


def _question(pair: Pair, options: Options) -> str:
    before, after = pair.symbols
    return f"{options!r} {pair.hidden_callers}\n{before.digest(pair.source)}\n=>\n{after.digest(pair.target)}"


def _result(entry: Entry, done: Mapping[Pair, Result]) -> Result:
    if isinstance(entry, Result):
        return entry
    if isinstance(entry, Pair):
        return done.get(entry) or entry.result("unknown", "interrupted")
    caller = worst(_result(each, done) for each in entry.callers)
    return replace(caller, name=entry.name, line=entry.line, through=caller.name, seconds=0.0, changed=True)


def _if_expected(source: Unit, entry: Entry) -> Entry:
    """Under --verify-diagnostics, a chunk may be there to be rejected."""
    if isinstance(entry, Result) and entry.verdict == "error" and "expected-error" in source.text.text:
        return replace(entry, verdict="unsupported", reason="mlir-opt rejects it, as the file expects", span=None)
    return entry


def _keeping(options: Options, pair: Pair, number: int) -> Options:
    """A folder of its own for each function, since names may repeat."""
    if options.keep is None:
        return options
    folder = options.keep / f"{number}-{_file_name(pair.name)}"
    folder.mkdir(exist_ok=True)
    from foldproof.semantics.ir.printer import print_op

    (folder / "target.mlir").write_text(print_op(pair.target.op) + "\n", encoding="utf-8")
    return replace(options, keep=folder)


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:100]


def _unused(path: Path) -> Path:
    number = 1
    free = path
    while free.exists():
        number += 1
        free = path.with_name(f"{number}.{path.name}")
    return free
