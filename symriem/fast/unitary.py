"""The eigenangles under the Θ distribution on the unitary group.

By B(76) they form a determinantal process, whose kernel is that of the Rogers–Szegő polynomials
B(79).
"""

import math

import numpy as np

from symriem.errors import InputError
from symriem.fast.ensemble import TAIL
from symriem.fast.quadrature import Array

MAX_UNITARY_SIZE = 1_000

_UNIFORM_SIGMA = 10  # From here on the wrapped Gaussian is constant, to within rounding.
_CHUNK = 2**18


def check_size(n: int) -> None:
    """Raise an InputError past the size at which the polynomials would underflow."""
    if n > MAX_UNITARY_SIZE:
        raise InputError(
            f"n must be at most {MAX_UNITARY_SIZE} for the angles of Unitary(n), not {n}"
        )


def orthonormal_functions(n: int, sigma: float, theta: Array) -> tuple[Array, Array]:
    """√weight times the first n orthonormal polynomials, one a row, and Σ of their |squares|."""
    sigma = min(sigma, _UNIFORM_SIGMA)
    variance, turns = sigma**2, math.ceil(TAIL * sigma / (2 * math.pi))
    images = 2 * math.pi * np.arange(-turns, turns + 1)[:, None]
    wrapping = np.exp(-images * (images + 2 * theta) / (2 * variance)).sum(axis=0)
    # Half of √weight goes in at each end of the recurrence, so that neither underflows.
    half = (wrapping / math.sqrt(2 * math.pi * variance)) ** 0.25
    half *= np.exp(-(theta**2) / (8 * variance))
    shift = np.expm1(1j * theta) - math.expm1(-variance / 2)
    turn = np.exp(1j * theta - variance / 2)
    ratios = np.sqrt(-np.expm1(-variance * np.arange(n)))
    values = np.zeros((n, len(theta)), complex)
    values[0] = half
    for k in range(1, n):
        following = shift * values[k - 1] + ratios[k - 1] * turn * values[k - 2]
        values[k] = following * (1 / ratios[k])
    values *= half
    return values, (values.real**2 + values.imag**2).sum(axis=0)


def density(n: int, sigma: float, theta: Array) -> Array:
    """The density of one unordered angle, which is 0 outside [−π, π]."""
    check_size(n)
    inside, result = np.flatnonzero(np.abs(theta) <= math.pi), np.zeros_like(theta)
    for chunk in np.array_split(inside, 1 + len(inside) * n // _CHUNK):
        result[chunk] = orthonormal_functions(n, sigma, theta[chunk])[1] / n
    return result
