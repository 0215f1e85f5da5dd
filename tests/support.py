"""What many tests share: the reference files, and assertions that NaN cannot pass."""

import csv
from fractions import Fraction
from pathlib import Path

import symriem as sr
from symriem.cli import main


def reference_rows(name):
    """The rows of tests/reference/NAME.csv, each with its `roots`."""
    with (Path(__file__).parent / "reference" / f"{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        numbers = [row.get("n") or row["rank"], row["beta"], row["a"] or 0, row["b"] or 0]
        row["roots"] = sr.RootData(row["type"], *map(int, numbers))
    return rows


def assert_narrow(value, digits, *, relative=False):
    """An Enclosure or ball is finite, with a radius of at most 10^−digits · max(1, |value|)."""
    value = value if isinstance(value, sr.Enclosure) else sr.Enclosure(value)
    size = abs(value.midpoint) if relative else max(1, abs(value.midpoint))
    assert value.radius * 10**digits <= size, value


def assert_agree(value, other, digits, *, relative=False):
    """Two balls, or a ball and an exact number, are narrow and overlap."""
    value = value if isinstance(value, sr.Enclosure) else sr.Enclosure(value)
    assert_narrow(value, digits, relative=relative)
    if not isinstance(other, int | Fraction):
        assert_narrow(other, digits, relative=relative)
    assert value.overlaps(other), (value, other)


def assert_near(value, reference, tolerance):
    """The whole of an Enclosure is within `tolerance` of a rounded reference value."""
    assert abs(value.midpoint - Fraction(reference)) + value.radius <= Fraction(tolerance), value


def run_command(capsys, *arguments):
    """Run the command line in this process; return its status, output and errors."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return stop.code, *capsys.readouterr()
    raise AssertionError("main() must exit")
