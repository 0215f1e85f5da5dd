"""The `fit` command."""

import click

fit = click.Command("fit")
