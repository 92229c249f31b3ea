"""The results of a run, and what they add up to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from foldproof.validator.result import Result, Verdict

EXIT_CODES: dict[Verdict, int] = {
    "refuted": 1,
    "error": 2,
    "unknown": 3,
    "unsupported": 3,
    "bounded": 3,
    "vacuous": 3,
    "proved": 0,
}
"""From the worst verdict to the best."""

NOTHING = "there is nothing to check"


def worst(results: Iterable[Result]) -> Result:
    return min(results, key=lambda result: list(EXIT_CODES).index(result.verdict))


def passes(result: Result) -> bool:
    """Whether a result is as it should be: proved, or as its file expects, or listed in the baseline."""
    if result.met is not None:
        return result.met
    return result.verdict == "proved" or result.known


@dataclass
class Report:
    """Prints as the command line does."""

    results: list[Result]
    """In the order of the input."""
    interrupted: bool = False

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        """Whether there was something to check, and all of it passed."""
        return self.exit_code == 0

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        failing = [result for result in self.results if not passes(result)]
        if not failing:
            return 0 if self.results else 2
        # An entry that is proved where it should not be fails the gate as a refutation does.
        return min(EXIT_CODES[result.verdict] or 1 for result in failing)

    @property
    def summary(self) -> dict[str, int]:
        """How many results have each verdict. Unchanged functions are counted apart."""
        counts = Counter("unchanged" if not result.changed else result.verdict for result in self.results)
        return {key: counts[key] for key in ("proved", *EXIT_CODES, "unchanged")}

    def to_json(self) -> dict[str, Any]:
        document = {"results": [_as_json(result) for result in self.results], "summary": self.summary}
        return {**document, "interrupted": True} if self.interrupted else document

    def __str__(self) -> str:
        from foldproof.validator.text import plain, report_lines

        return plain(report_lines(self))

    __repr__ = __str__


_ALWAYS = (
    *("name", "file", "line", "verdict", "changed", "seconds"),
    *("method", "reason", "bounds", "assumptions", "counterexample"),
)
_INTERNAL = ("source_trace", "target_trace", "witness", "picks")


def _as_json(result: Result) -> dict[str, Any]:
    fields = vars(result)
    document = {key: fields[key] for key in _ALWAYS}
    document["seconds"] = round(result.seconds, 4)
    for key, value in fields.items():
        if key not in document and key != "span" and (value or (key == "met" and value is not None)):
            document[key] = value
    if result.span:
        document["place"] = {key: value for key, value in asdict(result.span).items() if key != "text"}
    if found := result.counterexample:
        required = ("inputs", "source", "target")
        shown = {key: value for key, value in vars(found).items() if value or key in required}
        document["counterexample"] = {key: value for key, value in shown.items() if key not in _INTERNAL}
    return document
