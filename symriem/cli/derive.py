"""The `derive` command."""

from typing import Any

import click

from symriem.cli.options import SPACES_HELP, family_argument


@click.command(epilog=SPACES_HELP)
@family_argument
@click.option("--n", type=int, default=3, help="The size; for hyperbolic, the dimension.")
@click.option("--latex", is_flag=True, help="Print LaTeX.")
def derive(family: Any, n: int, latex: bool) -> None:
    """Derive the roots, density, Jacobian and weight of SPACE from its Lie algebra."""
    space = family(n)

    from symriem import derivation

    result = derivation.derive(space)
    click.echo(result.latex() if latex else result)
