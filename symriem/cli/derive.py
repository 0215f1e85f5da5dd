"""The `derive` command."""

import click

derive = click.Command("derive")
