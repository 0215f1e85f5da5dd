"""The skew Gram matrices of type BC, whose Pfaffians are the radial integrals for β = 1 and 4.

With w and u = 4 sinh² r as in `bc_weight`, the skew products of polynomials f and g in u are

    β = 1:  ⟨f, g⟩ = ∫∫ sgn(s − r) w(r) f(u(r)) w(s) g(u(s)) dr ds   over r, s > 0,
    β = 4:  ⟨f, g⟩ = ∫ w (f g′ − f′ g) dr,   with ′ = d/du.
"""

from flint import arb, arb_mat, fmpq

from symriem.balls.precision import power_of_two
from symriem.exact.bc_moments import moments
from symriem.exact.bc_wedge import wedge_products
from symriem.exact.bc_weight import Weight
from symriem.roots import RootData


def skew_gram(weight: Weight, beta: int, size: int) -> arb_mat:
    """The matrix ⟨u^j, u^k⟩ for j, k < size, at the working precision; β is 1 or 4."""
    if beta == 4:
        mu = moments(weight, max(2 * size - 2, 1))
        return arb_mat(
            [[(k - j) * mu[j + k - 1 - (j == k > 0)] for k in range(size)] for j in range(size)]
        )
    exponents = range(
        2 - weight.top % 2 if weight.is_odd else weight.top % 2, weight.top + 2 * size - 1, 2
    )
    integrals = weight.gaussian_integrals(exponents)
    rows = []
    for j in range(size):
        raised = weight.raised(j)
        terms = raised.exponentials()
        rows.append(
            [
                terms[(raised.top - p) // 2] * integral / (1 if p else 2) if p <= raised.top else 0
                for p, integral in zip(exponents, integrals, strict=True)
            ]
        )
    change = arb_mat(rows) * power_of_two(-weight.order)
    return change * wedge_products(weight, exponents) * change.transpose()


def bordered(matrix: arb_mat, border: list[arb]) -> arb_mat:
    """The skew matrix with `border` as one more column."""
    rows = [[*row, x] for row, x in zip(matrix.tolist(), border, strict=True)]
    return arb_mat([*rows, [*(-x for x in border), arb(0)]])


def pfaffian_matrix(roots: RootData, variance: fmpq) -> arb_mat:
    """The matrix whose Pfaffian is 4^(βN(N−1)/2) z, at the working precision; β is 1 or 4.

    It is `skew_gram` of size 2N for β = 4 and N for β = 1, where the moments border an odd size.
    """
    weight = Weight.of(roots, variance)
    if roots.beta == 4:
        return skew_gram(weight, 4, 2 * roots.n)
    matrix = skew_gram(weight, 1, roots.n)
    return bordered(matrix, moments(weight, roots.n)) if roots.n % 2 else matrix


def approx_gram_loss(roots: RootData, variance: fmpq) -> float:
    """The bits that `pfaffian_matrix` and its Pfaffian lose together."""
    weight = Weight.of(roots, variance)
    last = weight.raised(roots.n - 1)
    loss = 3 * roots.beta * roots.n + 2 * last.approx_exponent_bits()
    if roots.beta == 1:
        loss += 2 * max(weight.approx_cancellation(), last.approx_cancellation())
    return loss
