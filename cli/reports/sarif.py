"""SARIF 2.1.0: a finding for each result that did not pass, and for each refutation in the baseline."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from foldproof import __version__
from foldproof.validator.report import Report, passes
from foldproof.validator.result import Result
from foldproof.validator.text import plain, result_lines

RULES = {
    "refuted": ("error", "The target does not refine the source"),
    "error": ("error", "The input is invalid, or mlir-opt failed on it"),
    "unexpected": ("error", "The verdict is not the one that the file expects"),
    "unknown": ("warning", "Neither a proof nor a counterexample was found"),
    "vacuous": ("warning", "The source has undefined behaviour on every input"),
    "unsupported": ("note", "An op, type or attribute has no semantics"),
    "bounded": ("note", "The proof holds only up to a bound"),
}


def render(report: Report) -> str:
    rules = [
        {"id": name, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for name, (level, text) in RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "foldproof", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": bool(report.results) and not report.interrupted}],
        "results": [_finding(result) for result in report.results if result.known or not passes(result)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _finding(result: Result) -> dict[str, Any]:
    rule = "unexpected" if result.met is False and result.verdict not in ("refuted", "error") else result.verdict
    location: dict[str, Any] = {"logicalLocations": [{"name": result.name, "kind": "function"}]}
    if result.file and not result.file.startswith("<"):
        region = {"startLine": max(result.line, 1)}
        if result.span and result.span.file == result.file:
            region = {"startLine": result.span.line, "startColumn": max(result.span.column, 1)}
        location["physicalLocation"] = {"artifactLocation": {"uri": _uri(result.file)}, "region": region}
    return {
        "ruleId": rule,
        "level": RULES[rule][0],
        "message": {"text": _literal(plain(result_lines(result, verbose=True)))},
        "locations": [location],
        **({"suppressions": [{"kind": "external", "justification": "in the baseline"}]} if result.known else {}),
    }


def _uri(file: str) -> str:
    path = Path(file)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(bytes(path))


def _literal(text: str) -> str:
    """In a SARIF message, `[text](target)` is a link and `{0}` is a placeholder."""
    return re.sub(r"\{\d+\}", lambda found: f"{{{found[0]}}}", text).replace("](", "\\](")
