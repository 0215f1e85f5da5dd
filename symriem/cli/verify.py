"""The `verify` command."""

import click

verify = click.Command("verify")
