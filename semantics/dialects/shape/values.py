"""The values of the shape dialect. A size or a shape may hold an error, and then holds nothing else."""

from collections.abc import Callable
from dataclasses import dataclass

from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.inputs import Origin, unknown, values_of
from foldproof.semantics.ir.types import INDEX, OtherType, TensorType, Type
from foldproof.semantics.reductions import reduce
from foldproof.semantics.run import Run
from foldproof.semantics.sizes import conform
from foldproof.semantics.terms import FALSE, Term
from foldproof.semantics.values import Record, Scalar, Shaped, Value

NO_ERROR = Scalar(FALSE)


@dataclass(frozen=True)
class Size:
    """A `!shape.size` or an `index`."""

    bits: Term
    error: Term = FALSE
    poison: Term = FALSE

    @classmethod
    def of(cls, value: Value) -> "Size":
        match value:
            case Scalar():
                return cls(value.bits, FALSE, value.poison)
            case Record(fields=(Scalar() as error, Scalar() as number)):
                return cls(number.bits, error.bits, error.poison)
        raise Unsupported("this kind of operand in the shape dialect")

    def as_type(self, run: Run, type: Type) -> Value:
        """An error that the type cannot hold is a shape mismatch."""
        if isinstance(type, OtherType):
            number = t.ite(self.error, run.index(0), self.bits)
            return Record([Scalar(self.error, self.poison), Scalar(number, self.poison)])
        _refuse_error(run, self.error, self.poison)
        return Scalar(self.bits, self.poison)


@dataclass(frozen=True)
class Shape:
    """A `!shape.shape` or an extent tensor."""

    rank: Term
    extent: Callable[[Term], Scalar]
    error: Term = FALSE
    poison: Term = FALSE
    """When the rank and the error are poison. An extent may also be poison alone."""

    @classmethod
    def of(cls, value: Value) -> "Shape":
        error, extents = value.fields if isinstance(value, Record) else (NO_ERROR, value)
        if not isinstance(error, Scalar) or not isinstance(extents, Shaped) or extents.rank != 1:
            raise Unsupported("this kind of operand in the shape dialect")
        return cls(extents.shape[0], lambda axis: extents.at([axis]), error.bits, error.poison)

    def as_type(self, run: Run, type: Type) -> Value:
        """An error that the type cannot hold is a shape mismatch."""
        rank = t.ite(self.error, run.index(0), self.rank) if isinstance(type, OtherType) else self.rank
        extents = Shaped([rank], lambda index: self.extent(index[0]).poisoned(self.poison), self.poison)
        if isinstance(type, OtherType):
            return Record([Scalar(self.error, self.poison), extents])
        _refuse_error(run, self.error, self.poison)
        return conform(run, extents, type)

    def from_end(self, number: Term) -> Scalar:
        return self.extent(self.rank - 1 - number)

    def is_poison(self, run: Run) -> Term:
        """Wholly or in part."""
        return self.poison | exists(run, self.rank, lambda axis: self.extent(axis).poison)


def _refuse_error(run: Run, error: Term, poison: Term) -> None:
    if error is not FALSE:
        run.mismatch_if(error | poison, "the result is an error, which its type cannot hold")


def exists(run: Run, count: Term, test: Callable[[Term], Term]) -> Term:
    """Whether a test holds of any number below a count."""
    return reduce(run, [count], [Scalar(FALSE)], lambda at, state: [Scalar(state[0].bits | test(at[0]))])[0].bits


def is_size(type: Type) -> bool:
    return type == INDEX or (isinstance(type, OtherType) and type.name == "!shape.size")


@values_of("!shape.witness")
def unknown_witness(run: Run, _: Type, origin: Origin) -> Value:
    return origin.scalar(run, 1)


@values_of("!shape.size")
def unknown_size(run: Run, type: Type, origin: Origin) -> Value:
    error = origin.part("error").scalar(run, 1)
    number = run.symbol(origin.name, run.index_width - 1, origin.args)
    return Size(t.zext(number, run.index_width), error.bits, error.poison).as_type(run, type)


@values_of("!shape.shape")
def unknown_shape(run: Run, type: Type, origin: Origin) -> Value:
    error = origin.part("error").scalar(run, 1)
    extents = Shape.of(unknown(run, TensorType((None,), INDEX), origin))
    return Shape(extents.rank, extents.extent, error.bits, error.poison).as_type(run, type)
