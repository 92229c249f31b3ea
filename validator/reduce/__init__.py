"""Shrinking an input on which mlir-opt goes wrong, and writing it up as a bug report."""
