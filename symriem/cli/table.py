"""The `table` command."""

import click

table = click.Command("table")
