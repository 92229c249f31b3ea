"""PDL patterns as rules.

A pattern matches an op whatever the attributes that it does not name. So it becomes one rule for each value of those
that could matter: every predicate, and every flag that it captures or that an op which it keeps may carry.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from foldproof.rewrites.operations import Word, operation
from foldproof.rewrites.rule import Expr, Rule, Statement, TypeName, needed_for
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.attributes import ArrayAttr, Attribute, FloatAttr, IntAttr, StringAttr, TypeAttr, UnitAttr
from foldproof.semantics.ir.fields import Choice, Field, Flags, Integer, Typed, Unit
from foldproof.semantics.ir.ops import SSA, Op
from foldproof.semantics.ir.table import signature_of

MOST_CASES = 256
Picks = dict[Hashable, Attribute | None]


class _Undecided(Exception):
    """The translation met an attribute that the pattern leaves open."""

    def __init__(self, key: Hashable, options: Sequence[Attribute | None]) -> None:
        self.key, self.options = key, options


def read_pattern(pattern: Op, name: str) -> list[Rule]:
    """Raises InputError or Unsupported."""
    rules: list[Rule] = []
    pending: list[Picks] = [{}]
    while pending:
        picks = pending.pop(0)
        try:
            rules.append(_Translation(pattern, picks).rule(name))
        except _Undecided as choice:
            pending += [picks | {choice.key: option} for option in choice.options]
        if len(rules) + len(pending) > MOST_CASES:
            raise Unsupported(f"a pattern whose open attributes make more than {MOST_CASES} cases")
    return rules


def _options(field: Field | None) -> list[Attribute]:
    if isinstance(field, Flags):
        return [field.of(words) for size in range(len(field.words) + 1) for words in combinations(field.words, size)]
    return list(field.options.values()) if isinstance(field, Choice) else [UnitAttr()] * isinstance(field, Unit)


class _Translation:
    def __init__(self, pattern: Op, picks: Picks) -> None:
        self.pattern, self.picks = pattern, picks
        self.makers = {value: op for op in pattern.walk() for value in op.results}
        self.results: dict[Op, tuple[str, ...]] = {}
        self.arities: dict[SSA, int] = {}
        """Of the ranges that stand for all operands of a matched op."""
        self.kept: set[str] = set()
        """The matched values that the replacement goes on using."""

    def rule(self, name: str) -> Rule:
        matcher, rewrite = _body(self.pattern)[:-1], _body(self.pattern)[-1]
        for op in self.pattern.walk():
            if op.name.startswith("pdl.apply_native") or (op is rewrite and "name" in op.attributes):
                kind = "constraint" if op.name.endswith("constraint") else "rewrite"
                raise Unsupported(f"the native {kind} {op.string('name')}, which has no meaning here")
        replacements = [op for op in _body(rewrite) if op.name == "pdl.replace"]
        if len(replacements) != 1:
            raise Unsupported("a pattern that does not replace exactly one op")
        [root], by_op, by_values = replacements[0].segments(replacements[0].operands)
        source, target = self.statements(matcher), self.statements(_body(rewrite))
        replaced = self.results[self.makers[root]]
        if needed_for(source, replaced) != source:
            raise Unsupported("a pattern that matches an op which the replaced op does not use")
        values = [Expr(name) for op in by_op for name in self.results[self.makers[op]]] or self.values(by_values)
        if len(values) != len(replaced):
            raise InputError(f"{len(values)} values replace {len(replaced)}", replacements[0].span)
        span = replacements[0].span
        target += [Statement((name,), None, (value,), span=span) for name, value in zip(replaced, values, strict=True)]
        used = [operand.head for statement in target for operand in statement.operands]
        self.kept = {name for statement in needed_for(source, used) for name in statement.results}
        return Rule(name, tuple(self.statements(matcher)), tuple(target), span=self.pattern.span)

    def statements(self, ops: Sequence[Op]) -> list[Statement]:
        return [self.statement(op, op in _body(self.pattern)) for op in ops if op.name == "pdl.operation"]

    def statement(self, op: Op, matched: bool) -> Statement:
        name = op.string("opName")
        if name is None:
            raise Unsupported("a pattern that matches an op of any name")
        operands, handles, type_handles = op.segments(op.operands)
        keys = [key.value for key in op.need("attributeValueNames", ArrayAttr).items if isinstance(key, StringAttr)]
        named = dict(zip(keys, handles, strict=True))
        types = [type for handle in type_handles for type in self.types(handle)]
        signature = signature_of(name)
        count = len(signature.results) if signature else len(types) or 1
        base = self.name(op.results[0])
        results = self.results[op] = tuple(base + f"#{number}" * (count > 1) for number in range(count))
        fields = signature.attributes if signature else {}

        if matched and signature and len(operands) == 1 and self.makers[operands[0]].name == "pdl.operands":
            self.arities.setdefault(operands[0], len(signature.operands))
        values, attributes = self.values(operands), {}
        if isinstance(fields.get("value"), Typed | Integer):
            values = [self.constant(named.pop("value", None), op)]
        for key, handle in named.items():
            given = self.makers[handle].get("value", Attribute)
            attributes[key] = given or self.pick(handle, _options(fields.get(key)), f"the attribute {key} of {name}")
        for key, field in fields.items() if matched else ():
            if (
                key not in attributes
                and (isinstance(field, Choice) or self.kept.intersection(results))
                and _options(field)
            ):
                attributes[key] = self.pick((op, key), [None] * field.optional + [*_options(field)], key)
        given_attributes = {key: attribute for key, attribute in attributes.items() if attribute}
        statement = operation(results, Word(name, op.span), values, [], given_attributes, [], op.span)
        if len(types) not in (0, count):
            raise InputError(f"{name} has {count} results, not {len(types)}", op.span)
        statement.result_types = tuple(types)
        return statement

    def pick(self, key: Hashable, options: Sequence[Attribute | None], what: str) -> Attribute | None:
        if key not in self.picks:
            raise _Undecided(key, options) if options else Unsupported(f"a pattern that leaves {what} open")
        return self.picks[key]

    def name(self, handle: SSA) -> str:
        """The user's name for a handle, with a number if another has it too."""
        namesakes = [other for other in self.makers if other.name == handle.name]
        return handle.name + (f".{namesakes.index(handle)}" if namesakes[0] is not handle else "")

    def values(self, handles: Sequence[SSA]) -> list[Expr]:
        return [value for handle in handles for value in self.value(handle)]

    def value(self, handle: SSA) -> Iterator[Expr]:
        maker = self.makers[handle]
        if maker.name == "pdl.operand":
            yield Expr(self.name(handle), (), maker.span, self.type_of(maker))
        elif handle in self.arities and not maker.operands:
            yield from (Expr(f"{self.name(handle)}#{number}", (), maker.span) for number in range(self.arities[handle]))
        elif maker.name == "pdl.result" or (maker.name == "pdl.results" and "index" not in maker.attributes):
            names = self.results[self.makers[maker.operands[0]]]
            chosen = names[maker.integer("index") :][:1] if maker.name == "pdl.result" else names
            yield from (Expr(name, (), maker.span) for name in chosen)
        else:
            raise Unsupported(f"the op {maker.name} in a pattern")

    def constant(self, handle: SSA | None, op: Op) -> Expr:
        maker = self.makers[handle] if handle else None
        given = maker.get("value", Attribute) if maker else None
        if given is None:
            name = self.name(handle or op.results[0]).lstrip("%")
            return Expr(f"C_{name}", (), op.span, self.type_of(maker) if maker else None)
        if not isinstance(given, IntAttr | FloatAttr):
            raise Unsupported("a constant in a pattern that is not a number")
        return Expr(str(given.value) if isinstance(given, IntAttr) else hex(given.bits), (), op.span, given.type)

    def type_of(self, maker: Op) -> TypeName | None:
        return self.types(maker.operands[0])[0] if maker.operands else None

    def types(self, handle: SSA) -> list[TypeName]:
        """Empty for a range that may hold anything."""
        maker = self.makers[handle]
        if maker.name == "pdl.type":
            fixed = maker.get("constantType", TypeAttr)
            return [fixed.type if fixed else f"T{list(self.makers).index(handle)}"]
        if maker.name != "pdl.types":
            raise Unsupported(f"the op {maker.name} in a pattern")
        listed = maker.get("constantTypes", ArrayAttr)
        return [item.type for item in listed.items if isinstance(item, TypeAttr)] if listed else []


def _body(op: Op) -> list[Op]:
    return [inner for region in op.regions for block in region.blocks for inner in block.ops]
