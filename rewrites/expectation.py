"""What an entry of the gate says that its verdict will be."""

import re
from dataclasses import dataclass, replace
from typing import get_args

from foldproof.semantics.errors import InputError, Span
from foldproof.validator.result import Kind, Result, Verdict


@dataclass(frozen=True)
class Expectation:
    verdict: str = "proved"
    pins: tuple[tuple[str, str], ...] = ()
    """Fields of the counterexample, each with the value that it must have."""

    @classmethod
    def read(cls, text: str, span: Span | None = None) -> "Expectation":
        """From text such as `refuted kind=value index_width=32 %x=poison`."""
        verdict, *words = re.sub(r"\s*=\s*", "=", text).replace(",", " ").split() or [""]
        if verdict not in get_args(Verdict):
            raise InputError(f"expected a verdict ({', '.join(get_args(Verdict))}), found '{verdict}'", span)
        if words and verdict != "refuted":
            raise InputError("only `refuted` has a counterexample whose fields can be pinned", span)
        choices = {"kind": get_args(Kind), "index_width": ("32", "64")}
        pins = tuple((word.partition("=")[0], word.partition("=")[2]) for word in words)
        for name, value in pins:
            if not value or (name not in (*choices, "type") and name[:1] not in ("%", "C")):
                raise InputError(
                    f"cannot pin '{name}': write kind=, index_width=, type=, or an input as %x= or C1=", span
                )
            if value not in choices.get(name, (value,)):
                raise InputError(f"{name} is one of {', '.join(choices[name])}, not '{value}'", span)
        return cls(verdict, pins)

    def judge(self, result: Result) -> Result:
        """The result, marked with whether it meets this expectation."""
        missed = []
        if (example := result.counterexample) and result.verdict == self.verdict:
            fields = {"kind": example.kind, "index_width": str(example.index_width), **example.inputs}
            fields["type"] = next(iter(example.types.values()), "none")
            missed = [
                f"expected {name}={value}, found {fields.get(name, 'no such input')}"
                for name, value in self.pins
                if fields.get(name) != value
            ]
        met = result.verdict == self.verdict and not missed
        return replace(result, expected=self.verdict, met=met, reason="; ".join(filter(None, [result.reason, *missed])))
