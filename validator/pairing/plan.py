"""An entry for each function of the source: a pair to check, a callee of such pairs, or a result that is clear."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foldproof.semantics.errors import InputError
from foldproof.semantics.program import FUNCTIONS
from foldproof.validator.loading.opt import Opt
from foldproof.validator.loading.outline import outline
from foldproof.validator.loading.units import Fault, Unit
from foldproof.validator.pairing.callers import Callers
from foldproof.validator.pairing.changes import changed
from foldproof.validator.pairing.matching import match
from foldproof.validator.pairing.symbols import Symbol, Symbols, is_function
from foldproof.validator.result import Result, Verdict


@dataclass(eq=False)
class Place:
    name: str
    file: str
    line: int
    flags: str | None = field(default=None, kw_only=True)
    """Those of the RUN line that made the target."""

    def result(self, verdict: Verdict, reason: str = "", changed: bool = True) -> Result:
        return Result(self.name, verdict, reason, self.file, self.line, changed)

    def failed(self, error: InputError) -> Result:
        return Result(self.name, "error", str(error), self.file, self.line, span=error.span)


@dataclass(eq=False)
class PassRun:
    """The run of mlir-opt that made the targets of one file."""

    flags: Sequence[str]
    opt: Opt


@dataclass(eq=False)
class Pair(Place):
    source: Symbol
    target: Symbol
    symbols: tuple[Symbols, Symbols]
    units: tuple[Unit, Unit]
    run: PassRun | None = None
    hidden_callers: bool = False
    """Whether it is private, and may have callers that could not be followed or read."""


@dataclass(eq=False)
class Callee(Place):
    """A private function, which gets the verdict of its callers."""

    callers: list[Pair | Result]


Entry = Pair | Callee | Result


def by_name(source: Unit, target: Unit, run: PassRun | None = None) -> list[Entry]:
    if source.module is None or target.module is None:
        error = source.error if target.module else target.error
        assert error is not None
        return failed(source, error)
    before, after = Symbols(source.module), Symbols(target.module)
    partner = match(before.definitions, after.definitions)
    broken = {fault.name: fault.error for fault in (*target.faults, *source.faults)}
    touched = changed(partner.items(), before, after, broken)
    uses = Callers(before)
    callers = uses.judges
    declared = {symbol.name for symbol in after.by_op.values() if is_function(symbol.op)}
    entries: dict[Symbol, Entry] = {}
    for symbol in sorted(before.definitions, key=lambda symbol: symbol in callers):
        place = _place(symbol, source)
        if symbol in partner and (symbol, partner[symbol]) not in touched:
            entries[symbol] = _unchanged(place)
        elif symbol not in partner and symbol.name in broken:
            entries[symbol] = place.failed(broken[symbol.name])
        elif symbol in callers:
            judged = [entry for caller in callers[symbol] if not isinstance(entry := entries[caller], Callee)]
            entries[symbol] = Callee(place.name, place.file, place.line, judged)
        elif symbol in partner:
            hidden = symbol in uses.unseen or (symbol.is_private and bool(source.faults))
            sides = symbol, partner[symbol], (before, after), (source, target)
            entries[symbol] = _if_supported(Pair(place.name, place.file, place.line, *sides, run, hidden))
        elif symbol.is_private and symbol.name not in declared:
            entries[symbol] = place.result("proved", "it is private, and was removed")
        else:
            has = "no body for" if symbol.name in declared else "no function"
            entries[symbol] = _unpaired(place, f"{target.text.file} has {has} @{symbol.name}")
    known = {symbol.name for symbol in before.definitions} | {fault.name for fault in source.faults}
    strays = _faults(target, [fault for fault in target.faults if fault.name not in known])
    return _in_order([*(entries[symbol] for symbol in before.definitions), *_faults(source, source.faults)]) + strays


def by_chunks(sources: Sequence[Unit], targets: Sequence[Unit]) -> Iterator[Entry]:
    """A function's target is in the chunk at the same position or, failing that, in the next one that has its name."""
    names = [set(_function_names(target)) for target in targets] if len(targets) > 1 else [set()]
    holders: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, held in enumerate(names):
        for name in held:
            holders[name].append(number)
    for number, source in enumerate(sources):
        wanted = _function_names(source) if holders else []
        if len(sources) == len(targets) and (not names[number] or not names[number].isdisjoint(wanted)):
            yield from by_name(source, targets[number])
            continue
        homes = {name: holders[name][0] for name in wanted if holders[name]}
        for name in homes:
            holders[name].rotate(-1)
        first, *others = dict.fromkeys(homes.values()) or [min(number, len(targets) - 1)]
        moved = {
            (entry.name, entry.line): entry
            for home in others
            for entry in by_name(source, targets[home])
            if homes.get(entry.name) == home
        }
        yield from (moved.get((entry.name, entry.line), entry) for entry in by_name(source, targets[first]))


def within(unit: Unit) -> list[Entry]:
    """@src with @tgt, and @src_NAME with @tgt_NAME. Other functions are there to be called."""
    if unit.module is None:
        assert unit.error is not None
        results = failed(unit, unit.error)
        return [result for result in results if _counterpart(result.name, "src", "tgt")] or results[:1]
    symbols = Symbols(unit.module)
    named = {(symbol.path, symbol.name): symbol for symbol in symbols.definitions}
    broken = {fault.name: fault.error for fault in unit.faults}
    wanted = {symbol: name for symbol in symbols.definitions if (name := _counterpart(symbol.name, "src", "tgt"))}
    partner = {symbol: named[symbol.path, name] for symbol, name in wanted.items() if (symbol.path, name) in named}
    touched = changed(partner.items(), symbols, symbols, broken)
    entries: list[Entry] = []
    for symbol, name in wanted.items():
        place = _place(symbol, unit)
        if symbol not in partner:
            missing = f"there is no @{name} to pair with @{symbol.name}"
            entries.append(place.failed(broken[name]) if name in broken else _unpaired(place, missing))
        elif (symbol, partner[symbol]) in touched:
            sides = symbol, partner[symbol], (symbols, symbols), (unit, unit)
            entries.append(_if_supported(Pair(place.name, place.file, place.line, *sides)))
        else:
            entries.append(_unchanged(place))
    for symbol in symbols.definitions:
        name = _counterpart(symbol.name, "tgt", "src")
        if name and (symbol.path, name) not in named and name not in broken:
            entries.append(_unpaired(_place(symbol, unit), f"there is no @{name} to pair with @{symbol.name}"))
    reported = {name for symbol, name in wanted.items() if symbol not in partner}
    return _in_order(entries + _faults(unit, [fault for fault in unit.faults if fault.name not in reported]))


def failed(unit: Unit, error: InputError) -> list[Entry]:
    """An error for each function of a chunk, or for the chunk itself if it has none."""
    file = unit.text.file
    if unit.module:
        places = [_place(symbol, unit) for symbol in Symbols(unit.module).definitions]
    else:
        places = [Place(extent.name, file, extent.lines.start) for extent in outline(unit.text)]
    results = [*(place.failed(error) for place in places), *_faults(unit, unit.faults)]
    return _in_order(results) or [Place("", file, unit.text.first_line).failed(error)]


def _function_names(unit: Unit) -> list[str]:
    if unit.module is None:
        return [extent.name for extent in outline(unit.text)]
    return [symbol.name for symbol in Symbols(unit.module).definitions] + [fault.name for fault in unit.faults]


def _counterpart(name: str, own: str, other: str) -> str | None:
    return other + name.removeprefix(own) if name.partition("_")[0] == own else None


def _place(symbol: Symbol, unit: Unit) -> Place:
    return Place(symbol.name, unit.text.file, symbol.op.span.line if symbol.op.span else unit.text.first_line)


def _if_supported(pair: Pair) -> Pair | Result:
    foreign = {pair.source.op.name, pair.target.op.name} - FUNCTIONS
    return pair.result("unsupported", f"the op {min(foreign)}") if foreign else pair


def _unchanged(place: Place) -> Result:
    result = place.result("proved", changed=False)
    result.method = "unchanged"
    return result


def _unpaired(place: Place, reason: str) -> Result:
    return place.result("error", f"{place.file}:{place.line}: {reason}")


def _faults(unit: Unit, faults: Sequence[Fault]) -> list[Entry]:
    return [Place(fault.name, unit.text.file, fault.line).failed(fault.error) for fault in faults]


def _in_order(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.line)
