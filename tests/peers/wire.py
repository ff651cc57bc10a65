"""JSON-RPC envelopes and A2A 1.0 shapes that the stand-ins share."""

import json
import uuid
from datetime import UTC, datetime

CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
MAX_BODY = 1_048_576
TERMINAL = {"COMPLETED", "FAILED", "CANCELED", "REJECTED"}


class RpcError(Exception):
    def __init__(self, code, message="error", http_status=200):
        super().__init__(message)
        self.code, self.message, self.http_status = code, message, http_status

    def send(self, request, rpc_id):
        error = {"code": self.code, "message": self.message}
        request.send_json({"jsonrpc": "2.0", "id": rpc_id, "error": error}, self.http_status)


def success(rpc_id, result):
    return {"jsonrpc": "2.0", "id": rpc_id, "result": result}


def parse_call(body):
    try:
        call = json.loads(body or b"{}")
    except ValueError:
        raise RpcError(-32700, "parse error", 400) from None
    if not isinstance(call, dict):
        raise RpcError(-32602, "the request must be an object", 400)
    return call


def text_of(message):
    """A message's parts as one text: data becomes JSON, a URL a note, and bytes are dropped."""
    lines = []
    for part in message.get("parts") or []:
        if "text" in part:
            lines.append(part["text"])
        elif "data" in part:
            lines.append(json.dumps(part["data"], ensure_ascii=False))
        elif "url" in part:
            lines.append(f"[file: {part['url']}]")
    return "\n".join(lines).strip()


def render_task(task_id, context_id, state, text=""):
    """A Task as Hermes writes it: the timestamp and the inner ids are new each time."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    status = {"state": f"TASK_STATE_{state}", "timestamp": now}
    task = {"id": task_id, "contextId": context_id, "status": status}
    if text:
        parts = [{"text": text, "mediaType": "text/plain"}]
        status["message"] = {
            "role": "ROLE_AGENT",
            "messageId": uuid.uuid4().hex,
            "contextId": context_id,
            "parts": parts,
        }
        if state == "COMPLETED":
            task["artifacts"] = [{"artifactId": uuid.uuid4().hex, "parts": parts}]
    return task


def render_card(name, url, *, streaming, secured=True):
    card = {
        "name": name,
        "description": "A stand-in agent for tests.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": streaming, "pushNotifications": False},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "toolset.web", "name": "web", "description": "Search", "tags": ["web"]}],
    }
    if secured:
        card["securitySchemes"] = {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}}
        card["securityRequirements"] = [{"schemes": {"bearer": {}}}]
    return card
