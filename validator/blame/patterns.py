"""Finding the rewrite pattern that makes a greedy pass go wrong.

mlir-opt logs each attempt to apply a pattern, and its debug counter can skip all attempts after the first N. So a
binary search on N finds the attempt that brings the refutation about.
"""

import re
import tempfile
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from foldproof.semantics.ir.ops import Op
from foldproof.validator.blame.steps import Pass
from foldproof.validator.loading.files import Text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.loading.transform import read_target
from foldproof.validator.options import Options
from foldproof.validator.pairing.matching import match
from foldproof.validator.pairing.symbols import Symbol, Symbols
from foldproof.validator.result import Result
from foldproof.validator.validate import validate

_ATTEMPT = re.compile(
    r"^\[thread .*?`apply-pattern pattern: (.*?) \((?:%[^=]*= )?\"?([a-z_]\w*(?:\.\w+)*)(?=[ \"()])", re.M
)
_NAMESPACE = re.compile(r"\(anonymous namespace\)::|\{anonymous\}::|\bmlir::")


@dataclass
class PatternSearch:
    text: Text
    """The input of the pass."""
    symbols: Symbols
    source: Symbol
    by: Pass
    opt: Opt
    options: Options

    def run(self) -> str | None:
        attempts = self._attempts()
        if attempts is None:
            return None
        count = bisect_left(range(len(attempts) + 1), True, key=lambda count: self._refuted(self._output(count)))
        if count > len(attempts):
            return None
        output = self._output(count)
        if count == 0:
            # Other passes do work of their own besides their patterns and folds.
            return self._folder(self.source.op, output) if self.by.name == "canonicalize" else None
        if self._check(self._output(count - 1)) is None:
            return None  # The pass fails without its patterns, as a conversion does, so the search shows nothing.
        at_once = self._right_after(count)
        if (after := self._target(at_once)) and (result := self._check(at_once)) and result.verdict == "proved":
            return self._folder(after.op, output)
        name, op = attempts[count - 1]
        return _NAMESPACE.sub("", name) or f"a pattern on {op}"

    def _attempts(self) -> list[tuple[str, str]] | None:
        """The pattern and the op of each attempt. None if the pass is not greedy, or this mlir-opt keeps no log."""
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "actions")
            [output] = self.opt.run(
                [self.text], [*self.by.alone(), "--mlir-disable-threading", f"--log-actions-to={log}"]
            )
            text = log.read_text(errors="replace") if isinstance(output, str) else ""
        attempts = _ATTEMPT.findall(text)
        complete = len(attempts) == text.count("Action `apply-pattern")
        return attempts if complete and (attempts or "GreedyPatternRewriteIteration" in text) else None

    def _output(self, attempts: int, options: str = "") -> str | None:
        counter = f"--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={attempts}"
        [output] = self.opt.run([self.text], [*self.by.alone(options), "--mlir-disable-threading", counter])
        return output if isinstance(output, str) else None

    def _right_after(self, attempts: int) -> str | None:
        """The IR straight after this attempt, before the folds that it makes possible. Only canonicalize can stop."""
        if self.by.name != "canonicalize":
            return None

        def stopped(attempts: int, rewrites: int) -> str | None:
            return self._output(attempts, f"max-iterations=1 max-num-rewrites={rewrites} test-convergence=false")

        limits = range(1, attempts + 1)
        found = bisect_left(limits, True, key=lambda limit: stopped(attempts, limit) != stopped(attempts - 1, limit))
        return stopped(attempts, limits[found]) if found < attempts else None

    def _target(self, output: str | None) -> Symbol | None:
        module = read_target(self.text.file, output).module if output else None
        return match(self.symbols.definitions, Symbols(module).definitions).get(self.source) if module else None

    def _check(self, output: str | None) -> Result | None:
        target = self._target(output)
        return validate(self.source.function, target.function, self.options) if target else None

    def _refuted(self, output: str | None) -> bool:
        result = self._check(output)
        return result is not None and result.verdict == "refuted"

    def _folder(self, before: Op, output: str | None) -> str | None:
        """No pattern did it, so it was the folder of one of the ops that went away."""
        after = self._target(output)
        gone = Counter(op.name for op in before.walk()) - Counter(op.name for op in after.op.walk()) if after else {}
        names = [name for name in gone if not name.endswith((".constant", ".poison"))]
        return f"the folder of {' or '.join(names)}" if 0 < len(names) <= 3 else "a folder"
