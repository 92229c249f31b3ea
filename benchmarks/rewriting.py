"""Seeded random integer programs, and the right and wrong rewrites of one op that make pairs of them."""

import random
from collections.abc import Callable, Iterator, Sequence

from benchmarks.programs import NSW, NUW, Pair, Value, argument, binary, compare, ops_of, select

PLAIN = ("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui")
SHIFTS = ("shli", "shrui", "shrsi")
DIVISIONS = ("divui", "divsi", "remui", "remsi")
FLAGGED = ("addi", "subi", "muli", "shli")

EXPANSIONS: dict[str, Callable[[Value, Value], Value]] = {
    "addi": lambda a, b: (a ^ b) + ((a & b) << 1),
    "subi": lambda a, b: a + (b ^ -1) + 1,
    "muli": lambda a, b: b * a,
    "andi": lambda a, b: ((a ^ -1) | (b ^ -1)) ^ -1,
    "ori": lambda a, b: (a ^ b) | (a & b),
    "xori": lambda a, b: (a | b) & ((a & b) ^ -1),
    "minsi": lambda a, b: select(compare("sge", a, b), b, a),
    "maxui": lambda a, b: select(compare("ugt", a, b), a, b),
    "shli": lambda a, b: a * (a.like(1) << b),
    "shrsi": lambda a, b: binary("shrsi")(a ^ -1, b) ^ -1,
}
"""Other ways to compute an op. They are right for any operands."""


def op_of(value: Value) -> str:
    return value.text.split()[0].removeprefix("arith.")


def random_op(rng: random.Random, a: Value, others: Sequence[Value]) -> Value:
    op = rng.choice((*PLAIN, *PLAIN, *SHIFTS, *DIVISIONS, "select"))
    b = rng.choice(others)
    if rng.random() < (0.8 if op in SHIFTS else 0.4):
        b = a.like(
            rng.randrange(32) if op in SHIFTS else rng.choice((1, 2, 3, 4, 7, 8, -1, 255, rng.getrandbits(31) + 1))
        )
    if op == "select":
        return select(compare(rng.choice(("eq", "slt", "ult", "sge")), a, b), rng.choice(others), a)
    return binary(op)(a, b, rng.choice(("", "", "", NSW, NUW)) if op in FLAGGED else "")


def with_replaced(result: Value, old: Value, new: Value) -> Value:
    done = {old: new}
    for value in ops_of([result]):
        if value not in done and any(operand in done for operand in value.operands):
            done[value] = Value(value.text, value.type, tuple(done.get(x, x) for x in value.operands))
    return done[result]


def everyday_pairs(count: int) -> Iterator[Pair]:
    """Up to five ops on 32 bits. In most pairs, one op is expanded; in the rest it becomes a random one."""
    for seed in range(count):
        rng = random.Random(seed)
        inputs = [argument("i32") for _ in range(3)]
        values = list(inputs)
        for _ in range(rng.randint(1, 5)):
            values.append(random_op(rng, values[-1], values))
        expandable = [value for value in values[3:] if op_of(value) in EXPANSIONS] if seed % 3 else []
        old = rng.choice(expandable or values[3:])
        if expandable:
            new = EXPANSIONS[op_of(old)](*old.operands)
        else:
            new = random_op(rng, old.operands[-1] if op_of(old) == "select" else old.operands[0], inputs)
        yield Pair(f"pair{seed}", inputs, values[-1], with_replaced(values[-1], old, new))


def long_pair(ops: int, place: float) -> Pair:
    """A chain that mixes its inputs, with one op expanded at this fraction of its length."""
    rng = random.Random(0)
    inputs = [argument("i32") for _ in range(4)]
    values = list(inputs)
    while len(values) < ops:
        op = rng.choice(("addi", "subi", "xori", "xori", "muli", "ori", "andi"))
        a, b = values[-1], rng.choice(values[-8:-1] + inputs)
        values.append(binary(op)(a, b, rng.choice(("", "", NSW)) if op == "addi" else ""))
        if op in ("muli", "ori", "andi"):
            values.append(values[-1] + rng.choice(inputs))
    old = next(value for value in values[4 + int(place * (ops - 50)) :] if op_of(value) == "xori")
    return Pair(
        "long", inputs, values[-1], with_replaced(values[-1], old, EXPANSIONS["xori"](*old.operands)), right=True
    )
