from fractions import Fraction

import pytest

import symriem as sr
from symriem.cli.ranges import parse_integers, parse_numbers


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("8,16,32", [8, 16, 32]),
        ("2:5", [2, 3, 4, 5]),
        ("2:10:4", [2, 6, 10]),
        ("2:11:4", [2, 6, 10]),
        ("4:2:-1", [4, 3, 2]),
        ("3:3", [3]),
        (" 1:3, 1e2 ,", [1, 2, 3, 100]),
    ],
)
def test_integers(text, values):
    assert parse_integers("--n", text) == values


def test_steps_are_exact_decimals_and_both_ends_are_included():
    assert parse_numbers("--sigma", "0.1:2:0.1") == [Fraction(k, 10) for k in range(1, 21)]
    assert parse_numbers("--t", "1/3:1:1/3") == [Fraction(k, 3) for k in (1, 2, 3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "finite real"),
        ("1,,2", "finite real"),
        ("nan", "finite real"),
        ("1:2:3:4", "START:STOP"),
        ("5:2", "never reaches"),
        ("1:2:0", "never reaches"),
        ("0.1:2", "needs a step"),
        ("0.1:0.2:2", "step comes last"),
        ("1:1e30", "limit of 1000000"),
        ("1e-9999:1:1e-5", "limit of 100 digits"),
        ("2.5", "integers"),
    ],
)
def test_bad_ranges_name_the_option_and_the_cause(text, cause):
    with pytest.raises(sr.InputError, match=cause) as refusal:
        parse_integers("--n", text)
    assert "--n" in str(refusal.value)
