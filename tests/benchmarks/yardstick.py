"""The yardstick Y, and what a benchmark case is."""

import functools
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, arb_mat

from symriem.balls.precision import working_precision


@dataclass(frozen=True)
class Case:
    """One row of the table of timings.

    `run(k)` makes the call for the k-th time, and must not profit from an earlier call's cache
    (`sigma(k)` helps). `floor` and `aim` are times in units of Y or, if there is a `baseline`
    (a name and a call like `run`), in units of that.
    """

    name: str
    run: Callable[[int], object]
    floor: float | None = None
    aim: float | None = None
    baseline: tuple[str, Callable[[int], object]] | None = None


def sigma(k, near=0.1):
    """A new σ for each repetition."""
    return round(near * (1 + k / 1000), 12)


def cpu_seconds(call):
    """Processor time of one call and of its child processes, which other load barely changes."""

    def clock():
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    start = clock()
    call()
    return clock() - start


@functools.cache
def yardstick():
    """Seconds for arb_mat.det of the 256 × 256 matrix erf((j − i)/20) at 900 bits."""
    with working_precision(900):
        entries = {k: (arb(k) / 20).erf() for k in range(-255, 256)}
        matrix = arb_mat([[entries[j - i] for j in range(256)] for i in range(256)])
        return cpu_seconds(matrix.det)
