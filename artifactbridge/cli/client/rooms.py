import json
import time
from base64 import b64encode
from itertools import islice
from textwrap import indent
from typing import BinaryIO

import click

from artifactbridge.cli.client import names
from artifactbridge.cli.client.base import client_command, key_option, room_option, text_of
from artifactbridge.cli.client.errors import Problem, Unreachable
from artifactbridge.cli.client.output import Output, local_time, one_line
from artifactbridge.cli.client.server import Json, Server

MAX_IMAGE_BYTES = 3 * 1024 * 1024


@click.group()
def rooms() -> None:
    """List, read and post to Rooms."""


@rooms.command("list")
@click.option("--all", "closed_too", is_flag=True, help="Include closed Rooms.")
@client_command
def list_rooms(server: Server, output: Output, closed_too: bool) -> None:
    """List the Rooms that you can open, the most recently active first."""
    found = [room for room in server.rows("/rooms") if closed_too or not room["closed"]]
    found.sort(key=lambda room: room["last_activity_at"], reverse=True)
    output.json(found)
    rows = (
        (
            room["id"],
            room["title"],
            "closed" if room["closed"] else room["visibility"],
            local_time(room["last_activity_at"]),
        )
        for room in found
    )
    empty = "No Rooms. Make one with `artifactbridge rooms create TITLE`."
    output.table(["Id", "Title", "Access", "Active"], rows, empty=empty)


@rooms.command()
@click.argument("title", nargs=-1, required=True)
@click.option("--private", is_flag=True, help="Only you can open it, until you invite others.")
@key_option
@client_command
def create(
    server: Server, output: Output, title: tuple[str, ...], private: bool, key: str | None
) -> None:
    """Make a Room and print its id."""
    body = {"title": " ".join(title), "visibility": "private" if private else "workspace"}
    room = server.post("/rooms", body, key=key)
    output.json(room)
    output.note(room["url"])
    output.text(room["id"])


@rooms.command()
@room_option
@click.option(
    "--limit", type=click.IntRange(1, 10**9), metavar="N", help="50, or all with --after."
)
@click.option("--after", type=click.IntRange(0), metavar="SEQ", help="Start after this event.")
@click.option("--follow", is_flag=True, help="Keep printing; with --json, one event a line.")
@client_command
def read(
    server: Server, output: Output, room: str, limit: int | None, after: int | None, follow: bool
) -> None:
    """Print a Room's latest events, oldest first."""
    path = f"/rooms/{names.room_id(server, room)}"
    seq = max(0, server.get(path)["last_seq"] - (limit or 50)) if after is None else after
    if not follow:
        events = list(islice(server.rows(f"{path}/events", after=seq), limit))
        output.json(events)
        for event in events:
            _print(output, event)
        return
    while True:
        try:
            for event in server.rows(f"{path}/events", after=seq):
                seq = event["seq"]
                _print(output, event)
                if output.as_json:
                    click.echo(json.dumps(event))
        except Unreachable as failure:
            output.note(f"{failure.message} Still trying.")
        time.sleep(0.5)


def _print(output: Output, event: Json) -> None:
    author, kind = event["author"], event["type"]
    heading = [
        f"#{event['seq']}",
        local_time(event["created_at"]),
        author["name"] + ("" if author["kind"] == "member" else f" ({author['kind']})"),
        "" if kind == "message" else kind.replace("_", " "),
        f"to {event['data']['agent_name']}" if kind == "task_delegated" else "",
    ]
    output.text(one_line(" ".join(heading)), bold=True)
    # Indented, so that no message can pass for another's heading.
    if body := "(erased)" if event["erased_at"] else event["body"]:
        output.text(indent(body, "  "))


@rooms.command()
@room_option
@key_option
@click.argument("text", nargs=-1, required=True)
@client_command
def post(server: Server, output: Output, room: str, key: str | None, text: tuple[str, ...]) -> None:
    """Post a message. Each agent that it @-mentions gets a task. A TEXT of - reads stdin."""
    path = f"/rooms/{names.room_id(server, room)}/messages"
    posted = server.post(path, {"body": text_of(text)}, key=key)
    output.json(posted)
    output.text(f"Posted #{posted['event']['seq']}.")
    for task in posted["delegations"]:
        output.text(f"Task for {task['agent']['name']}: {task['id']}")


@rooms.command("upload-image")
@room_option
@click.option("--post", "and_post", is_flag=True, help="Also post it as a message.")
@click.argument("path", type=click.File("rb"))
@client_command
def upload_image(server: Server, output: Output, room: str, and_post: bool, path: BinaryIO) -> None:
    """Upload a PNG, JPEG, WebP or GIF and print the Markdown that shows it."""
    content = path.read(MAX_IMAGE_BYTES + 1)
    if not 0 < len(content) <= MAX_IMAGE_BYTES:
        cause = "is larger than 3 MiB. Scale it down" if content else "is empty"
        raise Problem(f"{path.name} {cause}.", "invalid_image")
    base = f"/rooms/{names.room_id(server, room)}"
    image = server.post(f"{base}/images", {"data_base64": b64encode(content).decode()})
    if and_post:
        server.post(f"{base}/messages", {"body": image["markdown"]})
    output.json(image)
    output.text(image["markdown"])
