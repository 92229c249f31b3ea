"""foldproof proves that a change to MLIR code is a refinement, or shows an input on which it is not."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldproof.rewrites.gate import prove
    from foldproof.rewrites.python import rule
    from foldproof.validator.api import check
    from foldproof.validator.report import Report
    from foldproof.validator.result import Counterexample, Result

__all__ = ["Counterexample", "Report", "Result", "check", "prove", "rule"]
__version__ = "0.1.0"

_HOMES = {
    "Counterexample": "validator.result",
    "Report": "validator.report",
    "Result": "validator.result",
    "check": "validator.api",
    "prove": "rewrites.gate",
    "rule": "rewrites.python",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each name is imported when it is first used, so that the command starts quickly."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
