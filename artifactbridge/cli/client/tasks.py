from collections.abc import Callable
from itertools import islice

import click

from artifactbridge.cli.client import names
from artifactbridge.cli.client.base import client_command, key_option, room_option, text_of
from artifactbridge.cli.client.output import Output, local_time
from artifactbridge.cli.client.server import Json, Server
from artifactbridge.cli.client.waiting import wait_and_exit

EXIT_CODES = (
    "With --wait it exits with 0 if answered, 3 if failed, 4 if canceled, 5 if the agent has a "
    "question, 6 if --timeout passed and 7 if the agent lost the task."
)
task_argument = click.argument("task")
text_argument = click.argument("text", nargs=-1, required=True)


def wait_options(command: Callable[..., None]) -> Callable[..., None]:
    wait = click.option("--wait", is_flag=True, help="Show progress, then print the result.")
    timeout = click.option(
        "--timeout",
        type=click.FloatRange(0),
        metavar="SECONDS",
        help="Wait, but only this long. The task goes on.",
    )
    return wait(timeout(command))


def _path(task: str) -> str:
    return f"/delegations/{names.required_id(task, 'task')}"


def _started(server: Server, output: Output, task: Json, wait: bool, timeout: float | None) -> None:
    output.note(f"Task for {task['agent']['name']}: {task['url']}")
    if wait or timeout is not None:
        wait_and_exit(server, output, task, timeout)
    output.json(task)
    output.text(task["id"])


@click.command(epilog=EXIT_CODES)
@room_option
@click.option("--agent", required=True, help="The agent's name or id.")
@click.option("--space", help="A Space that the agent may read, by name or id.")
@click.option("--document", "readable", multiple=True, help="A document that it may read, by id.")
@click.option("--writable", multiple=True, help="A document that it may propose changes to.")
@wait_options
@key_option
@text_argument
@client_command
def delegate(
    server: Server,
    output: Output,
    room: str,
    agent: str,
    space: str | None,
    readable: tuple[str, ...],
    writable: tuple[str, ...],
    wait: bool,
    timeout: float | None,
    key: str | None,
    text: tuple[str, ...],
) -> None:
    """Hand a task to an agent. A TEXT of - reads standard input."""
    body = {
        "room_id": names.room_id(server, room),
        "agent_id": names.agent_id(server, agent),
        "space_id": names.space_id(server, space) if space else None,
        "document_ids": [names.required_id(typed, "document") for typed in readable],
        "writable_document_ids": [names.required_id(typed, "document") for typed in writable],
        "body": text_of(text),
    }
    _started(server, output, server.post("/delegations", body, key=key), wait, timeout)


@click.group()
def tasks() -> None:
    """List, follow, answer and cancel tasks."""


@tasks.command("list")
@click.option("--room", help="Only in this Room.")
@click.option("--agent", help="Only for this agent.")
@click.option("--state", help="Such as running, needs_input, answered or failed.")
@click.option("--mine", is_flag=True, help="Only tasks that you sent.")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", default=20, show_default=True)
@client_command
def list_tasks(
    server: Server,
    output: Output,
    room: str | None,
    agent: str | None,
    state: str | None,
    mine: bool,
    limit: int,
) -> None:
    """List tasks, newest first."""
    pages = server.rows(
        "/delegations",
        room_id=room and names.room_id(server, room),
        agent_id=agent and names.agent_id(server, agent),
        state=state and "_".join(state.lower().replace("-", " ").split()),
        sender_id=server.get("/me")["id"] if mine else None,
        limit=min(limit, 200),
    )
    found = list(islice(pages, limit))
    output.json(found)
    rows = (
        (t["id"], t["label"], t["agent"]["name"], t["sender"]["name"], local_time(t["created_at"]))
        for t in found
    )
    output.table(["Id", "State", "Agent", "Sender", "Sent"], rows, empty="No tasks.")


@tasks.command(epilog=EXIT_CODES)
@task_argument
@wait_options
@client_command
def show(server: Server, output: Output, task: str, wait: bool, timeout: float | None) -> None:
    """Show a task's state, and its question or result."""
    found = server.get(_path(task))
    if wait or timeout is not None:
        wait_and_exit(server, output, found, timeout)
    _describe(output, found)


def _describe(output: Output, task: Json) -> None:
    output.json(task)
    output.facts(
        {
            "State": task["label"],
            "Agent": task.get("agent", {}).get("name"),
            "Sender": task["sender"]["name"],
            "Sent": local_time(task["created_at"]),
            "Activity": task.get("last_activity"),
            "Why": task.get("cause"),
            "Next": task.get("next_step"),
            "Link": task.get("url"),
        }
    )
    if text := task.get("result") or task.get("failure") or task.get("question"):
        output.text(f"\n{text}")


@tasks.command()
@task_argument
@client_command
def cancel(server: Server, output: Output, task: str) -> None:
    """Revoke a task's access and ask its agent to stop."""
    _describe(output, server.post(f"{_path(task)}/cancel"))


@tasks.command()
@task_argument
@client_command
def reconcile(server: Server, output: Output, task: str) -> None:
    """Ask the agent about a task now. It is never resent."""
    _describe(output, server.post(f"{_path(task)}/reconcile"))


def _reply_command(name: str, help: str) -> None:
    @tasks.command(name, help=help, epilog=EXIT_CODES)
    @task_argument
    @text_argument
    @wait_options
    @key_option
    @client_command
    def reply(
        server: Server,
        output: Output,
        task: str,
        text: tuple[str, ...],
        wait: bool,
        timeout: float | None,
        key: str | None,
    ) -> None:
        going = server.post(f"{_path(task)}/{name}", {"body": text_of(text)}, key=key)
        _started(server, output, going, wait, timeout)


_reply_command("answer", "Answer the agent's question.")
_reply_command("follow-up", "Start a new task that follows a finished one.")


@tasks.command("send-again", epilog=EXIT_CODES)
@task_argument
@wait_options
@client_command
def send_again(
    server: Server, output: Output, task: str, wait: bool, timeout: float | None
) -> None:
    """Cancel a task and start it anew. Unless it is lost or over, the work may run twice."""
    _started(server, output, server.post(f"{_path(task)}/send-again"), wait, timeout)
