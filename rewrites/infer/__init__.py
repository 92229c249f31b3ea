"""Repairing a wrong rule: a precondition under which it holds, and the flags that its target may keep."""
