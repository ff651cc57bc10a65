"""The commands that talk to a server over REST."""

import click

COMMANDS: list[click.Command] = []
