"""The variance at which φ takes a given value: equation A(17).

log φ has a slope between 1 and 2 in log σ², so one value of φ already encloses the answer. The
secant method narrows it. See docs/certificates.md, "Solving for σ".
"""

from typing import NamedTuple

from flint import arb, fmpq

from symriem.balls.precision import GUARD_BITS, Goal, widen, working_precision
from symriem.balls.rationals import approx_rational
from symriem.errors import ConvergenceError, InputError
from symriem.exact.derivatives import drift_squared, mean_square_ball
from symriem.limits import MAX_SIGMA, MIN_SIGMA
from symriem.parameters import MAX_VARIANCE, MIN_VARIANCE
from symriem.spaces import Space

_MAX_STEPS = 60
_FIRST_BITS = 160


class Guess(NamedTuple):
    """An unproved variance, and the slope of log φ in log σ² there."""

    variance: fmpq
    slope: fmpq


def approx_solution(space: Space, target: fmpq) -> Guess:
    """Solve σ²·dim + σ⁴·|2ρ|² = target, which is right at both small and large σ.

    Refuses a target that needs a σ outside the limits.
    """
    if not space.dim:
        raise InputError(f"{space!r} is a single point, so no sigma can be found")
    with working_precision(64):
        linear, square = fmpq(space.dim), drift_squared(space)
        variance = 2 * target / (linear + arb(linear**2 + 4 * square * target).sqrt())
        if not MIN_VARIANCE / 4 < variance < 4 * MAX_VARIANCE:
            raise InputError(
                f"mean_square needs a sigma of about {variance.sqrt().str(2, radius=False)}, "
                f"outside the limits {MIN_SIGMA} to {MAX_SIGMA}"
            )
        slope = 2 - linear * variance / target
        return Guess(approx_rational(variance), approx_rational(slope))


def variance_ball(space: Space, target: fmpq, bits: int, guess: Guess) -> arb:
    """The σ² with φ = target, with a relative radius of at most 2^−bits."""
    goal = Goal(bits, "relative")
    full = max(bits + 4, 64)
    variance, accuracy, previous = guess.variance, 0, None
    for _ in range(_MAX_STEPS):
        precision = min(full, max(_FIRST_BITS, 2 * accuracy + 4 * GUARD_BITS))
        value = mean_square_ball(space, variance, precision)
        with working_precision(precision + GUARD_BITS):
            gap = (target / value).log()
            slope, estimate = arb(1).union(arb(2)), arb(guess.slope)
            run = arb(variance / previous[0] - 1).log1p() if previous else arb(0)
            if previous and not run.is_zero():
                secant = (value / previous[1]).log() / run
                span = abs(run) + abs(gap)
                bend = 22 + 4 * (value / variance * span.exp()).sqrt()
                slope = slope.intersection(widen(secant, bend * span))
                estimate = slope.intersection(secant) if slope.overlaps(secant) else slope
            solution = variance * (gap / slope).exp()
            if goal.missing_bits(solution) <= 0:
                return solution
            accuracy = solution.rel_accuracy_bits()
            previous = variance, value
            variance = approx_rational(variance * (gap.mid() / estimate.mid()).exp())
    raise ConvergenceError(f"the search for sigma took more than {_MAX_STEPS} steps")
