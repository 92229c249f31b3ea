"""Buffers, the views that memrefs take of them, and what a caller or a callee can see of both."""
