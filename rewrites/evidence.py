"""What is known of each family of a rule's instances, and the verdict that it adds up to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foldproof.rewrites.instances import COMMON_FLOATS, Instance
from foldproof.rewrites.rule import Rule
from foldproof.rewrites.typecheck import choices
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.types import FloatType, listed
from foldproof.validator.result import Result


@dataclass(eq=False)
class Evidence:
    family: Instance
    untried: Iterator[Instance]
    results: list[tuple[Instance, Result]] = field(default_factory=list)
    """Of the members that were checked one by one. None of them is refuted."""
    proof: Result | None = None
    """That no member is wrong."""
    empty: bool = False
    """Whether it is known that the rule never applies to a source that is defined."""

    def proved_members(self) -> list[Instance]:
        return [member for member, result in self.results if result.verdict == "proved"]


def conclude(rule: Rule, evidence: Sequence[Evidence]) -> Result:
    results = [result for each in evidence for _, result in each.results]
    used = [each for each in evidence if not each.empty]
    if not used:
        never = "the precondition never holds where the source is defined"
        return Result("", "vacuous", never if rule.when or not results else results[0].reason)
    held = [result for result in results if result.verdict in ("proved", "bounded")]
    doubt = next((result.reason for result in reversed(results) if result.verdict == "unknown"), "")
    if not held:
        return Result("", "unknown", doubt or "no input was found on which the rule applies")
    proofs = [each.proof for each in used if each.proof]
    assumptions = list(dict.fromkeys([*(text for each in proofs + held for text in each.assumptions), *_scope(used)]))
    if len(proofs) == len(used):
        reason = proofs[0].reason
        if any(each.family.open for each in used):
            titles = [each.family.title() for each in used]
            reason = f"for {' and '.join(titles)}" if len(titles) <= 2 else "for every width"
        return Result("", "proved", reason, method=proofs[0].method, assumptions=assumptions)
    reason = "no proof was found for every width"
    if undecided := [each.family.title() for each in used if not each.proof and not each.family.open]:
        reason = f"not decided for {listed(undecided)}: {doubt or 'it holds only up to a bound'}"
    return Result("", "bounded", reason, method=held[-1].method, bounds=_bounds(used), assumptions=assumptions)


def _scope(used: Sequence[Evidence]) -> Iterator[str]:
    """How a claim may be narrower than the rule looks."""
    floats = {
        type: None
        for each in used
        for variable, type in each.family.types.items()
        if isinstance(type, FloatType) and len(choices(variable)) > 1
    }
    if floats and floats.keys() <= set(COMMON_FLOATS):
        yield f"a float type that is left open is one of {listed(type for type in COMMON_FLOATS if type in floats)}"
    if used[0].family.typing.narrowed:
        yield "the rule is applied only at types that its target allows"


def _bounds(used: Sequence[Evidence]) -> dict[str, int | list[int] | list[str]]:
    widths: set[int] = set()
    types: list[str] = []
    for each in used:
        if each is used[0] and not each.proof and len(each.family.open) == 1:
            variable, _ = each.family.open_types()[0]
            widths = {width_of(member[variable]) for member in each.proved_members()}
        else:
            types += [member.title() for member in ([each.family] if each.proof else each.proved_members())]
    bounds: dict[str, int | list[int] | list[str]] = {"widths": sorted(widths), "types": types}
    bounds |= {
        name: value for each in used for _, result in each.results for name, value in (result.bounds or {}).items()
    }
    return {name: value for name, value in bounds.items() if value}
