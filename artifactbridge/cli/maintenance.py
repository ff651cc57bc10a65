"""Backups and encryption keys."""

from pathlib import Path

import click

from artifactbridge.cli.boot import load_django, migrate, plain_errors


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--without-keys", is_flag=True, help="Leave the keys out; keep them elsewhere.")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, without_keys: bool, overwrite: bool) -> None:
    """Write all data and the keys to one zip file. The server can keep running."""
    if file.exists() and not overwrite:
        raise click.ClickException(f"{file} exists: choose another name, or pass --overwrite.")
    load_django()
    from artifactbridge.ops import backups

    try:
        with plain_errors():
            manifest = backups.back_up(file, with_keys=not without_keys)
    except OSError as error:
        raise click.ClickException(f"Cannot write {file}: {error.strerror}.") from None
    keys = "It holds no key." if without_keys else "It holds the keys, so keep it private."
    click.echo(f"Wrote {sum(manifest.rows.values()):,} rows to {file}. {keys}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Discard the data that this installation has.")
@click.option(
    "--resume-queue",
    is_flag=True,
    help="Send the tasks that were queued. Only if the source has been stopped since the backup.",
)
def restore(file: Path, replace: bool, resume_queue: bool) -> None:
    """Load a backup into SQLite or PostgreSQL, whichever made it. Stop the server first."""
    load_django()
    from artifactbridge.ops import backups, startup

    with plain_errors():
        startup.prepare_maintenance()
        manifest = backups.restore(file, replace=replace, resume_queue=resume_queue)
    rows = sum(manifest.rows.values())
    click.echo(f"Restored {rows:,} rows as of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC.")
    if not resume_queue:
        click.echo("Tasks that were queued then are canceled, because they may have run since.")


@click.command("rotate-keys")
@click.option("--discard-unreadable", is_flag=True, help="Erase secrets whose key is lost.")
def rotate_keys(discard_unreadable: bool) -> None:
    """Encrypt every stored secret with a new key. Stop the server first."""
    load_django()
    from artifactbridge.ops import keys, startup

    with plain_errors():
        startup.prepare_maintenance()
        migrate()
        moved, discarded = keys.rotate(discard_unreadable=discard_unreadable)
    if keys.are_in_environment():
        key = f"the first key in {keys.VARIABLE}. You can remove the others"
    else:
        key = "a new key in the data folder"
    click.echo(f"Encrypted {moved:,} secrets with {key}.")
    if discarded:
        click.echo(
            f"Discarded {discarded:,} that no key could read. Enter bearer tokens, webhooks and"
            " notification URLs again; members must turn two-factor sign-in back on."
        )


@click.command("new-key")
def new_key() -> None:
    """Print a key for ARTIFACTBRIDGE_ENCRYPTION_KEYS."""
    from cryptography.fernet import Fernet

    click.echo(Fernet.generate_key().decode())


COMMANDS: list[click.Command] = [backup, restore, rotate_keys, new_key]
