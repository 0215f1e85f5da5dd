import pytest
from flint import arb, fmpq

from symriem.balls.precision import working_precision
from symriem.exact.densities import erf_grid


def assert_enclosed(values, start, square, radius):
    with working_precision(600):
        for k, value in enumerate(values):
            assert value.contains((start + k * arb(square).sqrt()).erf())
            assert value.rad() < radius


@pytest.mark.parametrize("square", [fmpq(1, 10**12), fmpq(1, 200), fmpq(2, 3), fmpq(50)])
@pytest.mark.parametrize("start", [-20, -3, 0, 1, 10**6])
def test_the_grid_matches_separate_calls(square, start):
    with working_precision(300):
        at = erf_grid.erf_grid(square, 40)
        with working_precision(100):
            assert_enclosed(at(arb(start)), start, square, 2.0**-80)
        assert_enclosed(at(arb(start)), start, square, 2.0**-280)


@pytest.mark.parametrize("start", [-4, 0])
def test_the_tail_of_the_series_is_needed(monkeypatch, start):
    monkeypatch.setattr(erf_grid, "_approx_terms", lambda reach, bits: 3)
    with working_precision(100):
        values = erf_grid.erf_grid(fmpq(1, 25), 20)(arb(start))
    assert_enclosed(values, start, fmpq(1, 25), 0.01)
