"""Running passes over many files, with the user's flags or with those of each file's RUN lines."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from foldproof.semantics.errors import InputError
from foldproof.validator.checks import nothing, plan_pass
from foldproof.validator.loading.files import Text, read_text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.pairing.plan import Entry, Place
from foldproof.validator.workers.jobs import Schedule


def plan_paths(
    paths: Sequence[str], flags: Sequence[str] | None, opt: Opt, keep: Path | None, schedule: Schedule
) -> list[Entry]:
    """A folder stands for the .mlir files below it. A file that cannot be read does not stop the others."""
    opt.path  # noqa: B018 - a missing tool is one error, and not one for each file.
    files = list(_files(paths))
    entries: list[Entry] = []
    for done, (file, is_named) in enumerate(files, 1):
        try:
            text = read_text(file)
            entries += _by_run_lines(text, is_named, opt, keep) if flags is None else plan_pass(text, flags, opt, keep)
        except InputError as error:
            entries.append(Place("", file, 0).failed(error))
        if schedule.progress:
            schedule.progress(done, len(files))
    why = "no function has a RUN line that applies a pass" if flags is None else "there is no function"
    return entries or [nothing(", ".join(paths), why)]


def _files(paths: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each file, and whether the user named it."""
    for path in paths:
        if path != "-" and Path(path).is_dir():
            yield from ((str(file), False) for file in sorted(Path(path).rglob("*.mlir")) if file.is_file())
        else:
            yield path, True


def _by_run_lines(text: Text, is_named: bool, opt: Opt, keep: Path | None) -> Iterator[Entry]:
    import shlex

    from foldproof.validator.loading.lit import run_lines

    lines = run_lines(text)
    if not lines and is_named:
        raise InputError(f"{text.file} has no RUN line that applies a pass; give the flags for mlir-opt after `--`")
    for line in lines:
        if line.refusal:
            yield Place("", text.file, line.line).result("unsupported", line.refusal)
        else:
            for entry in plan_pass(text, line.flags, opt, keep):
                entry.flags = shlex.join(line.flags)
                yield entry
