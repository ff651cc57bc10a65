"""The commands that run the server: all in one process, or one role each."""

import os
import threading
from typing import Any

import click

from artifactbridge.cli.boot import load_django, migrate

WORKER_THREADS = 4
host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", default=8000, show_default=True)


@click.command()
@host_option
@port_option
@click.option("--demo", is_flag=True, help="Add a scripted agent and a sample workspace.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run everything in one process."""
    os.environ.setdefault("ARTIFACTBRIDGE_PUBLIC_URL", f"http://127.0.0.1:{port}")
    load_django()
    migrate()
    from artifactbridge.core.sweep import run_sweeps

    threading.Thread(target=_worker().start, name="worker", daemon=True).start()
    threading.Thread(target=run_sweeps, args=[threading.Event()], daemon=True).start()
    _serve_http(host, port)


@click.command()
@host_option
@port_option
@click.option("--workers", default=1, show_default=True)
def web(host: str, port: int, workers: int) -> None:
    """Serve pages, REST and the agents' tools."""
    os.environ.setdefault("ARTIFACTBRIDGE_PUBLIC_URL", f"http://127.0.0.1:{port}")
    load_django()
    _serve_http(host, port, workers)


@click.command()
def worker() -> None:
    """Send tasks to agents and wait for their replies."""
    load_django()
    _worker().start()


@click.command()
def scheduler() -> None:
    """Find work that is due. Run one."""
    load_django()
    from artifactbridge.core.sweep import run_sweeps

    run_sweeps(threading.Event())


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands."""
    load_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["artifactbridge manage", *arguments])


def _worker() -> Any:
    from artifactbridge.core.discovery import app_modules
    from artifactbridge.core.queue import app

    app_modules("tasks")
    return app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )


def _serve_http(host: str, port: int, workers: int = 1) -> None:
    import uvicorn

    uvicorn.run(
        "artifactbridge.asgi:application",
        host=host,
        port=port,
        workers=workers,
        lifespan="off",
        ws="none",
        log_config=None,
        # Addresses can hold one-time links.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )


COMMANDS: list[click.Command] = [serve, web, worker, scheduler, manage]
