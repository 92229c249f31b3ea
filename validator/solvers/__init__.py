"""Deciding formulas."""
