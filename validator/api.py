"""`foldproof.check`: the command `foldproof check` as a function."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import INDEX, IntType
from foldproof.validator.checks import check_pair, collect, pairs_in, plan_files, run_plan, select
from foldproof.validator.loading.files import Text, read_text
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.pairing.plan import Entry
from foldproof.validator.plugins import load_plugins
from foldproof.validator.plugins import modules as plugin_modules
from foldproof.validator.report import Report
from foldproof.validator.result import Result
from foldproof.validator.workers.jobs import Schedule

Input = str | os.PathLike[str]
FEW_OPS = 100
SHORT_TRY = 1.0


def check(
    source: Input,
    target: Input | None = None,
    *,
    index_width: Literal[32, 64] | None = None,
    poison_inputs: bool = True,
    aliased_inputs: bool = True,
    invalid_shapes: Literal["ub", "poison"] = "ub",
    asserts: Literal["any-order", "ordered"] = "any-order",
    timeout: float = Options.timeout,
    cross_check: bool = False,
    functions: Iterable[str] = (),
    jobs: int | None = None,
    cache: bool = True,
    opt: str | None = None,
    plugins: Iterable[Input] = (),
) -> Report:
    """Check that each function of `target` refines the one of the same name in `source`.

    Each is a path, or MLIR text. With no target, @tgt is checked against @src, and @tgt_NAME against @src_NAME.
    The keywords are the options of the command line. Bad input gives results with the verdict `error`.
    """
    for name, value, allowed in (
        ("index_width", index_width, (32, 64, None)),
        ("invalid_shapes", invalid_shapes, ("ub", "poison")),
        ("asserts", asserts, ("any-order", "ordered")),
    ):
        if value not in allowed:
            raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
    if not timeout > 0 or (jobs is not None and jobs < 1):
        raise ValueError("timeout and jobs must be above 0")
    options = Options(poison_inputs, aliased_inputs, invalid_shapes, asserts, index_width, timeout, cross_check)
    try:
        load_plugins(map(Path, plugins))
        before, after = _text(source, "<source>"), None if target is None else _text(target, "<target>")
    except InputError as error:
        return Report([Result("", "error", str(error))])
    entries = select(plan_files(before, after, Opt(opt)), [functions] if isinstance(functions, str) else [*functions])
    report = _at_once(entries, options) or run_plan(entries, options, Schedule(jobs, cache=cache))
    if report.interrupted:
        raise KeyboardInterrupt
    return report


def _at_once(entries: list[Entry], options: Options) -> Report | None:
    """A few small scalar pairs cost less than a worker or the cache does, so they get a short try in this process."""
    pairs = pairs_in(entries)
    ops = (op for pair in pairs for side in (pair.source, pair.target) for op in side.op.walk())
    if plugin_modules or not all(number < FEW_OPS and _is_light(op) for number, op in enumerate(ops)):
        return None
    done = {}
    deadline = time.monotonic() + min(options.timeout, SHORT_TRY)
    for pair in pairs:
        left = deadline - time.monotonic()
        done[pair] = result = check_pair(pair, replace(options, timeout=left))
        if result.verdict == "unknown" or result.seconds > left / 2:
            return None
    return collect(entries, done)


def _is_light(op: Op) -> bool:
    known = op.name.startswith(("arith.", "index.")) or op.name in (
        "func.func",
        "func.return",
        "ub.poison",
        "llvm.freeze",
    )
    types = (value.type for value in (*op.operands, *op.results))
    return known and all(type == INDEX or (isinstance(type, IntType) and type.width <= 128) for type in types)


def _text(given: Input, name: str) -> Text:
    """A string is MLIR text if it has a brace or several lines, and names no file."""
    if isinstance(given, str) and ("{" in given or "\n" in given or not given) and not os.path.isfile(given):
        return Text(name, given.removeprefix("\ufeff").replace("\r\n", "\n"))
    return read_text(Path(given))
