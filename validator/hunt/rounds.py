"""The two jobs of a hunt, which run in workers: checking a round of programs, and reducing one that went wrong."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from foldproof.semantics.ir.fields import Flags
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.table import signature_of
from foldproof.semantics.ir.types import I1, INDEX, element_of
from foldproof.validator.blame.steps import passes_of
from foldproof.validator.hunt.draws import Draws
from foldproof.validator.hunt.generate import generate, menu
from foldproof.validator.hunt.mutate import Mutator
from foldproof.validator.loading.opt import Opt
from foldproof.validator.options import Options
from foldproof.validator.reduce import trials
from foldproof.validator.reduce.search import Reduction, module_of
from foldproof.validator.reduce.trials import Outcome
from foldproof.validator.reduce.writeup import Writeup, is_telling, write_up

PATIENCE = 2.0
"""Seconds for checking a program that is known to be faulty, however short the hunt's own timeout is."""


@dataclass
class Case:
    """A program that went wrong."""

    program: str
    flags: list[str]
    symptom: str
    features: list[str]
    """Its passes, its ops and their flags, and what its counterexample needs."""

    def explains(self, other: Case) -> bool:
        """Whether the other case has all that this reduced one has, and so is likely the same fault again."""
        return self.symptom == other.symptom and set(self.features) <= set(other.features)


@dataclass
class Round:
    counts: Counter[str] = field(default_factory=Counter)
    """How many programs had each status."""
    cases: list[Case] = field(default_factory=list)
    remark: str = ""
    """Why a program, or the whole round, could not be checked."""


@dataclass(frozen=True)
class Tools:
    opt: Opt
    options: Options
    confirm: bool = False


def run_round(
    tools: Tools,
    flags: Sequence[str],
    seed: str,
    size: int,
    ops: Sequence[str],
    seeds: Sequence[str],
    avoid: Sequence[Case],
    seconds: float,
) -> Round:
    """With `seeds`, their mutants are checked. A program like one in `avoid` is skipped, as crashes are slow."""
    deadline, done = time.monotonic() + seconds, Round()
    programs = list(_programs(Draws(seed), size, ops, seeds))
    for known in avoid:
        wanted = set(known.features) - set(_passes(flags))
        programs = [program for program in programs if not wanted <= set(_features(module_of(program)))]
    done.counts["skipped"] = size - len(programs)
    found = trials.outcomes(programs, flags, tools.opt, replace(tools.options, explain=False, keep=None))
    for program, outcome in zip(programs, found, strict=True):
        done.counts[outcome.status] += 1
        if outcome.status in trials.FAULTS:
            done.cases.append(_case(program, flags, outcome))
        elif outcome.status in ("rejected", "error", "unsupported"):
            done.remark = outcome.result.reason
        if time.monotonic() > deadline:
            break
    return done


def reduce_case(tools: Tools, case: Case, seconds: float) -> tuple[Case, Writeup] | str:
    """The reduced case and its report, or why there is none."""
    options = replace(tools.options, keep=None, timeout=max(tools.options.timeout, PATIENCE))
    outcome = trials.outcome(case.program, case.flags, tools.opt, replace(options, explain=False))
    if outcome.status not in trials.FAULTS:
        return f"the second time, it was {outcome.status}"
    reduction = Reduction(case.program, case.flags, outcome, tools.opt, options)
    reduction.run(seconds)
    return _case(reduction.program, reduction.flags, reduction.outcome), write_up(reduction, tools.confirm)


def _programs(draws: Draws, size: int, ops: Sequence[str], seeds: Sequence[str]) -> Iterator[str]:
    """Without repeats, and without mutants that are known to be invalid."""
    kinds = menu(ops)
    mutator = Mutator(draws, [module_of(seed) for seed in seeds], kinds)
    drawn = (mutator.mutant() if seeds else generate(draws, kinds) for _ in range(size))
    return iter(dict.fromkeys(filter(None, drawn)))


def _case(program: str, flags: Sequence[str], outcome: Outcome) -> Case:
    found = outcome.result.counterexample
    needs = [f"{found.index_width}-bit index"] if found else []
    return Case(
        program, list(flags), outcome.symptom, sorted({*_passes(flags), *_features(module_of(program)), *needs})
    )


def _passes(flags: Sequence[str]) -> list[str]:
    return [f"--{each.name}" for each in passes_of(flags)]


def _features(module: Op) -> Iterator[str]:
    for op in (op for op in module.walk() if is_telling(op.name)):
        yield op.name
        types = {element_of(value.type) for value in op.operands + op.results}
        yield from (f"{op.name} on {type}" for type in (I1, INDEX) if types == {type})
        signature = signature_of(op.name)
        for name, kind in signature.attributes.items() if signature else ():
            if (isinstance(kind, Flags) or kind.optional) and op.attributes.get(name, kind.default) != kind.default:
                yield f"{op.name} with {name}"
