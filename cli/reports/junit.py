"""JUnit XML: a suite for each file, and a case for each function or rule."""

from collections import defaultdict
from xml.etree import ElementTree

from foldproof.validator.report import NOTHING, Report, passes
from foldproof.validator.result import Result
from foldproof.validator.text import plain, printable, result_lines

_COUNTED = {"failure": "failures", "error": "errors", "skipped": "skipped"}


def render(report: Report) -> str:
    results = report.results or [Result("", "error", NOTHING)]
    files = defaultdict(list)
    for result in results:
        files[printable(result.file)].append(result)
    root = ElementTree.Element("testsuites", _totals(results), name="foldproof")
    for file, members in files.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(members), name=file)
        for result in members:
            place = {"classname": file, "name": printable(result.name) or file, "file": file, "line": str(result.line)}
            case = ElementTree.SubElement(suite, "testcase", place, time=f"{result.seconds:.3f}")
            if tag := _tag(result):
                message = printable(f"{result.verdict}: {result.reason}")
                detail = ElementTree.SubElement(case, tag, type=result.verdict, message=message)
                detail.text = plain(result_lines(result))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _tag(result: Result) -> str | None:
    if passes(result):
        return "skipped" if result.known else None
    if result.verdict == "error":
        return "error"
    return "failure" if result.verdict == "refuted" or result.met is False else "skipped"


def _totals(results: list[Result]) -> dict[str, str]:
    tags = [_tag(result) for result in results]
    counts = {plural: str(tags.count(tag)) for tag, plural in _COUNTED.items()}
    return {"tests": str(len(results)), **counts, "time": f"{sum(result.seconds for result in results):.3f}"}
