import re

import pytest
import yaml

from tests.peers.loopback import HttpPeer


def test_a_command_loads_no_django_and_nothing_heavy(cli):
    out, err = cli.run("whoami", PYTHONPROFILEIMPORTTIME=1)
    assert "Workspace:  Example" in out
    imported = set(re.findall(r"\| +(\w+)", err))
    assert "click" in imported
    assert not imported & {"django", "celery", "httpx", "rich"}


def test_settings_for_hermes(cli, server, member):
    def entry(*options):
        out, _ = cli.run("mcp", "setup", "--client", "Hermes", *options)
        return yaml.safe_load(out)["mcp_servers"]["artifactbridge"]

    token = cli.variables["ARTIFACTBRIDGE_TOKEN"]
    cli.variables = {
        "ARTIFACTBRIDGE_URL": f"127.0.0.1:{server.port}/api/v1/",
        "ARTIFACTBRIDGE_TOKEN": f'"Bearer {token}"\r\n',
    }
    assert entry() == {
        "url": f"{server.url}/mcp",
        "headers": {
            "Authorization": "Bearer ${ARTIFACTBRIDGE_TOKEN}",
            "X-ArtifactBridge-Workspace": str(member.workspace_id),
        },
    }
    assert entry("--inline-token")["headers"]["Authorization"] == f"Bearer {token}"


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("TOKEN", "", "ARTIFACTBRIDGE_TOKEN is not set. Make one at"),
        ("TOKEN", "afb_revoked", "Set ARTIFACTBRIDGE_TOKEN to a token from"),
        ("URL", "ftp://127.0.0.1", "not an http or https address"),
        ("URL", "{url}/rooms", "Set ARTIFACTBRIDGE_URL to the address"),
        ("URL", "https://127.0.0.1:{port}", "TLS with"),
    ],
)
def test_a_wrong_setting_is_one_line_with_its_fix(cli, server, name, value, says):
    setting = {f"ARTIFACTBRIDGE_{name}": value.format(url=server.url, port=server.port)}
    assert says in cli.error("agents", "list", **setting)


def test_a_server_that_has_stopped(cli):
    with HttpPeer() as stopped:
        pass
    assert "No server answers at" in cli.error("whoami", ARTIFACTBRIDGE_URL=stopped.url)


def test_a_missing_scope(cli, token_for, member):
    error = cli.error("rooms", "create", "Plan", ARTIFACTBRIDGE_TOKEN=token_for(member, ["read"]))
    assert "Make a token with that scope" in error
