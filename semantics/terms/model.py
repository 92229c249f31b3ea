"""Values for symbols, and terms evaluated under them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from foldproof.semantics.terms.bitvectors import Table, lookup
from foldproof.semantics.terms.term import Term
from foldproof.semantics.terms.traverse import rewrite


@dataclass
class Model:
    """A table for each symbol. A variable's value is its table's default, and a symbol with no table is 0."""

    tables: dict[str, Table] = field(default_factory=dict)

    def term(self, name: str, width: int, args: tuple[Term, ...] = ()) -> Term:
        """What the model puts in place of a symbol."""
        return lookup(self.tables.get(name) or Table(), width, args)

    def values(self, terms: Sequence[Term]) -> list[int]:
        def fill(term: Term) -> Term:
            return self.term(term.data, term.width, term.args) if term.op in ("var", "apply") else term

        values = [term.value for term in rewrite(terms, fill)]
        assert None not in values, "only closed terms have a value"
        return [value for value in values if value is not None]

    def value(self, term: Term) -> int:
        return self.values([term])[0]

    def with_value(self, name: str, value: int) -> "Model":
        """A copy in which a variable, or a function everywhere, has this value."""
        return Model({**self.tables, name: Table(default=value)})
