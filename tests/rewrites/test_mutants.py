"""The gate can fail: rules of the corpus are mutated, and each verdict is held against running every input."""

import os
import random
import re
from itertools import islice, product

from rule_support import corpus_rules

from foldproof.rewrites import programs
from foldproof.rewrites.checking import instance_of
from foldproof.rewrites.fold.listing import list_rules
from foldproof.rewrites.fold.reader import read_rule
from foldproof.rewrites.instances import families
from foldproof.rewrites.prover import prove_rule
from foldproof.rewrites.typecheck import infer_types
from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.types import IntType
from foldproof.validator.evaluate import evaluate
from foldproof.validator.loading.files import Text
from foldproof.validator.options import Options

COUNT = 25 * int(os.environ.get("FOLDPROOF_FUZZ", 1))
SMALL = (1, 2, 3)
_SWAPS = [
    ("si", "ui"),
    ("slt", "ult"),
    ("sge", "uge"),
    ("nsw", "nuw"),
    ("sadd", "uadd"),
    ("ssub", "usub"),
    ("sdiv", "udiv"),
]


def add_flag(text):
    for found in re.finditer(r"arith\.(addi|subi|muli|shli|trunci) [^\n:<]*$", text, re.M):
        yield from (f"{text[: found.end()]} overflow<{flag}>{text[found.end() :]}" for flag in ("nsw", "nuw"))


def swap_signedness(text):
    for a, b in _SWAPS + [pair[::-1] for pair in _SWAPS]:
        yield from (text[: found.start()] + b + text[found.end() :] for found in re.finditer(rf"{a}(?![a-z])", text))


def drop_precondition(text):
    for found in re.finditer(r"(?<= and ).*?(?= and |$)", text, re.M):
        yield f"{text[: found.start()]}true{text[found.end() :]}"


def mutants(mutate):
    texts = [re.sub(r"^(models|repairs) .*\n", "", str(each), flags=re.M) for each in corpus_rules()]
    found = [mutant for text in texts if "expect" not in text for mutant in mutate(text)]
    random.Random(0).shuffle(found)
    for text in found:
        try:
            rule = read_rule(next(list_rules(Text("mutant.fold", f"rule mutant\nwhen true\n{text}"))))
            family = families(infer_types(rule), None)[0]
        except InputError:
            continue
        if family.open and all(isinstance(type, IntType) for type in family.types.values()):
            yield text, rule, family


def fails(rule, instance):
    """Whether some constants and some inputs, poison among them, show a fault."""
    inputs = {name: instance[variable].width for name, variable in instance.typing.inputs.items()}
    constants = {name: range(1 << width) for name, width in inputs.items() if name[0] == "C"}
    values = [[*map(str, range(1 << width)), "poison"] for name, width in inputs.items() if name[0] == "%"]
    for chosen in product(*constants.values()):
        try:
            source, target = programs.applied(rule, instance, dict(zip(constants, chosen, strict=True)))
        except programs.Inapplicable as stop:
            if stop.trapped:
                return True
            continue
        for arguments in product(*values):
            before = evaluate(source, list(arguments), Options())
            if not before.ub:
                after = evaluate(target, list(arguments), Options())
                if after.ub or any(a not in ("poison", b) for a, b in zip(before.values, after.values, strict=True)):
                    return True
    return False


def test_each_verdict_on_a_mutant_agrees_with_running_every_input():
    for mutate in (add_flag, swap_signedness, drop_precondition):
        verdicts = []
        for text, rule, family in islice(mutants(mutate), COUNT):
            result = prove_rule(rule, Options(timeout=8, index_width=64, explain=False))
            wrong = [member for member in family.members(SMALL) if fails(rule, member)]
            if wrong:
                assert result.verdict == "refuted", text
                assert result.counterexample.types == wrong[0].describe(), text
            elif result.verdict == "refuted":
                member = instance_of(rule, result.counterexample)
                assert any(not isinstance(type, IntType) or type.width > 3 for type in member.types.values()), text
            verdicts.append(result.verdict)
        assert {"proved", "refuted"} <= set(verdicts), mutate
