"""The user's flags as a sequence of passes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foldproof.validator.loading import flags as opt_flags

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[(){},]|[^(){},'"]+|['"]""")


@dataclass(frozen=True)
class Pass:
    name: str
    options: str
    anchors: tuple[str, ...] | None
    """The ops that it is nested under in a --pass-pipeline, and None for a flag of its own."""
    settings: tuple[str, ...]
    """The flags that are not passes."""
    so_far: tuple[str, ...]
    """The flags that run the pipeline up to and including this pass."""

    def alone(self, more_options: str = "") -> list[str]:
        """The flags that run only this pass. Of two values for one option, mlir-opt takes the last."""
        options = f"{self.options} {more_options}".strip()
        if self.anchors is None:
            return [*self.settings, f"--{self.name}={options}" if options else f"--{self.name}"]
        inner = f"{self.name}{{{options}}}" if options else self.name
        return [*self.settings, _pipeline("".join(f"{op}(" for op in self.anchors) + inner, len(self.anchors))]


def passes_of(words: Sequence[str]) -> list[Pass]:
    """A flag that is not known to be a setting counts as a pass. If it is none, it just changes nothing."""
    flags = opt_flags.parse(opt_flags.for_transforming(words))
    pipeline = next((flag for flag in flags if flag.name in ("pass-pipeline", "p")), None)
    if pipeline:
        return list(_nested(pipeline.value, tuple(opt_flags.words_of(flag for flag in flags if flag is not pipeline))))
    settings = tuple(opt_flags.words_of(flag for flag in flags if flag.is_setting))
    steps = [flag for flag in flags if not flag.is_setting]
    return [
        Pass(flag.name, flag.value, None, settings, (*settings, *opt_flags.words_of(steps[:count])))
        for count, flag in enumerate(steps, 1)
    ]


def _nested(text: str, settings: tuple[str, ...]) -> Iterator[Pass]:
    anchors: list[str] = []
    start = braces = 0
    for token in _TOKEN.finditer(text):
        braces += (token[0] == "{") - (token[0] == "}")
        if braces or token[0] not in ("(", ")", ","):
            continue
        element, start = text[start : token.start()].strip(), token.end()
        if token[0] == "(":
            anchors.append(element)
            continue
        if element:
            name, _, options = element.partition("{")
            so_far = (*settings, _pipeline(text[: token.start()], len(anchors)))
            yield Pass(name.strip(), options.removesuffix("}"), tuple(anchors), settings, so_far)
        if token[0] == ")" and anchors:
            anchors.pop()


def _pipeline(start: str, depth: int) -> str:
    return f"--pass-pipeline={start}{')' * depth}"
