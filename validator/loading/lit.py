"""The mlir-opt flags in the RUN lines of a lit test. They are read as data, and no shell sees them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text

_DIRECTIVE = re.compile(r"^\s*//\s*(RUN|DEFINE|REDEFINE):(.*)", re.M)
_OPERATOR = re.compile(r"[|&;]+")
_UNSAFE = re.compile(r"load(-\w+-plugin)?|.*(-file|-dir|-to|reproducer.*)|snapshot-op-locations")
"""Flags that load code or write files."""


@dataclass(frozen=True)
class RunLine:
    line: int
    flags: tuple[str, ...]
    refusal: str = ""
    """Why it cannot be run."""


def run_lines(text: Text) -> list[RunLine]:
    """The distinct runs that apply a pass to the file itself."""
    found: dict[tuple[tuple[str, ...], str], RunLine] = {}
    folder = str(Path(text.file).parent)
    for line, command in _commands(text.text):
        try:
            stages = list(_stages(command))
        except ValueError as error:
            found[(), command] = RunLine(line, (), f"the RUN line cannot be read: {error}")
            continue
        for words in stages:
            flags = [flag for flag in opt_flags.parse(words) if flag.name != "o"]
            if all(flag.is_setting for flag in opt_flags.parse(opt_flags.for_transforming(words))):
                continue
            given = opt_flags.words_of(flags)
            expanded = tuple(re.sub(r"%[Sp]", lambda _: folder, word) for word in given)
            refusal = _refusal(flags)
            found.setdefault((expanded, refusal), RunLine(line, expanded, refusal))
    return list(found.values())


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """Each RUN command, with its continuation lines joined and lit's DEFINEs put in."""
    defined = {"%{fs-sep}": "/"}
    pending, line, counted, first = "", 1, 0, 1
    for directive in _DIRECTIVE.finditer(text):
        line += text.count("\n", counted, directive.start(1))
        counted = directive.start(1)
        first = first if pending else line
        pending += " " + directive[2].strip()
        if pending.endswith("\\"):
            pending = pending[:-1].rstrip()
            continue
        command, pending = pending.strip(), ""
        if directive[1] == "RUN":
            for name, value in [*reversed(defined.items()), *defined.items()]:
                command = command.replace(name, value)[:100_000]
            yield first, command
        else:
            name, _, value = command.partition("=")
            defined[name.strip() or "%{}"] = value.strip()


def _stages(command: str) -> Iterator[list[str]]:
    """The flags of each `…-opt %s`, with those of the `| …-opt` after it where one run can stand for both."""
    lexer = shlex.shlex(re.sub(r"(?<=\s)\d?>>?(&\d|\s*\S+)", "", command), posix=True, punctuation_chars="|&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    flags: list[str] | None = None
    for is_operator, group in groupby(lexer, lambda word: bool(_OPERATOR.fullmatch(word))):
        tool, *words = group
        is_opt = not is_operator and re.search(r"-opt(-\d+)?$", tool)
        given = [word for word in words if word not in ("%s", "<", "<%s", "-")]
        if is_opt and flags is not None and _can_join(flags, given):
            flags += [word for word in given if word not in flags or not opt_flags.Flag((word,)).is_setting]
        elif tool != "|":
            if flags is not None:
                yield flags
            flags = given if is_opt and ("%s" in words or "<%s" in words) else None
    if flags is not None:
        yield flags


def _can_join(first: list[str], second: list[str]) -> bool:
    passes = [[f for f in opt_flags.parse(opt_flags.for_transforming(w)) if not f.is_setting] for w in (first, second)]
    return not all(passes) or not any(flag.name == "pass-pipeline" for side in passes for flag in side)


def _refusal(flags: list[opt_flags.Flag]) -> str:
    for flag in opt_flags.parse(opt_flags.for_transforming(opt_flags.words_of(flags))):
        words = " ".join(flag.words)
        if (_UNSAFE.fullmatch(flag.name) and flag.name != "irdl-file") or "snapshot-op-locations" in words:
            return f"the RUN line has --{flag.name}, which may load code or write files"
        if word := next((word for word in flag.words if word.startswith("@")), None):
            return f"the RUN line takes flags from the file {word[1:]}"
        if substitution := re.search(r"%(?![Sp])[\w{}-]+", words):
            return f"the RUN line needs lit's substitution {substitution[0]}"
    return ""
