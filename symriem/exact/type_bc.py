"""The radial integral z of a root system of type BC."""

import math

from flint import arb, fmpq

from symriem.balls.pfaffian import ball_pfaffian
from symriem.balls.precision import Goal, refine
from symriem.balls.stieltjes import stieltjes_norms
from symriem.errors import InputError
from symriem.exact.bc_gram import approx_gram_loss, pfaffian_matrix
from symriem.exact.bc_moments import moments
from symriem.exact.bc_weight import Weight
from symriem.roots import RootData


def log_radial(roots: RootData, variance: fmpq, bits: int) -> arb:
    """Enclose log z at σ² = `variance`, with a radius of at most 2^−bits."""
    weight, n = Weight.of(roots, variance), roots.n
    if n > 1 and roots.beta not in (1, 2, 4):
        raise InputError(f"beta must be 1, 2 or 4 at rank 2 or more, not {roots.beta}")

    def compute(_: int) -> arb:
        if n == 1 or roots.beta == 2:
            value = math.prod(stieltjes_norms(moments(weight, 2 * n - 1))[::2], start=arb(1)).log()
        else:
            value = ball_pfaffian(pfaffian_matrix(roots, variance)).log()
        return value - 2 * roots.beta * roots.pairs * arb.const_log2()

    return refine(compute, Goal(bits), loss=approx_gram_loss(roots, variance), balls=n * n)
