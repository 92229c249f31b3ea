"""Refinement when ops carry fast-math flags that permit rewrites."""
