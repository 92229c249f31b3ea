"""The options that several subcommands share."""

import argparse
import os
from pathlib import Path

from foldproof.cli.output import progress_bar
from foldproof.semantics.errors import InputError
from foldproof.validator.baseline import Baseline
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.workers.jobs import Schedule

LARGEST = 1_000_000_000


def seconds(text: str) -> float:
    if not 0 < float(text) <= LARGEST:
        raise argparse.ArgumentTypeError(f"must be above 0, and at most {LARGEST}")
    return float(text)


def count(text: str) -> int:
    if not 1 <= int(text) <= LARGEST:
        raise argparse.ArgumentTypeError(f"must be from 1 to {LARGEST}")
    return int(text)


def add_plugins(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plugin", action="append", default=[], metavar="FILE.py", help="load semantics for more ops")


def add_semantics(parser: argparse.ArgumentParser) -> None:
    """What `options_from` and `opt_from` read, and --json."""
    parser.add_argument("--json", action="store_true", help="print one JSON document, and nothing else")
    add_plugins(parser)
    add = parser.add_argument_group("what programs mean").add_argument
    add("--index-width", type=int, choices=(32, 64), help="the width of index (default: both)")
    add("--no-poison-inputs", action="store_true", help="arguments are never poison")
    add("--no-aliased-inputs", action="store_true", help="memref arguments never overlap")
    add("--invalid-shapes", choices=("ub", "poison"), default="ub", help="what a shape mismatch is (default: ub)")
    add("--asserts", choices=("any-order", "ordered"), default="any-order", help="whether asserts may be reordered")
    add = parser.add_argument_group("tools").add_argument
    add("--opt", metavar="TOOL", help="default: $MLIR_OPT, mlir-opt, or the highest mlir-opt-N")
    add("--opt-timeout", type=seconds, default=Opt.timeout, metavar="SECONDS", help="for each call (%(default)g)")
    add("--timeout", type=seconds, default=Options.timeout, metavar="SECONDS", help="for each function (%(default)g)")
    add("--cross-check", action="store_true", help="confirm each proof with a second solver")
    add("--keep", type=Path, metavar="DIR", help="save the target IR, and each query as SMT-LIB")


def add_workers(parser: argparse.ArgumentParser) -> None:
    """What `schedule_from` reads."""
    add = parser.add_argument_group("workers").add_argument
    add("--jobs", "-j", type=count, metavar="N", help="default: all cores")
    add("--memory", type=count, default=Schedule.memory >> 20, metavar="MB", help="for each function (%(default)d)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--no-cache", action="store_true", help="neither read nor write the cache")


def add_reports(parser: argparse.ArgumentParser) -> None:
    """What `output.emit` reads, and --function."""
    add = parser.add_argument_group("reports").add_argument
    add("--function", action="append", default=[], metavar="NAME", help="check only this; may be repeated")
    add("--fail-on", choices=("refuted",), help="exit with 0 in place of 3")
    add("--verbose", "-v", action="store_true", help="list every result")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    add("--sarif", type=Path, metavar="FILE", help="write SARIF 2.1.0")
    add("--html", type=Path, metavar="FILE", help="write a self-contained page")


def add_checking(parser: argparse.ArgumentParser) -> None:
    add_semantics(parser)
    add_workers(parser)
    add_reports(parser)


def add_baseline(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("known refutations").add_argument
    add("--baseline", type=Path, metavar="FILE", help="refutations listed in FILE do not fail the run")
    add("--update-baseline", action="store_true", help="first write this run's refutations to FILE")


def baseline_from(args: argparse.Namespace) -> Baseline | None:
    if args.update_baseline and not args.baseline:
        raise InputError("--update-baseline needs --baseline FILE")
    return Baseline(args.baseline, args.update_baseline) if args.baseline else None


def options_from(args: argparse.Namespace) -> Options:
    if args.keep:
        try:
            args.keep.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {args.keep} for --keep: {error.strerror}") from None
    return Options(
        poison_inputs=not args.no_poison_inputs,
        aliased_inputs=not args.no_aliased_inputs,
        invalid_shapes=args.invalid_shapes,
        asserts=args.asserts,
        index_width=args.index_width,
        timeout=args.timeout,
        cross_check=args.cross_check,
        keep=args.keep,
    )


def opt_from(args: argparse.Namespace) -> Opt:
    return Opt(args.opt, args.opt_timeout)


def schedule_from(args: argparse.Namespace) -> Schedule:
    progress = progress_bar() if os.isatty(2) and not args.json else None
    return Schedule(args.jobs, args.memory << 20, args.scheduler, not args.no_cache, progress)
