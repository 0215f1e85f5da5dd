"""The constants that do not depend on σ, at the working precision."""

import math

from flint import acb, arb, fmpq

from symriem.balls.precision import current_bits
from symriem.roots import RootData


def log_gamma_sum(first: fmpq, step: fmpq, count: int) -> arb:
    """Σ log Γ(first + j·step) over 0 ≤ j < count, for positive `first` and `step`."""
    if step.q > 1:
        period = int(step.q)
        terms = (
            log_gamma_sum(first + j * step, step * period, (count - j + period - 1) // period)
            for j in range(min(period, count))
        )
        return sum(terms, arb(0))
    stride = int(step.p)
    if count <= current_bits() // 2:  # Barnes's G is slow at high precision.
        gamma, factors = arb.gamma_fmpq(first), []
        for j in range(count):
            factors.append(gamma)
            gamma *= arb(first + j * stride).rising(stride)
        return math.prod(factors, start=arb(1)).log()
    # Gauss's multiplication formula turns the stride into 1, where Barnes's G telescopes.
    total = count * fmpq(1 - stride, 2) * (2 * arb.pi()).log()
    total += (count * (first - fmpq(1, 2)) + stride * count * (count - 1) // 2) * arb(stride).log()
    for j in range(stride):
        start = (first + j) / stride
        total += (acb(start + count).log_barnes_g() - acb(start).log_barnes_g()).real
    return total


def log_volume_constant(roots: RootData) -> arb:
    """log(Z/z). It follows from Z → (2πσ²)^(dim/2) and the Macdonald–Mehta integral."""
    n, half_beta = roots.n, fmpq(roots.beta, 2)
    log_two, log_two_pi = arb.const_log2(), (2 * arb.pi()).log()
    flat = log_gamma_sum(half_beta, half_beta, n) - n * arb.gamma_fmpq(half_beta).log()
    if roots.type == "A":
        flat += roots.rank * log_two_pi / 2 - roots.beta * roots.pairs * log_two
    else:
        order = fmpq(roots.a + roots.b + 1, 2)
        flat += log_gamma_sum(order, half_beta, n)
        flat += (n * (roots.b + order - 1) + roots.beta * roots.pairs) * log_two
    return roots.dim * log_two_pi / 2 - flat
