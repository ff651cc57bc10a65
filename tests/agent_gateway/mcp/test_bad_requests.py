"""Whatever a caller sends to either endpoint, the answer is a result or a clear error."""

import asyncio
import json
import runpy

import httpx
import pytest
from django.db import connections
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agent_gateway.tools import asgi
from spaces.catalog.actions import create_space
from spaces.library.actions.documents import create_document

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
DEEP = "[" * 100_000 + "]" * 100_000
METHODS = [
    *["initialize", "server/discover", "ping", "tools/list", "tools/call", "prompts/list"],
    *["prompts/get", "resources/list", "resources/read", "notifications/initialized"],
]
AWKWARD = ["", "\x00", "a\x00b", "\ud800", "x\udfff", "%", "'\"", "💥", "-1", "nan", "x" * 3000]
# JSON that no encoder would write stands in as a marker until the text is built.
RAW = {'"<deep>"': DEEP, '"<huge>"': "9" * 5000, '"<inf>"': "1e999"}

texts = st.sampled_from(AWKWARD) | st.text(max_size=8)
scalars = st.one_of(
    texts,
    st.sampled_from([None, True, 0, -1, 1.5, 2**63, 10**30, "<deep>", "<huge>", "<inf>"]),
)
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(texts, scalars, max_size=2)
version = "io.modelcontextprotocol/protocolVersion"
params = st.fixed_dictionaries(
    {},
    optional={
        "name": st.sampled_from(["brief", "catch_up", "delegate"]) | values,
        "uri": texts.map("artifactbridge://rooms/{}".format) | values,
        "arguments": st.fixed_dictionaries({"room_id": values, "task": values}) | values,
        "protocolVersion": values,
        "_meta": st.fixed_dictionaries({version: values}) | values,
    },
)
requests = st.fixed_dictionaries(
    {"id": st.just(1), "method": st.sampled_from(METHODS), "params": params}
) | st.fixed_dictionaries({}, optional={"id": values, "method": values, "params": values})


def encoded(message):
    text = json.dumps(message)
    for marker, raw in RAW.items():
        text = text.replace(marker, raw)
    return text.encode()


@pytest.fixture(params=["personal", "gateway"])
def door(request, server, hermes, ask, member, room, token_for):
    """A signed-in POST to one endpoint, and ids that its tools accept."""
    document = create_document(owner=member, title="Plan", content="Text")
    space = create_space(owner=member, name="Kit", references={"document_ids": [document.pk]})
    task = ask(space_id=str(space.pk), writable_document_ids=[str(document.pk)])
    task_token = hermes.next_turn().token
    if request.param == "personal":
        url, headers = f"{server.url}/mcp", {"Authorization": f"Bearer {token_for(member)}"}
    else:
        url, headers = server.tools_url, {"Authorization": f"Bearer {hermes.credential}"}
        headers["X-ArtifactBridge-Delegation-Token"] = task_token

    def post(body):
        response = client.post(url, content=body)
        assert response.status_code in {200, 202, 400}, response.text
        reply = response.json() if response.content else {"result": None}
        assert "result" in reply or (reply["error"]["code"] < 0 and reply["error"]["message"])
        return reply

    post.known = {
        "room_id": str(room.pk),
        "delegation_id": task.id,
        "document_id": str(document.pk),
        "base_document_version_id": str(document.head_id),
        "space_id": str(space.pk),
        "gateway_service_id": hermes.agent_id,
        "agent_id": hermes.agent_id,
        "after_seq": 0,
    }
    with httpx.Client(headers=headers, timeout=60, verify=False) as client:
        yield post


def test_any_body_gets_an_answer(door):
    @settings(SEEDED, max_examples=150)
    @given((requests | values).map(encoded) | st.binary(max_size=20))
    @example(DEEP.encode())
    @example(b'{"id":1,"method":"\xff"}')
    @example(
        b'{"id":1,"method":"prompts/get","params":{"name":"brief","arguments":{"\xff":"\xff"}}}'
    )
    @example(b'{"id":1,"method":"ping","params":{"_meta":{"\xff":"\xff"}}}')
    def check(body):
        door(body)

    check()


def test_any_argument_of_any_tool_gets_an_answer(door):
    listed = door(encoded({"id": 1, "method": "tools/list"}))["result"]["tools"]

    def call(tool, **odd):
        """Every other argument is one that the tool accepts, so the odd one reaches its code."""
        schema = tool["inputSchema"]
        usual = {
            name: door.known.get(name, schema["properties"][name].get("enum", ["text"])[0])
            for name in schema.get("required", [])
        }
        usual |= {"timeout_seconds": 0} if "timeout_seconds" in schema["properties"] else {}
        arguments = {"name": tool["name"], "arguments": usual | odd}
        reply = door(encoded({"id": 1, "method": "tools/call", "params": arguments}))
        if reply.get("result", {}).get("isError"):
            refusal = json.loads(reply["result"]["content"][0]["text"])
            assert refusal["error"], refusal
            assert refusal["message"], refusal

    fields = [
        (tool, name)
        for tool in listed
        for name in tool["inputSchema"]["properties"]
        if name != "timeout_seconds"
    ]
    for tool, name in fields:
        # What JSON carries and PostgreSQL does not.
        call(tool, **{name: "a\x00b"})
        call(tool, **{name: 2**63})

    @settings(SEEDED, max_examples=100)
    @given(st.sampled_from(fields), values)
    def check(field, value):
        call(field[0], **{field[1]: value})

    check()


@pytest.mark.parametrize("path", ["/mcp", "/mcp/agent-gateway"])
def test_a_database_outage_is_a_503_and_passes(db, monkeypatch, path):
    # Run afresh, so that its threads have no connection yet.
    app = runpy.run_path(asgi.__file__)["routes"][path]
    headers = {"Authorization": "Bearer agw_x", "X-ArtifactBridge-Delegation-Token": "dlt_x"}

    async def refusal():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            response = await client.post(f"http://127.0.0.1{path}", json={}, headers=headers)
        return response.status_code, response.json()["error"]["code"]

    with monkeypatch.context() as patch:
        patch.setitem(connections.settings["default"], "NAME", "missing/database")
        assert asyncio.run(refusal()) == (503, "unavailable")
    assert asyncio.run(refusal())[0] == 401
