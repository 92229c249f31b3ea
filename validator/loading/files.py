"""The user's text, and its chunks."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from foldproof.semantics.errors import InputError, Span
from foldproof.semantics.ir.limits import MAX_CHARACTERS
from foldproof.semantics.ir.reader import split_chunks
from foldproof.validator.loading.flags import MARKER


@dataclass(frozen=True)
class Text:
    """A file, or a chunk of one."""

    file: str
    text: str
    first_line: int = 1

    def chunks(self, marker: str | None = MARKER) -> list[Text]:
        if marker is None:
            return [self]
        text = self.text if marker == MARKER else self.text.replace(MARKER, "// ").replace(marker, MARKER)
        return [Text(self.file, text, line) for line, text in split_chunks(text)]

    def span(self, line: int, column: int = 1) -> Span:
        lines = self.text.split("\n")
        number = line - self.first_line
        return Span(self.file, line, column, lines[number] if 0 <= number < len(lines) else "")


def read_text(path: str | Path) -> Text:
    """A file, or standard input for `-`."""
    piped = path == "-"
    name = "<stdin>" if piped else str(path)
    try:
        with open(0 if piped else path, encoding="utf-8-sig", closefd=not piped) as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"cannot read {name}: it is not UTF-8 text ({error.reason})") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name} is larger than the limit of {MAX_CHARACTERS >> 20} MB")
    if "\0" in text:
        raise InputError(f"cannot read {name}: it is not UTF-8 text (it holds a NUL byte)")
    return Text(name, text)
