"""Reading chunks into modules, with mlir-opt for the syntax that only it knows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.reader import NeedsTool, Purpose, read
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt, OptCall, OptFailed, OptHung
from foldproof.validator.loading.outline import Extent, outline, without

MAX_RETRIES = 32
"""How many functions of one chunk are taken out, one by one, when mlir-opt fails on them."""


@dataclass(frozen=True)
class Fault:
    """A function that could not be read or transformed. The name is empty where no function is to blame."""

    name: str
    line: int
    error: InputError


@dataclass
class Unit:
    """What came of one chunk."""

    text: Text
    module: Op | None
    faults: list[Fault] = field(default_factory=list)
    error: InputError | None = None
    """Why there is no module."""


def load(chunks: Sequence[Text], opt: Opt, flags: Sequence[str] = (), purpose: Purpose = "unknown") -> list[Unit]:
    with loading(chunks, opt, flags, purpose) as units:
        return units()


@contextmanager
def loading(
    chunks: Sequence[Text], opt: Opt, flags: Sequence[str] = (), purpose: Purpose = "unknown"
) -> Iterator[Callable[[], list[Unit]]]:
    """As `load`, but mlir-opt works in the background until the units are asked for."""
    units = [read_unit(chunk, purpose) for chunk in chunks]
    with through_tool(units, [isinstance(unit.error, NeedsTool) for unit in units], opt, flags) as completed:
        yield completed


def read_unit(chunk: Text, purpose: Purpose) -> Unit:
    """With foldproof's own reader alone."""
    try:
        parsed = read(chunk.text, chunk.file, chunk.first_line, purpose=purpose)
    except InputError as error:
        return Unit(chunk, None, error=error)
    headers = [extent.lines.start for extent in outline(chunk)] if parsed.broken else []
    faults = [Fault(each.name, _header(each.error, headers) or chunk.first_line, each.error) for each in parsed.broken]
    return Unit(chunk, parsed.module, faults)


@contextmanager
def through_tool(
    units: Sequence[Unit], wanted: Sequence[bool], opt: Opt, flags: Sequence[str]
) -> Iterator[Callable[[], list[Unit]]]:
    """Read the wanted units again, from one generic print by mlir-opt."""
    if not any(wanted):
        yield lambda: list(units)
        return
    from foldproof.validator.loading.names import restore, without_locations

    reading = opt_flags.for_reading(flags)
    if not opt_flags.find(reading, "allow-unregistered-dialect"):
        reading.append("--allow-unregistered-dialect")
    reading.append("--mlir-print-debuginfo")
    chunks = {number: without_locations(unit.text) for number, unit in enumerate(units) if wanted[number]}

    def reread(number: int, first: str | OptFailed) -> Unit:
        text = units[number].text
        _, output, faults = salvage(chunks[number], first, opt, reading)
        if isinstance(output, OptFailed):
            return Unit(text, None, error=output)
        printed = read_unit(Text(f"{text.file} (as mlir-opt prints it)", output), "output")
        if printed.module:
            restore(printed.module, text)
        return Unit(text, printed.module, faults + printed.faults, printed.error)

    def completed(call: OptCall) -> list[Unit]:
        outputs = dict(zip(chunks, call.outputs(), strict=True))
        return [reread(number, outputs[number]) if wanted[number] else unit for number, unit in enumerate(units)]

    with ExitStack() as stack:
        try:
            call = stack.enter_context(opt.start(list(chunks.values()), reading))
        except InputError as error:
            failed = [_without_tool(unit, error) if wanted[number] else unit for number, unit in enumerate(units)]
            yield lambda: failed
        else:
            yield lambda: completed(call)


def salvage(
    chunk: Text, output: str | OptFailed, opt: Opt, flags: Sequence[str]
) -> tuple[Text, str | OptFailed, list[Fault]]:
    """Take out the functions that mlir-opt fails on. Returns the text that is left, its output, and those functions."""
    if isinstance(output, str):
        return chunk, output, []
    first, rest = output, chunk
    faults: list[Fault] = []
    extents = outline(chunk)
    while isinstance(output, OptFailed):
        culprit = _culprit(rest, extents, output, opt, flags)
        if culprit is None or len(extents) < 2 or len(faults) == MAX_RETRIES:
            return chunk, first, []
        extents.remove(culprit)
        faults.append(Fault(culprit.name, culprit.lines.start, output))
        rest = without(rest, [culprit])
        output = opt.run([rest], flags)[0]
    return rest, output, faults


def _culprit(chunk: Text, extents: list[Extent], failure: OptFailed, opt: Opt, flags: Sequence[str]) -> Extent | None:
    """The function that a failure names or, if it gives no place, the first that it takes to bring it about."""
    if failure.span or isinstance(failure, OptHung):
        return next((extent for extent in extents if failure.span and failure.span.line in extent.lines), None)

    def fails_with_first(count: int) -> bool:
        outcome = opt.run([without(chunk, extents[count:])], flags)[0]
        return isinstance(outcome, type(failure)) and not outcome.span

    count = bisect_left(range(len(extents)), True, key=fails_with_first) if len(extents) > 1 else 0
    return extents[count - 1] if count else None


def _without_tool(unit: Unit, missing: InputError) -> Unit:
    cause = unit.error or unit.faults[0].error
    return Unit(unit.text, None, error=InputError(f"{cause.message}; {missing.message}", cause.span))


def _header(error: InputError, headers: Sequence[int]) -> int | None:
    """The line at which the function with this error starts."""
    above = bisect_right(headers, error.span.line) if error.span else 0
    return headers[above - 1] if above else None
