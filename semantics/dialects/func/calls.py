"""Calls and returns."""

from foldproof.semantics.registry import terminator

terminator("func.return")
