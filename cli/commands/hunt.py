"""Look for miscompiles: run mlir-opt with FLAGS on generated programs, or on mutants of the functions in PATH.
Each finding is reduced, grouped by its cause, and written up. The same command again carries on where it stopped."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from foldproof.cli import arguments
from foldproof.cli.output import show
from foldproof.semantics.errors import InputError
from foldproof.validator.hunt.campaign import Hunt, seeds_in
from foldproof.validator.hunt.rounds import Tools
from foldproof.validator.hunt.state import UNREDUCED, Finding, State
from foldproof.validator.report import Report
from foldproof.validator.text import Line

_JUDGED = ("proved", "refuted", "unchanged", "bounded", "vacuous", "unknown")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [PATH...] [options] -- FLAGS..."
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", type=Path, help="an .mlir file or a folder, to mutate")
    add("--out", type=Path, default=Path("foldproof-hunt"), metavar="DIR", help="default: %(default)s")
    add("--budget", type=arguments.seconds, default=600, metavar="SECONDS", help="for this run (default: 600)")
    add("--programs", type=arguments.count, metavar="N", help="stop after N programs, earlier runs included")
    add("--seed", type=int, default=0, help="default: 0")
    add("--ops", action="append", default=[], metavar="GLOB", help="generate only these, as in 'arith.*'; may repeat")
    add("--confirm", action="store_true", help="run each finding under mlir-runner, before and after the pass")
    arguments.add_semantics(parser)
    arguments.add_workers(parser)
    parser.set_defaults(timeout=0.25, opt_timeout=10)


def run(args: argparse.Namespace) -> int:
    if not args.flags:
        raise InputError("name the passes after `--`, as in: foldproof hunt -- --canonicalize")
    tools = Tools(arguments.opt_from(args), arguments.options_from(args), args.confirm)
    schedule = arguments.schedule_from(args)
    seeds = seeds_in(args.paths, args.flags, tools.opt)
    hunt = Hunt(tools, args.flags, args.out, replace(schedule, progress=None), args.seed, args.ops, seeds)
    state, interrupted = hunt.state, False
    before = state.seconds
    try:
        for finding in hunt.run(args.budget, args.programs):
            if finding and not args.json:
                show([[(f"found after {state.seconds:.0f} s: ", "dim"), (finding.cause, "")]], sys.stderr)
            if schedule.progress:
                schedule.progress(min(int(state.seconds - before), int(args.budget)), int(args.budget) + 1)
    except KeyboardInterrupt:
        interrupted = True
    if schedule.progress:
        schedule.progress(int(args.budget) + 1, int(args.budget) + 1)
    if args.json:
        print(json.dumps(_document(state, args.out, interrupted)))
    else:
        show(_lines(state, args.out))
    verdicts = {finding.writeup.result["verdict"] for finding in state.findings}
    waiting = state.pending or state.counts[UNREDUCED]
    if not interrupted and not verdicts and not waiting and not any(state.counts[status] for status in _JUDGED):
        show(
            [[("error", "error"), (f": no program could be checked: {state.remark or 'out of time'}", "")]], sys.stderr
        )
        return 2
    return 130 if interrupted else 1 if "refuted" in verdicts else 2 if verdicts else 3 if waiting else 0


def _document(state: State, folder: Path, interrupted: bool) -> dict[str, object]:
    def result(finding: Finding) -> dict[str, object]:
        place = folder / finding.folder
        extra = {"cause": finding.cause, "hits": finding.hits, "folder": str(place), **finding.writeup.summary()}
        return {**finding.writeup.result, "file": str(place / "reduced.mlir"), "finding": extra}

    verdicts = Counter(finding.writeup.result["verdict"] for finding in state.findings)
    return {
        "results": [result(finding) for finding in state.findings],
        "summary": Report([]).summary | verdicts,
        "hunt": {"programs": +state.counts, "seconds": round(state.seconds, 1), "pending": len(state.pending)},
        **({"interrupted": True} if interrupted else {}),
    }


def _lines(state: State, folder: Path) -> list[Line]:
    lines: list[Line] = []
    for heading, style in (("miscompiles", "refuted"), ("crashes", "error")):
        findings = [finding for finding in state.findings if finding.folder.startswith(heading)]
        lines.append([(f"{heading}: {len(findings)}", style if findings else "")])
        for finding in findings:
            facts = f"{finding.writeup.ops} ops, {finding.hits} hits" + ", confirmed" * bool(finding.writeup.confirmed)
            lines += [
                [(f"  {finding.cause}", "name"), (f" ({facts})", "")],
                [(f"    {folder / finding.folder}", "dim")],
            ]
    counts = ", ".join(f"{count} {status}" for status, count in (+state.counts).most_common())
    lines.append([(f"in {state.seconds:.0f} s: {counts or 'no programs'}", "")])
    if state.counts[UNREDUCED]:
        lines.append([(f"the faulty programs that could not be reduced are in {folder / UNREDUCED}", "")])
    if state.pending:
        lines.append([(f"{len(state.pending)} faulty programs wait to be reduced: run the same command again", "")])
    return lines
