"""What a hunt has done and found. It is saved after every step, so that the same command carries on from there."""

from __future__ import annotations

import json
import re
import shlex
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from foldproof.semantics.errors import InputError
from foldproof.validator.hunt.rounds import Case
from foldproof.validator.reduce.writeup import Writeup

FORMAT = 1
STATE = "hunt.json"
UNREDUCED = "unreduced"
_NARROW = "32-bit index"


@dataclass
class Finding:
    cause: str
    folder: str
    writeup: Writeup
    """Of the smallest case."""
    cases: list[Case]
    """The reduced cases that were put down to this cause."""
    hits: int = 1


@dataclass
class State:
    settings: dict[str, Any]
    """All that decides which programs are tried, and how they are judged."""
    rounds: int = 0
    seconds: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)
    remark: str = ""
    pending: list[Case] = field(default_factory=list)
    """Cases that are still to be reduced."""
    findings: list[Finding] = field(default_factory=list)

    def explaining(self, case: Case) -> Finding | None:
        return next((each for each in self.findings if any(known.explains(case) for known in each.cases)), None)

    def record(self, case: Case, writeup: Writeup, folder: Path) -> Finding | None:
        """File a reduced case under its cause. Returns the finding if that cause is new."""
        cause = _cause(case, writeup)
        finding = next((each for each in self.findings if each.cause == cause), None) or self.explaining(case)
        if finding is None:
            kind = "miscompiles" if writeup.status == "refuted" else "crashes"
            slug = re.sub(r"\W+", "-", writeup.title, flags=re.ASCII)[:60].strip("-")
            finding = Finding(cause, f"{kind}/{len(self.findings) + 1:03}-{slug}", writeup, [case])
            self.findings.append(finding)
            writeup.write(folder / finding.folder)
            return finding
        finding.hits += 1
        if not any(known.explains(case) for known in finding.cases):
            finding.cases.append(case)
            (folder / finding.folder).mkdir(parents=True, exist_ok=True)
            (folder / finding.folder / f"also-{len(finding.cases)}.mlir").write_text(case.program, encoding="utf-8")
        if writeup.ops < finding.writeup.ops:
            finding.writeup = writeup
            writeup.write(folder / finding.folder)
        return None

    def set_aside(self, case: Case, reason: str, folder: Path) -> None:
        """Keep a case that could not be reduced as it is, with a RUN line."""
        self.counts[UNREDUCED] += 1
        (folder / UNREDUCED).mkdir(exist_ok=True)
        heading = f"// RUN: mlir-opt %s {shlex.join(case.flags)}\n// {case.symptom}; not reduced: {reason}\n"
        (folder / UNREDUCED / f"{self.counts[UNREDUCED]}.mlir").write_text(heading + case.program, encoding="utf-8")

    def save(self, folder: Path) -> None:
        document = {"format": FORMAT, **asdict(self), "counts": dict(self.counts)}
        draft = folder / f"{STATE}.new"
        draft.write_text(json.dumps(document, indent=1), encoding="utf-8")
        draft.replace(folder / STATE)


def resume(folder: Path, settings: dict[str, Any]) -> State:
    """The state in the folder, or a new one."""
    path = folder / STATE
    if not path.exists():
        return State(settings)
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if document.pop("format") != FORMAT:
            raise ValueError("it is in another format")
        state = State(**document)
        state.counts, state.pending = Counter(document["counts"]), [Case(**case) for case in document["pending"]]
        state.findings = [_finding(**each) for each in document["findings"]]
        changed = [name for name, value in settings.items() if state.settings.get(name) != value]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"cannot resume from {path}: {error}; remove it, or name another folder with --out") from None
    if changed:
        raise InputError(f"{folder} holds a hunt that differs in its {changed[0]}; name another folder with --out")
    return state


def _finding(cause: str, folder: str, writeup: dict[str, Any], cases: list[dict[str, Any]], hits: int) -> Finding:
    if not re.fullmatch(r"\w+/[\w-]+", folder):
        raise ValueError(f"{folder!r} is not the folder of a finding")
    return Finding(cause, folder, Writeup(**writeup), [Case(**case) for case in cases], hits)


def _cause(case: Case, writeup: Writeup) -> str:
    """The pass, with the pattern if mlir-opt names one. Otherwise the ops, unless a 32-bit index explains it."""
    passes = " ".join(feature for feature in case.features if feature.startswith("--"))
    pattern = (writeup.result.get("blame") or {}).get("pattern")
    ops = ", ".join(feature for feature in case.features if re.fullmatch(r"\w+\.[\w.]+", feature))
    if writeup.status == "invalid output":
        complaint = re.sub(r"'[\w.]+' op ", "", case.symptom)
        return f"{passes}: {' '.join(complaint.split()[:7])}"
    if writeup.status != "refuted":
        return f"{passes}: {writeup.status} on {ops}"
    if _NARROW in case.features:
        is_pattern = pattern and not pattern.startswith("the folder")
        return f"{passes}: {f'{pattern}, ' if is_pattern else ''}wrong only with a {_NARROW}"
    return f"{passes}: {pattern or ops}"
