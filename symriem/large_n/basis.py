"""The few functions of ξ from which every coefficient of the expansion is built.

With h(x) = log(sinh(x/2)/(x/2)) and L(θ) = log(θ/sin θ), they are ξ, h, its integrals and
derivatives, and two functions of L. Each is given at the working precision with ξ times its
derivative. See docs/certificates.md, "Evaluating the expansion".
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

from flint import acb, arb, arb_poly, arb_series, fmpq

from symriem.balls.precision import GUARD_BITS, current_bits, widen, working_precision
from symriem.balls.rationals import approx_log2
from symriem.balls.sinhc import sinhc_integrals

_DEGREE_STEP = 8
_BITS_STEP = 64


class Jet(NamedTuple):
    """f(ξ) and ξ f′(ξ)."""

    value: arb
    rate: arb


class Basis(NamedTuple):
    """A function f of ξ. ``slope(ξ)`` bounds |f′(x)| and |x f″(x)| for 0 < x ≤ ξ."""

    jet: Callable[[fmpq], Jet]
    slope: Callable[[fmpq], fmpq]

    def at_half(self) -> "Basis":
        """The function f(ξ/2)."""
        return Basis(lambda xi: self.jet(xi / 2), lambda xi: self.slope(xi) / 2)


@functools.lru_cache(maxsize=4)
def _sinhc_jets(xi: fmpq, bits: int) -> tuple[Jet, Jet, Jet]:
    """h(ξ), ∫₀¹ h(uξ) du and ∫₀¹ (1 − u) h(uξ) du."""
    x = arb(xi)
    value = x / 2 + (-(-x).expm1() / x).log()
    mean, ramp = sinhc_integrals(xi)
    rate = x / 2 * (x / 2).coth() - 1
    return Jet(value, rate), Jet(mean, value - mean), Jet(ramp, mean - 2 * ramp)


@functools.lru_cache(maxsize=16)
def _angle_polynomial(degree: int, bits: int) -> list[arb]:
    """L's Taylor polynomial in u = (1 − cos θ)/2, as coefficients of the powers of cos θ."""
    with working_precision(bits, series_length=degree + 1):
        ratio = [arb(1)]
        for k in range(1, degree + 1):
            ratio.append(ratio[-1] * (2 * k) / (2 * k + 1))
        series = arb_poly(arb_series(ratio, prec=degree + 1).log().coeffs())
        return series(arb_poly([fmpq(1, 2), fmpq(-1, 2)])).coeffs()


def elliptic_means_at_large_xi(xi: fmpq) -> tuple[arb, arb]:
    """`_elliptic_means` from their leading terms, to within about ξ exp(−ξ), for ξ ≥ 1."""
    leading = xi / 2 + arb(4).log()
    error, scale = arb(-xi).exp() * leading, 2 / arb.pi()
    return widen(leading, error) * scale, widen(arb(1), 2 * error) * scale


def _elliptic_means(xi: fmpq) -> tuple[arb, arb]:
    """The means over φ of 1/c and c, where c² = cos²φ + exp(−ξ) sin²φ: 2K/π and 2E/π."""
    if xi > current_bits():
        return elliptic_means_at_large_xi(xi)
    with working_precision(current_bits() + 2 * int(xi.ceil())):
        second_kind = acb(-arb(-xi).expm1()).elliptic_e().real
    return 1 / arb(-xi / 2).exp().agm(), second_kind * 2 / arb.pi()


def angle_mean(xi: fmpq, degree: int) -> Jet:
    """J(ξ) = ∫₀¹ mean_φ L(θ) du, where sin²θ = (1 − exp(−uξ)) sin²φ.

    L is replaced by a polynomial in cos θ, whose powers have means that obey recurrences.
    """
    bits = current_bits() + 2 * degree // 3 + max(0, -math.floor(approx_log2(xi))) + GUARD_BITS
    coefficients = _angle_polynomial(degree, bits + -bits % _BITS_STEP)
    with working_precision(bits):
        q = arb(-xi).exp()
        total = 1 + q
        inverse, first = _elliptic_means(xi)
        # Index m + 1 holds the mean of cos^m θ, and its integral over ξ.
        means = [inverse, arb(1), first, total / 2]
        integrals = [arb(0), arb(xi), 2 * (inverse - first)]
        for m in range(3, degree + 1):
            means.append(((m - 1) * total * means[m - 1] - (m - 2) * q * means[m - 3]) / m)
        for m in range(2, degree + 1):
            integrals.append(((m - 1) * integrals[m - 1] + 2 * (means[m - 1] - means[m + 1])) / m)
        tail = 2 * (-arb(-xi / 2).expm1() / 2) ** (degree + 1)
        value = widen(sum(map(arb.__mul__, coefficients, integrals[1:]), arb(0)) / xi, tail)
        at_end = widen(sum(map(arb.__mul__, coefficients, means[1:]), arb(0)), tail)
        return Jet(value, at_end - value)


def _angle_mean(xi: fmpq) -> Jet:
    bits_per_term = 1 - math.log2(-math.expm1(-float(xi) / 2))
    return angle_mean(xi, _DEGREE_STEP * math.ceil(current_bits() / bits_per_term / _DEGREE_STEP))


def _angle_at_centre(xi: fmpq) -> Jet:
    """L(θ) where cos θ = exp(−ξ/2)."""
    cosine, sine = arb(-xi / 2).exp(), (-arb(-xi).expm1()).sqrt()
    angle, cotangent = arb.atan2(sine, cosine), cosine / sine
    return Jet((angle / sine).log(), (1 / angle - cotangent) * cotangent * xi / 2)


@functools.cache
def sinhc_derivative(m: int) -> Basis:
    """ξ^m (h⁽ᵐ⁾(ξ) − h⁽ᵐ⁾(0)) for even m ≥ 2, a polylogarithm of order 1 − m in exp(−ξ)."""
    at_zero = fmpq.bernoulli(m) / m

    def jet(xi: fmpq) -> Jet:
        extra = 2 * m + max(0, -math.floor(approx_log2(xi)))
        with working_precision(current_bits() + extra, series_length=m + 2):
            stretch = arb_series([1, 1], prec=m + 2)
            series = ((1 - (stretch * arb(-xi)).exp()) / stretch).log()
            value = series[m] * arb.fac_ui(m) - arb(xi) ** m * at_zero
            return Jet(value, m * value + series[m + 1] * arb.fac_ui(m + 1))

    return Basis(jet, lambda xi: 2 * m * (m + 1) * abs(at_zero) * xi ** (m - 1))


LINEAR = Basis(lambda xi: Jet(arb(xi), arb(xi)), lambda _: fmpq(1))
SINHC = Basis(lambda xi: _sinhc_jets(xi, current_bits())[0], lambda _: fmpq(1, 2))
SINHC_MEAN = Basis(lambda xi: _sinhc_jets(xi, current_bits())[1], lambda _: fmpq(1, 4))
SINHC_RAMP = Basis(lambda xi: _sinhc_jets(xi, current_bits())[2], lambda _: fmpq(1, 12))
SINHC_AT_HALF, SINHC_MEAN_AT_HALF = SINHC.at_half(), SINHC_MEAN.at_half()
ANGLE_MEAN = Basis(_angle_mean, lambda _: fmpq(1, 6))
ANGLE_AT_CENTRE = Basis(_angle_at_centre, lambda _: fmpq(1, 6))
