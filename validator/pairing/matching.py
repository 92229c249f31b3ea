"""Finding the target function that each source function became."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from foldproof.validator.pairing.symbols import Symbol

_KEYS: tuple[Callable[[Symbol], Hashable], ...] = (
    lambda symbol: (symbol.name, tuple(step for step in symbol.path if isinstance(step, str))),
    lambda symbol: (symbol.name, symbol.path),
    lambda symbol: symbol.name,
)


def match(sources: Iterable[Symbol], targets: Iterable[Symbol]) -> dict[Symbol, Symbol]:
    """By name within the same modules, and failing that by name alone, since a lowering may wrap or unwrap modules.

    Functions that share a key are paired in order, and only when both sides have equally many.
    """
    found: dict[Symbol, Symbol] = {}
    sources, targets = list(sources), list(targets)
    for key in _KEYS:
        groups: defaultdict[Hashable, tuple[list[Symbol], list[Symbol]]] = defaultdict(lambda: ([], []))
        for side, symbols in enumerate((sources, targets)):
            for symbol in symbols:
                groups[key(symbol)][side].append(symbol)
        for before, after in groups.values():
            if len(before) == len(after):
                found.update(zip(before, after, strict=True))
        taken = set(found.values())
        sources = [symbol for symbol in sources if symbol not in found]
        targets = [symbol for symbol in targets if symbol not in taken]
    return found
