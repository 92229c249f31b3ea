"""Shrink an input that mlir-opt miscompiles or crashes on, and print a bug report that is ready to file."""

import argparse
import json
import sys
from pathlib import Path

from foldproof.cli import arguments
from foldproof.cli.output import show
from foldproof.semantics.errors import InputError
from foldproof.validator.loading.files import read_text
from foldproof.validator.reduce.start import first_fault
from foldproof.validator.reduce.writeup import REPORT, write_up
from foldproof.validator.report import Report
from foldproof.validator.text import report_lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options] -- FLAGS..."
    add = parser.add_argument
    add("file", metavar="FILE", help="an .mlir file, or - for standard input")
    add("--function", action="append", default=[], metavar="NAME", help="default: the first that is refuted")
    add("--out", type=Path, metavar="DIR", help="also write reduced.mlir, main.mlir and report.md there")
    add("--budget", type=arguments.seconds, default=300, metavar="SECONDS", help="for shrinking (default: 300)")
    add("--confirm", action="store_true", help="run the program under mlir-runner, before and after the pass")
    arguments.add_semantics(parser)
    arguments.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    if not args.flags:
        raise InputError("name the passes after `--`, as in: foldproof reduce FILE -- --canonicalize")
    options, opt, schedule = arguments.options_from(args), arguments.opt_from(args), arguments.schedule_from(args)
    found = first_fault(read_text(args.file), args.function, args.flags, opt, options, schedule)
    if isinstance(found, Report):
        print(json.dumps(found.to_json())) if args.json else show(report_lines(found))
        print("there is nothing to reduce", file=sys.stderr)
        return found.exit_code
    code = 1 if found.outcome.status == "refuted" else 2
    try:
        found.run(args.budget)
    except KeyboardInterrupt:
        code = 130
    writeup = write_up(found, args.confirm)
    if args.json:
        document = Report([found.outcome.result]).to_json()
        print(json.dumps({**document, "results": [writeup.result], "reduced": writeup.summary() | writeup.files}))
    else:
        show([(line, "")] for line in writeup.files[REPORT].splitlines())
    if not found.minimal:
        print("shrinking stopped early, so a smaller input may exist", file=sys.stderr)
    if args.out:
        writeup.write(args.out)
    return code
