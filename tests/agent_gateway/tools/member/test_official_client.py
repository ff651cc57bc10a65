import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from spaces.catalog.actions import create_space
from tests.peers.hermes import Hermes

REVISIONS = pytest.mark.parametrize(
    ("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")]
)


@asynccontextmanager
async def connected(server, token, mode):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, verify=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, name, **arguments):
    result = await client.call_tool(f"artifactbridge_{name}", arguments)
    assert not result.is_error, result
    return json.loads(result.content[0].text)


def names_its_space(turn):
    return "Told of the Space" if "Sales kit" in turn.text else "Told of no Space"


@REVISIONS
def test_it_discovers_an_agent_delegates_with_a_space_and_waits_for_the_result(
    server, connect, token_for, member, room, mode, version
):
    connect(Hermes(names_its_space))
    create_space(owner=member, name="Sales kit")

    async def work(token):
        async with connected(server, token, mode) as client:
            assert client.protocol_version == version
            assert "wait_for_gateway_delegation" in client.instructions
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert "artifactbridge_send_agent_task" in listed
            found = await call(client, "discover_gateway_services", query="hermes")
            [space] = (await call(client, "list_spaces"))["spaces"]
            task = await call(
                client,
                "delegate_to_gateway_service",
                room_id=str(room.pk),
                gateway_service_id=found["recommendedServiceId"],
                task="What does the Team plan cost?",
                space_id=space["space_id"],
            )
            return await call(client, "wait_for_gateway_delegation", delegation_id=task["id"])

    done = asyncio.run(work(token_for(member)))

    assert (done["state"], done["timed_out"]) == ("answered", False)
    assert done["result"] == "Told of the Space"
    assert [space["name"] for space in done["spaces"]] == ["Sales kit"]


@REVISIONS
def test_it_reads_prompts_and_resources(server, token_for, member, room, mode, version):
    async def read(token):
        async with connected(server, token, mode) as client:
            brief, listed = (await client.list_resources()).resources
            [template] = (await client.list_resource_templates()).resource_templates
            assert template.uri_template.format(room_id=room.pk) == listed.uri
            assert str(room.pk) in (await client.read_resource(brief.uri)).contents[0].text
            assert "# Launch plan" in (await client.read_resource(listed.uri)).contents[0].text
            prompts = (await client.list_prompts()).prompts
            assert [prompt.name for prompt in prompts] == ["brief", "catch_up", "delegate"]
            prompt = await client.get_prompt("catch_up", {"room_id": str(room.pk)})
            assert "# Launch plan" in prompt.messages[0].content.text
            # Not ASCII, so the newer revision wraps it in base64 for its header.
            with pytest.raises(MCPError, match="no such resource"):
                await client.read_resource("artifactbridge://räume")

    asyncio.run(read(token_for(member)))
