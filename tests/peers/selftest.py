"""What the stand-ins' own tests share: a bare A2A client and a recording server."""

import json
import time

import httpx

from .loopback import HttpPeer
from .plugin import default_trust

DLT = "dlt_" + "a" * 43


def post(peer, method, params, *, path="/", headers=None, timeout=10, verify=None):
    return httpx.post(
        peer.url + path,
        json={"jsonrpc": "2.0", "id": "r1", "method": method, "params": params},
        headers={"Authorization": f"Bearer {peer.token}", "A2A-Version": "1.0", **(headers or {})},
        timeout=timeout,
        verify=verify or default_trust(),
    )


def rpc(peer, method, params, **options):
    """The call's result, or its error code."""
    answer = post(peer, method, params, **options).json()
    return answer["error"]["code"] if "error" in answer else answer["result"]


def card_of(peer, verify=None, **options):
    url = f"{peer.url}/.well-known/agent-card.json"
    return httpx.get(url, verify=verify or default_trust(), **options).json()


def message(text, context_id="c1", **fields):
    fields = {"messageId": "m1", "role": "ROLE_USER", "contextId": context_id, **fields}
    return {
        "message": {"parts": [{"text": text}], **fields},
        "configuration": {"returnImmediately": True},
    }


def outcome(task):
    parts = task["status"].get("message", {}).get("parts", [])
    return task["status"]["state"].removeprefix("TASK_STATE_"), "".join(p["text"] for p in parts)


def eventually(check):
    deadline = time.monotonic() + 10
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Recorder(HttpPeer):
    """Answers each POST with `answer(name, body) -> (status, payload)`.

    The name is the JSON-RPC method, or else the last part of the path.
    """

    def __init__(self, answer):
        super().__init__()
        self.answer, self.calls = answer, []

    def names(self):
        return [name for name, _, _ in self.calls]

    def handle_post(self, request):
        body = json.loads(request.body or b"{}")
        name = body.get("method") or request.path.rpartition("/")[2]
        self.calls.append((name, body, request.headers))
        status, payload = self.answer(name, body)
        request.send_json(payload, status)


def mcp_answer(name, body, *, text='{"ok": true}', is_error=False):
    if "id" not in body:
        return 202, {}
    result = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "recorder", "version": "1"},
        },
        "tools/call": {"content": [{"type": "text", "text": text}], "isError": is_error},
        "tools/list": {"tools": []},
    }[name]
    return 200, {"jsonrpc": "2.0", "id": body["id"], "result": result}
