"""Which way a handshake takes. These rows commit, because other threads read them."""

import threading
from unittest.mock import Mock

import pytest
from starlette.testclient import TestClient

from agent_gateway.tools import asgi
from agent_gateway.tools.task import endpoint
from artifactbridge.core import gathering
from delegations.lifecycle import authority
from delegations.lifecycle.models import Delegation
from tests.agent_gateway.tools.direct import DirectTask
from tests.processes import eventually

PATH = "/mcp/agent-gateway"


@pytest.fixture
def task(transactional_db, member, room, make_agent):
    return DirectTask(member, room, make_agent())


@pytest.fixture
def post(task):
    async def app(scope, receive, send):
        if scope["type"] == "http":
            await asgi.routes[PATH](scope, receive, send)
            return
        for stage in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{stage}.complete"})

    # Entered, so that one event loop serves every request, as in a server.
    with TestClient(app, headers=task.headers) as client:
        yield lambda method: client.post(PATH, json={"id": 1, "method": method}).json()["result"]


@pytest.fixture
def own_checks(monkeypatch):
    """The checks that a request made alone, on a thread."""
    monkeypatch.setattr(endpoint, "identify", Mock(wraps=endpoint.identify))
    return endpoint.identify


def test_a_running_tasks_handshake_needs_no_query_of_its_own(post, own_checks, monkeypatch):
    monkeypatch.setattr(gathering, "PATIENCE_SECONDS", 60)
    assert post("initialize")["protocolVersion"]
    assert post("tools/list")["tools"]
    assert own_checks.call_count == 0


def test_a_handshake_alone_shows_that_the_task_arrived(post, task):
    row = Delegation.objects.filter(pk=task.id)
    row.update(state="sending", has_arrived=False)
    post("initialize")
    assert row.get().state == "running"


def test_handshakes_go_round_a_connection_that_hangs(post, own_checks, monkeypatch):
    answers, rows = threading.Event(), authority._several.rows
    hanging = Mock(side_effect=lambda **values: answers.wait(60) and rows(**values))
    monkeypatch.setattr(authority._several, "rows", hanging)
    try:
        assert all(post("initialize")["protocolVersion"] for _ in range(3))
        assert (hanging.call_count, own_checks.call_count) == (1, 3)
    finally:
        answers.set()
    eventually(lambda: post("initialize") and hanging.call_count > 1)
