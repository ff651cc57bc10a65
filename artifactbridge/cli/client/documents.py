import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from artifactbridge.cli.client.base import client_command
from artifactbridge.cli.client.errors import Exit, Problem, Unreachable
from artifactbridge.cli.client.output import Output, one_line
from artifactbridge.cli.client.pushing import Push, Pushed, markdown_files, normalized
from artifactbridge.cli.client.server import Server


@click.group()
def documents() -> None:
    """Put files in the library."""


@documents.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--name", help="The library folder, which identifies the set. Default: FOLDER's.")
@click.option(
    "--visibility",
    type=click.Choice(["private", "workspace"]),
    default="private",
    show_default=True,
    help="Who can open new documents.",
)
@click.option("--source-url", help="Make read-only synced copies that link to this address + path.")
@click.option("--prune", is_flag=True, help="Archive documents whose file is gone.")
@click.option("--overwrite", is_flag=True, help="Replace edits that were made in the library.")
@click.option("--watch", is_flag=True, help="Keep running, and push each change.")
@click.option("--dry-run", is_flag=True, help="Only say what would happen.")
@client_command
def push(
    server: Server,
    output: Output,
    folder: Path,
    name: str | None,
    prune: bool,
    watch: bool,
    **options: Any,
) -> None:
    """Make a document of each Markdown file in FOLDER, or bring it up to date."""
    root = folder.resolve()
    name = normalized(root.name if name is None else name).strip()
    if not name or "/" in name or name == ".":
        raise Problem("Give --name one folder name, with no slash.", "invalid_name")
    if not (files := markdown_files(root)):
        raise Problem(f"{folder} holds no .md or .markdown file. Check the path.", "no_files")

    def push_all(files: dict[str, Path]) -> bool:
        plan = Push(server, name, **options)
        results = _with_progress(output, plan.run(files, prune=prune), len(files))
        return _report(output, results, dry_run=plan.dry_run)

    pushed = _stamps(files)
    is_clean = push_all(files)
    if not watch:
        sys.exit(Exit.OK if is_clean else Exit.ERROR)
    output.note(f"Watching {folder}. Ctrl-C stops.")
    seen = pushed
    while True:
        time.sleep(0.5)
        before, seen = seen, _stamps(files := markdown_files(root))
        # Only once it has settled, so that a save or a checkout is not caught half done.
        if files and seen == before != pushed:
            try:
                push_all(files)
                pushed = seen
            except Unreachable as failure:
                output.note(f"{failure.message} Still trying.")


def _stamps(files: dict[str, Path]) -> dict[str, tuple[int, int]]:
    stamps = {}
    for name, path in files.items():
        with suppress(OSError):
            stamps[name] = (stat := path.stat()).st_mtime_ns, stat.st_size
    return stamps


def _with_progress(output: Output, results: Iterable[Pushed], total: int) -> list[Pushed]:
    if output.as_json or not sys.stderr.isatty():
        return list(results)
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        return list(progress.track(results, total, description="Pushing"))


def _report(output: Output, results: list[Pushed], *, dry_run: bool) -> bool:
    output.json([asdict(result) for result in results])
    for result in results:
        if result.error:
            click.echo(one_line(f"Error: {result.path}: {result.error}"), err=True)
        elif result.outcome != "unchanged":
            output.text(f"{result.outcome:<9}{one_line(result.path)}")
    counts = Counter(result.outcome for result in results)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    output.text(f"{summary} (dry run: nothing was changed)" if dry_run else summary)
    return not counts["failed"]
