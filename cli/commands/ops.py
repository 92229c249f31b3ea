"""List the ops that have semantics."""

import argparse
import json
import textwrap
from itertools import groupby

from foldproof.cli import arguments
from foldproof.semantics.errors import InputError
from foldproof.semantics.registry import supported


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dialects", metavar="DIALECT", nargs="*", help="list only these")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    arguments.add_plugins(parser)


def run(args: argparse.Namespace) -> int:
    dialects = {key: list(names) for key, names in groupby(sorted(supported()), lambda name: name.partition(".")[0])}
    if missing := [name for name in args.dialects if name not in dialects]:
        raise InputError(f"no op of the dialect {missing[0]} has semantics")
    shown = {name: dialects[name] for name in args.dialects or dialects}
    if args.json:
        print(json.dumps({"ops": [name for names in shown.values() for name in names]}))
        return 0
    for dialect, names in shown.items():
        print(f"{dialect} ({len(names)})")
        print(textwrap.fill(" ".join(names), 100, initial_indent="  ", subsequent_indent="  "))
    return 0
