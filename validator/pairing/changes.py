"""Which functions a change can have touched."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from foldproof.semantics.ir.compare import same
from foldproof.semantics.ir.ops import Op
from foldproof.validator.pairing.symbols import Symbol, Symbols

Link = tuple[Symbol, Symbol]


def changed(links: Iterable[Link], source: Symbols, target: Symbols, broken: Collection[str]) -> set[Link]:
    """The links whose sides differ, or refer, however indirectly, to symbols that differ or could not be read."""
    pending = list(links)
    seen = set(pending)
    users: defaultdict[Link, list[Link]] = defaultdict(list)
    differing = []
    while pending:
        link = before, after = pending.pop()
        if not _same_but_for_name(before.op, after.op) or before.context != after.context:
            differing.append(link)
            continue
        for _, reference in before.references:
            first, second = source.target_of(before, reference), target.target_of(after, reference)
            if first and second:
                users[first, second].append(link)
                if (first, second) not in seen:
                    seen.add((first, second))
                    pending.append((first, second))
            elif before.resolve(reference) or after.resolve(reference) or reference.path[-1] in broken:
                differing.append(link)
    touched = set(differing)
    while differing:
        new = [user for user in users.pop(differing.pop(), ()) if user not in touched]
        touched.update(new)
        differing += new
    return touched


def _same_but_for_name(before: Op, after: Op) -> bool:
    name = before.attributes.get("sym_name")
    if name is not None and name != after.attributes.get("sym_name"):
        after = replace(after, attributes={**after.attributes, "sym_name": name})
    return before is after or same(before, after)
