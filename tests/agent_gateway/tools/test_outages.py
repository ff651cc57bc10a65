"""What callers get while the database is away. The fault harness stops a real one."""

from unittest.mock import Mock

import pytest
from django.db import OperationalError
from starlette.testclient import TestClient

from agent_gateway.tools import asgi, fleet
from agent_gateway.tools.task import endpoint
from artifactbridge.core.errors import Unauthorized
from delegations.lifecycle import assignments


@pytest.mark.parametrize(
    ("path", "module", "first_query", "failures", "status"),
    [
        ("/api/agent-gateway/pool/start", assignments, "authenticate", 2, 401),
        ("/api/agent-gateway/pool/bootstrap", assignments, "authenticate", 2, 401),
        ("/api/agent-gateway/pool/report", assignments, "authenticate", 2, 401),
        ("/api/agent-gateway/delegation-token/renew", endpoint, "identify", 2, 401),
        (fleet.PATH, fleet, "authenticate", 2, 401),
        ("/mcp/agent-gateway", endpoint, "identify", 1, 401),
        ("/mcp/agent-gateway", endpoint, "identify", 2, 503),
    ],
)
def test_callbacks_wait_for_the_database_and_a_tool_call_only_reconnects(
    monkeypatch, path, module, first_query, failures, status
):
    answers = [OperationalError("the server closed the connection")] * failures
    monkeypatch.setattr(module, first_query, Mock(side_effect=[*answers, Unauthorized("Unknown")]))
    assert TestClient(asgi.routes[path]).post(path, json={}).status_code == status
