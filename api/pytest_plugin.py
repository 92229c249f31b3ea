"""Collects each rule of a .fold file as a test, which passes if the rule has the verdict that it expects."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from foldproof.rewrites.entries import Entry


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("foldproof_plugins", "Python files that give meaning to more ops", type="paths")
    parser.addini("foldproof_timeout", "seconds for each rule", default="10")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return RuleFile.from_parent(parent, path=file_path) if file_path.suffix == ".fold" else None


class RuleFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from foldproof.rewrites.entries import Planner
        from foldproof.validator.options import Options
        from foldproof.validator.plugins import load_plugins

        load_plugins(self.config.getini("foldproof_plugins"))
        for entry in Planner(Options(timeout=float(self.config.getini("foldproof_timeout")))).path(self.path):
            yield RuleItem.from_parent(self, name=entry.place.name or self.path.name, entry=entry)


class RuleItem(pytest.Item):
    def __init__(self, *, entry: "Entry", **options: Any) -> None:
        super().__init__(**options)
        self.entry = entry

    def runtest(self) -> None:
        from foldproof.rewrites.gate import run_gate
        from foldproof.validator.workers.jobs import Schedule

        report = run_gate([self.entry], Schedule(jobs=1))
        if report.interrupted:
            raise KeyboardInterrupt
        if not report.ok:
            pytest.fail(str(report), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.entry.place.line - 1, 0), f"rule {self.name}"
