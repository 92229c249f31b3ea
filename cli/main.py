"""The `foldproof` command: picks the subcommand, and turns what stops it into a message and an exit code."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from foldproof.semantics.errors import InputError

COMMANDS = {
    "check": "check that a target refines a source",
    "pass": "run mlir-opt and check every function",
    "prove": "prove rules, pairs and PDL patterns against their expectations",
    "run": "evaluate a function on concrete inputs",
    "infer": "find the weakest precondition that makes a rule right",
    "reduce": "shrink a miscompiled input",
    "hunt": "generate programs and check a pass on them",
    "ops": "list the ops that have semantics",
}
TAKE_FLAGS = ("pass", "reduce", "hunt")
"""For these, what follows `--` is for mlir-opt, and arrives as `args.flags`."""


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parse(list(sys.argv[1:] if arguments is None else arguments))
    try:
        if hasattr(args, "plugin"):
            from foldproof.validator.plugins import load_plugins

            load_plugins(args.plugin)
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        from foldproof.cli.output import interrupted

        return interrupted(getattr(args, "json", False))
    except BrokenPipeError:
        return 141
    except InputError as error:
        return _refuse(args, error)
    except OSError as error:
        return _refuse(
            args, InputError(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        )
    except Exception as error:
        from foldproof.validator.workers.process import internal_error

        return _refuse(args, InputError(internal_error(error)))


def script() -> NoReturn:
    """The entry point. A run makes many objects that live to its end, so collecting or freeing them is wasted time."""
    gc.set_threshold(500_000, 50, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.stdout is None:
        print("error: standard output is closed", file=sys.stderr)
        sys.exit(2)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = main()
    gc.freeze()
    if code == 141:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)


def _parse(arguments: list[str]) -> argparse.Namespace:
    if not arguments or arguments[0] not in COMMANDS:
        _overview(arguments)
    name, *rest = arguments
    flags: list[str] = []
    has_flags = name in TAKE_FLAGS and "--" in rest
    if has_flags:
        rest, flags = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    command = import_module(f"foldproof.cli.commands.{'pass_' if name == 'pass' else name}")
    parser = argparse.ArgumentParser(f"foldproof {name}", description=command.__doc__, allow_abbrev=False)
    command.configure(parser)
    args, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        hint = "; flags for mlir-opt go after `--`" if name in TAKE_FLAGS else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    args.run, args.flags, args.has_flags = command.run, flags, has_flags
    return args


def _overview(arguments: list[str]) -> NoReturn:
    from foldproof import __version__

    parser = argparse.ArgumentParser("foldproof", description="Prove that a change to MLIR code is a refinement.")
    parser.add_argument("--version", action="version", version=f"foldproof {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments[:1] or ["--help"])
    parser.error("the command comes first")


def _refuse(args: argparse.Namespace, error: InputError) -> int:
    from foldproof.cli.output import refuse

    return refuse(error, getattr(args, "json", False))
