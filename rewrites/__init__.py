"""Families of programs: rules, their proofs for every width, and the gate.

For rules in Python, it offers `arith`, `index`, `math`, `llvm`, `ub`, `const` and `Dialect`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldproof.rewrites.python import Dialect, Operand, arith, const, index, llvm, math, ub

__all__ = ["Dialect", "Operand", "arith", "const", "index", "llvm", "math", "ub"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.python"), name)
