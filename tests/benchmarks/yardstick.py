"""The yardstick Y, and the timer that every benchmark uses."""

import functools
import time

from flint import arb, arb_mat

from symriem.balls.precision import working_precision


def cpu_seconds(call):
    """Processor time of one call, which other load on the machine barely changes."""
    start = time.process_time()
    call()
    return time.process_time() - start


@functools.cache
def yardstick():
    """Seconds for arb_mat.det of the 256 × 256 matrix erf((j − i)/20) at 900 bits."""
    with working_precision(900):
        entries = {k: (arb(k) / 20).erf() for k in range(-255, 256)}
        matrix = arb_mat([[entries[j - i] for j in range(256)] for i in range(256)])
        return min(cpu_seconds(matrix.det) for _ in range(2))
