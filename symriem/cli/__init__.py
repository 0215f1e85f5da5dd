"""The command line: argument parsing and printing only.

Each command imports the library inside its function, which keeps ``--help`` quick.
"""

import io
import sys

import click

import symriem
from symriem.cli.check import check
from symriem.cli.derive import derive
from symriem.cli.fit import fit
from symriem.cli.table import table
from symriem.cli.verify import verify
from symriem.errors import SymriemError

_INTERRUPTED = 130
_REFUSED = 2


@click.group(
    commands=[verify, table, check, derive, fit],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(symriem.__version__, prog_name="symriem")
def group() -> None:
    """Certified Gaussian distributions on Riemannian symmetric spaces.

    Start with: symriem verify spd
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A failure prints one line and exits with 2; Ctrl-C exits with 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Reports have Greek letters, also in a pipe.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        status = group.main(arguments, prog_name="symriem", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
        status = 0
    except click.Abort:
        click.echo("symriem: interrupted", err=True)
        status = _INTERRUPTED
    except (click.ClickException, SymriemError, OSError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"symriem: {' '.join(message.split())}", err=True)
        status = _REFUSED
    sys.exit(status or 0)
