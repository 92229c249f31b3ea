"""A reduced fault as a bug report that is ready to file."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from foldproof.semantics.errors import Unsupported
from foldproof.validator.blame.patterns import PatternSearch
from foldproof.validator.blame.steps import passes_of
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.reduce import harness, trials
from foldproof.validator.reduce.pipes import RUN_SECONDS, piped
from foldproof.validator.reduce.search import Reduction, count_ops, module_of
from foldproof.validator.reduce.trials import FILE, Outcome
from foldproof.validator.report import Report
from foldproof.validator.text import plain, result_lines

MAIN = "main.mlir"
REPORT = "report.md"


@dataclass
class Writeup:
    """Plain data, so that it can be stored as JSON."""

    title: str
    status: str
    flags: list[str]
    ops: int
    result: dict[str, Any]
    """As under `--json`."""
    files: dict[str, str] = field(default_factory=dict)
    confirmed: bool | None = None
    """Whether mlir-runner showed a difference. None if it was not run."""

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("title", "status", "flags", "ops", "confirmed")}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (FILE, MAIN, REPORT):
            if name in self.files:
                (folder / name).write_text(self.files[name], encoding="utf-8")
            else:
                (folder / name).unlink(missing_ok=True)


def write_up(reduction: Reduction, confirm: bool) -> Writeup:
    """With `confirm`, the `main` is run, before and after the pass."""
    flags, opt = opt_flags.for_transforming(reduction.flags), reduction.opt
    program, outcome = _as_shown(reduction)
    passes = passes_of(flags)
    names = ", ".join(each.name for each in passes) or "mlir-opt"
    if outcome.pair and len(passes) == 1:
        pair = outcome.pair
        search = PatternSearch(pair.units[0].text, pair.symbols[0], pair.source, passes[0], opt, reduction.options)
        outcome.result.blame = {"pass": names, "pattern": search.run()}
    module = module_of(reduction.program)
    ops = ", ".join(list(dict.fromkeys(op.name for op in module.walk() if is_telling(op.name)))[:5]) or "a function"
    what = {"refuted": "miscompiles", "crash": "crashes on", "hang": "hangs on"}.get(outcome.status, "emits bad IR for")
    result = Report([outcome.result]).to_json()["results"][0]
    writeup = Writeup(f"{names} {what} {ops}", outcome.status, flags, count_ops(module), result, {FILE: program})
    tool = Path(opt.path).name
    version = re.search(r".*version.*", piped("", [[opt.path, "--version"]])[0])
    parts = [
        f"# [mlir] {writeup.title}",
        f"Seen with {tool}" + (f" ({version[0].strip()})" if version else "") + f". In `{FILE}`:",
        _fenced(program, "mlir"),
        _fenced(shlex.join([tool, FILE, *flags]), "sh"),
    ]
    if outcome.pair:
        parts += ["gives:", _fenced(piped(program, [[opt.path, *flags]])[0], "mlir")]
        parts += ["## Counterexample", _fenced(plain(result_lines(outcome.result)), "text")]
        parts += ["## Running it", *_running(reduction, outcome, writeup, confirm)]
    else:
        parts += ["The input is valid, yet:", _fenced(outcome.result.reason, "text")]
    writeup.files[REPORT] = "\n\n".join(parts) + "\n"
    return writeup


def is_telling(name: str) -> bool:
    """Whether an op says something about a fault, as those that nearly every program has do not."""
    return name.rpartition(".")[2] not in ("module", "func", "return", "yield", "constant")


def _as_shown(reduction: Reduction) -> tuple[str, Outcome]:
    """The program with custom syntax for every op, if mlir-opt is needed for that, and its outcome in full."""
    opt, programs = reduction.opt, [reduction.program]
    if reduction.outcome.status != "refuted":
        reduction = replace(reduction, opt=replace(opt, timeout=min(opt.timeout, RUN_SECONDS)))
    if re.search(r'"\w+\.[\w.]+"\(', reduction.program):
        text = piped(reduction.program, [[opt.path, *opt_flags.for_reading(reduction.flags)]])[0]
        if bare := re.fullmatch(r"(?s)((?:#[^\n]*\n)*)module \{\n(.*)\}\s*", text):
            text = bare[1] + re.sub(r"(?m)^  ", "", bare[2])
        programs.insert(0, text)
    for program in filter(None, programs):
        outcome = trials.outcome(program, reduction.flags, reduction.opt, reduction.options)
        if outcome.symptom == reduction.outcome.symptom:
            return program, outcome
    return reduction.program, reduction.outcome


def _running(reduction: Reduction, outcome: Outcome, writeup: Writeup, confirm: bool) -> Iterator[str]:
    found, opt = outcome.result.counterexample, reduction.opt
    assert found and outcome.pair
    try:
        main = harness.main_for(outcome.pair.source.function, found)
    except Unsupported as reason:
        yield f"A run cannot show this: {reason}."
        return
    whole = writeup.files[MAIN] = f"{writeup.files[FILE]}\n{main}"
    yield f"`{MAIN}` is the input with this `main`, which prints the results (floats as their bits):"
    yield _fenced(main, "mlir")
    lower, runner = [opt.path, *harness.lowering(whole)], harness.runner_command(opt)
    pipelines = [[lower, runner], [[opt.path, *writeup.flags], lower, runner]]
    script = [f"run() {{ {_shell([lower, runner])}; }}", f"run < {MAIN}", f"{_shell(pipelines[1][:1])} {MAIN} | run"]
    yield _fenced("\n".join(script), "sh")
    if found.kind in ("poison", "ub"):
        yield "The result of the pass is undefined here, so a run may happen to print the right values."
    if confirm:
        (before, failure), after = (piped(whole, commands) for commands in pipelines)
        if failure or after[1].endswith(("failed", "cannot be run")):
            yield f"It could not be run here: {failure or after[1]}."
        else:
            writeup.confirmed = (before, "") != after
            shown = (" ".join(text.split()) for text in (before, after[0] + after[1]))
            yield _fenced("before the pass: {}\nafter the pass:  {}".format(*shown), "text")


def _shell(commands: Sequence[Sequence[str]]) -> str:
    return " | ".join(shlex.join([Path(command[0]).name, *command[1:]]) for command in commands)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
