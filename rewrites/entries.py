"""The entries of the gate: from files and folders to jobs, each with what it expects."""

from __future__ import annotations

import os
import re
import runpy
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from foldproof.rewrites.expectation import Expectation
from foldproof.rewrites.fold.listing import RuleText, list_rules
from foldproof.semantics.errors import InputError, Span, Unsupported
from foldproof.validator.loading.files import Text, read_text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.report import worst
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Job

if TYPE_CHECKING:
    from foldproof.rewrites.python import PythonRule
    from foldproof.rewrites.rule import Rule

SUFFIXES = (".fold", ".mlir", ".py")


@dataclass(frozen=True)
class Entry:
    work: Job[Result] | Result
    expect: Expectation = field(default_factory=Expectation)

    @property
    def place(self) -> Result:
        """A result with the entry's name, file and line."""
        return self.work if isinstance(self.work, Result) else self.work.failed("")


@dataclass(frozen=True)
class Planner:
    options: Options = field(default_factory=Options)
    opt: Opt = field(default_factory=Opt)
    audit: bool = False
    """Whether to run mlir-opt on instances of each rule as well."""

    def path(self, path: str | Path) -> list[Entry]:
        if os.path.isdir(path):
            found = [entry for file in _files(Path(path)) for entry in self.path(file)]
        else:
            try:
                text = read_text(path)
                found = self.python_file(text) if text.file.endswith(".py") else self.text(text)
            except InputError as error:
                return [Entry(failure("", Span(str(path), 0), error))]
        return found or [Entry(failure("", Span(str(path), 0), InputError(f"there is nothing to prove in {path}")))]

    def text(self, text: Text) -> list[Entry]:
        """Text whose name does not tell its language holds rules if a line starts with `rule`."""
        if text.file.endswith(".fold") or (
            not text.file.endswith(".mlir") and re.search(r"^\s*rule\b", text.text, re.M)
        ):
            return [self.rule_text(rule) for rule in list_rules(text)]
        from foldproof.rewrites.mlir_entries import mlir_entries

        return mlir_entries(text, self)

    def rule_text(self, text: RuleText) -> Entry:
        try:
            expect = text.expectation()
        except InputError as error:
            return Entry(failure(text.name, text.span, error))
        return Entry(self.job(text.name, text.span, partial(_read, text), str(text)), expect)

    def python_file(self, text: Text) -> list[Entry]:
        from foldproof.rewrites.python import PythonRule

        sys.path.insert(0, folder := os.path.dirname(os.path.abspath(text.file)))
        try:
            with redirect_stdout(sys.stderr):
                names = runpy.run_path(text.file, run_name="foldproof_rules")
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot run {text.file}: {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(folder)
        found = (each for value in names.values() for each in (value if isinstance(value, list | tuple) else [value]))
        return [
            self.python_rule(rule) for rule in dict.fromkeys(each for each in found if isinstance(each, PythonRule))
        ]

    def python_rule(self, rule: PythonRule) -> Entry:
        with redirect_stdout(sys.stderr):
            entry = self.rules(rule.name, rule.span, lambda: [rule.build()])
        try:
            return replace(entry, expect=Expectation.read(rule.expect, rule.span))
        except InputError:
            return entry

    def rules(self, name: str, span: Span, make: Callable[[], list[Rule]]) -> Entry:
        """One entry that holds when all of these rules do."""
        from foldproof.rewrites.fold.printer import print_rule

        try:
            rules = make()
        except (InputError, Unsupported) as error:
            return Entry(failure(name, span, error))
        return Entry(self.job(name, span, partial(list, rules), "".join(map(print_rule, rules))))

    def job(self, name: str, span: Span, rules: Callable[[], list[Rule]], key: str) -> Job[Result]:
        options, audit = self.options, self.opt if self.audit else None
        if options.keep:
            options = replace(options, keep=options.keep / re.sub(r"[^\w.-]", "_", f"{span.line}-{name[:100]}"))
        work = partial(_prove, name, span, rules, options, audit)
        failed = partial(Result, name, "unknown", file=span.file, line=span.line)
        if audit or options.keep:
            return Job(work, 2 * options.timeout + self.opt.timeout if audit else options.timeout, failed)
        return Job(work, options.timeout, failed, lambda: f"rule {options!r}\n{key}", work)


def failure(name: str, span: Span, error: InputError | Unsupported) -> Result:
    if isinstance(error, Unsupported):
        return Result(name, "unsupported", str(error), span.file, span.line)
    return Result(name, "error", str(error), span.file, span.line, span=error.span)


def _files(folder: Path) -> Iterator[Path]:
    """In order of name, without hidden ones. A Python file is run only if it uses `rule` from foldproof."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "." and name.endswith(SUFFIXES)):
            if path.suffix != ".py" or not os.access(path, os.R_OK) or _DEFINES_RULES.search(path.read_bytes()):
                yield path


_DEFINES_RULES = re.compile(rb"from\s+foldproof\s+import\s+(\([^)]*|.*)\brule\b|foldproof\.rule\b|@(\w+\.)?rule\b")


def _read(text: RuleText) -> list[Rule]:
    from foldproof.rewrites.fold.reader import read_rule

    return [read_rule(text)]


def _prove(
    name: str,
    span: Span,
    make: Callable[[], Sequence[Rule]],
    options: Options,
    audit: Opt | None,
    earlier: Result | None = None,
) -> Result:
    """Runs in a worker. An earlier refutation is replayed first."""
    from foldproof.rewrites.checking import replay_rule
    from foldproof.rewrites.prover import prove_rule

    start = time.monotonic()
    try:
        rules = make()
        hint = earlier.counterexample if earlier else None
        results = [found for rule in rules if hint and (found := replay_rule(rule, options, hint))]
        for rule in rules:
            if any(result.verdict == "refuted" for result in results):
                break
            results.append(prove_rule(rule, replace(options, timeout=start + options.timeout - time.monotonic())))
        result = worst([result for result in results if result.verdict != "vacuous"] or results)
        if audit:
            from foldproof.rewrites.audit import audited

            result = audited(result, rules[0], options, audit)
    except (InputError, Unsupported) as error:
        result = failure(name, span, error)
    return replace(result, name=name, file=span.file, line=span.line, seconds=time.monotonic() - start)
