"""The program that runs in a solver's process: it answers SMT-LIB queries until its input ends.

It is started as a script, and imports nothing of foldproof's, so that it starts quickly.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import resource
import signal
import sys

TYPE_CHECKING = False  # Importing `typing` would take as long as the rest of this program's start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MEMORY_LIMIT = 3 << 30

Number = int | tuple[int, int]
"""An integer, or a numerator and a denominator."""
Reply = tuple[str, list[Number], str]
"""The status, the values that were asked for if it is `sat`, and the reason if it is `unknown`."""


def bitwuzla(text: str, wanted: list[str], milliseconds: int) -> Reply:
    import bitwuzla as api

    options = api.Options()
    options.set(api.Option.PRODUCE_MODELS, True)
    options.set(api.Option.TIME_LIMIT_PER, milliseconds)
    parser = api.Parser(api.TermManager(), options)
    parser.parse(text, True, False)
    solver = parser.bitwuzla()
    status = str(solver.check_sat())
    if status != "sat":
        return status, [], "timeout"
    values = [solver.get_value(parser.parse_term(name)).value(16) for name in wanted]
    return status, [int(value, 16) if isinstance(value, str) else int(value) for value in values], ""


class Z3:
    """A query that only adds to the last one is solved incrementally."""

    def __init__(self) -> None:
        self.context: Any = None
        self.asserted = ""

    def __call__(self, text: str, wanted: list[str], milliseconds: int) -> Reply:
        import z3 as api

        def run(commands: str) -> str:
            return str(api.Z3_eval_smtlib2_string(self.context.ref(), commands)).strip()

        if not self.asserted or not text.startswith(self.asserted):
            self.context, self.asserted = api.Context(), ""
        status = run(f"(set-option :timeout {milliseconds})\n{text[len(self.asserted) :]}")
        self.asserted = text.removesuffix("(check-sat)\n") if status == "sat" else ""
        if status == "sat":
            values = run("".join(f'(eval {name} :completion true)(echo ",")' for name in wanted))
            return status, [_number(value) for value in values.split(",")[:-1]], ""
        if status not in ("unsat", "unknown"):
            raise ValueError(status)
        return status, [], "timeout"


def cvc5(text: str, wanted: list[str], milliseconds: int) -> Reply:
    import cvc5 as api

    solver = api.Solver(api.TermManager())
    for option, value in (("tlimit-per", str(milliseconds)), ("produce-models", "true"), ("nl-ext-tplanes", "true")):
        solver.setOption(option, value)
    parser = api.InputParser(solver)

    def run(commands: str) -> str:
        parser.setStringInput(api.InputLanguage.SMT_LIB_2_6, commands, "query")
        printed = ""
        while not (command := parser.nextCommand()).isNull():
            printed += command.invoke(solver, parser.getSymbolManager())
        return printed.strip()

    status = run(text)
    if status != "sat":
        return "unsat" if status == "unsat" else "unknown", [], "timeout"
    return status, [_number(run(f"(get-value ({name}))").removeprefix(f"(({name}")) for name in wanted], ""


def _number(text: str) -> Number:
    *operators, last = words = text.replace("(", " ").replace(")", " ").replace(".0", "").split()
    if not operators:
        return last == "true" if last.isalpha() else int(last.replace("#", "0"), 0)
    sign = -1 if "-" in operators else 1
    return (sign * int(words[-2]), int(last)) if "/" in operators else sign * int(last)


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a solver prints stays out of the replies.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and not 0 <= soft <= MEMORY_LIMIT:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, hard))
    # Nothing is written to the lifeline. When the parent dies, its end raises SIGIO, which ends this process on Linux.
    lifeline = int(sys.argv[1])
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    sys.path[:] = marshal.load(requests)
    solvers: dict[str, Callable[[str, list[str], int], Reply]] = {"bitwuzla": bitwuzla, "z3": Z3(), "cvc5": cvc5}
    while True:  # Until the end of the input raises EOFError.
        solver, text, wanted, seconds = marshal.loads(marshal.load(requests))
        signal.alarm(int(seconds) + 3)
        try:
            reply = solvers[solver](text, wanted, max(1, int(seconds * 1000)))
        except Exception as error:
            reply = "error", [], f"{solver} failed: {error or type(error).__name__}"
        signal.alarm(0)
        marshal.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
