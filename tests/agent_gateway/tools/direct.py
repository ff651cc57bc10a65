"""Calls the gateway in this process, for tests that count queries or make thousands of calls."""

import json
from unittest.mock import patch

from agent_gateway.tools.task.endpoint import TOKEN_HEADER, Gateway
from delegations.lifecycle import activity, tokens
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import TaskScope
from delegations.lifecycle.starting import delegate
from tests.peers.plugin import wire_name


class DirectTask:
    """A running task that was never sent anywhere. Its rows must be rolled back."""

    def __init__(self, sender, room, agent, text="Sum up", **scope):
        delegation = delegate(
            member=sender, room_id=room.pk, agent_id=agent.pk, task=text, scope=TaskScope(**scope)
        )
        self.id = delegation.pk
        running = {"state": "running", "holds_slot": True, "has_arrived": True, "queue_rank": None}
        Delegation.objects.filter(pk=self.id).update(**running)
        token = tokens.mint(delegation, "dlc" if agent.is_pooled else "dlt")[0]
        bearer = token if agent.is_pooled else agent.credential
        self.headers = {b"authorization": f"Bearer {bearer}".encode(), TOKEN_HEADER: token.encode()}

    def call(self, name, /, **arguments):
        params = {"name": wire_name(name), "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        # The thread that saves timelines could not see this test's rows.
        with patch.object(activity, "record_read"):
            _, body = Gateway().handle(self.headers, json.dumps(request, default=str).encode())
        return json.loads(json.loads(body)["result"]["content"][0]["text"])
