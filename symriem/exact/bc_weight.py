"""The one-body weight of type BC, w(r) = exp(−r²/2σ²) sinh(r)^a sinh(2r)^b on r > 0.

In u = 4 sinh² r = 2 cosh 2r − 2 the radial integral is

    z = 4^(−βN(N−1)/2) ∫ ∏ w(r_i) ∏_{i<j} (u_j − u_i)^β dr   over 0 < r_1 < … < r_N.

The weight is a finite sum of the mirrored normal densities g_p(r) = n(r − pσ²) ± n(r + pσ²), where
n is the density of N(0, σ²) and the sign is (−1)^(a+b).
"""

import math
from dataclasses import dataclass, replace

from flint import arb, fmpq, fmpz_poly

from symriem.balls.precision import current_bits
from symriem.roots import RootData

LOG2_E = math.log2(math.e)
_SATURATED = 20.0
"""Past this r, sinh and cosh are equal in float64."""


@dataclass(frozen=True)
class Weight:
    """The weight w, with `variance` = σ²."""

    a: int
    b: int
    variance: fmpq

    @classmethod
    def of(cls, roots: RootData, variance: fmpq) -> "Weight":
        """The weight of a root system of type BC."""
        return cls(roots.a, roots.b, variance)

    @property
    def order(self) -> int:
        """The order of the zero of w at r = 0."""
        return self.a + self.b

    @property
    def is_odd(self) -> bool:
        """Whether w extends to an odd function, or else to an even one."""
        return self.order % 2 == 1

    @property
    def top(self) -> int:
        """The largest exponent p in the sum of e^(pr) that sinh(r)^a sinh(2r)^b is."""
        return self.a + 2 * self.b

    def raised(self, power: int) -> "Weight":
        """The weight w sinh(r)^(2·power) = w (u/4)^power."""
        return replace(self, a=self.a + 2 * power)

    def exponentials(self) -> list[int]:
        """The integers c_i in (2 sinh r)^a (2 sinh 2r)^b = Σ c_i e^((top − 2i) r), 0 ≤ i ≤ top."""
        product = fmpz_poly([1, -1]) ** self.a * fmpz_poly([1, 0, -1]) ** self.b
        return [int(c) for c in product.coeffs()]

    def gaussian_integrals(self, exponents: range) -> list[arb]:
        """∫ exp(pr − r²/2σ²) dr over the whole line, for each p: the factor in front of g_p."""
        half = arb(self.variance) / 2
        scale = (4 * half * arb.pi()).sqrt()
        return [scale * (p * p * half).exp() for p in exponents]

    def masses(self, exponents: range) -> list[arb]:
        """∫ g_p dr over r > 0, for each p."""
        if not self.is_odd:
            return [arb(1)] * len(exponents)
        unit = (arb(self.variance) / 2).sqrt()
        return [(p * unit).erf() for p in exponents]

    def approx_mode(self) -> float:
        """The r at which w is largest."""
        variance, a, b = float(self.variance), self.a, self.b
        r = max(math.sqrt(self.order * variance), self.top * variance)
        # Newton's method rises monotonically from this lower bound, since (log w)′ is convex.
        while 0 < r < _SATURATED:
            slope = a / math.tanh(r) + 2 * b / math.tanh(2 * r) - r / variance
            step = slope / self.approx_curvature(r)
            r += step
            if step * step < 1e-6 * variance:
                break
        return r

    def approx_curvature(self, r: float) -> float:
        """−(log w)″ at r > 0."""
        r = min(r, _SATURATED)
        poles = self.a / math.sinh(r) ** 2 + 4 * self.b / math.sinh(2 * r) ** 2
        return 1 / float(self.variance) + poles

    def approx_cancellation(self) -> float:
        """The bits that cancel when ∫ w dr is summed from its exponentials."""
        r = self.approx_mode()
        if not 0 < r < _SATURATED:
            return 0
        # The sum of the absolute values is the integral with cosh for sinh. Compare the peaks.
        variance, a, b, s = float(self.variance), self.a, self.b, r
        for _ in range(12):
            s = variance * (a * math.tanh(s) + 2 * b * math.tanh(2 * s))
        peak = a * math.log(math.cosh(s) / math.sinh(r))
        peak += b * math.log(math.cosh(2 * s) / math.sinh(2 * r))
        return max(0, LOG2_E * (peak + (r * r - s * s) / (2 * variance)))

    def approx_exponent_bits(self) -> float:
        """The bits before the point in top²σ², which the exponential of it loses."""
        return math.log2(2 + self.top**2 * float(self.variance))


def negligible_exponent() -> float:
    """The x for which e^(−x) is the unit of the working precision."""
    return current_bits() / LOG2_E
