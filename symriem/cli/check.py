"""The `check` command."""

import click

check = click.Command("check")
