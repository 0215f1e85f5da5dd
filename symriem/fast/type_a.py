"""log z of type A, less its limit at large σ, with derivatives in log σ.

For β = 1 and 4 that is the Hankel determinant of a positive weight in x = 4 sin²(θ/2), found by
the Stieltjes procedure on midpoint nodes in θ. For β = 2 it is a product.
"""

import functools
import math

import numpy as np

from symriem.fast.potential import log_one_minus_exp
from symriem.fast.quadrature import Array, panel_rule

NEGLIGIBLE = 42
"""A relative term below exp(−NEGLIGIBLE) is dropped."""

_BLOCK = 24  # Steps between rescalings: too few for a lifted node to reach 1e-20.
_LOG_FLOOR = -300.0
_EXACT_TERMS = 1024
_KERNEL_ROWS = 64


def log_product(n: int, sigma: float, order: int) -> list[float]:
    """Σ (n − k) log(1 − exp(−kσ²)) over 0 < k < n, and its first `order` derivatives."""
    k, weights = _summation_rule(n)
    x = k * sigma**2
    jet = [float(weights @ log_one_minus_exp(x))]
    if order:
        ratio = x * np.exp(-x) / -np.expm1(-x)
        jet += [2 * float(weights @ ratio), 4 * float(weights @ (ratio * (1 - x - ratio)))]
    return jet[: order + 1]


@functools.lru_cache(maxsize=64)
def _summation_rule(n: int) -> tuple[Array, Array]:
    """Nodes and weights for Σ (n − k) f(k). A long sum ends in an Euler–Maclaurin integral."""
    if n <= 2 * _EXACT_TERMS:
        k = np.arange(1.0, n)
        return k, n - k
    first, last = _EXACT_TERMS + 0.5, n - 0.5
    nodes, weights = panel_rule(np.geomspace(first, last, math.ceil(math.log(n / first, 4)) + 1))
    ends = [first - 0.5, first + 0.5, last - 0.5, last + 0.5]
    k = np.concatenate((np.arange(1.0, first), nodes, ends))
    weights = np.concatenate((np.ones(_EXACT_TERMS), weights, np.array([-1, 1, 1, -1]) / 24))
    return k, weights * (n - k)


def log_pfaffian(n: int, beta: int, sigma: float, order: int) -> list[float]:
    """The log of the Pfaffian factor for β = 1 or 4, and its first `order` derivatives."""
    size, width = (n // 2, sigma) if beta == 1 else (n, math.sqrt(2) * sigma)
    theta, spacing = _nodes(size, width)
    x = np.square(2 * np.sin(theta / 2))

    # The weight sums over the images ω of θ. The Gaussian at θ itself is kept as a logarithm.
    turns = math.ceil(math.sqrt(NEGLIGIBLE * width**2 + math.pi**2) / (2 * math.pi))
    omega = theta + np.arange(-turns, turns)[:, None] * (2 * math.pi)
    exponents = np.square(omega / width)
    images = np.exp(exponents[turns] - exponents) * (1 / omega if beta == 1 else omega)
    total = images.sum(axis=0)
    weights = total * np.sin(theta)
    if beta == 1 and n % 2:
        weights *= x
    log_det, occupation, last = _stieltjes(x, np.log(weights) - exponents[turns], size, order)

    if beta == 1:
        jet = [log_det + size * math.log(2 * spacing / math.pi), 0.0, 0.0]
    else:
        log_det += n * math.log(spacing * math.sqrt(2 / math.pi) / sigma**3)
        jet = [log_det + n * sigma**2 / 2, n * (sigma**2 - 3), 2 * n * sigma**2]
    if order:
        slope = 2 * (images * exponents).sum(axis=0) / total
        jet[1] += occupation @ slope
        if order == 2:
            curvature = (images * np.square(2 * exponents - slope)).sum(axis=0) / total - 2 * slope
            jet[2] += occupation @ curvature + _variance(x, slope, *last)
    return jet[: order + 1]


def _nodes(size: int, width: float) -> tuple[Array, float]:
    """Midpoints in (0, π) that integrate the weight against polynomials of degree 2·size.

    Both the highest frequency and the edge are those of the equilibrium measure, with margins.
    """
    padded = (size + 10 + 6 * size ** (1 / 3)) * width**2
    arccosh = padded / 2 + math.log1p(math.sqrt(-math.expm1(-padded)))
    count = math.ceil(2 * arccosh / width**2)
    edge = 2 * math.asin(math.sqrt(-math.expm1(-(size + 1) * width**2)))
    spacing = math.pi / count
    needed = math.ceil((edge + math.sqrt(NEGLIGIBLE) * width) / spacing)
    return np.arange(0.5, min(count, needed)) * spacing, spacing


def _stieltjes(
    x: Array, log_weights: Array, size: int, order: int
) -> tuple[float, Array, tuple[Array, Array]]:
    """The log of the Hankel determinant of a discrete measure.

    Also the diagonal of its Christoffel–Darboux kernel, if `order` > 0, and u and v such that the
    rest of the kernel is (u_i v_j − u_j v_i)/(x_i − x_j).

    The vectors are √weight times the monic polynomials. An entry that would underflow is lifted to
    a floor, where it is still negligible, and owes the difference in `debt` until it has grown.
    """
    from scipy.linalg.blas import daxpy, ddot  # A third of NumPy's cost for each call.

    count, unit, top = len(x), x[-1] / 4, log_weights.max()
    x = x / unit
    logs = (log_weights - top) / 2
    lifted = logs[-1] < _LOG_FLOOR
    debt = np.maximum(_LOG_FLOOR - logs, 0)
    previous, current = np.zeros(count), np.exp(logs + debt)
    occupation, norm, ratio = np.zeros(count), ddot(current, current), 0.0
    log_det = size * (top + (size - 1) * math.log(unit))
    for done in range(0, size, _BLOCK):
        vectors, norms = [], []
        for _ in range(min(_BLOCK, size - done)):
            vectors.append(current)
            norms.append(norm)
            following = daxpy(previous, x * current, count, -ratio)
            following = daxpy(current, following, count, -ddot(following, current) / norm)
            following_norm = ddot(following, following)
            previous, current, ratio, norm = (
                current,
                following,
                following_norm / norm,
                following_norm,
            )
        log_det += sum(map(math.log, norms))
        if order:
            occupation += np.reciprocal(norms) @ np.square(vectors)
        log_det += (size - done - len(norms)) * math.log(norm)
        factor: float | Array = 1 / math.sqrt(norm)
        if lifted:
            excess = np.log((np.abs(current) + np.abs(previous)) * factor) - _LOG_FLOOR
            repaid = np.minimum(debt, excess)
            debt -= repaid
            factor, lifted = factor * np.exp(-repaid), debt[-1] > 0
        previous, current, norm = previous * factor, current * factor, 1.0
    return log_det, occupation, (current, previous * (ratio * unit))


def _variance(x: Array, values: Array, u: Array, v: Array) -> float:
    """The variance of Σ values over the determinantal process: ½ Σ (values_i − values_j)² K_ij²."""
    left, right = np.stack((u * u, -2 * u * v, v * v)), np.stack((v * v, u * v, u * u))
    total = 0.0
    for start in range(0, len(x), _KERNEL_ROWS):
        rows = slice(start, start + _KERNEL_ROWS)
        gaps = x[rows, None] - x
        np.fill_diagonal(gaps[:, rows], np.inf)
        slopes = np.square((values[rows, None] - values) / gaps)
        total += np.vdot(left[:, rows], right @ slopes.T)
    return total / 2
