"""The type of every certified result."""

import math
import numbers
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import flint
from flint import fmpq

from symriem.balls.precision import GUARD_BITS, working_precision
from symriem.balls.rationals import approx_rational, ends, from_text, to_fraction
from symriem.errors import InputError, PrecisionError
from symriem.limits import MAX_BITS, MAX_EXPONENT, describe

_Dyadic = tuple[int, int]
_MIN_BITS = 128


def bits_to_keep(ball: flint.arb) -> int:
    """A precision that loses no digit of a ball, even if its midpoint happens to be short."""
    accuracy = 0 if ball.is_exact() else min(ball.rel_accuracy_bits(), MAX_BITS)
    return max(ball.bits(), accuracy, _MIN_BITS) + GUARD_BITS


def _exact_operand(value: Any) -> "flint.arb | fmpq | None":
    """A ball or rational equal to an operand; a float means the decimal that it prints as."""
    if isinstance(value, Enclosure):
        return value.arb
    if isinstance(value, flint.arb | fmpq):
        return value
    if isinstance(value, numbers.Rational | flint.fmpz):
        return fmpq(int(value.numerator), int(value.denominator))
    if type(value).__name__ == "mpf":
        return flint.arb(value)
    if isinstance(value, numbers.Real | Decimal):
        if (number := from_text(text := str(value))) is not None:
            return number
        return flint.arb(float(value)) if "inf" in text.lower() else flint.arb.nan()
    return None


def _power(x: flint.arb, y: flint.arb) -> flint.arb:
    # The complex power is finite on a ball centred at 0, where the real one is NaN.
    return (flint.acb(x) ** y).real if y.is_integer() else x**y


def _arithmetic(
    operation: Callable[[Any, Any], flint.arb], *, reflected: bool = False
) -> Callable[["Enclosure", Any], "Enclosure"]:
    def method(self: "Enclosure", other: Any) -> Any:
        operand = _exact_operand(other)
        if operand is None:
            return NotImplemented
        other_bits = bits_to_keep(operand) if isinstance(operand, flint.arb) else 0
        with working_precision(max(self._bits(), other_bits)):
            pair = self.arb, flint.arb(operand)
            return Enclosure(operation(*(reversed(pair) if reflected else pair)))

    return method


def _comparison(relation: Callable[[Any, Any], bool]) -> Callable[["Enclosure", Any], bool]:
    def method(self: "Enclosure", other: Any) -> Any:
        operand = _exact_operand(other)
        if operand is None:
            return NotImplemented
        with working_precision(self._bits()):  # This decides most cases, whatever the exponents.
            mine, theirs = self.arb, flint.arb(operand)
            if mine < theirs or mine > theirs:
                return relation(mine, theirs)
        verdicts = {relation(x, y) for x in ends(mine) for y in _operand_ends(other)}
        if len(verdicts) > 1:
            raise PrecisionError("the values overlap, so their order is undecided")
        return verdicts.pop()

    return method


def _operand_ends(value: Any) -> tuple[fmpq, fmpq]:
    operand = from_text(value) if isinstance(value, str) else _exact_operand(value)
    if operand is None or (isinstance(operand, flint.arb) and not operand.is_finite()):
        raise InputError(f"expected a rational, a decimal or a finite ball, not {describe(value)}")
    return ends(operand) if isinstance(operand, flint.arb) else (operand, operand)


class Enclosure:
    """A finite real ball that is proved to contain the true value.

    It is immutable, hashable and picklable, and ignores ``flint.ctx``. Arithmetic with numbers
    and other enclosures keeps the guarantee. ``<`` and ``>`` answer only when the answer is
    proved, and raise `PrecisionError` otherwise. ``==`` tests whether two balls are the same;
    one of radius 0 equals its number.
    """

    __slots__ = ("_midpoint", "_radius")
    __array_priority__ = 1  # NumPy scalars defer to the arithmetic below.
    _midpoint: _Dyadic
    _radius: _Dyadic

    def __init__(self, ball: flint.arb) -> None:
        if not isinstance(ball, flint.arb):
            raise InputError(f"an Enclosure wraps a flint.arb, not {describe(ball)}")
        if not ball.is_finite():
            raise PrecisionError("the result is not a finite ball: an operand may contain 0")
        # Rebuilding a ball can round its radius up once. Doing so here makes `arb` exact.
        radius = flint.arb(0, ball.rad().man_exp()).rad()
        self.__setstate__([tuple(map(int, part.man_exp())) for part in (ball.mid(), radius)])

    def __getstate__(self) -> tuple[_Dyadic, _Dyadic]:
        return self._midpoint, self._radius

    def __setstate__(self, state: Any) -> None:
        for name, part in zip(self.__slots__, state, strict=True):
            object.__setattr__(self, name, part)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("an Enclosure is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("an Enclosure is immutable")

    def _identity(self) -> Fraction | tuple[_Dyadic, _Dyadic]:
        """What `==` compares: the number itself if the ball is exact, so that ``x == 0`` works."""
        is_number = not self._radius[0] and abs(self._midpoint[1]) <= MAX_BITS
        return self.midpoint if is_number else self.__getstate__()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Enclosure):
            return self._identity() == other._identity()
        if not isinstance(other, numbers.Number):
            return NotImplemented
        return isinstance(self._identity(), Fraction) and bool(self.midpoint == other)

    def __hash__(self) -> int:
        return hash(self._identity())

    def __bool__(self) -> bool:
        """Whether the value is not 0, if that is proved."""
        return self != 0 and (self < 0 or self > 0)

    @property
    def arb(self) -> flint.arb:
        """The ball as a ``flint.arb``, bit for bit."""
        return flint.arb(self._midpoint, self._radius)

    @property
    def midpoint(self) -> Fraction:
        """The exact centre."""
        return to_fraction(approx_rational(self.arb))

    @property
    def radius(self) -> Fraction:
        """The exact radius."""
        return to_fraction(approx_rational(self.arb.rad()))

    @property
    def lower(self) -> Fraction:
        """The exact lower end."""
        return self.midpoint - self.radius

    @property
    def upper(self) -> Fraction:
        """The exact upper end."""
        return self.midpoint + self.radius

    def contains(self, value: Any) -> bool:
        """Whether a number, or the whole of another ball, lies inside."""
        (lower, upper), (first, last) = ends(self.arb), _operand_ends(value)
        return bool(lower <= first and last <= upper)

    __contains__ = contains

    def overlaps(self, value: Any) -> bool:
        """Whether a number or another ball has a point in common with this one."""
        (lower, upper), (first, last) = ends(self.arb), _operand_ends(value)
        return bool(lower <= last and first <= upper)

    def to_mpmath(self) -> Any:
        """The same interval as an ``mpmath.iv.mpf``, with no rounding."""
        from mpmath import iv, libmp

        middle, radius = (libmp.from_man_exp(*part) for part in self.__getstate__())
        return iv.make_mpf((libmp.mpf_sub(middle, radius), libmp.mpf_add(middle, radius)))

    def _sympy_(self) -> None:
        """Stop SymPy from making a Float of it, so that ``Integer(3) * x`` keeps the radius."""
        from sympy import SympifyError

        raise SympifyError(self, TypeError("an Enclosure has a radius: use float(x) to drop it"))

    def __float__(self) -> float:
        """The nearest float to the midpoint."""
        return float(self.arb)

    def __round__(self, decimals: int | None = None) -> float:
        """``round(float(x), decimals)``."""
        return round(float(self), decimals)

    def __format__(self, specification: str) -> str:
        """A format such as ``.12f`` rounds the midpoint. One with no precision shows the ball."""
        if not re.search(r"\.\d|[eEfFgG%]$", specification):
            return format(str(self), specification)
        if not re.search(r"\.\d", specification):
            specification = f"{specification[:-1]}.6{specification[-1]}"
        digits, _, exponent = self.arb.mid().mid_rad_10exp(self._decimal_digits())
        if abs(exponent) > (MAX_EXPONENT if specification[-1] in "fF%" else 10**17):
            raise InputError(f"{self} is too large or too small for the format {specification!r}")
        return format(Decimal(f"{digits}e{exponent}"), specification)

    def __str__(self) -> str:
        """Every certified digit, as ``[midpoint +/- radius]``; the text encloses the value too."""
        ball = self.arb
        if ball.is_exact() and abs(self._midpoint[1]) <= _MIN_BITS:
            decimals = max(-self._midpoint[1], 0)
            return format(Decimal(ball.str(self._decimal_digits() + _MIN_BITS)), f".{decimals}f")
        # A wide ball has few certified digits or none, but still deserves a midpoint.
        wide = ball.rel_accuracy_bits() < 20 and not ball.contains(0)
        return ball.str(7, more=True) if wide else ball.str(self._decimal_digits())

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        def number(text: str) -> str:
            digits, _, exponent = text.partition("e")
            return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits

        parts = str(self).strip("[]").split("+/-")
        return "$" + r" \pm ".join(number(part.strip() or "0") for part in parts) + "$"

    def _bits(self) -> int:
        return bits_to_keep(self.arb)

    def _decimal_digits(self) -> int:
        return math.ceil(self._bits() * math.log10(2))

    def _apply(self, function: Callable[[flint.arb], flint.arb]) -> "Enclosure":
        with working_precision(self._bits()):
            return Enclosure(function(self.arb))

    def exp(self) -> "Enclosure":
        """An enclosure of the exponential."""
        return self._apply(flint.arb.exp)

    def log(self) -> "Enclosure":
        """An enclosure of the natural logarithm of a positive value."""
        if self.arb <= 0:
            raise InputError(f"{self} has no real logarithm: take abs(x).log()")
        return self._apply(flint.arb.log)

    def sqrt(self) -> "Enclosure":
        """An enclosure of the square root of a non-negative value."""
        if self.arb < 0:
            raise InputError(f"{self} has no real square root")
        return self._apply(flint.arb.sqrt)

    def __neg__(self) -> "Enclosure":
        return self._apply(operator.neg)

    def __abs__(self) -> "Enclosure":
        return self._apply(operator.abs)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __pow__ = _arithmetic(_power)
    __rpow__ = _arithmetic(_power, reflected=True)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
