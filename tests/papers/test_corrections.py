"""One test for each row of docs/corrections.md: the printed form fails, the corrected one holds."""

import math
import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from numpy import log, pi
from pytest import approx  # noqa: PT013
from scipy import integrate, linalg

import symriem as sr
from symriem import large_n

S = 0.5  # σ in the examples
LOG2 = log(2)
X = sympy.Symbol("x")


def z(space, sigma=S):
    return float(sr.log_radial(space, sigma).exp())


def big_z(space, sigma=S):
    return float(sr.log_partition(space, sigma).exp())


def per_n2(space, t):
    return float(sr.log_radial(space, math.sqrt(t / space.n))) / space.n**2


def phi(xi):
    return xi / 6 + float(mpmath.zeta(3) - mpmath.polylog(3, mpmath.exp(-xi)).real) / xi**2


def psi(xi):
    return phi(xi) - pi**2 / (6 * xi)


def unitary_volume(n):
    return float(sr.log_group_volume("U", n).exp())


def ordered_integral(f, lower, upper):
    """∫∫ f(x, y) over lower < x < y < upper."""
    nodes, weights = np.polynomial.legendre.leggauss(120)
    nodes, weights = (nodes + 1) / 2, weights / 2
    y = lower + (upper - lower) * nodes[:, None]
    x = lower + (y - lower) * nodes
    return weights @ (f(x, y) * (y - lower) * (upper - lower)) @ weights


def log_normal_pair(beta):
    """∫∫ (y − x)^β w(x) w(y) over 0 < x < y, in the logarithms of x and y."""
    return ordered_integral(
        lambda u, v: (np.exp(v) - np.exp(u)) ** beta * np.exp(u + v - (u**2 + v**2) / (2 * S**2)),
        -5,
        7,
    )


def acosh_normal_pair(power=0, sigma=S):
    """∫∫ (y − x) w(x) w(y) over 1 < x < y, with w = exp(−acosh²x/8σ²) (x² − 1)^(power/2)."""

    def weight(u):
        return np.exp(-(u**2) / (8 * sigma**2)) * np.sinh(u) ** (1 + power)

    return ordered_integral(lambda u, v: (np.cosh(v) - np.cosh(u)) * weight(u) * weight(v), 0, 14)


def test_volume_elements():
    # In the entries (y11, y22, y12) the metric at the origin is diag(1, 1, 2), so dv lacks √2.
    tangents = np.array([[[1, 0], [0, 0]], [[0, 0], [0, 1]], [[0, 1], [1, 0]]]) * 1e-5
    cone = sr.stats.distance(sr.SPD(2), np.eye(2), np.eye(2) + tangents) / 1e-5
    disc = sr.stats.distance(sr.Siegel(2), np.zeros((2, 2)), [*tangents, *(1j * tangents)]) / 1e-5
    assert (cone.prod(), disc.prod()) == approx((2**0.5, 2), rel=1e-4)


@pytest.mark.parametrize("cone", [sr.SPD, sr.HPD, sr.QPD])
def test_log_normal_prefactor(cone):
    n_beta, integral = cone.beta / 2 + 1, log_normal_pair(cone.beta)
    assert math.exp(-(n_beta**2) * S**2) * integral == approx(2**cone.beta * z(cone(2)))
    assert math.exp(-n_beta * S**2) * integral != approx(2**cone.beta * z(cone(2)), rel=0.1)


def test_exact_formulas():
    gaussian = log(2 * pi * S**2)
    assert gaussian + S**2 + log(1 - math.exp(-(S**2))) == approx(log(z(sr.HPD(2))) + 2 * LOG2)
    entry = math.exp(5 * S**2 / 2) * math.erf(S / 2)
    assert gaussian - 18 * S**2 / 8 + log(entry) == approx(log(z(sr.SPD(2))) + LOG2)


def test_missing_term():
    integral = integrate.quad(lambda x: (1 - x) * log(-math.expm1(-x)), 0, 1)[0]
    assert integral == approx(psi(1) - 1 / 6)
    assert phi(1) - 1 / 6 - integral == approx(pi**2 / 6)
    assert integrate.quad(lambda x: (1 - x) * math.exp(-x), 0, 1)[0] == approx(1 + math.expm1(-1))


@pytest.mark.parametrize("cone", [sr.SPD, sr.HPD, sr.QPD])
def test_limit(cone):
    half, exact = cone.beta / 2, per_n2(cone(200), 1)
    assert exact == approx(half * (psi(half) - LOG2), abs=0.05)
    assert half * phi(half) - exact > 1.9


@pytest.mark.parametrize("cone", [sr.SPD, sr.HPD, sr.QPD])
def test_rate(cone):
    half = cone.beta / 2
    scaled = [n * (per_n2(cone(n), 1) - half * (psi(half) - LOG2)) for n in (64, 128)]
    assert scaled[1] - scaled[0] == approx((half - 1) * LOG2, abs=0.02)
    assert abs(scaled[1]) > 0.3
    errors = [float(large_n.error(cone(n), n**-0.5, order=1)) for n in (64, 128)]
    assert errors[0] == approx(errors[1], rel=0.01)


def test_estimate_of_sigma():
    def mean_square(limit):  # σ³ d/dσ of (N²/2) limit(Nσ²/2) at N = 10, σ = 0.1
        return 0.1**3 * 50 * (limit(5 * 0.10001**2) - limit(5 * 0.09999**2)) / 2e-5

    assert mean_square(psi) - mean_square(phi) == approx(10 * pi**2 / 3)
    assert mean_square(phi) < 0 < mean_square(psi)
    assert float(sr.mean_square_distance(sr.SPD(10), 0.1)) == approx(0.5545, abs=1e-4)


def test_tables():
    law = sr.RiemannianGaussian(sr.SPD(20), 7)
    radii = law.rvs_radial(200, rng=0)
    assert sr.fast.solve_sigma(law.space, (radii**2).sum(1).mean()) == approx(7, abs=0.01)
    assert np.ptp(radii, axis=1).min() > 900  # e^900 is far past float64
    printed = sr.verify(law.space, sigma=7).by_formula["paper (11)"][0]
    assert abs(float(printed.sigma_error)) < 0.001


def test_toeplitz_blocks():
    lag_zero, lag = linalg.toeplitz([4, 1 + 1j, 0.5]), linalg.toeplitz([1, 0.3j, 0.2], [1, -0.5, 1])
    matrix = np.block([[lag_zero, lag.conj().T], [lag, lag_zero]])
    _, (omega,) = sr.stats.reflection_coefficients(matrix, n=3)
    assert omega[:, ::-1] == approx(omega[:, ::-1].T)
    assert abs(omega - omega.T).max() > 0.1
    # A Hermitian Toeplitz block has 5 real parameters, a Toeplitz one 10, a persymmetric one 12.
    assert sr.BlockToeplitz(3, 2, beta=1).dim == 5 + 12


def test_siegel_metric():
    omega = np.array([[1, 1j], [1j, -1]]) / 4
    u, adjoint = 2 * omega, omega.conj().T
    left, right = linalg.inv(np.eye(2) - omega @ adjoint), linalg.inv(np.eye(2) - adjoint @ omega)
    speed = sr.stats.distance(sr.Siegel(2), omega - 1e-5 * u, omega + 1e-5 * u) / 2e-5
    assert np.trace(left @ u @ right @ u.conj().T) == approx(speed**2)
    assert np.trace(left @ u @ left @ u.conj().T) == approx(0.75 * speed**2)


def test_quaternion_ball():
    assert sr.derive(sr.cartan("CII", 2, 2)).roots == sr.RootData("BC", 2, 4, 0, 3)


def test_siegel_prefactors():
    integral, true = acosh_normal_pair(), big_z(sr.Siegel(2))
    assert integral == approx(2**3 * z(sr.Siegel(2)))
    assert unitary_volume(2) * 2**-5 * integral == approx(true)
    assert unitary_volume(2) * 2**3 * integral == approx(256 * true)


def test_energy():
    field = large_n.solve_saddle(sympy.log(X) ** 2 / 2, X, t=1, beta=2, domain=(0, sympy.oo))
    energy = float(field.free_energy)
    assert energy == approx(1 / 2 + psi(1))
    potential = (float(large_n.master_field(sr.HPD(2), 1).moment(2)) + 1) / 2
    assert -potential + 2 * (energy + potential) == approx(0.763820, abs=1e-6)


def test_skew_product():
    family = sr.skew_orthogonal_polynomials(sr.SPD(2), S)
    with_x_minus_y = -log_normal_pair(1)  # B(23) at N = 2, with sign(x − y)
    assert with_x_minus_y < 0
    assert float(family.norms[0]) == approx(-with_x_minus_y / 2)


def test_siegel_by_skew_polynomials():
    family = sr.skew_orthogonal_polynomials(sr.Siegel(4), S).normalized()
    common = unitary_volume(4) / math.prod(float(p.coefficients[-1]) for p in family)
    assert common * 2 ** -(2 * 6) == approx(big_z(sr.Siegel(4)))
    assert common * 2 ** (4 * 5) > 1e9 * big_z(sr.Siegel(4))


def test_stieltjes_wigert():
    zero = -float(sr.orthogonal_polynomials(sr.HPD(2), S)[1].coefficients[0])
    q = math.exp(-(S**2))
    assert 1 - q**1.5 * zero == approx(0, abs=1e-12)  # B(18) for n = 1, up to its constant
    assert abs(1 - q**-1.5 * zero) > 1


def test_vandermonde():
    x = np.array([1.0, 2.0, 4.0])
    leading = np.array([2.0, 3.0, 5.0, 7.0])
    determinant = linalg.det(leading[:3] * x[:, None] ** np.arange(3))
    assert determinant / leading[:3].prod() == approx(6)
    assert determinant / leading[1:].prod() != approx(6)


def test_constants():
    # B(9) says Z = 2^−N ω z.
    omega = [4 * big_z(cone(2)) / z(cone(2)) for cone in (sr.SPD, sr.HPD)]
    assert omega == approx([2**1.5 * 2 * 2 * pi, 2**4 * unitary_volume(2) / (2 * pi) ** 2])
    assert unitary_volume(2) == approx((2 * pi) ** 3)  # the right side of B(89)
    assert omega[0] / (pi**-0.5 / math.gamma(0.5)) > 100  # against B(88)


def test_limit_for_hpd():
    n, t = 1000, 1
    log_omega = float(sr.log_group_volume("U", n)) - n * log(2 * pi)
    exact = log_omega / n**2 + per_n2(sr.HPD(n), t) - LOG2 / n
    assert exact == approx(-log(2 * n / pi) / 2 + 3 / 4 + psi(t), abs=1e-5)
    riemannian = float(sr.log_partition(sr.HPD(n), n**-0.5)) / n**2
    assert riemannian - exact == approx(LOG2)
    remainder = log_omega / n**2 + log(n / (2 * pi)) / 2 - 3 / 4
    assert remainder == approx(-log(2 * pi) / n + log(n) / (12 * n**2), abs=1 / n**2)


def log_c(beta, n, variance):
    """log(C/ω) of B(83)."""
    n_beta = beta * (n - 1) / 2 + 1
    return n * log(2 * pi) - n * n_beta * LOG2 - n * n_beta**2 * variance / 2


@pytest.mark.parametrize("cone", [sr.SPD, sr.QPD])
def test_universality(cone):
    def free_energy(space, t):  # log Z̃/N², from Z = C Z̃ = 2^−N ω z
        return per_n2(space, t) - LOG2 / 200 - log_c(space.beta, 200, t / 200) / 200**2

    half, exact = cone.beta / 2, free_energy(cone(200), 1)
    assert exact == approx(half * free_energy(sr.HPD(200), half), abs=0.03)
    assert exact == approx(half * (half / 2 + psi(half)), abs=0.03)
    assert abs(exact - free_energy(sr.HPD(200), half)) > 0.3


@pytest.mark.parametrize("beta", [1, 2, 4])
def test_prefactor_limit(beta):
    n, t = 1000, 1
    first_order = log(pi) + beta * (LOG2 / 2 + beta * t / 4 - t / 2)
    corrected = -(beta**2) * t / 8 - beta * LOG2 / 2 + first_order / n
    assert log_c(beta, n, t / n) / n**2 == approx(corrected, abs=1 / n**2)


@pytest.mark.parametrize("beta", [1, 2, 4])
def test_gaussian_saddle(beta):
    mode = large_n.radial_mode(sr.RootData("A", 2, beta), sympy.sqrt(2) / 2, flat=True)  # t = 1
    low, high = map(float, mode)
    assert high / beta == approx(1 / (2 * (high - low)))  # B(50) with λ_k − λ_j
    assert high == approx(math.sqrt(beta / 4))
    support = large_n.solve_saddle(X**2 / 2, X, t=1, beta=beta).support
    assert float(support[1]) == approx(math.sqrt(2 * beta))


def test_log_normal_support():
    field = large_n.solve_saddle(sympy.log(X) ** 2 / 2, X, t=2, beta=1, domain=(0, sympy.oo))
    middle, half = 2 * math.e**2 - math.e, 2 * math.e**1.5 * math.sqrt(math.e - 1)  # at βt/2 = 1
    assert [float(end) for end in field.support] == approx([middle - half, middle + half])


def test_orthogonal_potential():
    space = sr.cartan("BDI", 2, 2)
    integral = acosh_normal_pair(power=-1, sigma=S / 2)  # B(69), with ½ log(x² − 1) in B(70)
    assert 2 * integral == approx(2**4 * z(space, S / 2))
    printed = integrate.quad(lambda u: math.exp(-(u**2) / (2 * S**2)) * math.sinh(u) / u, 0, 9)
    assert printed[0] != approx(2 * z(sr.cartan("BDI", 1, 1), S / 2), rel=0.01)


def test_label():
    assert sr.derive(sr.cartan("BDI", 3, 3)).roots == sr.RootData("BC", 3, 1, 0, 0)
    assert sr.derive(sr.cartan("DIII", 6)).roots == sr.RootData("BC", 3, 4, 0, 1)


def test_theta():
    k, grid = np.arange(-40, 41), np.arange(200) * 2 * pi / 200

    def constant(frequency, divisor):  # B(73) at N = 2, by Weyl's formula
        series = np.exp(-(k**2) * S**2 / 2) @ np.cos(frequency * np.outer(k, grid))
        f = math.sqrt(2 * pi) * S * series / divisor
        repulsion = 4 * np.sin((grid[:, None] - grid) / 2) ** 2
        return unitary_volume(2) / 2 * (np.outer(f, f) * repulsion).mean()

    assert big_z(sr.HPD(2)) / constant(1, 2 * pi) == approx(math.exp(S**2))
    assert big_z(sr.HPD(2)) / constant(2, 1) < 0.01
    assert constant(1, 2 * pi) == approx(big_z(sr.Unitary(2)))


def test_the_page_and_this_file_list_the_same_tests():
    page = (Path(__file__).parents[2] / "docs" / "corrections.md").read_text(encoding="utf-8")
    tests = {name for name in globals() if name.startswith("test_") and "page" not in name}
    assert {f"test_{name}" for name in re.findall(r"\| `(\w+)` \|$", page, re.MULTILINE)} == tests
