"""What the Euler–Maclaurin formula proves about the expansion's error for HPD, at every N.

See docs/certificates.md, "The genus expansion".
"""

import math

from flint import arb, fmpq

from symriem.large_n.terms import is_hermitian
from symriem.spaces import Space


def has_genus_expansion(space: Space) -> bool:
    """Whether every factor is HPD. At orders 0 and 1, |error| then increases with σ."""
    return all(is_hermitian(factor.roots) for factor in space.factors)


def remainder_bound(space: Space, variance: fmpq, order: int) -> arb:
    """A bound on |error| at an order of 2 or more, at the working precision.

    Divided by σ² it increases with σ. Divided by N² it decreases with N, at fixed σ or t.
    """
    m = _first_omitted(order)
    total = arb(0)
    for factor in space.factors:
        v = variance / factor.weight
        t = v * factor.roots.n
        total += arb(v) ** (m - 2) * (t * _variation(m, t) + m * _variation(m - 1, t))
    return total * 2 * abs(fmpq.bernoulli(m)) / math.factorial(m)


def curvature_bound(space: Space, variance: fmpq, order: int) -> arb:
    """A bound on the error's second derivative in σ, for σ² up to `variance` and order ≥ 2."""
    m = _first_omitted(order)
    return 4 * m * (m + 1) * remainder_bound(space, variance, order) / variance


def _first_omitted(order: int) -> int:
    return order // 2 * 2 + 2


def _variation(j: int, t: fmpq) -> arb:
    """A bound on the integral over (0, t) of the j-th derivative of h, pole by pole; j ≥ 3."""
    pi = arb.pi()
    spread = (t * arb(j).zeta()).min(pi * pi * arb(j - 1).zeta())
    return 2 * math.factorial(j - 1) * spread / (2 * pi) ** j
