"""The unitary matrices and the unnormalised density of the Θ distribution, B(72) as corrected."""

from typing import Any

import numpy as np

from symriem.stats.arrays import (
    Array,
    adjoint,
    as_double,
    as_shaped,
    largest_entry,
    refuse_any,
    stored_epsilon,
    structure_tolerance,
)

_TERMS = 7
"""On each side of 0. Below the switch the next term is e^−120 of the sum; above it, e^−288."""
_SWITCH = 3.0


def as_unitary(points: Any, n: int) -> Array:
    """Check n × n unitary matrices."""
    stored = as_shaped(f"a point of Unitary({n})", points, (n, n))
    matrices = as_double(stored).astype(complex)
    gaps = largest_entry(matrices @ adjoint(matrices) - np.eye(n))
    refuse_any("matrix", ~(gaps <= structure_tolerance(stored_epsilon(stored))), "is not unitary")
    return matrices


def log_weight(matrices: Array, sigma: float) -> Array:
    """Σ_j log Σ_k exp(−(θ_j − 2πk)²/2σ²), over the eigenangles θ_j of each matrix."""
    angles = np.angle(np.linalg.eigvals(matrices))[..., None]
    k = np.arange(-_TERMS, _TERMS + 1)
    if sigma < _SWITCH:
        logs = np.logaddexp.reduce(-(((angles - 2 * np.pi * k) / sigma) ** 2) / 2, axis=-1)
    else:  # Poisson summation
        series = np.cos(k * angles) @ np.exp(-((k * sigma) ** 2) / 2)
        logs = np.log(series * sigma / np.sqrt(2 * np.pi))
    total: Array = logs.sum(axis=-1)
    return total
