"""The .fold language."""
