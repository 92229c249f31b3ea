"""A digest of all the code that a verdict depends on."""

import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType

from foldproof.semantics import registry
from foldproof.validator import plugins

_LIBRARIES = ("z3_solver-", "bitwuzla-", "cvc5-", "sympy-", "mpmath-", "lark-")


@cache
def own_digest() -> str:
    """Of foldproof's source, and not its version number, which stays the same while someone edits a checkout."""
    digest = hashlib.sha256()
    for package in ("semantics", "validator", "rewrites"):
        spec = find_spec(f"foldproof.{package}")
        assert spec is not None and spec.origin is not None
        for folder, inner, names in os.walk(os.path.dirname(spec.origin)):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".lark"))):
                digest.update(name.encode() + Path(folder, name).read_bytes())
    return digest.hexdigest()


def versions() -> str | None:
    """Of foldproof, its plug-ins and its solvers. None if some op has its meaning from code that is none of these."""
    if any(not module.startswith("foldproof.") and module not in plugins.modules for module in _defining_modules()):
        return None
    return "\n".join((own_digest(), *plugins.digests, *_libraries()))


@cache
def _libraries() -> list[str]:
    """An installed library has a folder NAME-VERSION.dist-info. Asking importlib.metadata would slow every start."""
    names = (name for folder in sys.path if os.path.isdir(folder) for name in sorted(os.listdir(folder)))
    return [name for name in names if name.startswith(_LIBRARIES)]


def _defining_modules() -> Iterator[str]:
    """Decorators wrap a meaning, so the functions that a meaning closes over count too."""
    pending: list[object] = list(registry.SEMANTICS.values())
    seen = set()
    while pending:
        function = pending.pop()
        if isinstance(function, FunctionType) and function not in seen:
            seen.add(function)
            if function.__module__.partition(".")[0] not in sys.stdlib_module_names:
                yield function.__module__
            pending += (cell.cell_contents for cell in function.__closure__ or ())
