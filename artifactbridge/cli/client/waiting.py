"""Follows a task to its outcome. The task is on the server: waiting can stop and start again."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from artifactbridge.cli.client.errors import Exit, Unreachable
from artifactbridge.cli.client.output import Output, one_line
from artifactbridge.cli.client.server import Json, Server

OUTCOMES = {
    "answered": Exit.OK,
    "failed": Exit.FAILED,
    "canceled": Exit.CANCELED,
    "needs_input": Exit.NEEDS_INPUT,
}
RECONNECTING = "The server is not answering. Still waiting."


def wait_and_exit(server: Server, output: Output, task: Json, timeout: float | None) -> None:
    try:
        with _progress(output) as show:
            task = _follow(server, task, timeout, show)
    except KeyboardInterrupt:
        _advise(output, f"The task goes on. To stop it: artifactbridge tasks cancel {task['id']}")
        raise
    output.json(task)
    outcome = _outcome(task)
    _report(output, task, outcome)
    sys.exit(outcome)


def _outcome(task: Json) -> Exit:
    if task["state"] == "rechecking" and task.get("note") == "task_not_found":
        return Exit.LOST
    return OUTCOMES.get(task["state"], Exit.STILL_OPEN)


def _follow(server: Server, task: Json, timeout: float | None, show: Callable[[str], None]) -> Json:
    started, status = time.monotonic(), _status(task)
    while _outcome(task) == Exit.STILL_OPEN:
        show(status)
        waited = time.monotonic() - started
        if timeout is not None and waited >= timeout:
            break
        time.sleep(min(0.05 + waited / 20, 1))
        try:
            task = server.get_once(f"/delegations/{task['id']}")
            status = _status(task)
        except Unreachable:
            status = RECONNECTING
    return task


def _status(task: Json) -> str:
    detail = task.get("last_activity") if task["state"] == "running" else task.get("cause")
    place = task.get("queue_position") and f"number {task['queue_position']} in the queue"
    parts = [task.get("agent", {}).get("name"), task["label"], place, detail]
    return one_line(" · ".join(filter(None, parts)))


@contextmanager
def _progress(output: Output) -> Iterator[Callable[[str], None]]:
    """A live line on a terminal; in a log, a line for each change."""
    if output.as_json or not sys.stderr.isatty():
        shown = ""

        def log(status: str) -> None:
            nonlocal shown
            if status != shown:
                output.note(shown := status)

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    text = TextColumn("{task.description}", markup=False, table_column=Column())
    columns = SpinnerColumn(), TimeElapsedColumn(), text
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        line = progress.add_task("", total=None)
        yield lambda status: progress.update(line, description=status)


def _report(output: Output, task: Json, outcome: Exit) -> None:
    command, cause = "artifactbridge tasks", task.get("cause") or ""
    match outcome:
        case Exit.OK:
            output.text(task.get("result") or "")
            _advise(output, cause)
        case Exit.NEEDS_INPUT:
            output.text(task.get("question") or "")
            _advise(output, f"{cause} Answer it: {command} answer {task['id']} --wait TEXT")
        case Exit.LOST:
            _advise(output, f"{cause} Send it again: {command} send-again {task['id']} --wait")
        case Exit.STILL_OPEN:
            _advise(output, f"Still {task['label']}. Wait on: {command} show {task['id']} --wait")
        case _:
            _advise(output, f"{task['label']}: {task.get('failure') or cause}")


def _advise(output: Output, text: str) -> None:
    if text and not output.as_json:
        click.echo(one_line(text), err=True)
