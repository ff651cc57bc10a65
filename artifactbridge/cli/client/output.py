"""Answers go to standard output and everything else to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import click

# Others wrote most of what we print. A terminal would obey these.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
COLOURS = {
    "Answered": "green",
    "Failed": "red",
    "Running": "blue",
    "Needs input": "yellow",
    "Rechecking": "yellow",
    "Delivery uncertain": "yellow",
}


def inert(text: str) -> str:
    return CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return inert(" ".join(text.split()))


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


class Output:
    """A command offers both forms; only the one that was asked for is printed."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def json(self, value: object) -> None:
        if self.as_json:
            click.echo(json.dumps(value, indent=2 if sys.stdout.isatty() else None))

    def text(self, text: str, *, bold: bool = False) -> None:
        if not self.as_json:
            click.secho(inert(text), bold=bold or None)

    def note(self, text: str) -> None:
        if not self.as_json:
            click.secho(one_line(text), err=True, dim=True)

    def facts(self, facts: Mapping[str, object]) -> None:
        for name, value in facts.items():
            if value:
                self.text(f"{name + ':':<11} {one_line(str(value))}")

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]], *, empty: str) -> None:
        """Columns on a terminal; otherwise a line of tab-separated cells for each row."""
        cells = [[one_line(cell) for cell in row] for row in rows]
        if self.as_json or not cells:
            self.note(empty)
        elif sys.stdout.isatty():
            _draw(headings, cells)
        else:
            click.echo("\n".join("\t".join(row) for row in cells))


def _draw(headings: Sequence[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, no_wrap=heading == "Id", style="dim" if heading == "Id" else "")
    for row in rows:
        table.add_row(*(Text(cell, COLOURS.get(cell, "")) for cell in row))
    Console().print(table)
