"""What the tests share."""

import shutil
import subprocess

import pytest

from foldproof.semantics.ir.reader import NeedsTool, read
from foldproof.semantics.program import FUNCTIONS, Function, Scope
from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options
from foldproof.validator.validate import validate

MLIR_OPT = "mlir-opt-22"
needs_mlir = pytest.mark.skipif(not shutil.which(MLIR_OPT), reason=f"{MLIR_OPT} is not installed")


def opt(text, *flags):
    """The generic form of MLIR text after mlir-opt 22 has run on it. Skips the test if the tool is missing."""
    if not shutil.which(MLIR_OPT):
        pytest.skip(f"{MLIR_OPT} is not installed")
    command = [MLIR_OPT, "--allow-unregistered-dialect", "--mlir-print-op-generic", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def function(text, name="f"):
    """The named function of MLIR text, in any form that mlir-opt reads."""
    try:
        parsed = read(text, "test.mlir", purpose="output" if '"builtin.module"' in text else "input")
    except NeedsTool:
        parsed = read(opt(text), "test.mlir", purpose="output")
    assert not parsed.broken, parsed.broken
    scopes = [Scope(parsed.module)]
    for scope in scopes:
        if name in scope.symbols and scope.symbols[name].name in FUNCTIONS:
            return Function(scope.symbols[name], scope)
        scopes += [Scope(op, scope) for op in scope.op.regions[0].blocks[0].ops if op.name.endswith(".module")]
    raise AssertionError(f"no function @{name}")


def check(source, target, **options):
    """The result for @f of two MLIR texts."""
    return validate(function(source), function(target), Options(**{"timeout": 60, **options}))


def check_pass(source, *flags, **options):
    """The result for @f before and after mlir-opt 22."""
    return check(source, opt(source, *flags), **options)


def run(text, *arguments, **options):
    """@f on concrete arguments."""
    return evaluate(function(text), [str(argument) for argument in arguments], Options(**{"timeout": 60, **options}))
