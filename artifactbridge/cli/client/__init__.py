"""The commands that talk to a server over REST. Nothing here may import Django."""

import click

from artifactbridge.cli.client import documents, rooms, setup, tasks

COMMANDS: list[click.Command] = [
    tasks.delegate,
    tasks.tasks,
    rooms.rooms,
    documents.documents,
    setup.agents,
    setup.mcp,
    setup.whoami,
]
