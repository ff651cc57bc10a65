"""Brings Django and the database up for a server command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the command with one line, not a traceback, when the installation is set up wrongly."""
    from django.core.exceptions import ImproperlyConfigured

    try:
        yield
    except ImproperlyConfigured as error:
        raise click.ClickException(" ".join(str(error).split())) from None


def load_django() -> None:
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "artifactbridge.settings")
    with plain_errors():
        django.setup()


def migrate() -> None:
    from artifactbridge.ops import database

    with plain_errors():
        database.migrate()
