"""The steps of a replay as rows that a person can read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from foldproof.validator.result import Step

MAX_ROWS = 24

_GENERIC = re.compile(r'(?P<results>[^"]*)"(?P<op>[\w.]+)"\((?P<operands>[^()]*)\)(?P<rest>.*)')
_DEFAULT = re.compile(r"\w+ = #[\w.]+<none>(, )?|operandSegmentSizes = array<[^>]*>(, )?")
_ENUM = re.compile(r"\w+ = #\w+(?:\.(\w+<[\w, ]*>)|<\w+ (\w+)>)")
_PREDICATES = dict.fromkeys(("arith.cmpi", "llvm.icmp"), "eq ne slt sle sgt sge ult ule ugt uge") | dict.fromkeys(
    ("arith.cmpf", "llvm.fcmp"), "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
)


@dataclass(frozen=True)
class Row:
    code: str
    values: str = ""
    note: str = ""
    file: str = ""
    line: int = 0
    parts: bool = False


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def rows(trace: Sequence[Step]) -> list[Row]:
    """A long trace keeps its start, its end, and what leads up to the place where the programs part."""
    kept = set(range(len(trace)))
    if len(trace) > MAX_ROWS:
        focus = next((number for number, step in enumerate(trace) if step.parts), len(trace) - 4)
        kept &= {*range(4), *range(focus - 12, focus + 3), *range(len(trace) - 4, len(trace))}
    table, last = [], -1
    for number in sorted(kept):
        if number > last + 2:
            table.append(Row(f"... {number - last - 1} steps ..."))
        elif number == last + 2:
            table.append(_row(trace[number - 1]))
        table.append(_row(trace[number]))
        last = number
    return table


def _row(step: Step) -> Row:
    text = step.span.text[:2000].strip() if step.span else ""
    code = _tidy(text) if text else f"{', '.join(step.values)} = {step.op}".removeprefix(" = ")
    trip = f"iteration {', '.join(map(str, step.iteration))}" if step.iteration else ""
    note = "; ".join(filter(None, (trip, step.note)))
    file, line = (step.span.file, step.span.line) if step.span else ("", 0)
    return Row(code, clip(", ".join(step.values.values()), 120), note, file, line, step.parts)


def _tidy(line: str) -> str:
    """Drop a trailing comment or location, and shorten the generic form to what a reader needs."""
    line = re.sub(r'\s+(loc\(.*|//[^"]*)$', "", line).replace("\t", " ")
    generic = _GENERIC.fullmatch(line)
    if not generic:
        return line.removesuffix(" {")
    attributes, typed, types = generic["rest"].rpartition(" : (")
    if not typed:
        attributes, types = generic["rest"].removesuffix("({"), ""
    attributes = _DEFAULT.sub("", attributes).replace(", }>", "}>").replace("<{}>", "").strip()
    attributes = re.sub(r"<\{(.*)\}>", r"{\1}", attributes)
    attributes = _ENUM.sub(lambda found: found[1] or found[2], attributes)
    if predicate := re.search(r"predicate = (\d+) : i64", attributes):
        names = dict(enumerate(_PREDICATES.get(generic["op"], "").split()))
        attributes = attributes.replace(predicate[0], names.get(int(predicate[1]), predicate[0]))
    result_types = types.rpartition(" -> ")[2]
    if constant := re.fullmatch(r"\{value = (.*)\}", attributes):
        attributes, result_types = constant[1], ""
    ending = f": {result_types}" if result_types not in ("", "()") else ""
    return " ".join(filter(None, (generic["results"] + generic["op"], generic["operands"], attributes, ending)))
