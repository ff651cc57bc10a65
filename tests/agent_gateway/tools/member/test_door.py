from datetime import timedelta
from uuid import uuid4

import httpx
import pytest
from django.utils import timezone

from agent_gateway.tools.member.endpoint import EVERY_TOOL
from artifactbridge.cli.mcp_clients import SERVER_NAME

ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture
def post(server):
    with httpx.Client(base_url=server.url, verify=False) as client:

        def send(token, method="tools/list", *, path="/mcp", headers=None, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            headers = {"Authorization": f"Bearer {token}", **(headers or {})}
            return client.post(path, json=message, headers=headers)

        yield send


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_token_works_until_it_expires_and_its_use_is_noted(post, member, token_for):
    token = token_for(member)
    assert post(token).status_code == post(token, path="/mcp/").status_code == 200
    assert member.api_tokens.get().last_used_at is not None
    member.api_tokens.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert refusal(post(token)) == refusal(post("afb_wrong")) == (401, "unauthorized")


def test_a_missing_scope_is_403_and_hides_the_tools_that_need_it(post, admin, token_for):
    reader = token_for(admin, ["read"])
    listed = {tool["name"] for tool in post(reader).json()["result"]["tools"]}
    writers = EVERY_TOOL.keys() - listed
    assert "artifactbridge_read_document" in listed
    assert {name.split("_")[1] for name in writers} == {
        *["delegate", "send", "answer", "follow", "cancel", "reconcile"],
        *["open", "publish", "upload", "create", "propose"],
    }
    for name in writers:
        assert refusal(post(reader, "tools/call", name=name)) == (403, "scope_insufficient")
    admin.api_tokens.update(scopes=["write", "admin"])
    assert refusal(post(reader)) == (403, "scope_insufficient")


def test_a_workspace_pin_must_match(post, member, token_for):
    def pinned(workspace_id):
        return post(token_for(member), headers={"X-ArtifactBridge-Workspace": str(workspace_id)})

    assert pinned(member.workspace_id).status_code == 200
    assert refusal(pinned(uuid4())) == (403, "workspace_mismatch")


def test_no_token_works_at_another_door(post, hermes, ask, member, token_for):
    ask()
    task_token, personal = hermes.next_turn().token, token_for(member)

    def at(path, bearer, beside=task_token):
        headers = {"X-ArtifactBridge-Delegation-Token": beside}
        return post(bearer, path=path, headers=headers).status_code

    assert at("/mcp/agent-gateway", hermes.credential) == at("/mcp", personal) == 200
    assert at("/mcp", hermes.credential) == at("/mcp", task_token) == 401
    assert at("/mcp/agent-gateway", personal) == 401
    assert at("/mcp/agent-gateway", hermes.credential, beside=personal) == 401


def test_the_newer_revision_must_be_whole_and_agree_with_its_headers(post, member, token_for):
    token = token_for(member)

    def send(method="tools/list", meta=ENVELOPE, **changed):
        headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": method}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        return post(token, method, headers=headers, _meta=meta, name="brief")

    listed = send().json()["result"]
    assert (listed["resultType"], listed["cacheScope"], listed["ttlMs"]) == (
        "complete",
        "private",
        0,
    )
    assert refusal(send(mcp_method="tools/call")) == (400, -32020)
    assert refusal(send("prompts/get", mcp_name="delegate")) == (400, -32020)
    assert refusal(send("server/discover", meta={})) == (400, -32602)
    assert refusal(send("logging/setLevel")) == (404, -32601)
    later = ENVELOPE | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    unknown = send(meta=later, mcp_protocol_version="2099-01-01")
    assert refusal(unknown) == (400, -32022)
    assert unknown.json()["error"]["data"]["supported"] == ["2026-07-28"]


def test_every_tool_fits_a_model_providers_name_limit():
    assert max(len(f"mcp__{SERVER_NAME}__{name}") for name in EVERY_TOOL) <= 64
