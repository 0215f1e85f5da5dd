"""log z and the radial density for one root system at one σ: the choice of method."""

import functools
import math
from dataclasses import replace

import numpy as np

from symriem.errors import InputError
from symriem.fast import type_a
from symriem.fast.ensemble import TAIL, Ensemble
from symriem.fast.potential import drift
from symriem.fast.quadrature import PANEL_SIZE, Array, panel_rule
from symriem.fast.type_a import NEGLIGIBLE
from symriem.roots import RootData

MAX_PFAFFIAN_SIZE = 20_000
MAX_ENSEMBLE_SIZE = 2_000
MAX_MULTIPLICITY = 10**6

_LOG_TWO_PI = math.log(2 * math.pi)
_UNDERFLOW = 40  # A Gaussian is 0 in float64 so many σ from its centre.


def check_roots(roots: RootData, *, density: bool = False) -> None:
    """Raise an InputError if the root data are past the limits of this layer."""
    if roots.n > 1 and roots.beta not in (1, 2, 4):
        raise InputError(f"there is no evaluator for {roots}: beta must be 1, 2 or 4")
    if roots.a + roots.b > MAX_MULTIPLICITY:
        raise InputError(
            f"the multiplicities a + b must be at most {MAX_MULTIPLICITY} for float64 values, "
            f"not {roots.a + roots.b}"
        )
    by_ensemble = density or roots.type == "BC"
    limit = MAX_ENSEMBLE_SIZE if by_ensemble else MAX_PFAFFIAN_SIZE
    limit //= 2 if roots.beta == 4 else 1
    if roots.n > limit and (by_ensemble or roots.beta != 2):
        raise InputError(
            f"n must be at most {limit} for float64 {'densities' if density else 'values'} of "
            f"type {roots.type} with beta = {roots.beta}, not {roots.n}"
        )


def log_radial(roots: RootData, sigma: float, order: int) -> list[float]:
    """log z and its first `order` derivatives in log σ."""
    if roots.type == "A":
        rest = _type_a_factor(roots.n, roots.beta, sigma, order)
    elif roots.n > 1 and _are_apart(roots.beta, 2 * sigma):
        first = replace(roots, n=1)
        terms = zip(log_radial(first, sigma, order), _limit(first, sigma), strict=False)
        rest = [value - limit for value, limit in terms]
    elif _is_clear_of_wall(roots, sigma):
        rest = _type_a_factor(roots.n, roots.beta, 2 * sigma, order)
    else:
        return Ensemble(roots, sigma).log_radial(order)
    return [value + limit for value, limit in zip(rest, _limit(roots, sigma), strict=False)]


def log_unitary(roots: RootData, sigma: float, order: int) -> list[float]:
    """Like `log_radial`, for the compact dual: B(75) takes away the term in σ²."""
    constant, _ = _limit_constants(roots)
    gaussian = constant + roots.n * math.log(sigma), roots.n, 0
    rest = _type_a_factor(roots.n, roots.beta, sigma, order)
    return [value + limit for value, limit in zip(rest, gaussian, strict=False)]


def _limit(roots: RootData, sigma: float) -> tuple[float, float, float]:
    """log z with each sinh α replaced by e^α/2, and its derivatives. It covers `unit_det`."""
    constant, drift_squared = _limit_constants(roots)
    growth = drift_squared * sigma**2
    return constant + roots.rank * math.log(sigma) + growth / 2, roots.rank + growth, 2 * growth


@functools.lru_cache(maxsize=256)
def _limit_constants(roots: RootData) -> tuple[float, float]:
    constant = roots.rank * _LOG_TWO_PI / 2 - (roots.dim - roots.rank) * math.log(2)
    return constant, float(roots.drift_squared)


def _type_a_factor(n: int, beta: int, sigma: float, order: int) -> list[float]:
    if n == 1 or _are_apart(beta, sigma):
        return [0.0] * (order + 1)
    if beta == 2:
        return type_a.log_product(n, sigma, order)
    return type_a.log_pfaffian(n, beta, sigma, order)


def _are_apart(beta: int, sigma: float) -> bool:
    """Whether the points of type A are independent Gaussians, to within rounding."""
    return max(beta - 1, 0.25) * sigma**2 > NEGLIGIBLE


def _is_clear_of_wall(roots: RootData, sigma: float) -> bool:
    """Whether type BC is, to within rounding, a translate of type A in the coordinates 2r."""
    spread = TAIL + 2 * math.sqrt(roots.beta * (roots.n - 1))
    lowest = sigma * ((roots.a + 2 * roots.b) * sigma - spread)
    return 2 * lowest > NEGLIGIBLE + math.log(roots.dim)


def density(roots: RootData, sigma: float, r: Array) -> Array:
    """The density of one unordered coordinate, at each entry of a flat array."""
    check_roots(roots, density=True)
    n, beta = roots.n, roots.beta
    if roots.unit_det and n == 2:  # r = ±s, and s is the radius of a hyperbolic space.
        return density(RootData("BC", 1, 1, beta), sigma / math.sqrt(2), np.abs(r)) / 2
    if roots.type == "A":
        if n == 1 or _are_apart(beta, sigma):
            width = sigma * math.sqrt(roots.rank / n)
            return _gaussians(sigma**2 * drift(roots), width, r) / n
    elif n > 1 and _are_apart(beta, 2 * sigma):
        others = _gaussians(sigma**2 * drift(roots)[1:], sigma, r) * (r >= 0)
        return (density(replace(roots, n=1), sigma, r) + others) / n
    elif _is_clear_of_wall(roots, sigma):
        centred = r - sigma**2 * drift(roots).mean()
        return 2 * density(RootData("A", n, beta), 2 * sigma, 2 * centred) * (r >= 0)
    return _ensemble_density(roots, sigma, r)


def _gaussians(centres: Array, width: float, r: Array) -> Array:
    total = np.zeros_like(r)
    for centre in centres:
        total += np.exp(np.square(np.minimum(np.abs(r - centre) / width, _UNDERFLOW)) / -2)
    return total / (width * math.sqrt(2 * math.pi))


@functools.lru_cache(maxsize=4)
def _density_ensemble(roots: RootData, sigma: float) -> Ensemble:
    return Ensemble(roots, sigma, resolution=2 if roots.beta == 1 else 1)


def _ensemble_density(roots: RootData, sigma: float, r: Array) -> Array:
    ensemble = _density_ensemble(roots.with_flat_factor(), sigma)
    reach = sigma * (sigma * drift(roots)[-1] + 2 * math.sqrt(roots.dim) + _UNDERFLOW)
    inside = np.abs(r) < reach
    if roots.type == "BC":
        inside &= r > 0 if roots.a + roots.b else r >= 0
        r = np.maximum(r, 1e-100)
    heights, weights = _deconvolution(roots, sigma) if roots.unit_det else (None, np.ones(1))
    (indices,) = np.nonzero(inside)
    indices = indices[np.argsort(r[indices])]  # Neighbours share their panels.
    result = np.zeros_like(r)
    for chunk in ensemble.chunks(len(indices), len(weights)):
        result[indices[chunk]] = weights @ ensemble.density(r[indices[chunk]], heights).real
    return np.maximum(result, 0)


def _deconvolution(roots: RootData, sigma: float) -> tuple[Array, Array]:
    """Panels and weights that remove the mean of r, an independent Gaussian of variance σ²/n.

    The density with `unit_det` is the mean of the other at r + iy, over that Gaussian y. The other
    grows as exp(y²/σ²) for β = 1, and at half that rate otherwise.
    """
    n = roots.n
    top = 1.4 * math.sqrt(NEGLIGIBLE / (n / 2 - 1 / min(roots.beta, 2)))
    heights = np.linspace(0, top * sigma, math.ceil(top * 16 / PANEL_SIZE) + 1)
    y, weights = panel_rule(heights / sigma)
    return heights, weights * np.exp(-n * y**2 / 2) * math.sqrt(2 * n / math.pi)
