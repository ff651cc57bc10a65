"""The commands that run the server: all in one process, or one role each."""

import errno
import ipaddress
import os
import socket
from pathlib import Path

import click

from artifactbridge.cli import maintenance
from artifactbridge.cli.boot import load_django, plain_errors

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
heartbeat_option = click.option(
    "--heartbeat",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch every few seconds while PostgreSQL and Redis answer.",
)


@click.command()
@host_option
@port_option
@click.option("--demo", is_flag=True, help="Add a scripted agent and a sample workspace.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run everything in one process."""
    if demo:
        os.environ["ARTIFACTBRIDGE_DEMO"] = "1"
    listener = _listen(host, port)
    _prepare("serve")
    from artifactbridge.ops import roles

    _greet()
    roles.serve(listener)


@click.command()
@host_option
@port_option
@click.option("--workers", type=click.IntRange(1), default=1, show_default=True, help="Processes.")
def web(host: str, port: int, workers: int) -> None:
    """Serve pages, REST and the agents' tools."""
    listener = _listen(host, port)
    _prepare("web")
    from artifactbridge.ops import roles

    _greet()
    roles.web(listener, workers)


@click.command()
@heartbeat_option
def worker(heartbeat: Path | None) -> None:
    """Send tasks to agents and wait for their replies."""
    _prepare("worker")
    from artifactbridge.ops import roles

    roles.worker(heartbeat)


@click.command()
@heartbeat_option
def scheduler(heartbeat: Path | None) -> None:
    """Find work that is due. Run one."""
    _prepare("scheduler")
    from artifactbridge.ops import roles

    roles.scheduler(heartbeat)


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands."""
    load_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["artifactbridge manage", *arguments])


def _listen(host: str, port: int) -> socket.socket:
    """Takes the port before the settings load, because the default public URL names it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is in use: stop what listens on it, or choose another --port."
        else:
            problem = f"Cannot listen on {host} port {port}: change --host or --port. ({error})"
        raise click.ClickException(problem) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    if ipaddress.ip_address(address).is_unspecified:
        address = "::1" if family == socket.AF_INET6 else "127.0.0.1"
    name = f"[{address}]" if family == socket.AF_INET6 else address
    os.environ["ARTIFACTBRIDGE_LOCAL_URL"] = f"http://{name}:{port}"
    return listener


def _prepare(role: str) -> None:
    load_django()
    from artifactbridge.ops import startup

    with plain_errors():
        startup.prepare(role)


def _greet() -> None:
    from django.conf import settings

    from artifactbridge.workspaces.first_run import setup_link

    click.echo(f"ArtifactBridge is at {settings.PUBLIC_URL} (data in {settings.DATA_DIR})")
    if link := setup_link():
        click.echo(f"Create the first admin with this one-time link: {link}")


COMMANDS: list[click.Command] = [serve, web, worker, scheduler, manage, *maintenance.COMMANDS]
