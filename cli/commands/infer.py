"""For each rule that is refuted, find the weakest precondition that makes it right, and the flags that it may keep.
The output is a .fold file of the repaired rules."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict

from foldproof.cli import arguments
from foldproof.cli.output import show
from foldproof.rewrites.infer.files import Inference, infer_all
from foldproof.semantics.errors import InputError
from foldproof.validator.loading.files import read_text
from foldproof.validator.report import EXIT_CODES, Report
from foldproof.validator.text import Line, caret_lines

TIMEOUT = 60.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="RULES.fold", nargs="+", help="or - for standard input")
    parser.add_argument(
        "--function", action="append", default=[], metavar="NAME", help="only this rule; may be repeated"
    )
    arguments.add_semantics(parser)
    arguments.add_workers(parser)
    parser.set_defaults(timeout=TIMEOUT)


def run(args: argparse.Namespace) -> int:
    texts = [read_text(file) for file in args.files]
    found, interrupted = infer_all(texts, args.function, arguments.options_from(args), arguments.schedule_from(args))
    if not found:
        raise InputError("there is no rule to repair")
    report = Report([each.result for each in found], interrupted)
    if args.json:
        document = report.to_json()
        for entry, each in zip(document["results"], found, strict=True):
            entry["precondition"] = next((repair.precondition for repair in each.repairs), None)
            entry["repairs"] = list(map(asdict, each.repairs))
        print(json.dumps(document))
    else:
        show(line for each in found for line in _lines(each))
    codes = {
        min((EXIT_CODES[item.verdict] for item in each.repairs), default=EXIT_CODES[each.result.verdict])
        for each in found
    }
    return report.exit_code if interrupted else min(codes - {0}, default=0)


def _lines(inference: Inference) -> Iterator[Line]:
    result = inference.result
    start: Line = [(f"// {result.name or result.file}: ", "dim")]
    if not inference.repairs:
        outcome = {"refuted": "and no repair was found", "proved": "so it needs no repair"}.get(result.verdict)
        yield [*start, (result.verdict, result.verdict), (f", {outcome or result.reason}", "")]
        yield from ([("//", "dim"), *line] for line in (caret_lines(result.span) if result.span else ()))
        yield []
    for repair in inference.repairs:
        yield [
            *start,
            ("refuted", "refuted"),
            (" as written, and ", ""),
            (repair.verdict, repair.verdict),
            (" as below", ""),
        ]
        yield [(f"// {repair.note}", "dim")]
        yield from ([(line, "name" if line.startswith("when") else "")] for line in repair.rule.splitlines())
        yield []
