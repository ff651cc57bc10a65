import json

import httpx
import pytest

from agent_gateway.mcp.protocol import Held
from agent_gateway.tools.member.endpoint import Personal
from spaces.library.actions.documents import create_document


class Session:
    """A personal agent. `send` takes a JSON-RPC message and returns the reply's JSON."""

    def __init__(self, send):
        self.send = send

    def rpc(self, method, **params):
        return self.send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def _result(self, name, arguments, *, is_error):
        reply = self.rpc("tools/call", name=f"artifactbridge_{name}", arguments=arguments)
        assert reply["result"]["isError"] is is_error, reply
        return json.loads(reply["result"]["content"][0]["text"])

    def call(self, name, /, **arguments):
        return self._result(name, arguments, is_error=False)

    def refused(self, name, /, **arguments):
        return self._result(name, arguments, is_error=True)


@pytest.fixture
def agent_of(token_for):
    """`agent_of(member).call("list_spaces")`, in this process."""

    def session(member, scopes=None):
        headers = {b"authorization": f"Bearer {token_for(member, scopes)}".encode()}

        def send(message):
            reply = Personal().handle(headers, json.dumps(message, default=str).encode())
            return json.loads((reply.reply if isinstance(reply, Held) else reply)[1])

        return Session(send)

    return session


@pytest.fixture
def mine(agent_of, member):
    return agent_of(member)


@pytest.fixture
def remote(server, token_for, member):
    """The member's agent, over a socket to `server`."""
    headers = {"Authorization": f"Bearer {token_for(member)}"}
    with httpx.Client(headers=headers, timeout=60, verify=False) as client:
        url = f"{server.url}/mcp"
        yield Session(lambda body: client.post(url, content=json.dumps(body, default=str)).json())


@pytest.fixture
def make_document(member):
    def make(title="Pricing", content="The Team plan costs 40 euros.", owner=member, **options):
        return create_document(owner=owner, title=title, content=content, **options)

    return make
