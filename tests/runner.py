"""Real execution as an oracle: lowers a module to LLVM and runs it under mlir-runner 22.

A call costs a few tenths of a second, so put many cases in one. Tests skip when the tools are missing.
"""

import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from support import opt

from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.validator.reduce.harness import BUFFERIZE as BUFFERIZE
from foldproof.validator.reduce.harness import LOWER

RUNNER = "mlir-runner-22"


def printed(module, *first_passes):
    """What `func.func @main()` prints. Tensors and linalg need `*BUFFERIZE` as the first passes."""
    runner = shutil.which(RUNNER)
    if not runner:
        pytest.skip(f"{RUNNER} is not installed")
    folder = Path(runner).resolve().parent.parent / "lib"
    libraries = [str(min(folder.glob(f"lib{name}.so*"))) for name in ("mlir_c_runner_utils", "mlir_runner_utils")]
    command = [runner, "--entry-point-result=void", f"--shared-libs={','.join(libraries)}"]
    done = subprocess.run(
        command, input=opt(module, *first_passes, *LOWER), capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def width(type):
    return 64 if type == "index" else FORMATS[type].width if type in FORMATS else int(type[1:])


def results(functions, calls, *first_passes):
    """Call functions on scalars of up to 64 bits, all given and returned as unsigned bit patterns.

    `functions` is the text of `func.func`s, and `calls` maps a name to (argument types, result types, rows of
    arguments). The answer maps each name to one tuple of results for each row. No row may have undefined behaviour.
    """
    calls = {name: call for name, call in calls.items() if call[2]}
    drivers = [_driver(name, *call) for name, call in calls.items()]
    main = "".join(f"func.call @drive_{name}() : () -> ()\n" for name in calls)
    numbers = iter(
        printed(f"{functions}\n{''.join(drivers)}func.func @main() {{\n{main}return\n}}", *first_passes).split()
    )
    return {
        name: [tuple(int(next(numbers)) % (1 << width(type)) for type in types) for _ in rows]
        for name, (_, types, rows) in calls.items()
    }


def _driver(name, argument_types, result_types, rows):
    """A loop over a table, which keeps the compiler from folding the calls."""
    table = f"memref<{len(rows)}x{len(argument_types) + 1}xi64>"
    body = []
    for column, type in enumerate(argument_types):
        body += [f"%c{column} = arith.constant {column} : index"]
        body += [f"%a{column}_0 = memref.load %table[%row, %c{column}] : {table}"]
        body += _casts(f"%a{column}", "i64", f"i{width(type)}", type)
    arguments = ", ".join(f"%a{column}_2" for column in range(len(argument_types)))
    values = ", ".join(f"%r{number}_0" for number in range(len(result_types)))
    body += [
        f"{values} = func.call @{name}({arguments}) : ({', '.join(argument_types)}) -> ({', '.join(result_types)})"
    ]
    for number, type in enumerate(result_types):
        body += [*_casts(f"%r{number}", type, f"i{width(type)}", "i64"), f"vector.print %r{number}_2 : i64"]
    lines = "\n".join(body)
    return f"""
        memref.global "private" constant @rows_{name} : {table} = dense<{[[*row, 0] for row in rows]}>
        func.func @drive_{name}() {{
          %table = memref.get_global @rows_{name} : {table}
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %rows = arith.constant {len(rows)} : index
          scf.for %row = %zero to %rows step %one {{
            {lines}
          }}
          return
        }}
    """


def _casts(name, *types):
    """Ops that carry the bits of `name_0` through the types, to `name_1`, `name_2` and so on."""
    lines = []
    for step, (source, target) in enumerate(pairwise(types)):
        if "index" in (source, target):
            op = "index_cast"
        elif width(source) == width(target):
            op = "bitcast"
        else:
            op = "extui" if width(source) < width(target) else "trunci"
        lines.append(f"{name}_{step + 1} = arith.{op} {name}_{step} : {source} to {target}")
    return lines
