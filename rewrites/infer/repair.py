"""The search for repairs. Whatever it guesses from examples, it offers only after checking it like any rule."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, repeat, zip_longest

from foldproof.rewrites.checking import applicable, constants_of, instance_of
from foldproof.rewrites.expectation import Expectation
from foldproof.rewrites.fold.printer import print_rule
from foldproof.rewrites.infer.examples import Example, Labeller
from foldproof.rewrites.infer.learning import learn
from foldproof.rewrites.infer.predicates import candidates, joined
from foldproof.rewrites.instances import families
from foldproof.rewrites.programs import Constants
from foldproof.rewrites.prover import prove_rule
from foldproof.rewrites.rule import Rule, Statement
from foldproof.rewrites.typecheck import infer_types
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.fields import Flags
from foldproof.semantics.ir.table import signature_of
from foldproof.validator.options import Options
from foldproof.validator.result import Result, Verdict

WIDTHS = (1, 2, 3, 4, 8, 32, 33, 64, 65)
MOST_TYPES = 24
MOST_EXAMPLES = 1200
MOST_ROUNDS = 12
_HOLDS = ("proved", "bounded")


@dataclass
class Repair:
    rule: str
    """As .fold text."""
    verdict: Verdict
    note: str
    precondition: str | None = None
    weakest: bool | None = None
    """Whether the precondition accepts every example on which the rule holds."""
    flags: dict[str, list[str]] = field(default_factory=dict)
    """The overflow flags of each op of the target."""


def repairs(rule: Rule, options: Options) -> tuple[Result, list[Repair]]:
    """The rule's own verdict and, if that is `refuted`, what was found to mend it."""
    search = _Search(options)
    rule = replace(rule, expect=Expectation())
    result = search.prove(rule)
    if result.verdict != "refuted":
        return result, []
    by_flags = search.with_flags(rule)
    return result, list(filter(None, [search.with_precondition(rule, result), by_flags]))


class _Search:
    def __init__(self, options: Options) -> None:
        self.options = replace(options, explain=False)
        self.deadline = time.monotonic() + options.timeout

    def share(self, part: float) -> float:
        return (self.deadline - time.monotonic()) * part

    def prove(self, rule: Rule, part: float = 0.25) -> Result:
        return prove_rule(rule, replace(self.options, timeout=self.share(part)))

    def with_precondition(self, rule: Rule, refutation: Result) -> Repair | None:
        conditions = candidates(rule)
        typing = infer_types(rule, conditions)
        found = families(typing, rule.span)
        each_family = max(MOST_TYPES // len(found), 1)
        instances = [each for family in found for each in islice(applicable(rule, family, WIDTHS), each_family)]
        labellers = [Labeller(rule, instance, conditions, self.options) for instance in instances]
        examples: dict[Example | None, None] = {}
        generator, deadline, tried = random.Random(0), time.monotonic() + self.share(0.4), 0
        draws = [each.draws(max(MOST_EXAMPLES // len(labellers), 64), generator) for each in labellers]
        with suppress(OutOfBudget):
            for labeller, constants in _in_turns(list(zip(labellers, draws, strict=True))):
                examples[labeller.label(constants, deadline)] = None
                tried += 1

        for _ in range(MOST_ROUNDS):
            assert refutation.counterexample
            instance = instance_of(rule, refutation.counterexample, typing)
            if instance is None or self.share(1) <= 0:
                return None
            wrong = constants_of(instance, refutation.counterexample)
            labeller = Labeller(rule, instance, conditions, self.options)
            examples[labeller.label(wrong, float("inf"), known_wrong=True)] = None
            learned = learn(conditions, list(filter(None, examples)))
            if learned is None:
                return None
            condition, rejected = learned
            repaired = replace(rule, when=joined("and", list(filter(None, [rule.when, condition]))))
            refutation = self.prove(repaired, 0.5)
            if refutation.verdict in _HOLDS:
                note = f"{'not ' * bool(rejected)}the weakest precondition, judged on {tried} examples"
                text = print_rule(repaired)
                return Repair(text, refutation.verdict, note, str(repaired.when), not rejected, _flags(rule))
            if refutation.verdict != "refuted":
                return None
        return None

    def with_flags(self, rule: Rule) -> Repair | None:
        """Take all overflow flags off the target, then put back each that does no harm."""
        written = _flags(rule)
        kept: dict[str, list[str]] = {name: [] for name in written}
        if not any(written.values()) or (verdict := self.prove(_flagged(rule, kept)).verdict) not in _HOLDS:
            return None
        for name, words in written.items():
            for word in words:
                more = kept | {name: [*kept[name], word]}
                if more != written and (found := self.prove(_flagged(rule, more)).verdict) in _HOLDS:
                    kept, verdict = more, found
        note = "; ".join(f"{name} may keep {' and '.join(words) or 'no overflow flag'}" for name, words in kept.items())
        repaired = replace(_flagged(rule, kept), name=f"{rule.name}_with_fewer_flags")
        return Repair(print_rule(repaired), verdict, note, flags=kept)


def _in_turns(sources: list[tuple[Labeller, Iterator[Constants]]]) -> Iterator[tuple[Labeller, Constants]]:
    """So that every type has had its share when time runs out."""
    rows = zip_longest(*(zip(repeat(labeller), draws) for labeller, draws in sources))
    return filter(None, chain.from_iterable(rows))


def _overflow(statement: Statement) -> tuple[str, Flags] | None:
    signature = signature_of(statement.op or "")
    fields = signature.attributes.items() if signature else ()
    return next(((key, each) for key, each in fields if isinstance(each, Flags) and each.keyword == "overflow"), None)


def _flags(rule: Rule) -> dict[str, list[str]]:
    found = {}
    for statement in rule.target:
        if overflow := _overflow(statement):
            given = statement.attributes.get(overflow[0])
            body = given.body if isinstance(given, OtherAttr) else ""
            found[statement.results[0]] = [word for word in overflow[1].words if word in body]
    return found


def _flagged(rule: Rule, flags: dict[str, list[str]]) -> Rule:
    def flagged(statement: Statement) -> Statement:
        overflow = _overflow(statement)
        given = {overflow[0]: overflow[1].of(flags[statement.results[0]])} if overflow else {}
        return replace(statement, attributes=statement.attributes | given)

    return replace(rule, target=tuple(map(flagged, rule.target)))
