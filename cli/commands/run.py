"""Evaluate a function on concrete arguments. Prints what the program prints, and then each result on a line."""

import argparse
import json
import re
import sys
from functools import partial

from foldproof.cli import arguments
from foldproof.cli.output import show
from foldproof.semantics.errors import InputError, OutOfBudget, Unsupported
from foldproof.semantics.program import Function
from foldproof.validator.checks import find_function
from foldproof.validator.evaluate import Evaluation, evaluate
from foldproof.validator.loading.files import read_text
from foldproof.validator.options import Options
from foldproof.validator.text import printable
from foldproof.validator.workers.jobs import Job, Schedule, run_jobs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an .mlir file, or - for standard input")
    parser.add_argument("values", metavar="ARG", nargs="*", help="as in a counterexample: -1, 0.5, poison, [1, 2]")
    parser.add_argument("--function", metavar="NAME", help="default: the only function, or @main")
    arguments.add_semantics(parser)
    # argparse takes only plain negative numbers for values, and not -inf, -1e9 or -0x80.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.I)


def run(args: argparse.Namespace) -> int:
    options = arguments.options_from(args)
    function = find_function(read_text(args.file), args.function, arguments.opt_from(args))
    job = Job[Evaluation | Exception](partial(_evaluate, function, args.values, options), options.timeout, OutOfBudget)
    [outcome] = run_jobs([job], Schedule(jobs=1))
    if isinstance(outcome, InputError):
        raise outcome
    if isinstance(outcome, Exception):
        verdict = "unsupported" if isinstance(outcome, Unsupported) else "unknown"
        if args.json:
            print(json.dumps({"verdict": verdict, "reason": str(outcome)}))
        show([[(verdict, verdict), (f": {outcome}", "")]], sys.stderr)
        return 3
    if args.json:
        print(json.dumps(vars(outcome)))
    else:
        _print(outcome)
    return 0 if outcome.ub is None and outcome.abort is None else 1


def _evaluate(function: Function, values: list[str], options: Options) -> Evaluation | Exception:
    try:
        return evaluate(function, values, options)
    except (InputError, Unsupported, OutOfBudget) as error:
        return error


def _print(outcome: Evaluation) -> None:
    output = (
        re.sub(r"[^\n\t]+", lambda text: printable(text[0]), outcome.output) if sys.stdout.isatty() else outcome.output
    )
    if outcome.ub is not None:
        ending = [f"undefined behaviour: {outcome.ub}"]
    elif outcome.abort is not None:
        ending = [f"abort: {outcome.abort}"]
    else:
        ending = [*outcome.values, *(f"{name} = {value}" for name, value in (outcome.memory or {}).items())]
    print(output, end="\n" if ending and output and not output.endswith("\n") else "")
    for line in ending:
        print(printable(line))
