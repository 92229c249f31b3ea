"""Random types, constants and attributes, leaning towards the edges where compilers go wrong."""

from __future__ import annotations

from random import Random

from foldproof.semantics.ir.attributes import Attribute, UnitAttr
from foldproof.semantics.ir.fields import Choice, Field, Flags, Integer, Unit
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.signature import Signature, kind_of
from foldproof.semantics.ir.types import INDEX, FloatType, IntType, MemRefType, ShapedType, Type, element_of
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.validator.reduce.retyping import constant

SCALARS: tuple[Type, ...] = (
    *map(IntType, (1, 1, 4, 8, 8, 8, 8, 16, 16, 32, 32, 64)),
    *(INDEX,) * 3,
    *map(FloatType, ("f16", "bf16", "f32", "f32", "f32", "f64")),
)
"""Narrow integers come up most, since solvers are quick on them."""
_DECIMALS = ("0.0", "0.0", "1.0", "1.0", "2.0", "0.5", "3.0", "0.25", "0.75", "1.5", "2.5", "0.1", "1.0e-40", "1.0e400")
_DRAWN = (Choice, Flags, Integer, Unit)


class Draws(Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.earlier: list[int] = []
        """The integers of the current program. Many rewrites need two constants that are related."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def integer(self, width: int) -> int:
        half, power = 1 << width >> 1, 1 << self.randrange(max(width, 1))
        pool = self.choice(
            (
                (0, 1, -1),
                (0, 1, -1, 2, -2, 3, 4),
                (-half, half - 1, 1 - half, half >> 1),
                (power, power - 1, -power, width, width - 1, width // 2, width - 8),
                (self.randint(-9, 16), self.randint(-130, 260), self.getrandbits(width), 1 << 31, 1 << 32),
                [value for last in self.earlier for value in (last, last, -last, last + 1, 2 * last)] or (2,),
            )
        )
        self.earlier.append(self.choice(pool))
        return self.earlier[-1]

    def float_bits(self, type: FloatType) -> int:
        format = FORMATS[type.name]
        sign = 1 << format.width - 1
        if self.chance(0.15):
            return self.choice((sign - 1, 1, self.getrandbits(format.width)))
        return format.parse(self.choice(_DECIMALS)) ^ self.choice((0, 0, sign))

    def constant(self, type: Type) -> Attribute | None:
        """None for a type that has no constants."""
        element, shape = element_of(type), getattr(type, "shape", ())
        if kind_of(element) not in ("int", "index", "float") or isinstance(type, MemRefType):
            return None
        if shape is None or None in shape:
            return None
        varies = isinstance(type, ShapedType) and max(shape, default=0) <= 16 and not getattr(type, "scalable", None)
        count = 3 if varies and len(shape) < 4 and self.chance(0.4) else 1
        if isinstance(element, FloatType):
            return constant(type, [self.float_bits(element) for _ in range(count)])
        return constant(type, [self.integer(width_of(element)) for _ in range(count)])

    def attributes(self, signature: Signature) -> dict[str, Attribute]:
        drawn = {name: self._attribute(kind) for name, kind in signature.attributes.items()}
        return {name: attribute for name, attribute in drawn.items() if attribute}

    def _attribute(self, kind: Field) -> Attribute | None:
        if (kind.optional or kind.default) and self.chance(0.85 if len(getattr(kind, "words", ())) > 2 else 0.55):
            return None
        if isinstance(kind, Choice):
            return self.choice(list(kind.options.values()))
        if isinstance(kind, Flags):
            return kind.of(self.sample(kind.words, self.randint(1, len(kind.words))))
        if isinstance(kind, Integer):
            return self.constant(kind.type)
        return UnitAttr() if isinstance(kind, Unit) else None


def can_draw_attributes(signature: Signature) -> bool:
    return all(kind.optional or kind.default or isinstance(kind, _DRAWN) for kind in signature.attributes.values())
