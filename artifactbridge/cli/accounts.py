"""Commands that manage people directly in the database."""

import json
import sys

import click

from artifactbridge.cli.boot import load_django, migrate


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
    load_django()
    migrate()
    from django.db import transaction

    from artifactbridge.core.errors import Refusal
    from artifactbridge.workspaces import members, tokens
    from artifactbridge.workspaces.models import Workspace

    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    try:
        with transaction.atomic():
            workspace = Workspace.objects.filter(name=workspace_name.strip()).first()
            member = members.add_member(
                workspace=workspace or members.create_workspace(workspace_name),
                email=email,
                is_admin=admin,
                password=password,
            )
            _, token = tokens.create_token(
                member=member, name="add-member", scopes=tokens.full_scopes(member)
            )
    except Refusal as refusal:
        raise click.ClickException(refusal.message) from None
    facts = {"workspace_id": str(member.workspace_id), "member_id": str(member.pk), "token": token}
    click.echo(json.dumps(facts) if as_json else "\n".join(f"{k}: {v}" for k, v in facts.items()))


COMMANDS: list[click.Command] = [add_member]
