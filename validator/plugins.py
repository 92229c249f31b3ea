"""Loading the ops that downstream dialects add."""

import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from foldproof.semantics.errors import InputError

GROUP = "foldproof.plugins"

loaded: dict[str, str] = {}
"""The module name and the file of each plug-in."""


def load_plugins(files: Iterable[str | Path] = ()) -> None:
    """Import the installed plug-ins, and these files. Each is imported once."""
    _load_installed()
    for file in files:
        if str(Path(file).resolve()) not in loaded.values():
            _load_file(Path(file))


def _load_file(path: Path) -> None:
    name = f"foldproof_plugin_{len(loaded)}_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"cannot load the plug-in {path}: there is no such Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"cannot load the plug-in {path}: {type(error).__name__}: {error}") from error
    loaded[name] = str(path.resolve())


@cache
def _load_installed() -> None:
    # importlib.metadata takes longer to import than a small check does, so first look whether it has anything to find.
    listings = (file for folder in sys.path for file in Path(folder).glob("*-info/entry_points.txt"))
    if not any(f"[{GROUP}]".encode() in file.read_bytes() for file in listings):
        return
    from importlib.metadata import entry_points

    for entry in entry_points(group=GROUP):
        try:
            entry.load()
        except Exception as error:
            raise InputError(f"cannot load the plug-in {entry.name}: {type(error).__name__}: {error}") from error
        loaded[entry.module] = sys.modules[entry.module].__file__ or ""
