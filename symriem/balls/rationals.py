"""Exact passages between balls and rationals."""

import math
from fractions import Fraction

from flint import arb, fmpq

from symriem.errors import InputError
from symriem.limits import MAX_BITS

_MAX_EXPONENT = 32 * MAX_BITS


def dyadic(mantissa: int, exponent: int) -> fmpq:
    """The rational mantissa · 2^exponent."""
    if abs(exponent) > _MAX_EXPONENT:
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
