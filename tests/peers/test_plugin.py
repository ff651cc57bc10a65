import pytest

from .plugin import Plugin
from .selftest import DLT, Recorder, mcp_answer

SEQUENCE = ["initialize", "notifications/initialized", "tools/call", "tools/list"]
EXPIRED = 403, {"error": {"code": "credential_expired", "message": "Expired."}}


def call(answer, name="read_room", credential="agw_x", **arguments):
    with Recorder(answer) as server:
        plugin = Plugin(f"{server.url}/mcp/agent-gateway", credential, DLT)
        return plugin.call(name, **arguments), server


@pytest.mark.parametrize(("credential", "token"), [("agw_x", DLT), ("dlc_x", None)])
def test_a_call_is_four_posts(credential, token):
    result, server = call(mcp_answer, credential=credential, limit=3, room_id="stripped")
    assert result == {"ok": True}
    assert server.names() == SEQUENCE
    params = server.calls[2][1]["params"]
    assert params["name"] == "artifactbridge_delegation_read_room"
    assert params["arguments"] == {"limit": 3}
    for _, _, headers in server.calls:
        assert headers["Authorization"] == f"Bearer {credential}"
        assert headers["X-ArtifactBridge-Delegation-Token"] == token


def test_expiry_at_the_listing_renews_once_and_repeats_the_call():
    def answer(name, body):
        return {"renew": (200, {}), "tools/list": EXPIRED}.get(name) or mcp_answer(name, body)

    result, server = call(answer)
    assert result == {"error": "credential_expired", "status": 403}
    assert server.names() == [*SEQUENCE, "renew", *SEQUENCE]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((401, {}), {"error": "unauthorized", "status": 401}),
        ((403, {"error": {"code": "room_closed"}}), {"error": "room_closed", "status": 403}),
        ((413, {}), {"error": "scoped_call_failed"}),
        ((500, {}), {"error": "scoped_call_failed"}),
        ((307, {}), {"error": "scoped_call_failed"}),
    ],
)
def test_http_refusals(answer, expected):
    assert call(lambda name, body: answer)[0] == expected


def test_only_space_tools_keep_the_envelope_and_rpc_errors():
    def refuse(name, body):
        return mcp_answer(name, body, text='{"error": "no"}', is_error=True)

    def unknown(name, body):
        error = {"jsonrpc": "2.0", "id": body.get("id"), "error": {"code": -32602, "message": "?"}}
        return (200, error) if name == "tools/call" else mcp_answer(name, body)

    block = {"type": "text", "text": '{"error": "no"}'}
    assert call(refuse)[0] == {"error": "no"}
    assert call(refuse, "read_skill")[0] == {"content": [block], "isError": True}
    assert call(unknown)[0] == {"error": "scoped_call_failed"}
    assert call(unknown, "read_skill")[0] == {"error": {"code": -32602, "message": "?"}}
