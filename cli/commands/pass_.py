"""Run mlir-opt with FLAGS on each file, and check every function against what it became."""

import argparse

from foldproof.cli import arguments
from foldproof.cli.output import emit
from foldproof.validator.checks import plan_pass, run_plan, select
from foldproof.validator.loading.files import read_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options] -- FLAGS..."
    parser.add_argument("files", metavar="FILE", nargs="+", help="an .mlir file, or - for standard input")
    arguments.add_checking(parser)


def run(args: argparse.Namespace) -> int:
    options, opt = arguments.options_from(args), arguments.opt_from(args)
    entries = [entry for file in args.files for entry in plan_pass(read_text(file), args.flags, opt, options.keep)]
    return emit(run_plan(select(entries, args.function), options, arguments.schedule_from(args)), args)
