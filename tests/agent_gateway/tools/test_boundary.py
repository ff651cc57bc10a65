import json
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import httpx
import pytest
from django.utils import timezone

from delegations.executors.models import Agent
from delegations.lifecycle.models import TaskToken
from tests.peers.hermes import Hermes

RENEW = "/api/agent-gateway/delegation-token/renew"
# The first three share their check with other requests.
METHODS = ["initialize", "notifications/initialized", "tools/list", "tools/call"]


@pytest.fixture
def task(hermes, ask):
    return ask()


@pytest.fixture
def turn(hermes, task):
    return hermes.next_turn()


@pytest.fixture
def post(server, hermes, turn):
    with httpx.Client(base_url=server.url, verify=False) as client:

        def send(method="ping", *, path="/mcp/agent-gateway", credential=None, token=None, **more):
            headers = {
                "Authorization": f"Bearer {credential or hermes.credential}",
                "X-ArtifactBridge-Delegation-Token": turn.token if token is None else token,
            }
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, **more})
            return client.post(path, headers=headers, content=b"" if path == RENEW else body)

        yield send


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def expire(task):
    TaskToken.objects.filter(delegation=task.id).update(expires_at=timezone.now())


def test_both_secrets_must_be_right_and_belong_together(post, connect, turn, token_for, member):
    other = connect(Hermes(), "Other")
    for wrong in [
        {"credential": "agw_wrong"},
        {"credential": other.credential},
        {"credential": token_for(member)},
        {"credential": turn.token},
        {"token": "dlt_" + "a" * 43},
        {"token": ""},
    ]:
        for method in METHODS:
            assert refusal(post(method, **wrong)) == (401, "unauthorized"), (method, wrong)
        assert refusal(post(path=RENEW, **wrong)) == (401, "unauthorized"), wrong
    assert post().json() == {"jsonrpc": "2.0", "id": 1, "result": {}}


def test_handshakes_that_come_together_are_each_judged_alone(post, hermes, task, turn, ask):
    ask()
    living = hermes.next_turn().token
    assert post("initialize").status_code == 200
    task.post("cancel")
    expected = {turn.token: 403, living: 200, "dlt_" + "a" * 43: 401}
    calls = [(method, token) for method in METHODS[:3] for token in expected] * 8

    with ThreadPoolExecutor(12) as pool:
        statuses = pool.map(lambda call: post(call[0], token=call[1]).status_code, calls)

    assert list(statuses) == [expected[token] for _, token in calls]
    assert sum(step["kind"] == "refusal" for step in task.timeline()) == len(calls) / 3


def test_the_handshake_is_stateless(post, server):
    hello = post("initialize", params={"protocolVersion": "2025-06-18"})
    assert hello.json()["result"]["protocolVersion"] == "2025-06-18"
    assert "mcp-session-id" not in hello.headers
    assert "set-cookie" not in hello.headers
    assert post("resources/list").json()["error"]["code"] == -32601
    assert post(path="/mcp/agent-gateway/").status_code == 200
    assert httpx.get(server.tools_url, verify=False).status_code == 405
    tools = post("tools/list").json()["result"]["tools"]
    assert all(t["inputSchema"]["type"] == "object" and "outputSchema" not in t for t in tools)
    unoffered = post("tools/call", params={"name": "artifactbridge_read_skill"})
    assert unoffered.json()["error"]["code"] == -32602


def test_an_expired_token_is_renewed_in_place_and_the_write_happens_once(post, turn, task):
    expire(task)
    assert refusal(post("initialize")) == (403, "credential_expired")
    assert post("tools/list").status_code == 200

    assert turn.call("contribute", kind="message", body="Once")["ok"]

    assert len(task.events("message")) == 1
    renewal = post(path=RENEW).json()
    assert (renewal["delegationId"], renewal["executionGeneration"]) == (task.id, 1)
    assert datetime.fromisoformat(renewal["expiresAt"]) > timezone.now() + timedelta(minutes=59)


def test_renewal_cannot_revive_a_task(post, task):
    expire(task)
    task.post("cancel")
    assert refusal(post(path=RENEW)) == (403, "credential_revoked")
    assert [step["code"] for step in task.timeline() if step["kind"] == "refusal"] == [
        "credential_revoked"
    ]


def test_pausing_an_agent_refuses_its_calls_and_holds_its_queue(post, hermes, ask):
    agent = Agent.objects.filter(pk=hermes.agent_id)
    agent.update(is_paused=True)
    assert refusal(post()) == (403, "service_disabled")
    held = ask()
    held.reaches("queued", note="agent_paused")

    agent.update(is_paused=False)
    assert post().status_code == 200
    held.reaches("running")


@pytest.mark.parametrize(
    ("argument", "code"),
    [("delegation_id", "delegation_mismatch"), ("room_id", "room_out_of_scope")],
)
def test_a_foreign_id_is_refused_in_both_error_shapes(post, workspace, argument, code):
    params = {
        "name": "artifactbridge_delegation_read_room",
        "arguments": {argument: str(workspace.pk)},
    }
    result = post("tools/call", params=params).json()["result"]
    assert result["isError"] is True
    assert json.loads(result["content"][0]["text"])["error"] == code


def test_a_large_body_is_refused_before_it_is_read(server, hermes, turn):
    def status(length, credential):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            connection.sendall(
                f"POST /mcp/agent-gateway HTTP/1.1\r\nHost: localhost\r\n"
                f"Authorization: Bearer {credential}\r\n"
                f"X-ArtifactBridge-Delegation-Token: {turn.token}\r\n"
                f"Content-Length: {length}\r\n\r\n".encode()
            )
            return int(connection.recv(1024).split()[1])

    assert status(100_000_000, hermes.credential) == 413
    assert status(10_000_000, "agw_wrong") == 401
