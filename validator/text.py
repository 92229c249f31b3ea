"""A report as lines of text, in pieces that each name a style for the terminal to colour."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from foldproof.semantics.errors import Span
from foldproof.validator.report import NOTHING, passes
from foldproof.validator.result import Counterexample, Result
from foldproof.validator.traces import Row, clip, rows

if TYPE_CHECKING:
    from foldproof.validator.report import Report

Line = list[tuple[str, str]]
"""Pieces of text, each with a style: a verdict, `name`, `dim`, `value`, `mark`, or none."""

QUIET_ABOVE = 20
"""With more results than this, those that passed get no line of their own."""

_ALL_BUT_PRINTABLE_ASCII = re.compile(r"[^ -~]")


def printable(text: str) -> str:
    """Spell out control characters, so that the user's text cannot move the cursor or reorder a line."""
    return _ALL_BUT_PRINTABLE_ASCII.sub(
        lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text
    )


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(printable(text) for text, _ in line).rstrip() for line in lines)


def report_lines(report: Report, verbose: bool = False) -> Iterator[Line]:
    few = verbose or len(report.results) <= QUIET_ABOVE
    spaced = True
    previous: Result | None = None
    for result in report.results:
        if not few and (passes(result) or result.reason == "interrupted"):
            continue
        repeated = previous is not None and result.verdict == "error" and result.reason == previous.reason
        lines = [headline(result)] if repeated else list(result_lines(result, verbose))
        if len(lines) > 2 and not spaced:
            yield []
        yield from lines
        spaced = len(lines) > 2
        if spaced:
            yield []
        previous = result
    yield summary_line(report)


def result_lines(result: Result, verbose: bool = False) -> Iterator[Line]:
    yield headline(result)
    if result.span:
        yield from caret_lines(result.span)
    if passes(result) and not verbose and result.verdict != "proved":
        return
    for key, value in notes(result):
        yield [(f"  {key:7} ", "dim"), (value, "")]
    if result.counterexample and not result.through:
        yield from _counterexample_lines(result.counterexample, not result.met)


def headline(result: Result) -> Line:
    label = result.verdict if result.changed else "unchanged"
    line: Line = [(title(result), "name"), (": ", ""), (label, label)]
    if result.through:
        line.append((f" through its caller @{result.through}", ""))
    if result.met is False:
        line.append((f" (expected {result.expected})", "refuted"))
    elif result.known or (result.met and result.verdict != "proved"):
        line.append((" (in the baseline)" if result.known else " (as expected)", "dim"))
    if result.reason:
        line.append((f", {result.reason}", ""))
    if result.file and result.name and result.verdict != "error":
        line.append((f"  [{result.file}:{result.line}]", "dim"))
    return line


def title(result: Result) -> str:
    is_rule = result.file.endswith((".fold", ".py")) or (result.expected and not result.name.startswith("src"))
    return (result.name if is_rule else f"@{result.name}") if result.name else result.file or "input"


def notes(result: Result) -> Iterator[tuple[str, str]]:
    if result.flags and not passes(result):
        yield "flags", result.flags
    if result.bounds:
        yield "up to", ", ".join(f"{key} = {value}" for key, value in result.bounds.items())
    for assumption in result.assumptions:
        yield "assumes", assumption
    if result.blame:
        pattern = result.blame["pattern"]
        yield "blame", f"the pass {result.blame['pass']}" + (f", in {pattern}" if pattern else "")


def caret_lines(span: Span) -> Iterator[Line]:
    if span.text.strip():
        start = max(span.column - 80, 0)
        text = span.text[start : start + 160].replace("\t", " ")
        yield [("    " + text, "")]
        yield [(" " * (4 + len(printable(text[: span.column - 1 - start]))) + "^", "error")]


def summary_line(report: Report) -> Line:
    if not report.results:
        return [("interrupted" if report.interrupted else f"error: {NOTHING}", "error")]
    line: Line = []
    for key, count in report.summary.items():
        if count:
            line += [(", ", ""), (f"{count} {'errors' if key == 'error' and count > 1 else key}", key)]
    if known := sum(result.known for result in report.results):
        line.append((f"; {known} in the baseline", ""))
    if any(result.met is not None for result in report.results):
        missed = sum(not passes(result) for result in report.results)
        line.append((f"; {missed} not as expected", "refuted") if missed else ("; all as expected", "proved"))
    if report.interrupted:
        line.append(("; interrupted", "error"))
    return line[1:]


def givens(found: Counterexample) -> Iterator[tuple[str, str]]:
    """All that the run depends on."""
    yield from (("type", f"{name}: {type}") for name, type in found.types.items())
    yield from (("input", f"{name} = {clip(value, 400)}") for name, value in found.inputs.items())
    yield from (("given", f"{name} = {clip(value, 400)}") for name, value in found.environment.items())
    code = (step.span.text for step in (*found.source_trace, *found.target_trace) if step.span)
    if found.index_width != 64 or any("index" in text for text in (*found.types.values(), *found.switches, *code)):
        yield "index", f"{found.index_width} bits"


def _counterexample_lines(found: Counterexample, with_pair: bool) -> Iterator[Line]:
    for key, value in givens(found):
        yield [(f"  {key:7} ", "dim"), (value, "value")]
    sides = (("source", rows(found.source_trace), found.source), ("target", rows(found.target_trace), found.target))
    width = min(max((len(row.code) for _, table, _ in sides for row in table), default=0), 64)
    for label, table, _ in sides:
        if table:
            yield [(f"  {label}  ", "name"), (next((row.file for row in table if row.file), ""), "dim")]
            yield from (_row_line(row, width) for row in table)
    for label, _, outcome in sides:
        yield [(f"  {label} gives ", "dim"), (clip(", ".join(outcome), 400) or "no value", "value")]
    if with_pair and found.pair:
        yield [("  as a pair for `foldproof check`:", "dim")]
        yield from ([("    " + line, "")] for line in found.pair.splitlines())


def _row_line(row: Row, width: int) -> Line:
    line: Line = [("  > " if row.parts else "    ", "mark"), (f"{row.line or '':>4}  ", "dim")]
    line.append((clip(row.code, 100).ljust(width), "name" if row.parts else ""))
    if row.values:
        line += [("  -> ", "dim"), (row.values, "value")]
    if row.note:
        line.append((f"  ({row.note})", "dim"))
    if row.parts:
        line.append(("  <- first difference", "mark"))
    return line
