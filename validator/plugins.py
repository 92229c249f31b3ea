"""Loading the ops that downstream dialects add."""

import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

from foldproof.semantics.errors import InputError

GROUP = "foldproof.plugins"

files: list[Path] = []
"""The plug-ins that were loaded from a file."""
modules: set[str] = set()
"""The modules of all plug-ins, and those that they were the first to import."""
digests: list[str] = []
"""Of the source of those modules."""


def load_plugins(paths: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Import the installed plug-ins, and these files. Each is imported once."""
    _load_installed()
    for path in map(Path, paths):
        if path.resolve() not in files:
            _load_file(path)
            files.append(path.resolve())


def _load_file(path: Path) -> None:
    name = f"foldproof_plugin_{len(files)}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"cannot load the plug-in {path}: there is no such Python file")
    with _loading(str(path)):
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


@cache
def _load_installed() -> None:
    # importlib.metadata takes longer to import than a small check does, so first look whether it has anything to find.
    listings = (file for folder in sys.path for file in Path(folder).glob("*-info/entry_points.txt"))
    if any(f"[{GROUP}]".encode() in file.read_bytes() for file in listings):
        from importlib.metadata import entry_points

        for entry in entry_points(group=GROUP):
            with _loading(entry.name):
                entry.load()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    import hashlib

    before = set(sys.modules)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the plug-in {name}: {type(error).__name__}: {error}") from error
    for module in sorted(sys.modules.keys() - before):
        file = getattr(sys.modules[module], "__file__", None)
        if file and os.path.isfile(file) and module.partition(".")[0] not in {"foldproof", *sys.stdlib_module_names}:
            modules.add(module)
            digests.append(hashlib.sha256(Path(file).read_bytes()).hexdigest())
