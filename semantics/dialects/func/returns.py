"""`func.return` stands apart from calls, which most functions need not import."""

from foldproof.semantics.registry import terminator

terminator("func.return")
