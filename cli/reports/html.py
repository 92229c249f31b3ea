"""One self-contained page, with no script: a chart of the verdicts, counterexamples side by side, and all results."""

from importlib.resources import files

import jinja2

from foldproof.validator import text
from foldproof.validator.report import EXIT_CODES, Report, passes
from foldproof.validator.traces import rows


def render(report: Report) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    findings = [
        result
        for result in report.results
        if not result.through and (result.counterexample or result.verdict == "error" or result.met is False)
    ]
    findings.sort(key=lambda result: (passes(result), EXIT_CODES[result.verdict]))
    return template.render(
        report=report,
        summary=text.plain([text.summary_line(report)]),
        counts={key: count for key, count in report.summary.items() if count},
        findings=findings,
        anchors={id(result): f"finding-{number}" for number, result in enumerate(findings, 1)},
        id=id,
        rows=rows,
        text=text,
    )
