"""What foldproof needs to know about the flags that a user gives mlir-opt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

MARKER = "// -----"

_OUTPUT = re.compile(
    r"o|emit-bytecode.*|elide-resource-data-from-bytecode|output-split-marker|verify-diagnostics|verify-each"
    r"|split-input-file|mlir-(print|elide|pretty|use-nameloc).*"
)
_READING = re.compile(r"allow-unregistered-dialect|load-dialect-plugin|irdl-file|no-implicit-module")
_SETTING = re.compile(rf"{_READING.pattern}|load.*|mlir-.*|.*-file|log-.*|dump-pass-pipeline|verify-roundtrip|debug.*")


@dataclass(frozen=True)
class Flag:
    words: tuple[str, ...]
    """The flag, and its value if that was given as a word of its own."""

    @property
    def name(self) -> str:
        return self.words[0].lstrip("-").partition("=")[0]

    @property
    def is_setting(self) -> bool:
        """Whether it is known not to name a pass."""
        return bool(_SETTING.fullmatch(self.name))

    @property
    def value(self) -> str:
        return self.words[0].partition("=")[2] or " ".join(self.words[1:])


def parse(words: Iterable[str]) -> list[Flag]:
    flags: list[Flag] = []
    for word in words:
        if flags and (word == "-" or not word.startswith("-")):
            flags[-1] = Flag((*flags[-1].words, word))
        else:
            flags.append(Flag((word,)))
    return flags


def words_of(flags: Iterable[Flag]) -> list[str]:
    return [word for flag in flags for word in flag.words]


def for_transforming(words: Iterable[str]) -> list[str]:
    """Without the flags that split the input, or that could leave the output unreadable, unverified or elsewhere."""
    return words_of(flag for flag in parse(words) if not _OUTPUT.fullmatch(flag.name))


def for_reading(words: Iterable[str]) -> list[str]:
    """Only the flags that mlir-opt needs in order to parse the input."""
    return words_of(flag for flag in parse(words) if _READING.fullmatch(flag.name))


def find(words: Iterable[str], name: str) -> Flag | None:
    return next((flag for flag in parse(words) if flag.name == name), None)


def split_marker(words: Iterable[str]) -> str | None:
    flag = find(words, "split-input-file")
    if flag is None or flag.value in ("0", "false"):
        return None
    return MARKER if flag.value in ("", "1", "true") else flag.value
