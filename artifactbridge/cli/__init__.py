"""The `artifactbridge` command. Django loads only inside the commands that need it."""

import click

from artifactbridge.cli import accounts, client, server


@click.group(commands=[*server.COMMANDS, *accounts.COMMANDS, *client.COMMANDS])
@click.version_option(package_name="artifactbridge")
def main() -> None:
    """Hand work to AI agents."""
