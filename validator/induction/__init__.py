"""Proofs for every trip count: the loops of both programs are cut, paired, and related by guessed invariants."""
