"""Check that each function of TARGET refines the one of the same name in SOURCE.
Given one file, check @tgt against @src, and @tgt_NAME against @src_NAME."""

import argparse

from foldproof.cli import arguments
from foldproof.cli.output import emit
from foldproof.semantics.errors import InputError
from foldproof.validator.checks import plan_files, run_plan, select
from foldproof.validator.loading.files import read_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="an .mlir file, or - for standard input")
    parser.add_argument("target", metavar="TARGET", nargs="?")
    arguments.add_checking(parser)
    arguments.add_baseline(parser)


def run(args: argparse.Namespace) -> int:
    if args.source == args.target == "-":
        raise InputError("only one of the files can be standard input")
    options, baseline = arguments.options_from(args), arguments.baseline_from(args)
    source, target = read_text(args.source), None if args.target is None else read_text(args.target)
    entries = select(plan_files(source, target, arguments.opt_from(args)), args.function)
    return emit(run_plan(entries, options, arguments.schedule_from(args)), args, baseline)
