"""Small random programs with branches and loops, spelled in many ways that may or may not mean the same."""

from functools import partial
from itertools import count
from random import Random

OPS = ("addi", "subi", "muli", "xori", "andi", "minsi", "addi nsw", "divui", "shrui")
PREDICATES = ("slt", "ult", "eq", "sge")
CONSTANTS = (0, 1, 2, -1)
LOOP_FORMS = ("for", "while", "blocks", "peeled", "unrolled", "hoisted", "guarded", "dropped")


def numbers(random, how_many):
    return [random.randrange(60) for _ in range(how_many)]


def block(random, depth):
    """Statements are lists, and a number picks one of the values in scope."""
    statements = []
    for _ in range(random.randint(1, 3)):
        kind = random.choices(("op", "if", "for", "print", "assert"), (6, 2 * bool(depth), 4 * bool(depth), 0.7, 0.3))[
            0
        ]
        inner = [block(random, depth - 1) for _ in range({"if": 2, "for": 1}.get(kind, 0))]
        statements.append([kind, *numbers(random, 5), *inner])
    return [*statements, ["yield", random.choice((0, 0, 1)), *numbers(random, 1)]]


def program(random):
    loop = ["for", *numbers(random, 5), block(random, 1)]
    return [loop, *block(random, 1)[-2:]]


def mutate(statements, random):
    """Change one number, in place."""
    statement = random.choice(statements)
    inner = [part for part in statement if isinstance(part, list)]
    if inner and random.random() < 0.7:
        mutate(random.choice(inner), random)
    else:
        statement[random.randrange(1, len(statement) - len(inner))] += random.randint(1, 3)


class Writer:
    def __init__(self, width, forms, seed=0):
        self.type, self.forms, self.random = f"i{width}", forms, Random(seed)
        self.lines, self.numbers = [], count()

    def function(self, statements):
        self.constants = [self.value(f"arith.constant {value} : {self.type}") for value in CONSTANTS]
        result = self.block(statements, [*self.constants, "%x", "%y"])[0]
        body, type = "\n".join(self.lines), self.type
        return f"func.func @f(%x: {type}, %y: {type}) -> {type} {{\n{body}\nreturn {result} : {type}\n}}"

    def name(self):
        return f"%v{next(self.numbers)}"

    def value(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def binary(self, op, a, b):
        op, _, flag = op.partition(" ")
        return self.value(f"arith.{op} {a}, {b} {flag and 'overflow<nsw>'} : {self.type}")

    def compare(self, predicate, a, b):
        return self.value(f"arith.cmpi {predicate}, {a}, {b} : {self.type}")

    def block(self, statements, scope):
        scope = list(scope)
        for kind, *parts in statements:
            a, b = (scope[-1 - number % len(scope)] for number in parts[:2])
            if kind == "yield":
                return [a, b]
            if kind == "op":
                scope.append(self.binary(OPS[parts[2] % len(OPS)], scope[-1 - parts[0] % 3], b))
            elif kind == "print":
                self.lines.append(f'"vector.print"({a}) : ({self.type}) -> ()')
            elif kind == "assert":
                self.lines.append(f'cf.assert {self.compare("ne", a, b)}, "equal"')
            elif kind == "if":
                condition = self.compare(PREDICATES[parts[2] % len(PREDICATES)], a, b)
                scope += self.branch(condition, *(partial(self.block, arm, scope) for arm in parts[5:]))
            else:
                scope += self.loop(parts, scope, [a, b])

    def region(self, head, tail, code, terminator="scf.yield"):
        self.lines.append(head)
        self.lines.append(f"{terminator} {', '.join(code())} : {self.type}, {self.type}\n{tail}")

    def branch(self, condition, then, otherwise):
        name = self.name()
        self.region(f"{name}:2 = scf.if {condition} -> ({self.type}, {self.type}) {{", "}", then)
        self.region("else {", "}", otherwise)
        return [f"{name}#1", f"{name}#0"]

    def loop(self, parts, scope, initial):
        zero, one, two, _ = self.constants
        lower, upper = (zero, zero, "%x", one)[parts[2] % 4], (scope[-1], "%y", "%y")[parts[3] % 3]
        step = (one, one, one, two, "%x")[parts[4] % 5]
        form, statements = self.random.choice(self.forms), parts[5]

        def body(counter, carried):
            return self.block(statements, [*scope, counter, *carried[::-1]])

        def twice(counter, carried):
            return body(self.binary("addi", counter, step), body(counter, carried))

        if form == "dropped":
            return initial[::-1]
        if form in ("while", "blocks"):
            return getattr(self, f"as_{form}")(lower, upper, step, initial, body)[::-1]
        if form == "hoisted":
            self.binary(self.random.choice(OPS), "%x", "%y")
        if form == "guarded":
            looped = partial(self.as_for, lower, upper, step, initial, body)
            return self.branch(self.compare("slt", lower, upper), looped, lambda: initial)
        if form == "peeled":
            initial = self.branch(self.compare("slt", lower, upper), lambda: body(lower, initial), lambda: initial)[
                ::-1
            ]
            lower = self.binary("addi", lower, step)
        if form == "unrolled":
            span, double = (
                self.binary("subi", self.binary("maxsi", lower, upper), lower),
                self.binary("muli", step, two),
            )
            split = self.binary("subi", self.binary("addi", lower, span), self.binary("remui", span, double))
            initial, lower = self.as_for(lower, split, double, initial, twice), split
        return self.as_for(lower, upper, step, initial, body)[::-1]

    def as_for(self, lower, upper, step, initial, body):
        name, counter, a, b, type = self.name(), self.name(), self.name(), self.name(), self.type
        head = f"{name}:2 = scf.for {counter} = {lower} to {upper} step {step}"
        head += f" iter_args({a} = {initial[0]}, {b} = {initial[1]}) -> ({type}, {type}) : {type} {{"
        self.region(head, "}", lambda: body(counter, [a, b]))
        return [f"{name}#0", f"{name}#1"]

    def as_while(self, lower, upper, step, initial, body):
        name, types = self.name(), ", ".join([self.type] * 3)
        before, after = ([self.name() for _ in range(3)] for _ in range(2))
        starts = ", ".join(f"{a} = {b}" for a, b in zip(before, [lower, *initial], strict=True))
        self.lines.append(f"{name}:3 = scf.while ({starts}) : ({types}) -> ({types}) {{")
        self.lines.append(f"scf.condition({self.compare('slt', before[0], upper)}) {', '.join(before)} : {types}")
        self.lines.append(f"}} do {{\n^bb0({self.typed(after)}):")
        results = body(after[0], after[1:])
        self.lines.append(f"scf.yield {self.binary('addi', after[0], step)}, {', '.join(results)} : {types}\n}}")
        return [f"{name}#1", f"{name}#2"]

    def as_blocks(self, lower, upper, step, initial, body):
        name, types, head = self.name(), ", ".join([self.type] * 3), [self.name() for _ in range(3)]
        self.lines.append(f"{name}:2 = scf.execute_region -> ({self.type}, {self.type}) {{")
        self.lines.append(f"cf.br ^head({lower}, {', '.join(initial)} : {types})\n^head({self.typed(head)}):")
        self.lines.append(f"cf.cond_br {self.compare('slt', head[0], upper)}, ^body, ^end\n^body:")
        results = body(head[0], head[1:])
        self.lines.append(f"cf.br ^head({self.binary('addi', head[0], step)}, {', '.join(results)} : {types})")
        self.region("^end:", "}", lambda: head[1:])
        return [f"{name}#0", f"{name}#1"]

    def typed(self, names):
        return ", ".join(f"{name}: {self.type}" for name in names)
