"""The modules before and after a run of mlir-opt."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics.errors import InputError
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt, OptFailed
from foldproof.validator.loading.units import Unit, load, read_unit, salvage, through_tool


def transform(chunks: Sequence[Text], flags: Sequence[str], opt: Opt) -> list[tuple[Unit, Unit]]:
    """The source and the target of each chunk. The sources are read while mlir-opt works."""
    passes = opt_flags.for_transforming(flags)
    with opt.start(chunks, passes) as call:
        sources = load(chunks, opt, flags, "input")
        outputs = call.outputs()
    targets, removed, line = [], [], 1
    for number, chunk in enumerate(chunks):
        rest, output, faults = salvage(chunk, outputs[number], opt, passes)
        removed.append(faults)
        if faults:
            [sources[number]] = load([rest], opt, flags, "input")
        targets.append(read_target(f"{chunk.file} (after)", output, line))
        line += targets[-1].text.text.count("\n") + 1
    # mlir-opt accepted these chunks, so what the reader stumbled on is syntax that it does not know.
    unread = [bool((unit.error or unit.faults) and after.module) for unit, after in zip(sources, targets, strict=True)]
    with through_tool(sources, unread, opt, flags) as completed:
        sources = completed()
    sources = [replace(unit, faults=unit.faults + faults) for unit, faults in zip(sources, removed, strict=True)]
    return list(zip(sources, targets, strict=True))


def read_target(name: str, output: str | OptFailed, first_line: int = 1) -> Unit:
    if isinstance(output, OptFailed):
        return Unit(Text(name, "", first_line), None, error=output)
    unit = read_unit(Text(name, output.strip() + "\n", first_line), "output")
    if unit.error:
        unit.error = InputError(f"cannot read the output of mlir-opt: {unit.error.message}", unit.error.span)
    return unit
