"""The program that runs in a solver's process: it answers SMT-LIB queries until its input ends.

It is started as a script, and imports nothing of foldproof's, so that it starts quickly.
"""

import fcntl
import marshal
import os
import resource
import signal
import sys

MEMORY_LIMIT = 3 << 30

Reply = tuple[str, list[int], str]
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


def z3(text: str, wanted: list[str], milliseconds: int) -> Reply:
    import z3 as api

    context = api.Context()

    def run(commands: str) -> str:
        return str(api.Z3_eval_smtlib2_string(context.ref(), commands)).strip()

    status = run(f"(set-option :timeout {milliseconds})\n{text}")
    if status == "sat":
        return status, [_number(run(f"(eval {name} :completion true)")) for name in wanted], ""
    if status not in ("unsat", "unknown"):
        raise ValueError(status)
    return status, [], "timeout"


def _number(text: str) -> int:
    if text in ("true", "false"):
        return text == "true"
    return int(text.replace("#", "0"), 0) if text[0] == "#" else int(text.strip("()").replace(" ", ""))


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a solver prints stays out of the replies.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and not 0 <= soft <= MEMORY_LIMIT:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, hard))
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    sys.path[:] = marshal.load(requests)
    while requests.peek(1):
        solver, text, wanted, seconds = marshal.loads(marshal.load(requests))
        # If the parent dies during a query, the end of the input raises SIGIO. That or the alarm ends this process.
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
        signal.alarm(int(seconds) + 2)
        try:
            reply = {"bitwuzla": bitwuzla, "z3": z3}[solver](text, wanted, max(1, int(seconds * 1000)))
        except Exception as error:
            reply = "error", [], f"{solver} failed: {error or type(error).__name__}"
        signal.alarm(0)
        fcntl.fcntl(0, fcntl.F_SETFL, 0)
        marshal.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
