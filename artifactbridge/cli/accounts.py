"""Commands that manage people directly in the database."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from artifactbridge.cli.boot import load_django, migrate
from artifactbridge.core.errors import Refusal


@contextmanager
def _transaction() -> Iterator[None]:
    """Brings the database up, and turns a refusal into one line."""
    load_django()
    migrate()
    from django.db import transaction

    try:
        with transaction.atomic():
            yield
    except Refusal as refusal:
        raise click.ClickException(refusal.message) from None


@click.command("add-member")
@click.argument("email")
@click.option("--workspace", "workspace_name", required=True, help="Created if it is missing.")
@click.option("--admin", is_flag=True, help="Make the member an admin.")
@click.option("--password-stdin", is_flag=True, help="Read a password from standard input.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def add_member(
    email: str, workspace_name: str, admin: bool, password_stdin: bool, as_json: bool
) -> None:
    """Add a member to a workspace and print a new API token."""
    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    if password == "":
        raise click.ClickException("--password-stdin found no password on standard input.")
    with _transaction():
        from artifactbridge.workspaces import members, tokens

        member = members.add_member(
            workspace=members.workspace_named(workspace_name),
            email=email,
            is_admin=admin,
            password=password,
        )
        _, token = tokens.create_token(
            member=member, name="add-member", scopes=tokens.full_scopes(member)
        )
    facts = {"workspace_id": str(member.workspace_id), "member_id": str(member.pk), "token": token}
    click.echo(json.dumps(facts) if as_json else "\n".join(f"{k}: {v}" for k, v in facts.items()))


@click.command("reset-password")
@click.argument("email")
@click.option("--remove-totp", is_flag=True, help="Also turn off two-factor authentication.")
def reset_password(email: str, remove_totp: bool) -> None:
    """Print a one-time link with which a person sets a new password."""
    with _transaction():
        from artifactbridge.workspaces import passwords, totp

        user = passwords.account_of(email)
        if remove_totp:
            totp.turn_off(user)
        link = passwords.reset_link_from_server(user)
    click.echo(link)


COMMANDS: list[click.Command] = [add_member, reset_password]
