"""The order in which the ways to settle a pair are tried."""

from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.refinement.finding import judge
from foldproof.validator.result import Result


def settle(pair: Pair) -> tuple[Result, Execution]:
    """The verdict at one index width, and an execution that tells whether the width or any enumerated input mattered."""
    execution = pair.execute()
    return judge(pair, execution), execution
