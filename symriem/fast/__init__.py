"""Float64 versions of the functions of σ, for scalars and arrays. Nothing here is certified."""

from symriem.fast.quantities import (
    entropy,
    fisher_information,
    log_partition,
    log_radial,
    mean_square_distance,
    radial_density,
    solve_sigma,
)

__all__ = [
    "entropy",
    "fisher_information",
    "log_partition",
    "log_radial",
    "mean_square_distance",
    "radial_density",
    "solve_sigma",
]
