"""How a check is run."""

from dataclasses import dataclass
from pathlib import Path

from foldproof.semantics.settings import Settings


@dataclass(frozen=True)
class Options(Settings):
    index_width: int | None = None
    """None checks both 32 and 64 bits."""
    timeout: float = 10.0
    """Seconds for each function."""
    cross_check: bool = False
    keep: Path | None = None
    """A folder for the target IR and each query."""
    explain: bool = True
    """Whether to shrink a counterexample and look for switches that excuse it. The verdict does not depend on it."""
