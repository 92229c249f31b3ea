"""Check rules (.fold, .py), pairs and PDL patterns (.mlir), and folders of them, against what each expects.
With --opt, also run that mlir-opt on instances of each rule, and check what it does."""

import argparse

from foldproof.cli import arguments
from foldproof.cli.output import emit, show
from foldproof.rewrites.entries import Planner
from foldproof.rewrites.gate import named, run_gate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a file, a folder, or - for standard input")
    arguments.add_checking(parser)


def run(args: argparse.Namespace) -> int:
    opt = arguments.opt_from(args)
    tool = opt.path if args.opt else None
    planner = Planner(arguments.options_from(args), opt, audit=tool is not None)
    entries = named([entry for path in args.paths for entry in planner.path(path)], args.function)
    report = run_gate(entries, arguments.schedule_from(args))
    if not args.json:
        for outcome, heading in (("miscompiled", f"{tool} miscompiles"), ("not applied", f"{tool} does not apply")):
            if names := [result.name for result in report if result.opt == outcome]:
                show([[(f"{heading}:", "name")], *([(f"  {name}", "")] for name in names), []])
    return emit(report, args)
