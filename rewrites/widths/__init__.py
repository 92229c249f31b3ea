"""Deciding a formula at every integer width at once."""
