"""Runs the suites, and prints a Markdown table.

A suite is a module in `suites/` with a function `run(bench: Bench) -> Iterable[Row]`.
"""

import argparse
import compileall
import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import suites
from benchmarks.harness import Bench


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure foldproof's speed.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--peer", metavar="COMMAND", help="a validator to run on the file of pairs {mlir} or {llvm}")
    parser.add_argument("--opt", default=Bench.opt, help="the mlir-opt to use (default: %(default)s)")
    parser.add_argument("--quick", action="store_true", help="use small inputs")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(names):
        parser.error(f"no suite is named {min(unknown)}")
    for folder in ("api", "cli", "rewrites", "semantics", "validator"):
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)  # As an install does.
    print("| Measure | foldproof | Plain Z3 | Peer |\n| --- | --- | --- | --- |")
    for name in args.suites or names:
        with TemporaryDirectory() as folder:
            bench = Bench(Path(folder), args.peer, args.opt, args.quick)
            for row in import_module(f"{suites.__name__}.{name}").run(bench):
                print(f"| {row.measure} | {row.ours} | {row.baseline} | {row.peer} |", flush=True)


main()
