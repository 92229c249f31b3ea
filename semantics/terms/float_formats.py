"""MLIR's float formats: their layouts, and exact conversion between bits, numbers and text."""

from __future__ import annotations

import math
import re
from enum import Enum
from typing import Literal

Rounding = Literal["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
NEAREST: Rounding = "to_nearest_even"


class Specials(Enum):
    """Which bit patterns of a format are not numbers."""

    IEEE = "the largest exponent is for infinities and NaNs"
    ALL_ONES = "all ones, with either sign, is NaN"
    MINUS_ZERO = "the pattern of -0 is NaN"
    NONE = "every pattern is a number"


class FloatFormat:
    """A sign, a biased exponent and a fraction. Each format exists once, in `FORMATS`."""

    def __init__(
        self, name: str, exponent_bits: int, precision: int, specials: Specials = Specials.IEEE, bias: int | None = None
    ) -> None:
        self.name = name
        self.exponent_bits = exponent_bits
        self.precision = precision
        """The bits of the significand, with its leading one."""
        self.specials = specials
        self.bias = (1 << exponent_bits - 1) - 1 if bias is None else bias
        self.is_scale = precision == 1
        """A scale is a power of two: it has no sign, no zero and no subnormals."""
        self.stores_leading_bit = name == "f80"
        self.fraction_bits = precision - 1 + self.stores_leading_bit
        self.magnitude_mask = (1 << exponent_bits + self.fraction_bits) - 1
        self.sign_mask = 0 if self.is_scale else self.magnitude_mask + 1
        self.width = (self.sign_mask | self.magnitude_mask).bit_length()
        self.min_exponent = (not self.is_scale) - self.bias
        """The exponent of the smallest normal number."""
        self.infinity: int | None = None
        self.nan: int | None = None
        """The one NaN that concrete arithmetic gives."""
        self.largest = self.magnitude_mask
        """The bits of the largest finite number."""
        if specials is Specials.IEEE:
            top = ((1 << exponent_bits) - 1) << self.fraction_bits
            self.infinity = top | self.stores_leading_bit << precision - 1
            self.nan = self.infinity | 1 << precision - 2
            self.largest = top - 1
        elif specials is Specials.ALL_ONES:
            self.nan = self.magnitude_mask
            self.largest -= 1
        elif specials is Specials.MINUS_ZERO:
            self.nan = self.sign_mask
        self.max_exponent = (self.largest >> self.fraction_bits) - self.bias
        self.has_minus_zero = specials is not Specials.MINUS_ZERO and not self.is_scale

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)

    def is_nan(self, bits: int) -> bool:
        magnitude = bits & self.magnitude_mask
        if self.stores_leading_bit and magnitude >> self.fraction_bits and not bits >> self.precision - 1 & 1:
            return True
        return (magnitude > self.largest and magnitude != self.infinity) or bits == self.nan

    def is_infinite(self, bits: int) -> bool:
        return bits & self.magnitude_mask == self.infinity

    def is_finite(self, bits: int) -> bool:
        return not self.is_nan(bits) and not self.is_infinite(bits)

    def is_negative(self, bits: int) -> bool:
        return bits & self.sign_mask != 0

    def decode(self, bits: int) -> tuple[int, int]:
        """A finite number as `significand * 2**exponent`. The significand has its sign."""
        field, significand = divmod(bits & self.magnitude_mask, 1 << self.fraction_bits)
        if field or self.is_scale:
            significand |= 1 << self.precision - 1
        exponent = max(field - self.bias, self.min_exponent) - self.precision + 1
        return -significand if bits & self.sign_mask else significand, exponent

    def zero(self, negative: bool) -> int:
        return self.sign_mask if negative and self.has_minus_zero else 0

    def overflow(self, negative: bool) -> int:
        """Infinity, or what stands for it in a format that has none."""
        if self.infinity is None and self.nan is not None:
            return self.nan
        return (self.infinity or self.largest) | (self.sign_mask if negative else 0)

    def round(self, significand: int, exponent: int, mode: Rounding = NEAREST) -> int:
        """The bits of `significand * 2**exponent`. A scale drops the sign."""
        if significand == 0:
            return 0
        negative, significand = significand < 0 and not self.is_scale, abs(significand)
        leading = max(exponent + significand.bit_length() - 1, self.min_exponent)
        kept = shift_rounding(significand, leading - self.precision + 1 - exponent, negative, mode)
        magnitude = max(((leading + self.bias - 1) << self.precision - 1) + kept, 0)
        if self.stores_leading_bit:
            field, fraction = divmod(magnitude, 1 << self.precision - 1)
            magnitude = field << self.fraction_bits | (field > 0) << self.precision - 1 | fraction
        if magnitude > self.largest:
            if mode not in ("toward_zero", "upward" if negative else "downward"):
                return self.overflow(negative)
            magnitude = self.largest
        if magnitude == 0:
            return self.zero(negative)
        return magnitude | self.sign_mask if negative else magnitude

    def round_ratio(self, numerator: int, denominator: int) -> int:
        """The bits nearest to a fraction whose denominator is positive."""
        extra = self.precision + 2 + denominator.bit_length()
        whole, rest = divmod(numerator << extra, denominator)
        return self.round(whole | (rest != 0), -extra)

    def convert(self, source: FloatFormat, bits: int, mode: Rounding = NEAREST) -> int:
        """A value of another format in this one. A NaN becomes 0 where there is none."""
        negative = source.is_negative(bits)
        if source.is_nan(bits):
            return self.nan or 0
        if source.is_infinite(bits):
            return self.overflow(negative)
        significand, exponent = source.decode(bits)
        return self.round(significand, exponent, mode) if significand else self.zero(negative)

    def from_float(self, value: float) -> int:
        if math.isnan(value):
            return self.nan or 0
        if math.isinf(value):
            return self.overflow(value < 0)
        if value == 0:
            return self.zero(math.copysign(1, value) < 0)
        fraction, exponent = math.frexp(value)
        return self.round(int(fraction * 2**53), exponent - 53)

    def to_float(self, bits: int) -> float:
        """The nearest double."""
        double = F64.convert(self, bits)
        if F64.is_nan(double):
            return math.nan
        magnitude = math.inf if F64.is_infinite(double) else math.ldexp(*F64.decode(double))
        return math.copysign(magnitude, -1 if double & F64.sign_mask else 1)

    def parse(self, text: str) -> int:
        """The bits of a decimal literal, or of hexadecimal bits. Like MLIR's parser, it rounds to a double first."""
        if re.fullmatch(r"0x[0-9a-fA-F]+", text) and int(text, 16) >> self.width == 0:
            return int(text, 16)
        if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
            raise ValueError(f"{text!r} is not a value of {self.name}")
        bits = self.from_float(float(text))
        return bits | self.sign_mask if text[0] == "-" and self.is_nan(bits) else bits

    def parse_printed(self, text: str) -> int:
        """The value that MLIR's printer means by a decimal. In a type wider than a double, its parser may differ."""
        bits = self.parse(text)
        if self.precision <= F64.precision or "x" in text:
            return bits
        from decimal import Decimal, InvalidOperation

        try:
            number = Decimal(text)
        except InvalidOperation:  # The exponent is far outside any format.
            return bits
        is_extreme = not number or abs(number.adjusted()) > 5000 or len(text) > 20_000
        return bits if is_extreme else self.round_ratio(*number.as_integer_ratio())

    def show(self, bits: int) -> str:
        """The shortest literal that parses back to these bits, in hexadecimal where no decimal one does."""
        value = self.to_float(bits)
        # Rounded digits mislead in a whole number, and in the narrowest formats: 500.0 would parse back to 480.0.
        in_full = self.width <= 8 or (value.is_integer() and abs(value) < 1e15)
        for digits in range(17 if math.isfinite(value) else 0):
            near = float(f"{value:.{digits}e}")
            if self.from_float(near) == bits and (near == value or not in_full):
                head, mark, tail = repr(near).partition("e")
                return (head if "." in head else head + ".0") + mark + tail
        return f"0x{bits:0{(self.width + 3) // 4}X}"


def shift_rounding(magnitude: int, shift: int, negative: bool, mode: Rounding) -> int:
    """`magnitude / 2**shift` as an integer, rounded as the magnitude of a number with this sign."""
    if shift <= 0:
        return magnitude << -shift
    kept = magnitude >> shift
    rest, half = magnitude - (kept << shift), 1 << shift - 1
    if mode == NEAREST:
        return kept + (rest + (kept & 1) > half)
    if mode == "to_nearest_away":
        return kept + (rest >= half)
    return kept + (rest > 0 and mode == ("downward" if negative else "upward"))


def _named(name: str) -> FloatFormat:
    return FORMATS[name]


FORMATS = {
    format.name: format
    for format in (
        FloatFormat("f16", 5, 11),
        FloatFormat("bf16", 8, 8),
        FloatFormat("tf32", 8, 11),
        FloatFormat("f32", 8, 24),
        FloatFormat("f64", 11, 53),
        FloatFormat("f80", 15, 64),
        FloatFormat("f128", 15, 113),
        FloatFormat("f8E5M2", 5, 3),
        FloatFormat("f8E4M3", 4, 4),
        FloatFormat("f8E3M4", 3, 5),
        FloatFormat("f8E4M3FN", 4, 4, Specials.ALL_ONES),
        FloatFormat("f8E5M2FNUZ", 5, 3, Specials.MINUS_ZERO, bias=16),
        FloatFormat("f8E4M3FNUZ", 4, 4, Specials.MINUS_ZERO, bias=8),
        FloatFormat("f8E4M3B11FNUZ", 4, 4, Specials.MINUS_ZERO, bias=11),
        FloatFormat("f8E8M0FNU", 8, 1, Specials.ALL_ONES),
        FloatFormat("f6E2M3FN", 2, 4, Specials.NONE),
        FloatFormat("f6E3M2FN", 3, 3, Specials.NONE),
        FloatFormat("f4E2M1FN", 2, 2, Specials.NONE),
    )
}
F16, F32, F64, F128 = FORMATS["f16"], FORMATS["f32"], FORMATS["f64"], FORMATS["f128"]
