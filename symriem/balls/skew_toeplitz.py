"""The inverse of a skew Toeplitz matrix in O(n²) steps.

See docs/certificates.md, "The inverse of a skew Toeplitz matrix".
"""

from flint import arb, arb_mat, arb_poly

from symriem.balls.precision import PrecisionLoss


def palindromes(symbol: list[arb]) -> tuple[list[arb], list[arb]]:
    """The coefficients of P and Q, which determine the inverse of [a_(k−j)].

    `symbol` is a_0 = 0, a_1, …, a_(n−1), for an even n. Balls widen by several bits for each row.
    """
    # Row k holds L(p_k U_k), L(p_k U_(k+1)), and so on.
    previous_row, row = arb_poly(), arb_poly(symbol[1:])
    previous, current, slope, last_norm = arb_poly(), arb_poly([1]), arb(0), arb(1)
    for length in range(len(symbol) - 3, -2, -2):
        norm = row[0]
        if norm.contains(0):
            raise PrecisionLoss("a leading Pfaffian is not proved to differ from 0")
        # In the last step any shift will do.
        shift = row[1] / norm - slope if length > 0 else arb(0)
        ratio, slope, last_norm = norm / last_norm, row[1] / norm, norm
        following = (row - previous_row * ratio).right_shift(2) - row.right_shift(1) * shift + row
        previous_row, row = row, following.truncate(max(length, 0))
        step = (current - previous * ratio).left_shift(2) - current.left_shift(1) * shift + current
        previous, current = current, step
    return current.coeffs(), (previous.left_shift(1) * (1 / last_norm)).coeffs()


def toeplitz_inverse(first: list[arb], second: list[arb]) -> list[list[arb]]:
    """The rows of the inverse, from the result of `palindromes`."""
    size = len(second)
    rows = [[arb(0)] * size for _ in range(size)]
    p, q = [+x for x in first], [+x for x in second]
    for j in range(size // 2):  # The rest follows by symmetry, where the sums would cancel.
        for k in range(j + 1, size - j):
            entry = q[j] * p[k] - p[j] * q[k] + (rows[j - 1][k - 1] if j else 0)
            rows[j][k] = rows[-1 - k][-1 - j] = entry
            rows[k][j] = rows[-1 - j][-1 - k] = -entry
    return rows


def extend_inverse(matrix: arb_mat, rows: list[list[arb]]) -> arb_mat:
    """The inverse of a skew matrix, given that of all but its last two rows and columns."""
    size = matrix.nrows()
    padded = arb_mat([[*row, arb(0), arb(0)] for row in rows] + [[arb(0)] * size] * 2)
    last = arb_mat([[0, 0]] * (size - 2) + [[1, 0], [0, 1]])
    columns = padded * (matrix * last) - last
    scale = 1 / ((matrix * last).transpose() * columns)[0, 1]
    return padded + columns * arb_mat([[0, -scale], [scale, 0]]) * columns.transpose()
