"""The entries of an .mlir file: pairs of functions and PDL patterns, with the comments that say what they expect."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from foldproof.rewrites.entries import Entry, Planner, failure
from foldproof.rewrites.expectation import Expectation
from foldproof.semantics.errors import InputError, Span
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.program import symbol_name
from foldproof.validator.checks import pair_job
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.units import Unit, load
from foldproof.validator.options import Options
from foldproof.validator.pairing import plan
from foldproof.validator.result import Result

_COMMENT = re.compile(r"//\s*(expect|flags)\s*:(.*)")
_FLAGS: dict[str, dict[str, Any]] = {
    "--index-width 32": {"index_width": 32},
    "--index-width 64": {"index_width": 64},
    "--no-poison-inputs": {"poison_inputs": False},
    "--no-aliased-inputs": {"aliased_inputs": False},
    "--invalid-shapes ub": {"invalid_shapes": "ub"},
    "--invalid-shapes poison": {"invalid_shapes": "poison"},
    "--asserts any-order": {"asserts": "any-order"},
    "--asserts ordered": {"asserts": "ordered"},
}


def mlir_entries(text: Text, planner: Planner) -> list[Entry]:
    return [entry for unit in load(text.chunks(), planner.opt) for entry in _entries(unit, planner)]


def _entries(unit: Unit, planner: Planner) -> Iterator[Entry]:
    patterns = [op for op in unit.module.walk() if op.name == "pdl.pattern"] if unit.module else []
    items = sorted([*plan.within(unit), *patterns], key=lambda item: _line(item, unit))
    for item, comments in zip(items, _comments(unit, items), strict=True):
        span = unit.text.span(_line(item, unit))
        name = (symbol_name(item) or f"pattern_{span.line}") if isinstance(item, Op) else item.name
        try:
            expect, options = _read(comments, planner.options)
        except InputError as error:
            yield Entry(item if isinstance(item, Result) and item.verdict == "error" else failure(name, span, error))
            continue
        if isinstance(item, Op):
            from foldproof.rewrites.pdl import read_pattern

            entry = replace(planner, options=options, audit=False).rules(name, span, partial(read_pattern, item, name))
            yield replace(entry, expect=expect)
        else:
            assert isinstance(item, plan.Pair | Result)
            yield Entry(pair_job(item, options) if isinstance(item, plan.Pair) else item, expect)


def _line(item: plan.Entry | Op, unit: Unit) -> int:
    if isinstance(item, Op):
        return item.span.line if item.span else unit.text.first_line
    return item.line


def _comments(unit: Unit, items: Sequence[plan.Entry | Op]) -> list[list[Span]]:
    """A comment belongs to the entry of the next function or pattern in its chunk, or of the last if none follows."""
    starts = [(_line(item, unit), owner) for owner, item in enumerate(items)]
    targets = ((item.target.op.span, owner) for owner, item in enumerate(items) if isinstance(item, plan.Pair))
    starts = sorted([*starts, *((span.line, owner) for span, owner in targets if span)])
    owned: list[list[Span]] = [[] for _ in items]
    for number, line in enumerate(unit.text.text.split("\n") if items else (), unit.text.first_line):
        if found := _COMMENT.search(line):
            _, owner = starts[min(bisect_left(starts, (number, 0)), len(starts) - 1)]
            owned[owner].append(Span(unit.text.file, number, found.start() + 1, line))
    return owned


def _read(comments: Sequence[Span], options: Options) -> tuple[Expectation, Options]:
    expectations = []
    for comment in comments:
        [(word, rest)] = _COMMENT.findall(comment.text)
        if word == "expect":
            expectations.append(Expectation.read(rest.partition("//")[0], comment))
            if len(expectations) > 1:
                raise InputError("an entry has one `expect:` comment", comment)
            continue
        for flag in re.split(r" (?=--)", " ".join(rest.replace("=", " ").split())):
            if flag not in _FLAGS:
                raise InputError(f"'{flag}' is not one of {', '.join(_FLAGS)}", comment)
            options = replace(options, **_FLAGS[flag])
    return expectations[0] if expectations else Expectation(), options
