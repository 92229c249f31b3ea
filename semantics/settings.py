"""The choices that change what a program means."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    poison_inputs: bool = True
    aliased_inputs: bool = True
    invalid_shapes: Literal["ub", "poison"] = "ub"
    asserts: Literal["any-order", "ordered"] = "any-order"
