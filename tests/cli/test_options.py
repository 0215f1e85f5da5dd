import pytest

from tests.support import run_command


@pytest.mark.parametrize("command", [["derive"], ["table", "--sigma", 1], ["verify"]], ids=str)
def test_a_product_needs_no_size(capsys, command):
    status, output, errors = run_command(capsys, *command, "spd:n=2+hyperbolic:n=3")
    assert (status, errors) == (0, "")
    assert "hyperbolic" in output.lower()


def test_a_family_needs_one(capsys):
    status, _, errors = run_command(capsys, "table", "spd", "--sigma", 1)
    assert status == 2
    assert " n" in errors


def test_both_spellings_of_an_option_agree(capsys):
    grid = "--n", 3, "--sigma", 1
    flag = run_command(capsys, "table", "spd", "--unit-det", *grid)
    assert flag == run_command(capsys, "table", "spd:unit_det", *grid)
    assert "spd:unit_det,3,1," in flag[1]
