"""The skew Gram matrix for β = 1 in a well-conditioned basis, by Fourier interpolation.

The functions ψ_j = w p_j(u) are nearly orthonormal, so that products and Pfaffian need little more
than the target precision however small σ is. See docs/certificates.md, "Skew products by Fourier
interpolation".
"""

import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

from flint import arb, arb_mat, arb_poly, fmpq

from symriem.balls.gram_schmidt import multiply
from symriem.balls.precision import Goal, check_cost, current_bits, refine, working_precision
from symriem.exact.bc_grid import Grid, approx_grid
from symriem.exact.bc_moments import recurrence
from symriem.exact.bc_weight import Weight

_BASIS_BITS = 16
_BOUND_BITS = 53
_LOSS_PER_STEP = 1.3
"""Radii grow by 1 + √2 in each step of a three-term recurrence."""


class Basis(NamedTuple):
    """p_0 = scales[0] and p_(j+1) = scales[j+1]·((u − shifts[j]) p_j − p_(j−1)/scales[j]).

    The balls are exact and the scales positive.
    """

    shifts: list[arb]
    scales: list[arb]

    def log_leading(self) -> arb:
        """The logarithm of the product of the leading coefficients."""
        powers = enumerate(reversed(self.scales), 1)
        return sum((power * scale.log() for power, scale in powers), arb(0))

    def rows(self, points: list[arb], values: list[arb]) -> Iterator[list[arb]]:
        """The values times p_j at the points, for each j."""
        previous, row = [arb(0)] * len(points), [x * self.scales[0] for x in values]
        yield row
        for shift, last, scale in zip(self.shifts, self.scales, self.scales[1:], strict=False):
            back, triples = 1 / last, zip(points, row, previous, strict=True)
            previous, row = row, [((u - shift) * x - back * y) * scale for u, x, y in triples]
            yield row

    def polynomials(self) -> Iterator[arb_poly]:
        """The p_j as polynomials in u/4."""
        previous, current = arb_poly(), arb_poly([self.scales[0]])
        yield current
        for shift, last, scale in zip(self.shifts, self.scales, self.scales[1:], strict=False):
            following = current * arb_poly([-shift, 4]) - previous * (1 / last)
            previous, current = current, following * scale
            yield current


def approx_basis(weight: Weight, size: int) -> Basis:
    """Polynomials p_j that make the w p_j nearly orthonormal. Any others would be as valid."""
    squared = weight.squared()
    accuracy = _BASIS_BITS + math.ceil(squared.approx_exponent_bits())
    diagonal, squares, norms = refine(
        lambda _: recurrence(squared, size),
        Goal(accuracy, "relative"),
        loss=squared.approx_stieltjes_loss(2 * size),
        balls=size,
        products=2 * size**2,
    )
    with working_precision(max(accuracy, _BOUND_BITS)):
        scales = [x.rsqrt().mid() for x in (norms[0], *squares[1:])]
        return Basis([(+x).mid() for x in diagonal], scales)


def _coefficient_bounds(basis: Basis) -> arb_mat:
    """Row j bounds the coefficients of p_j in powers of u/4."""
    size = len(basis.scales)
    with working_precision(_BOUND_BITS + math.ceil(2 * _LOSS_PER_STEP * size)):
        rows = [[x.abs_upper() for x in p.coeffs()] for p in basis.polynomials()]
    return arb_mat([row + [0] * (size - len(row)) for row in rows])


def fourier_gram(
    weight: Weight, basis: Basis, grid: Grid | None = None
) -> tuple[arb_mat, list[arb]]:
    """Enclose the skew products of the ψ_j and their integrals, at the working precision.

    The `grid` must have an even number of cells. By default it is fine enough for that precision.
    """
    size, bits = len(basis.scales), current_bits()
    bounds = _coefficient_bounds(basis)
    monomials = [weight.raised(k) for k in range(size)]
    if grid is None:
        unit = arb(weight.variance).root(4)  # The size of ∫ |ψ_j| dr.
        largest = (arb_mat(1, size, [1 / unit] * size) * bounds).entries()
        grid = approx_grid(list(zip(largest, monomials, strict=True)), interpolating=True)
    count, length = grid.cells, grid.cells * grid.step
    check_cost(bits, count * (count + 4 * size), count**2 * size / 8)

    with working_precision(bits + math.ceil(_LOSS_PER_STEP * size)):
        rows = list(basis.rows(*grid.samples(weight)))
    gram, integrals = _interpolated_gram(rows, length, odd=weight.is_odd)

    frequency, mirrored = arb.pi() / grid.step, grid.start.is_zero()
    missed = [2 * grid.spectrum(w, frequency, mirrored=mirrored) + grid.tails(w) for w in monomials]
    with working_precision(_BOUND_BITS):
        errors = [2 * (count + 1) * sum(map(operator.mul, row, missed)) for row in bounds.tolist()]
        radii = [arb(0, arb(error).abs_upper()) for error in errors]
        squares = ((arb_mat([row]) * arb_mat(count, 1, row))[0, 0].abs_upper() for row in rows)
        norms = [(length * grid.step * x).sqrt() + e for x, e in zip(squares, errors, strict=True)]
        spread = arb_mat(size, 1, radii) * arb_mat(1, size, norms)
    return gram + spread + spread.transpose(), list(map(operator.add, integrals, radii))


def _interpolated_gram(
    rows: list[list[arb]], length: arb, *, odd: bool
) -> tuple[arb_mat, list[arb]]:
    """Skew products and integrals of the sine (if `odd`) or cosine series through each row.

    Only an even mode and an odd mode have a skew product other than zero.
    """
    count = len(rows[0])
    half = count // 2
    wave = arb.sin_pi_fmpq if odd else arb.cos_pi_fmpq
    table = [wave(fmpq(k, 2 * count)) for k in range(2 * count)]
    table += [-x for x in table]

    def coefficients(modes: range) -> arb_mat:
        """count/2 times the coefficients; a mode is even or odd about the middle of the grid."""
        fold = operator.add if modes.start == odd else operator.sub
        folded = arb_mat([list(map(fold, row[:half], reversed(row))) for row in rows])
        waves = [[table[m * k % (4 * count)] for m in modes] for k in range(1, count, 2)]
        result: arb_mat = multiply(folded, arb_mat(waves))
        return result

    evens, odds = range(0, count, 2), range(1, count, 2)
    even_part, odd_part = coefficients(evens), coefficients(odds)
    if odd:
        kernel = [[arb(m) / (n * (m * m - n * n)) for n in odds] for m in evens]
        integrals = odd_part * arb_mat(half, 1, [fmpq(2, n) for n in odds]) * (1 / arb.pi())
    else:  # The constant mode has half the weight of the others.
        kernel = [[1 / arb((m * m - n * n) * (1 if m else 2)) for n in odds] for m in evens]
        integrals = even_part * arb_mat(half, 1, [fmpq(1, 2)] + [0] * (half - 1))
    unit = length / half
    product = multiply(multiply(even_part, arb_mat(kernel)), odd_part.transpose())
    gram = (product - product.transpose()) * (2 * unit / arb.pi()) ** 2
    return gram, (integrals * unit).entries()
