"""The verdict on a rule, over all the types at which it applies."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from foldproof.rewrites import programs
from foldproof.rewrites.instances import COMMON_FLOATS, Instance, families
from foldproof.rewrites.rule import Rule
from foldproof.rewrites.typecheck import FLOATS, infer_types
from foldproof.rewrites.widths import provers
from foldproof.semantics.errors import OutOfBudget, Unsupported
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.semantics.ir.numbers import number
from foldproof.semantics.ir.types import listed
from foldproof.validator.options import Options
from foldproof.validator.result import Counterexample, Result
from foldproof.validator.validate import validate

WIDTHS = (1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 32, 33, 64, 65, 128)
"""Tried one by one where there is no proof for every width, with those that the rule's own numbers suggest."""
FIRST_TRIES = 3
"""How many of the narrowest instances are checked before a proof for every width is sought."""
MOST_TRIES = 60
_BUILT_IN = ("arith", "index", "math", "ub", "llvm", "spirv")


class _Settled(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


def prove_rule(rule: Rule, options: Options) -> Result:
    """Raises InputError or Unsupported if the rule has no types."""
    try:
        return _Proof(rule, options).run()
    except _Settled as settled:
        return settled.result


def replay_rule(rule: Rule, options: Options, earlier: Counterexample) -> Result | None:
    """The refutation again, if an earlier counterexample still replays."""
    instance = instance_of(rule, earlier)
    result = check_instance(rule, instance, options, earlier) if instance else None
    return result if result and result.verdict == "refuted" else None


def instance_of(rule: Rule, found: Counterexample) -> Instance | None:
    for family in families(infer_types(rule), rule.span):
        texts = {type.width: found.types.get(variable.name, "")[1:] for variable, type in family.open_types()}
        instance = family.at({width: int(text) for width, text in texts.items() if text.isdigit()})
        if instance.describe() == found.types:
            return instance
    return None


def constants_of(instance: Instance, found: Counterexample) -> programs.Constants:
    inputs = instance.typing.inputs
    return {name: number(found.inputs[name], instance[inputs[name]]) for name in inputs if name[0] == "C"}


def check_instance(rule: Rule, instance: Instance, options: Options, hint: Counterexample | None = None) -> Result:
    deadline = time.monotonic() + options.timeout
    if computing := programs.compile_time(rule, instance):
        result = validate(*computing, options, hint if hint and hint.kind == "ub" and not hint.pair else None)
        if result.counterexample:
            result.reason = result.reason.removeprefix("the target has undefined behaviour: ")
            result.counterexample.types = instance.describe()
        if result.verdict != "proved":
            return result
    result = validate(*programs.rewrite(rule, instance), replace(options, timeout=deadline - time.monotonic()), hint)
    if found := result.counterexample:
        found.types = instance.describe()
        with suppress(programs.Inapplicable):
            pair = programs.applied(rule, instance, constants_of(instance, found))
            found.pair = "// expect: refuted\n" + programs.as_text(pair)
    return result


def sizes_for(rule: Rule) -> set[int]:
    """A rule may behave otherwise at a width that it names, or at which one of its literals starts to fit."""
    literals = {abs(part.integer or 0) for expr in rule.expressions() for part in expr.walk()}
    near = {size + step for literal in literals for size in (literal, literal.bit_length()) for step in (-1, 0, 1)}
    return {*WIDTHS, *(size for size in near if 0 < size <= MAX_WIDTH // 8)}


def applicable(rule: Rule, family: Instance, sizes: Iterable[int]) -> Iterator[Instance]:
    """The members of a family that the precondition does not rule out by their types."""
    members = family.members(sizes) if family.open else iter([family])
    return (member for member in islice(members, 100 * MOST_TRIES) if programs.may_apply(rule, member))


@dataclass
class _Family:
    """What is known so far of one family of instances."""

    whole: Instance
    untried: Iterator[Instance]
    results: list[tuple[Instance, Result]] = field(default_factory=list)
    proof: Result | None = None
    """That no member is wrong."""
    empty: bool = False
    """Whether it is known that the source is never defined."""

    def with_verdict(self, verdict: str) -> list[Instance]:
        return [member for member, result in self.results if result.verdict == verdict]


class _Proof:
    def __init__(self, rule: Rule, options: Options) -> None:
        self.rule, self.options = rule, options
        self.deadline = time.monotonic() + options.timeout
        sizes = sizes_for(rule)
        found = families(infer_types(rule), rule.span)
        self.families = [_Family(family, islice(applicable(rule, family, sizes), MOST_TRIES)) for family in found]

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def run(self) -> Result:
        """Cheap steps come first, and narrow types before wide ones, so that a counterexample is small."""
        open = [family for family in self.families if family.whole.open]
        closed = [family for family in self.families if not family.whole.open]
        for family in open:
            self.sample(family, FIRST_TRIES)
            self.generalise(family, provers.by_bits)
        for family in open:
            if not family.proof:
                self.sample(family, 8)
                self.generalise(family, provers.by_arithmetic)
        for family in open:
            self.find_use(family)

        # A plug-in's op may depend on the width in a way that an open width does not show.
        foreign = any(
            line.op and line.op.partition(".")[0] not in _BUILT_IN for line in self.rule.source + self.rule.target
        )
        listed = [family for family in open if not family.proof or foreign or self.options.cross_check]
        pending = [(family, member) for family in closed + listed for member in family.untried]
        for done, (family, member) in enumerate(pending):
            result = self.check(family, member, 1 / min(len(pending) - done, 2 if family in closed else 6))
            if family in closed and result.verdict in ("proved", "vacuous"):
                family.proof, family.empty = result, result.verdict == "vacuous"
        for family in closed:
            if not family.results:
                family.proof, family.empty = Result("", "vacuous"), True
        return self.verdict()

    def check(self, family: _Family, member: Instance, share: float) -> Result:
        result = check_instance(self.rule, member, replace(self.options, timeout=self.left() * share))
        if result.verdict in ("refuted", "error", "unsupported"):
            raise _Settled(result)
        family.results.append((member, result))
        return result

    def sample(self, family: _Family, count: int) -> None:
        for member in islice(family.untried, max(count - len(family.results), 0)):
            self.check(family, member, 0.25)

    def generalise(self, family: _Family, prover: provers.Prover) -> None:
        deadline = time.monotonic() + self.left() / 2
        try:
            pairs = filter(None, (step(self.rule, family.whole) for step in (programs.compile_time, programs.rewrite)))
            questions = [each for pair in pairs for each in provers.questions(pair, family.whole, self.options)]
            answers = [prover.decide(question.fails, deadline, self.options) for question in questions]
        except (Unsupported, OutOfBudget):
            return
        if doubts := [widths for widths in answers if widths is not None]:
            for widths in sorted(doubts, key=lambda widths: sum(widths.values())):
                self.try_widths(family, widths)
            return
        assumptions = [text for question in questions for text in question.assumptions]
        family.proof = Result("", "proved", method=prover.name, assumptions=assumptions)

    def try_widths(self, family: _Family, widths: dict[int, int]) -> None:
        """A prover's word that the rule may fail is worth nothing until those very types are checked."""
        member = family.whole.at(widths)
        known = [member.types == other.types for other, _ in family.results]
        if not member.open and member.premise().value and max(widths.values()) <= MAX_WIDTH and not any(known):
            self.check(family, member, 0.25)

    def find_use(self, family: _Family) -> None:
        """Look for a member whose source can be defined, or else show that there is none."""
        while family.proof and not family.with_verdict("proved") and (member := next(family.untried, None)):
            self.check(family, member, 0.25)
        if not family.proof or family.with_verdict("proved"):
            return
        pair = programs.rewrite(self.rule, family.whole)
        for prover in (provers.by_bits, provers.by_arithmetic):
            with suppress(Unsupported, OutOfBudget):
                asked = provers.questions(pair, family.whole, self.options)
                answers = [prover.decide(question.defined, self.deadline, self.options) for question in asked]
                family.empty = all(widths is None for widths in answers)
                for widths in filter(None, answers):
                    self.try_widths(family, widths)
            if family.empty or family.with_verdict("proved"):
                return

    def verdict(self) -> Result:
        results = [result for family in self.families for _, result in family.results]
        held = [result for result in results if result.verdict in ("proved", "bounded")]
        if all(family.empty for family in self.families):
            if self.rule.when:
                return Result("", "vacuous", "the precondition never holds where the source is defined")
            return Result("", "vacuous", results[0].reason)
        why = next((result.reason for result in reversed(results) if result.verdict == "unknown"), "")
        if not held:
            return Result("", "unknown", why or "no input was found on which the rule applies")
        used = [family for family in self.families if not family.empty]
        proofs = [family.proof for family in used if family.proof]
        assumptions = list(dict.fromkeys(text for result in (*proofs, *held) for text in result.assumptions))
        if any(
            variable.domain != (variable.domain[0],) and variable.domain[0] in FLOATS
            for variable in used[0].whole.types
        ):
            floats = dict.fromkeys(type for family in used for type in family.whole.types.values() if type in FLOATS)
            assumptions += [f"an open float type is one of {listed(floats)}"] * (floats.keys() <= {*COMMON_FLOATS})
        if used[0].whole.typing.narrowed:
            assumptions.append("the rule is applied only at types that its target allows")
        if len(proofs) == len(used):
            general = [family.whole.title() for family in used] if any(family.whole.open for family in used) else []
            reason = f"for {' and '.join(general)}" if 0 < len(general) <= 2 else "for every width" * bool(general)
            return Result("", "proved", reason or proofs[0].reason, method=proofs[0].method, assumptions=assumptions)
        reason = why if any(family.proof is None and not family.whole.open for family in used) else ""
        return Result(
            "",
            "bounded",
            f"not decided at every type: {reason}" if reason else "no proof was found for every width",
            method=held[-1].method,
            bounds=self.bounds(used),
            assumptions=assumptions,
        )

    def bounds(self, used: list[_Family]) -> dict[str, int | list[int] | list[str]]:
        widths: set[int] = set()
        types: list[str] = []
        for family in used:
            members = [family.whole] if family.proof else family.with_verdict("proved")
            if not family.proof and len(family.whole.open) == 1 and not widths:
                [(variable, _), *_] = family.whole.open_types()
                widths = {int(str(member[variable])[1:]) for member in members}
            else:
                types += [member.title() for member in members]
        bounds: dict[str, int | list[int] | list[str]] = {"widths": sorted(widths), "types": types}
        for family in used:
            for _, result in family.results:
                bounds |= result.bounds or {}
        return {name: value for name, value in bounds.items() if value}
