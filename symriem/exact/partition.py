"""log z and log Z of any space at a rational variance, put together from its factors."""

import functools
from collections import Counter

from flint import arb, fmpq

from symriem.balls.precision import Goal, check_cost, magnitude, refine
from symriem.balls.rationals import to_fmpq
from symriem.exact import type_a
from symriem.exact.constants import log_volume_constant
from symriem.roots import RootData
from symriem.spaces import Space, Unitary

METHODS = ("auto", "pfaffian", "skew-polynomials")
_PRODUCTS_PER_FACTOR = 100


def log_radial_ball(space: Space, variance: fmpq, bits: int, method: str = "auto") -> arb:
    """log z to within 2^−bits, in coordinates in which the distance to the origin is |r|."""
    return _log_integral(space, variance, bits, method, over_space=False)


def log_partition_ball(space: Space, variance: fmpq, bits: int, method: str = "auto") -> arb:
    """log Z to within 2^−bits."""
    return _log_integral(space, variance, bits, method, over_space=True)


def _log_integral(space: Space, variance: fmpq, bits: int, method: str, *, over_space: bool) -> arb:
    factors = Counter((factor.roots, factor.weight) for factor in space.factors if factor.roots.dim)
    check_cost(bits, len(factors), _PRODUCTS_PER_FACTOR * len(factors))
    each = bits + 2 + factors.total().bit_length()
    radial = [
        _log_radial(roots.with_flat_factor(), variance / weight, each, method)
        for roots, weight in factors
    ]

    def assemble(_: int) -> arb:
        total = arb(0)
        constant = functools.cache(log_volume_constant)
        for ((roots, weight), count), value in zip(factors.items(), radial, strict=True):
            if roots.unit_det:  # The mean of r is an independent Gaussian.
                value -= (2 * arb.pi() * variance / weight).log() / 2
            if over_space:
                value += constant(roots)
            if weight != 1:
                value += (roots.dim if over_space else roots.rank) * arb(weight).log() / 2
            total += count * value
        if isinstance(space, Unitary):  # B(75)
            total -= to_fmpq(space.roots.drift_squared) * variance / 2
        return total

    size = max([space.dim.bit_length() + 8, *map(magnitude, radial)])
    return refine(assemble, Goal(bits), loss=size + each - bits)


def _log_radial(roots: RootData, variance: fmpq, bits: int, method: str) -> arb:
    # Imported here, so that a call loads only the evaluator that it uses.
    if method != "auto":
        from symriem.exact import routes

        return routes.log_radial(roots, variance, bits, method)
    if roots.type == "BC":
        from symriem.exact import type_bc

        return type_bc.log_radial(roots, variance, bits)
    return type_a.log_radial(roots, variance, bits)
