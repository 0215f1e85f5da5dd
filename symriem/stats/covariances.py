"""Check covariance matrices, and say what is wrong with those that are not positive definite.

Every test is made on the correlation matrix, so no verdict depends on a channel's unit.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from symriem.errors import InputError
from symriem.stats.arrays import (
    Array,
    adjoint,
    as_array,
    as_double,
    first_index,
    hermitian_part,
    largest_entry,
    name_first,
    stored_epsilon,
    structure_tolerance,
)

_PROJECT = "project onto the common range (sr.stats.project_to_range, or --project)"
_SHRINK = "apply shrinkage (sr.stats.shrink, or --shrink 0.01)"

# Re-referencing in float32 leaves a little power in the sum of the channels, and more if they
# have offsets. Below these shares, of one matrix or of every matrix, it is taken for rounding.
_RESIDUE_IN_ONE = 1e-10
_RESIDUE_IN_ALL = 1e-6


class Correlations(NamedTuple):
    """Hermitian matrices, split into standard deviations and correlations.

    A flat channel has the deviation 0, and zeros in its row and column.
    """

    deviations: Array
    matrices: Array
    epsilon: float

    @property
    def rank_tolerance(self) -> float:
        """The size below which rounding alone can explain an eigenvalue."""
        return 8 * math.sqrt(self.matrices.shape[-1]) * self.epsilon

    def covariances(self) -> Array:
        """The matrices in their own units."""
        scaled: Array = self.matrices * self.deviations[..., None] * self.deviations[..., None, :]
        return scaled


def as_square(values: Any, noun: str = "matrix") -> Array:
    """An array of square matrices, as stored."""
    array = as_array(f"a {noun}", values)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2] or not array.shape[-1]:
        hint = ""
        if array.ndim == 3 and array.shape[0] == array.shape[1]:
            hint = "; move the trial axis to the front with np.moveaxis(x, -1, 0)"
        elif array.ndim == 3:
            hint = "; if these are time series, compute their covariances first"
        raise InputError(f"matrices must have shape (..., n, n), not {array.shape}{hint}")
    return array


def correlations(values: Any, noun: str = "matrix") -> Correlations:
    """Read finite Hermitian matrices with no negative variance; they may be singular."""
    stored = as_square(values, noun)
    _check_finite(stored, noun)
    epsilon, matrices = stored_epsilon(stored), as_double(stored)
    variances = matrices.diagonal(0, -2, -1).real
    negative = variances < -epsilon * np.abs(variances).max(axis=-1, keepdims=True)
    if negative.any():
        raise InputError(
            f"{name_first(noun, negative.any(axis=-1))} is indefinite: channel "
            f"{first_index(negative)[-1]} has a negative variance; recompute or drop it"
        )
    deviations = np.sqrt(np.maximum(variances, 0))
    units = np.where(deviations > 0, deviations, deviations.max(axis=-1, keepdims=True))
    units[units == 0] = 1
    with np.errstate(over="ignore"):
        scaled = matrices / units[..., None] / units[..., None, :]
    _check_hermitian(scaled, noun, epsilon)
    scaled = hermitian_part(scaled)
    flat = _flat_channels(deviations, scaled, epsilon)
    if flat.any():
        deviations[flat] = 0
        silent = flat & (np.abs(scaled) - np.eye(flat.shape[-1]) < math.sqrt(epsilon)).all(axis=-1)
        scaled[silent[..., None] | silent[..., None, :]] = 0
    return Correlations(deviations, scaled, epsilon)


def cholesky_factors(data: Correlations, noun: str = "matrix") -> Array:
    """Lower-triangular L with L L† equal to each matrix, or an InputError with the remedy."""
    size = data.matrices.shape[-1]
    referenced = is_average_referenced(data)
    try:
        np.linalg.cholesky(data.matrices - data.rank_tolerance * np.eye(size))
    except np.linalg.LinAlgError:
        raise InputError(_diagnose(data, referenced, noun)) from None
    if referenced.any():
        raise InputError(_diagnose(data, referenced, noun))
    factors: Array = data.deviations[..., None] * np.linalg.cholesky(data.matrices)
    return factors


def check_semidefinite(data: Correlations, noun: str = "matrix") -> Array:
    """The eigenvalues of the correlations, none of which may be clearly negative."""
    values = np.linalg.eigvalsh(data.matrices)
    indefinite = values[..., 0] < -structure_tolerance(data.epsilon)
    if indefinite.any():
        raise InputError(
            f"{name_first(noun, indefinite)} is indefinite: scaled to unit variances, it has the "
            f"eigenvalue {values[first_index(indefinite)][0]:.3g}. A covariance has none below 0; "
            "recompute it from complete samples, or drop it"
        )
    return values


def _check_finite(matrices: Array, noun: str) -> None:
    broken = ~np.isfinite(matrices)
    if broken.any():
        bad = broken.any(axis=(-2, -1))
        index = first_index(bad)
        kind = "a NaN" if np.isnan(matrices[index]).any() else "an infinite entry"
        channel = np.argmax(broken[index].sum(axis=0) + broken[index].sum(axis=1))
        raise InputError(
            f"{name_first(noun, bad)} has {kind} in channel {channel}; drop that {noun} or "
            "that channel, or recompute it from finite samples"
        )


def _check_hermitian(scaled: Array, noun: str, epsilon: float) -> None:
    with np.errstate(invalid="ignore"):
        gaps = np.abs(scaled - adjoint(scaled))
    bad = ~(gaps.max(axis=(-2, -1)) <= structure_tolerance(epsilon))
    if bad.any():
        gap = gaps[first_index(bad)]
        row, column = first_index(~(gap < gap.max()))
        word = "Hermitian" if scaled.dtype.kind == "c" else "symmetric"
        raise InputError(
            f"{name_first(noun, bad)} is not {word}: the entries ({row}, {column}) and "
            f"({column}, {row}) differ by {gap.max():.2g} of their scale. Check the order of the "
            "axes or, if the asymmetry is noise, average it with its conjugate transpose"
        )


def _flat_channels(deviations: Array, scaled: Array, epsilon: float) -> Array:
    """Channels of variance 0, or with only what subtracting a constant's mean leaves behind.

    That residue is tiny and, unlike a signal in a small unit, correlated with nothing.
    """
    flat: Array = deviations == 0
    tiny = deviations < math.sqrt(epsilon) / 100 * deviations.max(axis=-1, keepdims=True)
    if tiny.any():
        links = np.abs(scaled) * (1 - np.eye(scaled.shape[-1]))
        isolated = links.max(axis=-1) < math.sqrt(epsilon)
        flat |= tiny & isolated & (largest_entry(links) > math.sqrt(epsilon))[..., None]
    return flat


def is_average_referenced(data: Correlations) -> Array:
    """For each matrix, whether its channels, three or more, sum to zero."""
    largest = data.deviations.max(axis=-1, keepdims=True)
    units = data.deviations / np.where(largest > 0, largest, 1)
    power_of_sum = np.abs(np.einsum("...i,...ij,...j->...", units, data.matrices.real, units))
    power = (units**2).sum(axis=-1) * (units.shape[-1] > 2)
    small: Array = power_of_sum < _RESIDUE_IN_ALL * power
    if small.size < 2 or not small.all():
        small = power_of_sum < _RESIDUE_IN_ONE * power
    return small


def _diagnose(data: Correlations, referenced: Array, noun: str) -> str:
    values = check_semidefinite(data, noun)
    size = values.shape[-1]
    # The floor names the nearest miss when Cholesky and the eigenvalues disagree in the last bit.
    tolerance = data.rank_tolerance
    tolerance = tolerance if referenced.any() else max(tolerance, values.min())
    ranks = np.minimum((values > tolerance).sum(axis=-1), size - referenced)
    index = first_index(ranks < size)
    rank, deviations = ranks[index], data.deviations[index]
    precision = " at float32 precision" if data.epsilon > 1e-10 else ""
    subject = f"{name_first(noun, ranks < size)} is rank-deficient, with rank {rank} of {size}"
    if not deviations.any():
        return f"{subject}: it is all zeros. Drop it"
    if not deviations.all():
        flat = ", ".join(map(str, np.flatnonzero(deviations == 0)[:8]))
        return f"{subject}: channel {flat} is flat. Drop the channel, {_PROJECT} or {_SHRINK}"
    if rank < size - 1:
        cause = "there are fewer samples than channels, or components were removed"
        return f"{subject}{precision}: {cause}. For the first, {_SHRINK}; else {_PROJECT}"
    null = np.abs(np.linalg.eigh(data.matrices[index])[1][:, 0])
    involved = np.flatnonzero(null > 1e-3 * null.max())
    if size > 2 and np.ptp(null / deviations) < 0.01 * np.max(null / deviations):
        cause = "the channels sum to zero, as after an average reference"
    elif len(involved) <= 4:
        cause = f"channels {', '.join(map(str, involved))} are linearly dependent"
    else:
        cause = "one combination of the channels vanishes"
    return f"{subject}{precision}: {cause}. To go on, {_PROJECT} or {_SHRINK}"
