"""The error function on a sliding grid, for far less than one call at each point.

See docs/certificates.md, "The error function on a sliding grid".
"""

import functools
import math
from collections.abc import Callable
from itertools import accumulate

from flint import arb, arb_poly, fmpq

from symriem.balls.precision import current_bits, widen, working_precision

# Outside these, separate calls of FLINT's erf are quicker.
_MIN_POINTS = 12
_MAX_REACH = 32


def gaussians_from(start: arb, step: arb, count: int) -> list[arb]:
    """exp(−(start + k·step)²) for k < count."""
    value, ratio = (-start * start).exp(), (-step * (2 * start + step)).exp()
    decay, values = (-2 * step * step).exp(), []
    for _ in range(count):
        values.append(value)
        value *= ratio
        ratio *= decay
    return values


def _approx_terms(reach: int, bits: int) -> int:
    terms = 1
    while (math.lgamma(2 * terms + 1) - 2 * terms * math.log(reach) - reach) / math.log(2) < bits:
        terms += 1
    return terms


def erf_grid(square: fmpq, count: int) -> Callable[[arb], list[arb]]:
    """The function x ↦ [erf(x + k·√square) for k < count], with small absolute errors.

    It may be called at the working precision or at a lower one.
    """
    step, full = arb(square).sqrt(), current_bits()

    @functools.cache
    def coefficient(m: int) -> arb:
        with working_precision(full):
            mean = arb(-square / 4).hypgeom_1f1(fmpq(2 * m + 1, 2), fmpq(2 * m + 3, 2))
            return mean / arb.fac_ui(2 * m + 1)

    @functools.cache
    def series(reach: int, bits: int) -> arb_poly:
        terms = _approx_terms(reach, bits)
        tail = arb(reach) ** (2 * terms) * arb(reach).cosh() / arb.fac_ui(2 * terms)
        body = arb_poly([coefficient(m) for m in range(terms)]) + widen(arb(0), tail)
        return body * (2 * step / arb.pi().sqrt())

    def at(start: arb) -> list[arb]:
        first = start + step / 2
        span = first.union(first + count * step)
        largest, is_flat = (span * step).abs_upper(), span.abs_lower() > math.sqrt(current_bits())
        if count < _MIN_POINTS or is_flat or not largest < _MAX_REACH:
            return [(start + k * step).erf() for k in range(count)]
        reach = next(k for k in range(1, _MAX_REACH + 1) if largest < k)
        polynomial = series(reach, current_bits())
        arguments = accumulate([arb(square)] * (count - 2), initial=first * step)
        pairs = zip(arguments, gaussians_from(first, step, count - 1), strict=True)
        return list(accumulate((polynomial(z * z) * g for z, g in pairs), initial=start.erf()))

    return at
