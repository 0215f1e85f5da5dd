"""The type of a certified complex result."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass

import flint

from symriem.balls.enclosure import Enclosure, bits_to_keep
from symriem.balls.precision import working_precision


@dataclass(frozen=True, repr=False)
class ComplexEnclosure:
    """A rectangle that is proved to contain the true value: immutable, hashable and picklable."""

    real: Enclosure
    imag: Enclosure

    @classmethod
    def from_acb(cls, ball: flint.acb) -> "ComplexEnclosure":
        """The same rectangle as a finite ``flint.acb``."""
        return cls(Enclosure(ball.real), Enclosure(ball.imag))

    @property
    def acb(self) -> flint.acb:
        """The rectangle as a ``flint.acb``, bit for bit."""
        return flint.acb(self.real.arb, self.imag.arb)

    def __complex__(self) -> complex:
        """The nearest complex float to the centre."""
        return complex(float(self.real), float(self.imag))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ComplexEnclosure | numbers.Complex):
            return self.real == other.real and self.imag == other.imag
        return NotImplemented

    def __hash__(self) -> int:
        return hash(complex(self))

    def __bool__(self) -> bool:
        """Whether the value is not 0, if that is proved."""
        return not self.acb.contains(0) or bool(self.real) or bool(self.imag)

    def _apply(self, function: Callable[[flint.acb], flint.acb]) -> "ComplexEnclosure":
        with working_precision(max(bits_to_keep(self.real.arb), bits_to_keep(self.imag.arb))):
            return self.from_acb(function(self.acb))

    def __abs__(self) -> Enclosure:
        return self._apply(lambda z: flint.acb(abs(z))).real

    def log(self) -> "ComplexEnclosure":
        """An enclosure of the logarithm of a value that is not 0.

        It is the principal one unless the rectangle meets the negative axis. The imaginary part is
        then close to π on both sides of it.
        """
        if self.acb.real < 0 and self.acb.imag.contains(0):
            return self._apply(lambda z: (-z).log() + flint.acb(0, flint.arb.pi()))
        return self._apply(flint.acb.log)

    def __format__(self, specification: str) -> str:
        """Both parts in the same format, as `Enclosure` understands it."""
        return f"{self.real:{specification}} + {self.imag:{specification}}j".replace("+ -", "- ")

    def __repr__(self) -> str:
        return format(self)

    def _repr_latex_(self) -> str:
        real, imag = (part._repr_latex_().strip("$") for part in (self.real, self.imag))
        return rf"$({real}) + ({imag})\,i$"
