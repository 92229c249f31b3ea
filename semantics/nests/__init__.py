"""Loops as index functions, with no unrolling."""

from foldproof.semantics.nests.summary import summarize

__all__ = ["summarize"]
