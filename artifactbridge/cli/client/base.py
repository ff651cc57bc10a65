"""What every client command has: --json, a server, and errors as one line."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

import click

from artifactbridge.cli.client.errors import Exit, Problem
from artifactbridge.cli.client.output import Output, one_line
from artifactbridge.cli.client.server import Server

room_option = click.option(
    "--room", required=True, envvar="ARTIFACTBRIDGE_ROOM", help="The Room's id, link or title."
)


def _checked_key(context: click.Context, option: click.Parameter, key: str | None) -> str | None:
    if key is not None and not (key.strip() and key.isascii() and key.isprintable()):
        raise click.BadParameter("Use letters, digits and punctuation in ASCII.")
    return key


key_option = click.option(
    "--idempotency-key",
    "key",
    callback=_checked_key,
    help="Running the command again with this key within 7 days writes nothing new.",
)


def client_command(run: Callable[Concatenate[Server, Output, ...], None]) -> Callable[..., None]:
    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @wraps(run)
    def command(as_json: bool, **options: Any) -> None:
        output = Output(as_json)
        try:
            run(Server(), output, **options)
        except Problem as problem:
            output.json({"error": {"code": problem.code, "message": problem.message}})
            raise click.ClickException(one_line(problem.message)) from None
        except KeyboardInterrupt:
            sys.exit(Exit.INTERRUPTED)

    return command


def text_of(words: tuple[str, ...]) -> str:
    """The words of the command line, or standard input for a lone `-`."""
    if words != ("-",):
        return " ".join(words)
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem("Standard input is not UTF-8 text. Convert it.", "not_utf8") from None
