"""The energy of the radial law, and its minimum.

Up to a constant, −log(exp(−|r|²/2σ²) D(r)) is |r − centre|²/2σ² plus the barrier
−Σ log(1 − exp(−2α(r))) over the positive roots. Both are convex on the chamber, and the
barrier is small far from the walls, so nothing large cancels at any σ.
"""

import functools
import math

import numpy as np

from symriem.errors import ConvergenceError
from symriem.fast.quadrature import Array
from symriem.roots import RootData

_MAX_NEWTON_STEPS = 200
_ROUNDS_TO_ONE = 38.0  # From here on, 1 − e^−x does.
_FAR = 200.0  # e^−x is negligible from here on.


def drift(roots: RootData) -> Array:
    """2ρ, the sum of the positive roots. The law is centred at 2ρσ² when σ is large."""
    index = np.arange(roots.n, dtype=float)
    if roots.type == "A":
        return roots.beta * (index - (roots.n - 1) / 2)
    return roots.a + 2 * roots.b + 2 * roots.beta * index


def log_one_minus_exp(x: Array) -> Array:
    """log(1 − e^−x), for x > 0."""
    result: Array = np.log(-np.expm1(-x))
    return result


@functools.lru_cache(maxsize=8)
def _pairs(n: int) -> tuple[Array, ...]:
    """The indices i < j, in the order of j − i."""
    lower, upper = np.triu_indices(n, 1)
    order = np.argsort(upper - lower, kind="stable")
    return lower[order], upper[order]


class Potential:
    """The energy for one root system, without `unit_det`, at one σ.

    Points have their coordinates on the first axis. With a = b = 0 the chamber of type BC is
    taken as |r_1| < r_2, so that the minimum is inside it.
    """

    def __init__(self, roots: RootData, sigma: float) -> None:
        self.roots, self.sigma = roots, sigma
        self.centre = sigma**2 * drift(roots)
        self.scale = 1 if roots.type == "A" else 2
        """Twice a simple root is `scale` times the gap between neighbours."""
        self.walls = [(m, slope) for m, slope in ((roots.a, 2), (roots.b, 4)) if m]
        """The multiplicity and the slope of 2α, for the roots r_i and 2r_i."""

    def barrier(self, r: Array) -> Array:
        """The barrier at each point; infinite outside the chamber."""
        n, band = self.roots.n, 1  # Points that are more than `band` places apart add nothing.
        while band < n - 1 and (self.scale * (r[band:] - r[:-band]) < _ROUNDS_TO_ONE).any():
            band = min(2 * band, n - 1)
        count = band * n - band * (band + 1) // 2
        lower, upper = (self.scale * r[index[:count]] for index in _pairs(n))
        terms = [(self.roots.beta, upper - lower), *((m, slope * r) for m, slope in self.walls)]
        if self.roots.type == "BC":
            terms.append((self.roots.beta, upper + lower))
        with np.errstate(divide="ignore"):
            logs = [m * log_one_minus_exp(np.maximum(x, 0)).sum(axis=0) for m, x in terms]
        return -np.asarray(sum(logs))

    def energy(self, r: Array) -> Array:
        """The energy at each point."""
        energy: Array = np.square(r.T - self.centre).T.sum(axis=0) / (2 * self.sigma**2)
        return energy + self.barrier(r)

    def barrier_derivatives(self, r: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian of the barrier at one point."""
        beta, scale = self.roots.beta, self.scale
        gaps = scale * (r[:, None] - r)
        np.fill_diagonal(gaps, np.inf)
        push, stiffness = _log_derivatives(np.abs(gaps))
        gradient = -beta * scale * np.copysign(push, gaps).sum(axis=1)
        hessian = -beta * scale**2 * stiffness
        diagonal = -hessian.sum(axis=1)
        if self.roots.type == "BC":
            sums = scale * (r[:, None] + r)
            np.fill_diagonal(sums, np.inf)
            push, stiffness = _log_derivatives(sums)
            gradient -= beta * scale * push.sum(axis=1)
            stiffness *= beta * scale**2
            hessian += stiffness
            diagonal += stiffness.sum(axis=1)
        for m, slope in self.walls:
            push, stiffness = _log_derivatives(slope * r)
            gradient -= m * slope * push
            diagonal += m * slope**2 * stiffness
        np.fill_diagonal(hessian, diagonal)
        return gradient, hessian

    def mode(self, tolerance: float) -> Array:
        """A point whose energy is within about `tolerance` of the least, by Newton's method."""
        r, identity = self._guess(), np.eye(self.roots.n)
        for _ in range(_MAX_NEWTON_STEPS):
            gradient, hessian = self.barrier_derivatives(r)
            gradient = r - self.centre + self.sigma**2 * gradient
            step = np.linalg.solve(identity + self.sigma**2 * hessian, gradient)
            # No step takes more than two thirds of the distance to a wall.
            shrinkage = (self.clearances(step) / self.clearances(r)).max(initial=0)
            r = r - step / max(1, 1.5 * shrinkage)
            if gradient @ step <= 2 * tolerance * self.sigma**2:
                return r
        raise ConvergenceError(f"the mode of {self.roots} at sigma = {self.sigma} was not found")

    def clearances(self, r: Array) -> Array:
        """The linear forms that are positive on the chamber: the first one, then the gaps."""
        gaps = r[1:] - r[:-1]
        if self.roots.type == "A":
            return gaps
        return np.concatenate((r[:1] if self.walls else r[:1] + r[1:2], gaps))

    def _guess(self) -> Array:
        """A blend of the lattice that holds at large σ and the semicircle that holds at small."""
        n, beta = self.roots.n, self.roots.beta
        index = np.arange(n) + 0.5
        if self.roots.type == "A":
            level, radius = 2 * index / n - 1, math.sqrt(2 * beta * n)
        else:  # The wall repels like so many more points.
            hidden = (self.roots.a + self.roots.b) / (2 * beta)
            index += hidden - 0.25
            level, radius = index / (n + hidden), 2 * math.sqrt(beta * (n + hidden))
        semicircle = self.sigma * radius * (0.6 * level + 0.19 * np.arcsin(level) + 0.1 * level**5)
        guess: Array = np.copysign(np.hypot(semicircle, self.centre), level)
        if self.roots.type == "BC" and not self.walls:
            guess[0] = 0
        return guess


def _log_derivatives(x: Array) -> tuple[Array, Array]:
    """The first derivative of log(1 − e^−x), and minus its second."""
    first = 1 / np.expm1(np.minimum(x, _FAR))
    return first, first * (1 + first)
