"""The order in which a rule's instances are checked, one by one and all at once."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from foldproof.rewrites import programs
from foldproof.rewrites.checking import applicable, check_instance, literals_of, sizes_for
from foldproof.rewrites.constants import commutes_with_truncation
from foldproof.rewrites.evidence import Evidence, conclude
from foldproof.rewrites.instances import Instance, families
from foldproof.rewrites.rule import Rule
from foldproof.rewrites.typecheck import infer_types
from foldproof.rewrites.widths import provers
from foldproof.rewrites.widths.open_terms import count
from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget, Unsupported
from foldproof.semantics.ir.limits import MAX_WIDTH
from foldproof.validator.options import Options
from foldproof.validator.result import Result

STEPS = ((3, provers.by_bits), (5, provers.by_arithmetic), (8, provers.by_more_bits))
"""Each prover, and how many members of a family, the narrowest first, are checked before it is tried."""
MOST_MEMBERS = 60
HIGHEST_FLOOR = 65
GLANCED = (*range(9, 73), 127, 129, 256, 512)
GLANCE = 0.03
"""Seconds for each of those widths."""
_BUILT_IN = ("arith", "index", "math", "ub", "llvm", "spirv")


class _Settled(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


def prove_rule(rule: Rule, options: Options) -> Result:
    """Raises InputError or Unsupported if the rule has no types."""
    try:
        return _Search(rule, options).run()
    except _Settled as settled:
        return settled.result


class _Search:
    def __init__(self, rule: Rule, options: Options) -> None:
        self.rule, self.options = rule, options
        self.deadline = time.monotonic() + options.timeout
        sizes = sizes_for(rule)
        found = families(infer_types(rule), rule.span)
        self.evidence = [Evidence(family, islice(applicable(rule, family, sizes), MOST_MEMBERS)) for family in found]
        ops = (statement.op for statement in rule.source + rule.target if statement.op)
        self.thorough = options.cross_check or any(op.partition(".")[0] not in _BUILT_IN for op in ops)
        """Whether to check members that a proof covers. A plug-in may depend on a width in a way that none can see."""

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def run(self) -> Result:
        """Cheap steps come first, and narrow types before wide ones, so that a counterexample is small."""
        open = [each for each in self.evidence if each.family.open]
        for first, prover in STEPS:
            for each in open:
                if not each.proof:
                    for member in islice(each.untried, max(first - len(each.results), 0)):
                        self.check(each, member, 0.25)
                    self.generalise(each, prover)
        for each in open:
            self.find_use(each)

        closed = [each for each in self.evidence if not each.family.open and not each.proof]
        listed = [each for each in open if not each.proof or self.thorough]
        pending = [(each, member) for each in closed + listed for member in each.untried]
        for done, (each, member) in enumerate(pending):
            result = self.check(each, member, 1 / min(len(pending) - done, 2 if each in closed else 6))
            if each in closed and result.verdict == "proved":
                each.proof = result
        for each in closed:
            each.empty = all(result.verdict == "vacuous" for _, result in each.results)
        for each in open:
            if not each.proof and len(each.family.open) == 1:
                self.glance(each)
        return conclude(self.rule, self.evidence)

    def glance(self, evidence: Evidence) -> None:
        """Look briefly for a fault at the widths that the list passes over. Finding none adds nothing to the bounds."""
        known = [member.types for member, _ in evidence.results]
        for member in applicable(self.rule, evidence.family, GLANCED):
            if self.left() < 2 * GLANCE:
                return
            if member.types not in known:
                result = check_instance(self.rule, member, replace(self.options, timeout=GLANCE, explain=False))
                if result.verdict == "refuted":
                    self.check(evidence, member, 1)

    def check(self, evidence: Evidence, member: Instance, share: float) -> Result:
        result = check_instance(self.rule, member, replace(self.options, timeout=self.left() * share))
        if result.verdict in ("refuted", "error", "unsupported"):
            raise _Settled(result)
        evidence.results.append((member, result))
        return result

    def generalise(self, evidence: Evidence, prover: provers.Prover, floor: int = 0) -> None:
        """The members that are no wider than the floor must have been checked."""
        deadline, family = time.monotonic() + self.left() / 2, evidence.family
        try:
            pairs = filter(None, (programs.compile_time(self.rule, family), programs.rewrite(self.rule, family)))
            questions = [each for pair in pairs for each in provers.questions(pair, family, self.options)]
            above = t.all_of(t.sgt(count(width), floor) for width in family.open if floor)
            answers = [prover.decide(question.fails & above, deadline, self.options) for question in questions]
        except (Unsupported, OutOfBudget):
            return
        if doubts := [widths for widths in answers if widths is not None]:
            for widths in sorted(doubts, key=lambda widths: sum(widths.values())):
                self.try_widths(evidence, widths)
            if prover is provers.by_arithmetic and not floor and len(family.open) == 1:
                self.generalise_above_literals(evidence, max(max(widths.values(), default=0) for widths in doubts))
        else:
            assumptions = [text for question in questions for text in question.assumptions]
            evidence.proof = Result("", "proved", method=prover.name, assumptions=assumptions)

    def generalise_above_literals(self, evidence: Evidence, doubted: int) -> None:
        """The lemmas know little of a literal that wraps. So check the widths where one does, and prove the rest."""
        floor = max((literal.bit_length() + 1 for literal in literals_of(self.rule)), default=1)
        if doubted <= floor <= HIGHEST_FLOOR:
            for width in range(1, floor + 1):
                self.try_widths(evidence, {evidence.family.open[0]: width})
            if all(result.verdict in ("proved", "vacuous") for _, result in evidence.results):
                self.generalise(evidence, provers.by_arithmetic, floor)

    def try_widths(self, evidence: Evidence, widths: dict[int, int]) -> None:
        """A prover's word that a formula may hold is worth nothing until those very types are checked."""
        member = evidence.family.at(dict.fromkeys(evidence.family.open, 1) | widths)
        known = any(member.types == other.types for other, _ in evidence.results)
        if not known and member.premise().value and max(widths.values(), default=0) <= MAX_WIDTH:
            self.check(evidence, member, 0.25)

    def find_use(self, evidence: Evidence) -> None:
        """After a proof, look for a member whose source can be defined, or else show that there is none."""
        while evidence.proof and not evidence.proved_members() and (member := next(evidence.untried, None)):
            self.check(evidence, member, 0.25)
        for prover in (provers.by_bits, provers.by_arithmetic):
            if evidence.proof and not evidence.empty and not evidence.proved_members():
                with suppress(Unsupported, OutOfBudget):
                    asked = provers.questions(
                        programs.rewrite(self.rule, evidence.family), evidence.family, self.options
                    )
                    answers = [prover.decide(question.defined, self.deadline, self.options) for question in asked]
                    evidence.empty = all(widths is None for widths in answers)
                    for widths in filter(None, answers):
                        self.try_widths(evidence, widths)
        if evidence.proof and not self.thorough and all(map(commutes_with_truncation, self.rule.expressions())):
            for other in self.evidence:  # An index is then an integer of 32 or of 64 bits, and nothing more.
                if not other.proof and evidence.family.includes(other.family):
                    other.proof, other.empty = evidence.proof, evidence.empty
