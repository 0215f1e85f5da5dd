"""The density of one unordered radial coordinate, for one root system at one σ."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symriem.fast.ensemble import Ensemble
from symriem.fast.potential import drift
from symriem.fast.quadrature import Array, panel_rule
from symriem.fast.radial import are_apart, check_size, is_clear_of_wall
from symriem.fast.type_a import NEGLIGIBLE
from symriem.roots import RootData

MAX_RECURRENCE_SIZE = 100_000

_UNDERFLOW = 40  # A Gaussian is 0 in float64 so many σ from its centre.
_POINTS_PER_CHUNK = 2**12
_ENTRIES_PER_CHUNK = 2**16


def density(roots: RootData, sigma: float, r: Array) -> Array:
    """The density at each entry of a flat array."""
    n, beta = roots.n, roots.beta
    by_recurrence = roots.type == "A" and beta == 2
    check_size(roots, "densities", MAX_RECURRENCE_SIZE if by_recurrence else None)
    values: Array
    if roots.unit_det and n == 2:  # r = ±s, and s is the radius of a hyperbolic space.
        values = density(RootData("BC", 1, 1, beta), sigma / math.sqrt(2), np.abs(r)) / 2
    elif roots.type == "A" and (n == 1 or are_apart(beta, sigma)):
        values = _gaussians(sigma**2 * drift(roots), sigma * math.sqrt(roots.rank / n), r) / n
    elif roots.type == "BC" and roots.dim == 1:
        values = 2 * _gaussians(np.zeros(1), sigma, r)
    elif roots.type == "BC" and n > 1 and are_apart(beta, 2 * sigma):
        others = _gaussians(sigma**2 * drift(roots)[1:], sigma, r)
        values = (density(replace(roots, n=1), sigma, r) + others) / n
    elif roots.type == "BC" and is_clear_of_wall(roots, sigma):
        centred = r - sigma**2 * drift(roots).mean()
        values = 2 * density(RootData("A", n, beta), 2 * sigma, 2 * centred)
    elif by_recurrence:
        kernel = functools.partial(_stieltjes_wigert, n, sigma)
        values = _from_kernel(kernel, _POINTS_PER_CHUNK, roots, sigma, r)
    else:
        kernel_of_ensemble = _ensemble(roots.with_flat_factor(), sigma).density
        values = _from_kernel(
            kernel_of_ensemble, max(_ENTRIES_PER_CHUNK // n, 512), roots, sigma, r
        )
    if roots.type == "BC":
        values[r <= 0 if roots.a + roots.b else r < 0] = 0
    return values


def _gaussians(centres: Array, width: float, r: Array) -> Array:
    total = np.zeros_like(r)
    for centre in centres:
        total += np.exp(np.square(np.minimum(np.abs(r - centre) / width, _UNDERFLOW)) / -2)
    return total / (width * math.sqrt(2 * math.pi))


@functools.lru_cache(maxsize=4)
def _ensemble(roots: RootData, sigma: float) -> Ensemble:
    # Interpolating a running integral takes twice the nodes that integrating it does.
    return Ensemble(roots, sigma, resolution=2 if roots.beta == 1 else 1)


def _from_kernel(
    kernel: Callable[[Array, Array | None], Array],
    points_per_chunk: int,
    roots: RootData,
    sigma: float,
    r: Array,
) -> Array:
    """Evaluate a function like `Ensemble.density` wherever it does not underflow."""
    reach = sigma * (sigma * drift(roots)[-1] + 2 * math.sqrt(roots.dim) + _UNDERFLOW)
    indices = np.flatnonzero(np.abs(r) < reach)
    indices = indices[np.argsort(r[indices])]  # Neighbours share their panels.
    if roots.type == "BC":
        r = np.maximum(r, 1e-100)
    heights, weights = _deconvolution(roots, sigma) if roots.unit_det else (None, np.ones(1))
    result, step = np.zeros_like(r), max(1, points_per_chunk // len(weights))
    for start in range(0, len(indices), step):
        chunk = indices[start : start + step]
        result[chunk] = np.maximum(weights @ kernel(r[chunk], heights).real, 0)
    return result


def _deconvolution(roots: RootData, sigma: float) -> tuple[Array, Array]:
    """Panels and weights that remove the mean of r, an independent Gaussian of variance σ²/n.

    The density with `unit_det` is the mean of the other at r + iy, over that Gaussian y. The other
    grows as exp(y²/σ²) for β = 1, and at half that rate otherwise.
    """
    n = roots.n
    top = 1.4 * math.sqrt(NEGLIGIBLE / (n / 2 - 1 / min(roots.beta, 2)))
    edges = np.linspace(0, top, math.ceil(top / 2) + 1)
    y, weights = panel_rule(edges)
    return sigma * edges, weights * np.exp(-n * y**2 / 2) * math.sqrt(2 * n / math.pi)


def _stieltjes_wigert(n: int, sigma: float, r: Array, heights: Array | None) -> Array:
    """`Ensemble.density` for type A with β = 2, by the recurrence of the polynomials B(18).

    Step k divides by e^(r − knot) if r is past that step's knot. These factors complete the
    square in the weight, so nothing large cancels. The rest of the growth is kept in `logs`.
    """
    r = r[None] if heights is None else r + panel_rule(1j * heights)[0][:, None]
    variance = sigma**2
    rests = -np.expm1(-variance * np.arange(n))
    diagonal = np.log1p(rests * math.exp(-variance)) - variance / 2
    ratios = np.sqrt(rests)
    previous, current, total = np.zeros_like(r), np.ones_like(r), np.ones_like(r)
    logs, passed = np.zeros(r.shape), np.zeros(r.shape[1])
    for k in range(n - 1):
        offset = r - (2 * k + 2 - n) * variance
        excess = np.maximum(offset[0].real, 0)
        passed += excess > 0
        shrink = np.exp(-excess)
        following = (np.expm1(offset - excess) - np.expm1(diagonal[k] - excess)) * current
        following -= math.exp(-2 * variance) * ratios[k] * shrink * previous
        following *= 1 / ratios[k + 1]
        total = total * shrink**2 + following**2
        scale = (np.abs(total) + np.abs(following) ** 2) ** -0.5
        previous, current, total = current * (shrink * scale), following * scale, total * scale**2
        logs -= np.log(scale)
    gaussian = np.square((r - (2 * passed + 1 - n) * variance) / sigma) / 2
    gaussian += 2 * passed * (r - r.real)  # The factors were real.
    values: Array = total * np.exp(2 * logs - gaussian) / (n * sigma * math.sqrt(2 * math.pi))
    return values
