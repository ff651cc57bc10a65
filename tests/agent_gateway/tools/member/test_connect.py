import json
import shlex
import tomllib
from io import BytesIO
from zipfile import ZipFile

import pytest
import yaml

from artifactbridge.cli.mcp_clients import CLIENTS, Connection
from artifactbridge.core.errors import Unauthorized
from artifactbridge.core.secrets import TOKEN_SHAPE
from artifactbridge.workspaces import members
from artifactbridge.workspaces.tokens import authenticate


def download(client, member, **fields):
    response = client.post(f"/settings/connect/{member.workspace_id}/hermes.zip", fields)
    assert "no-store" in response["Cache-Control"]
    bundle = ZipFile(BytesIO(response.content))
    assert sorted(bundle.namelist()) == ["HERMES.md", "README.md", "hermes-config.yaml"]
    return yaml.safe_load(bundle.read("hermes-config.yaml"))["mcp_servers"]["artifactbridge"]


def token_of(server_entry):
    return authenticate(*server_entry["headers"].values())


def test_a_new_download_replaces_its_own_key_and_no_other(signed_in, admin, token_for, settings):
    client, unrelated = signed_in(admin), token_for(admin)
    first = download(client, admin)
    assert first["url"] == f"{settings.PUBLIC_URL}/mcp"
    assert token_of(first).scopes == ["read", "write"]
    assert token_of(download(client, admin, read_only="on")).scopes == ["read"]
    with pytest.raises(Unauthorized):
        token_of(first)
    assert authenticate(f"Bearer {unrelated}").member == admin


def test_a_download_is_for_the_workspace_that_its_page_showed(signed_in, member, outsider):
    second = members.add_member(
        workspace=members.create_workspace("Second"), email=member.user.email, name="Member"
    )
    assert token_of(download(signed_in(member), second)).member == second
    foreign = f"/settings/connect/{outsider.workspace_id}/hermes.zip"
    assert signed_in(member).post(foreign).status_code == 404


def test_only_a_post_makes_a_key_and_it_shows_once(signed_in, member):
    client, page = signed_in(member), "/settings/connect?client=cursor"
    assert client.get(f"/settings/connect/{member.workspace_id}/hermes.zip").status_code == 405
    assert "${env:ARTIFACTBRIDGE_TOKEN}" in client.get(page).text
    assert not member.api_tokens.exists()
    assert authenticate(f"Bearer {TOKEN_SHAPE.search(client.post(page).text)[0]}").member == member
    again = client.get(page).text
    assert "Replace key" in again
    assert not TOKEN_SHAPE.search(again)
    assert client.get("/settings/connect?client=other").status_code == 404


@pytest.mark.parametrize("token", ["afb_key", None])
def test_each_snippet_parses_in_its_own_format(token):
    connection = Connection(base_url="https://example.com/", workspace_id="w", token=token)
    text = {name: client.snippet(connection) for name, client in CLIENTS.items()}
    url, pin = "https://example.com/mcp", {"X-ArtifactBridge-Workspace": "w"}

    def headers(variable):
        return {"Authorization": f"Bearer {token or variable}", **pin}

    hermes = {"url": url, "headers": headers("${ARTIFACTBRIDGE_TOKEN}")}
    assert yaml.safe_load(text["hermes"]) == {"mcp_servers": {"artifactbridge": hermes}}
    cursor = {"url": url, "headers": headers("${env:ARTIFACTBRIDGE_TOKEN}")}
    assert json.loads(text["cursor"]) == {"mcpServers": {"artifactbridge": cursor}}
    from_variable = {"bearer_token_env_var": "ARTIFACTBRIDGE_TOKEN", "http_headers": pin}
    codex = {"url": url} | ({"http_headers": headers(None)} if token else from_variable)
    assert tomllib.loads(text["codex"]) == {"mcp_servers": {"artifactbridge": codex}}
    assert shlex.split(text["claude-code"].replace("\\\n", "")) == [
        *["claude", "mcp", "add", "--transport", "http", "--scope", "user", "artifactbridge", url],
        *["--header", f"Authorization: Bearer {token or '${ARTIFACTBRIDGE_TOKEN}'}"],
        *["--header", "X-ArtifactBridge-Workspace: w"],
    ]
