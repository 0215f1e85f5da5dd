import pytest
from flint import arb, fmpq

from symriem.balls import gaussian
from symriem.balls.precision import working_precision
from tests.support import assert_agree


def assert_enclosed(values, start, square, radius):
    with working_precision(600):
        for k, value in enumerate(values):
            assert value.contains((start + k * arb(square).sqrt()).erf())
            assert value.rad() < radius


@pytest.mark.parametrize("square", [fmpq(1, 10**12), fmpq(1, 200), fmpq(2, 3), fmpq(50)])
@pytest.mark.parametrize("start", [-20, -3, 0, 1, 10**6])
def test_the_grid_matches_separate_calls(square, start):
    with working_precision(300):
        at = gaussian.erf_grid(square, 40)
        with working_precision(100):
            assert_enclosed(at(arb(start)), start, square, 2.0**-80)
        assert_enclosed(at(arb(start)), start, square, 2.0**-280)


@pytest.mark.parametrize("start", [-4, 0])
def test_the_tail_of_the_series_is_needed(monkeypatch, start):
    monkeypatch.setattr(gaussian, "_approx_terms", lambda reach: 3)
    with working_precision(100):
        values = gaussian.erf_grid(fmpq(1, 25), 20)(arb(start))
    assert_enclosed(values, start, fmpq(1, 25), 0.01)


@pytest.mark.parametrize("square", [fmpq(1, 10**20), fmpq(1, 400), fmpq(1, 4), fmpq(30)])
def test_erf_on_a_grid(square):
    with working_precision(300):
        for k, value in enumerate(gaussian.erf_multiples(square, 60)):
            assert_agree(value, (k * arb(square).sqrt()).erf(), 84, relative=True)


@pytest.mark.parametrize("terms", [1, 2, 5])
def test_the_tail_of_the_erf_series_is_covered(monkeypatch, terms):
    monkeypatch.setattr(gaussian, "_approx_terms", lambda reach: terms)
    with working_precision(200):
        values = gaussian.erf_multiples(fmpq(1, 100), 20)
        assert all(values[k].contains((arb(k) / 10).erf()) for k in range(1, 20))
    assert 1e-20 < values[-1].rad() < 0.1


def test_the_tail_is_covered_where_the_terms_still_grow(monkeypatch):
    monkeypatch.setattr(gaussian, "_approx_terms", lambda reach: 1)
    with working_precision(200):  # the cell of width 2 about 10
        rise = gaussian._cell_series(fmpq(4), fmpq(20), fmpq(1))(400) * arb(-100).exp()
        assert rise.contains(arb(9).erfc() - arb(11).erfc())
        assert rise.rad() < 1e-30
