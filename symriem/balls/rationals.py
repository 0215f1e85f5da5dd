"""Exact passages between text, rationals and balls."""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from flint import arb, fmpq, fmpz

from symriem.errors import InputError
from symriem.limits import MAX_BITS, MAX_EXPONENT, describe

_MAX_DYADIC_EXPONENT = 32 * MAX_BITS


class OutOfRange(InputError):
    """A number whose exponent or length is past the limit."""

    @classmethod
    def named(cls, name: str) -> "OutOfRange":
        """The error for the argument or value `name`."""
        return cls(
            f"{name} is past the limit of {MAX_EXPONENT} on a number's decimal exponent and length"
        )


def from_text(text: str) -> fmpq | None:
    """The rational that a decimal or a ratio of two stands for; None for any other text."""
    if len(text) > MAX_EXPONENT:
        raise OutOfRange.named(describe(text))
    numerator, slash, denominator = text.replace("\N{MINUS SIGN}", "-").partition("/")
    top, bottom = _from_decimal(numerator), _from_decimal(denominator) if slash else fmpq(1)
    return None if top is None or not bottom else top / bottom


def _from_decimal(text: str) -> fmpq | None:
    try:
        value = Decimal(text)
    except InvalidOperation:
        return None
    sign, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):  # infinity or NaN
        return None
    if abs(value.adjusted()) > MAX_EXPONENT:
        raise OutOfRange.named(describe(text))
    return fmpq(10) ** exponent * fmpz("-" * sign + "".join(map(str, digits)))


def dyadic(mantissa: int, exponent: int) -> fmpq:
    """The rational mantissa · 2^exponent."""
    if abs(exponent) > _MAX_DYADIC_EXPONENT:
        raise InputError("the number is too large or too small to write as a fraction")
    return fmpq(mantissa << exponent) if exponent >= 0 else fmpq(mantissa, 1 << -exponent)


def approx_rational(x: arb) -> fmpq:
    """The midpoint of a finite ball. It drops the radius, so it serves as a guess or a node."""
    return dyadic(*map(int, x.mid().man_exp()))


def ends(x: arb) -> tuple[fmpq, fmpq]:
    """The exact ends of a finite ball."""
    middle, radius = approx_rational(x), approx_rational(x.rad())
    return middle - radius, middle + radius


def approx_log2(x: fmpq) -> float:
    """log₂ of a positive rational of any size, for predicting precision."""
    return math.log2(int(x.p)) - math.log2(int(x.q))


def to_fmpq(x: Fraction) -> fmpq:
    """The same rational as a FLINT object."""
    return fmpq(x.numerator, x.denominator)


def to_fraction(x: fmpq) -> Fraction:
    """The same rational as a standard Python object."""
    return Fraction(int(x.p), int(x.q))
