"""`python -m foldproof` is the `foldproof` command."""

from foldproof.cli.main import script

script()
