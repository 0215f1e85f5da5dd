"""The precision loop for inputs that are balls, whose width no precision removes."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from symriem.balls.precision import Goal, refine
from symriem.errors import PrecisionError

T = TypeVar("T")

_ATTEMPTS = 6


def refine_inexact(compute: Callable[[int], T], goal: Goal, **costs: Any) -> T:
    """Like `refine`, but settle for a finite result once more bits stop narrowing it."""
    finite: list[tuple[T, float, float]] = []

    def attempt(bits: int) -> T | None:
        result = compute(bits)
        width, missing = Goal(0).missing_bits(result), goal.missing_bits(result)
        if width == math.inf:
            return result
        stalled = any(width > last - 2 and missing >= short - 1 for _, last, short in finite[-1:])
        finite.append((result, width, missing))
        return None if stalled else result

    try:
        refine(attempt, goal, attempts=_ATTEMPTS, **costs)
    except PrecisionError:
        if not finite:
            raise
    return finite[-1][0]
