"""The moments μ_k = ∫ w(r) u^k dr over r > 0, with w and u = 4 sinh² r as in `bc_weight`."""

import math

from flint import arb, arb_poly

from symriem.balls.precision import Goal, current_bits, power_of_two, refine
from symriem.exact.bc_weight import Weight


def moments(weight: Weight, count: int) -> list[arb]:
    """Enclose μ_0, …, μ_{count−1}, each with a relative radius of 2^−(working precision)."""
    last = weight.raised(count - 1)
    loss = max(weight.approx_cancellation(), last.approx_cancellation())
    loss += last.approx_exponent_bits() + math.log2(last.top + 1)
    return refine(
        lambda _: _sum_exponentials(weight, count),
        Goal(current_bits(), "relative"),
        loss=loss,
        balls=4 * last.top,
        products=100 * last.top + count**2,
    )


def _sum_exponentials(weight: Weight, count: int) -> list[arb]:
    top = weight.top
    exponents = range(top % 2, top + 2 * count - 1, 2)
    half = [
        integral * mass / 2
        for integral, mass in zip(
            weight.gaussian_integrals(exponents), weight.masses(exponents), strict=True
        )
    ]
    mirrored = [-x if weight.is_odd else x for x in reversed(half[1 - top % 2 : top // 2 + 1])]
    # Entry j is ∫ w cosh 2jr dr, and multiplying by u takes second differences in j.
    product = arb_poly(mirrored + half) * arb_poly(weight.exponentials())
    row = product.right_shift(top).truncate(count) * power_of_two(-weight.order)
    found = [row[0]]
    for length in range(count - 1, 0, -1):
        steps = (row.right_shift(1) - row).truncate(length)
        row = (steps - steps.left_shift(1)).truncate(length)
        row[0] = 2 * steps[0]
        found.append(row[0])
    return found
