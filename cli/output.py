"""Printing reports and errors."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, TextIO

from foldproof.semantics.errors import InputError
from foldproof.validator.baseline import Baseline
from foldproof.validator.report import NOTHING, Report
from foldproof.validator.result import Result

if TYPE_CHECKING:
    from foldproof.validator.text import Line

FILE_REPORTS = ("junit", "sarif", "html")


def emit(report: Report, args: argparse.Namespace, baseline: Baseline | None = None) -> int:
    """Print the report, write the files that were asked for, and return the exit code."""
    if baseline:
        if args.update_baseline:
            baseline.update(report.results)
        if fixed := baseline.mark(report.results):
            names = ", ".join(f"@{name}" for _, name, _ in fixed)
            show([[("note", "name"), (f": proved now, so --update-baseline would drop {names}", "")]], sys.stderr)
    if args.json:
        print(json.dumps(report.to_json()))
        if not report.results:
            print(f"error: {NOTHING}", file=sys.stderr)
    else:
        from foldproof.validator.text import report_lines

        show(report_lines(report, args.verbose))
    code = 0 if report.exit_code == 3 and args.fail_on else report.exit_code
    for kind in FILE_REPORTS:
        if path := getattr(args, kind):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(import_module(f"foldproof.cli.reports.{kind}").render(report), encoding="utf-8")
            except OSError as error:
                refuse(InputError(f"cannot write {path}: {error.strerror}"), as_json=False)
                code = 1 if code == 1 else 2
    return code


def refuse(error: InputError, as_json: bool) -> int:
    """Report what stopped the whole run."""
    from foldproof.validator.text import caret_lines

    show([[("error", "error"), (f": {error}", "")], *(caret_lines(error.span) if error.span else ())], sys.stderr)
    if as_json:
        file, line = (error.span.file, error.span.line) if error.span else ("", 0)
        print(json.dumps(Report([Result("", "error", str(error), file, line, span=error.span)]).to_json()))
    return 2


def interrupted(as_json: bool) -> int:
    """Report a Ctrl-C that came before there was any result."""
    report = Report([], interrupted=True)
    print("interrupted", file=sys.stderr)
    if as_json:
        print(json.dumps(report.to_json()))
    return report.exit_code


def show(lines: "Iterable[Line]", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if not os.environ.get("NO_COLOR") and (stream.isatty() or os.environ.get("FORCE_COLOR")):
        from foldproof.cli.reports.terminal import paint

        paint(lines, stream)
    else:
        from foldproof.validator.text import plain

        print(plain(lines), file=stream)


def progress_bar() -> Callable[[int, int], None]:
    from foldproof.cli.reports.progress import Bar

    return Bar().update
