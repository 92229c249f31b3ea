"""Identities that are applied to bit-vector terms as they are made. Each costs a bounded amount of work."""

from foldproof.semantics.terms.simplify import bits, comparisons, division, logic, sums
from foldproof.semantics.terms.simplify.rules import rule

__all__ = ["bits", "comparisons", "division", "logic", "rule", "sums"]
