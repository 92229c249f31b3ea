"""Each verdict on a random pair agrees with running both programs on every input."""

from collections import Counter
from copy import deepcopy
from itertools import product
from random import Random

from random_control import LOOP_FORMS, Writer, mutate, program
from support import function

from foldproof.semantics.loops import TooLong, Unrolling
from foldproof.semantics.run import SOURCE
from foldproof.semantics.terms import FALSE, TRUE, Model, Table
from foldproof.semantics.world import World
from foldproof.validator.options import Options
from foldproof.validator.refinement.execution import run_function
from foldproof.validator.validate import validate

ENDLESS, ABORTS = "endless", "aborts"


def behaviour(subject, inputs, width):
    """None for UB; otherwise what is printed and returned, with None for poison."""
    model = Model({f"arg{n}{'?' * (x is None)}": Table(default=1 if x is None else x) for n, x in enumerate(inputs)})
    world = World(Options(), 64, model=model, loops=Unrolling(fuel=3 << 2 * width), functions=[subject])
    try:
        outcome = run_function(world, SOURCE, subject, subject, fixed_choices=True)
    except TooLong:
        return ENDLESS
    if any(condition.holds is TRUE for condition in outcome.run.ub):
        return None
    if outcome.run.aborts:
        return ABORTS
    values = [value for event in outcome.run.events for _, value in event.arguments] + [outcome.results[0][1]]
    return [value.bits.value if value.poison is FALSE else None for value in values]


def refines(source, target, width):
    for inputs in product([*range(1 << width), None], repeat=2):
        allowed = behaviour(source, inputs, width)
        if allowed is None or allowed == ENDLESS:
            continue
        done = behaviour(target, inputs, width)
        if not (isinstance(allowed, list) and isinstance(done, list)):
            if allowed != done:
                return False
        elif len(allowed) != len(done) or any(a not in (None, b) for a, b in zip(allowed, done, strict=True)):
            return False
    return True


def random_pair(seed):
    random = Random(seed)
    width, before = random.choice((2, 3, 3, 3, 4)), program(random)
    after = deepcopy(before)
    if random.random() < 0.5:
        mutate(after, random)
    source = Writer(width, random.choice((["for"], ["for"], LOOP_FORMS[:3])), seed).function(before)
    return source, Writer(width, ["for", random.choice(LOOP_FORMS)], seed + 1).function(after), width


def checked(seed):
    source, target, width = random_pair(seed)
    functions = function(source), function(target)
    result = validate(*functions, Options(timeout=4, explain=False, index_width=64))
    if result.verdict in ("proved", "vacuous", "refuted"):
        assert refines(*functions, width) == (result.verdict != "refuted"), f"{result}\n{source}\n{target}"
    assert result.verdict not in ("error", "unsupported"), f"{result}\n{source}\n{target}"
    return "induction" if result.method == "induction" else result.verdict


def test_verdicts_agree_with_exhaustive_runs():
    verdicts = Counter(checked(seed) for seed in range(36))
    assert verdicts["induction"] >= 10 and verdicts["refuted"] >= 5, verdicts
