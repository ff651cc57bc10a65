"""Commands for finding one's way: who the token is, its agents, and settings for AI tools."""

import click

from artifactbridge.cli.client.base import client_command
from artifactbridge.cli.client.output import Output
from artifactbridge.cli.client.server import TOKEN, Server
from artifactbridge.cli.mcp_clients import CLIENTS, Connection


@click.command()
@client_command
def whoami(server: Server, output: Output) -> None:
    """Check the address and the token."""
    me = server.get("/me")
    output.json(me)
    output.facts(
        {
            "Member": f"{me['name']} <{me['email']}>",
            "Workspace": me["workspace"]["name"],
            "Server": server.url,
            "Scopes": ", ".join(me["token"]["scopes"]),
            "Expires": me["token"]["expires_at"],
        }
    )


@click.group()
def agents() -> None:
    """List agents."""


@agents.command("list")
@client_command
def list_agents(server: Server, output: Output) -> None:
    """List the agents that you can hand a task to."""
    found = list(server.rows("/agents"))
    output.json(found)
    rows = (
        (a["id"], a["name"], a["kind"] + (", paused" if a["is_paused"] else ""), a["description"])
        for a in found
    )
    empty = f"No agent is shared with you. An admin adds them at {server.url}/settings/executors."
    output.table(["Id", "Name", "Kind", "Description"], rows, empty=empty)


@click.group()
def mcp() -> None:
    """Connect your own AI tool."""


@mcp.command()
@click.option("--client", required=True, type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--inline-token", is_flag=True, help=f"Write the token itself, not ${TOKEN}.")
@client_command
def setup(server: Server, output: Output, client: str, inline_token: bool) -> None:
    """Check the token, then print the tool's settings. No file is changed."""
    connection = Connection(
        base_url=server.url,
        workspace_id=server.get("/me")["workspace"]["id"],
        token=server.token if inline_token else None,
    )
    tool = CLIENTS[client]
    config, instruction = tool.snippet(connection), tool.instruction
    if not inline_token:
        instruction += f" {tool.label} needs {TOKEN} in its environment."
    output.json({"url": connection.url, "config": config, "instruction": instruction})
    output.text(config)
    output.note(instruction)
