"""The ways in which reading or executing a program stops short."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A place in the user's text. Lines and columns count from 1."""

    file: str
    line: int
    column: int = 1
    text: str = ""
    """The line itself, for showing with a caret."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class InputError(Exception):
    """The input is invalid: the verdict `error`."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message = message
        self.span = span

    def __str__(self) -> str:
        return f"{self.span}: {self.message}" if self.span else self.message


class Unsupported(Exception):
    """The input is valid, but the named op, type or attribute has no meaning here."""


class OutOfBudget(Exception):
    """Time ran out, or a limit on work was reached: the verdict `unknown`."""


class WrongIndexWidth(Unsupported):
    """The program has no meaning at the index width under check, though it may have one at the other."""
