"""The order in which the ways to settle a pair are tried."""

from foldproof.validator.refinement import finding
from foldproof.validator.refinement.execution import Execution, Pair
from foldproof.validator.result import Result


def settle(pair: Pair) -> tuple[Result, Execution]:
    """The verdict at one index width, and an execution that tells whether the width or any enumerated input mattered."""
    execution = pair.execute()
    return judge(pair, execution), execution


def judge(pair: Pair, execution: Execution) -> Result:
    if execution.source.run.relaxed or execution.target.run.relaxed:
        from foldproof.validator.fastmath import finding as relaxed

        return relaxed.judge(pair, execution)
    return finding.judge(pair, execution)
