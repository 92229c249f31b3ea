"""Families of programs: rules, and proofs for every width."""
