"""Run mlir-opt with FLAGS on each file, and check every function against what it became.
Without `--`, the flags come from each file's RUN lines."""

import argparse

from foldproof.cli import arguments
from foldproof.cli.output import emit
from foldproof.validator.checks import run_plan, select
from foldproof.validator.suites import plan_paths


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH... [options] [-- FLAGS...]"
    parser.add_argument("paths", metavar="PATH", nargs="+", help="an .mlir file, a folder, or - for standard input")
    parser.add_argument("--blame", action="store_true", help="check after each pass, and name the one that goes wrong")
    arguments.add_checking(parser)
    arguments.add_baseline(parser)


def run(args: argparse.Namespace) -> int:
    options, schedule = arguments.options_from(args), arguments.schedule_from(args)
    baseline = arguments.baseline_from(args)
    flags = args.flags if args.has_flags else None
    entries = select(plan_paths(args.paths, flags, arguments.opt_from(args), options.keep, schedule), args.function)
    if args.blame:
        from foldproof.validator.blame.passes import run_with_blame

        return emit(run_with_blame(entries, options, schedule), args, baseline)
    return emit(run_plan(entries, options, schedule), args, baseline)
