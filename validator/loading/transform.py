"""The modules before and after a run of mlir-opt."""

from collections.abc import Sequence
from dataclasses import replace

from foldproof.semantics.errors import InputError
from foldproof.validator.loading import flags as opt_flags
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt, OptFailed
from foldproof.validator.loading.units import Unit, read_unit, salvage, through_tool


def transform(chunks: Sequence[Text], flags: Sequence[str], opt: Opt) -> list[tuple[Unit, Unit]]:
    """The source and the target of each chunk. The sources are read while mlir-opt works."""
    passes = opt_flags.for_transforming(flags)
    with opt.start(chunks, passes) as call:
        sources = [read_unit(chunk) for chunk in chunks]
        outputs = call.outputs()
    targets, removed, line = [], [], 1
    for number, chunk in enumerate(chunks):
        rest, output, faults = salvage(chunk, outputs[number], opt, passes)
        removed.append(faults)
        if faults:
            sources[number] = read_unit(rest)
        if isinstance(output, OptFailed):
            targets.append(Unit(Text(_after(chunk), "", line), None, error=output))
        else:
            targets.append(_read_output(Text(_after(chunk), output.rstrip() + "\n", line)))
        line += targets[-1].text.text.count("\n") + 1
    # mlir-opt accepted these chunks, so what the reader stumbled on is syntax that it does not know.
    unread = [n for n, unit in enumerate(sources) if (unit.error or unit.faults) and targets[n].module]
    for number, unit in zip(unread, through_tool([sources[n] for n in unread], opt, flags), strict=True):
        sources[number] = unit
    sources = [replace(unit, faults=unit.faults + faults) for unit, faults in zip(sources, removed, strict=True)]
    return list(zip(sources, targets, strict=True))


def _after(chunk: Text) -> str:
    return f"{chunk.file} (after)"


def _read_output(output: Text) -> Unit:
    unit = read_unit(output)
    if unit.error:
        unit.error = InputError(f"cannot read the output of mlir-opt: {unit.error.message}", unit.error.span)
    return unit
