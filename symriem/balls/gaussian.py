"""exp(−x²) and erf(x) on evenly spaced points, for far less than one call each."""

import math
from itertools import accumulate

from flint import arb, arb_poly, fmpq

from symriem.balls.precision import current_bits, widen
from symriem.balls.rationals import approx_log2

# Outside these, separate calls of FLINT's erf are quicker.
_MIN_SERIES_POINTS = 16
_MAX_SERIES_ARGUMENT = 16


def gaussian_multiples(square: fmpq, count: int) -> list[arb]:
    """exp(−k²·square) for 0 ≤ k < count."""
    value, ratio = arb(1), arb(-square).exp()
    step, values = ratio * ratio, []
    for _ in range(count):
        values.append(value)
        value *= ratio
        ratio *= step
    return values


def erf_multiples(square: fmpq, count: int) -> list[arb]:
    """erf(k·√square) for 0 ≤ k < count."""
    if count < _MIN_SERIES_POINTS or count * square > _MAX_SERIES_ARGUMENT:
        step = arb(square).sqrt()
        return [(k * step).erf() for k in range(count)]
    # The series is that of cosh(y) with smaller coefficients, for y up to count·square.
    log_y, terms = approx_log2(count * square), 1
    while 2 * terms * log_y - math.lgamma(2 * terms + 1) / math.log(2) > -current_bits() - 24:
        terms += 1
    return erf_multiples_by_series(square, count, terms)


def erf_multiples_by_series(square: fmpq, count: int, terms: int) -> list[arb]:
    """Add up the integrals between neighbours, each from `terms` terms of one power series.

    See docs/certificates.md, "The error function on a grid".
    """
    w = arb(square / 4)
    decay = (-w).exp()
    integral = (-w).hypgeom_1f1(fmpq(2 * terms + 1, 2), fmpq(2 * terms + 3, 2)) / (2 * terms + 1)
    integrals = []
    for j in reversed(range(terms)):
        integral = (decay + 2 * w * integral) / (2 * j + 1)
        integrals.append(integral)
    coefficients, power, growth = [], arb(1), 4 * w * w
    for j, integral in enumerate(reversed(integrals)):
        coefficients.append(power * integral)
        power = power * growth / ((2 * j + 1) * (2 * j + 2))
    tail = power * arb(2 * count) ** (2 * terms) * (4 * count * w).cosh()
    coefficients[0] = widen(coefficients[0], tail)
    series = arb_poly(coefficients) * (4 * (w / arb.pi()).sqrt() / decay)
    halves = gaussian_multiples(square / 2, count)  # Two neighbours give exp(−(2k+1)²w − w).
    steps = (series((2 * k + 1) ** 2) * halves[k] * halves[k + 1] for k in range(count - 1))
    return list(accumulate(steps, initial=arb(0)))
