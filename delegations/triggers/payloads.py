"""What an outside system sent, as text that can do nothing in a Room."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from django.http import HttpRequest

from artifactbridge.core.errors import Invalid
from artifactbridge.core.json_limits import bounded
from artifactbridge.core.markup import code_block, fence_for
from artifactbridge.core.text import scrubbed

# Headers whose value stays the same when the sender tries a delivery again.
ID_HEADERS = (
    "Idempotency-Key",
    "Webhook-Id",
    "Svix-Id",
    "X-GitHub-Delivery",
    "X-Gitea-Delivery",
    "X-Gitlab-Event-UUID",
    "X-Atlassian-Webhook-Identifier",
    "X-Shopify-Webhook-Id",
    "Linear-Delivery",
)
EVENT_HEADERS = ("X-GitHub-Event", "X-Gitlab-Event", "X-Event-Key", "Linear-Event")
FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(&[\w.%\[\]-]+=[^\s&]*)*")
# Indenting multiplies the size of deeply nested JSON, so a large document stays as it came.
MAX_FORMATTED = 200_000


@dataclass(frozen=True)
class Payload:
    text: str
    is_json: bool
    # What the sender calls this kind of event, if it says.
    event: str
    # Equal for a delivery and its repeats.
    digest: str
    has_id: bool

    @property
    def is_ping(self) -> bool:
        return self.event == "ping"


def read_payload(request: HttpRequest) -> Payload:
    text = _text_of(request)
    delivery_id = _first_of(request.headers, ID_HEADERS)
    event = " ".join(re.findall(r"[\w:.-]+", _first_of(request.headers, EVENT_HEADERS)))[:60]
    identity = f"id {delivery_id}" if delivery_id else f"text {event}\n{text}"
    try:
        shown, is_json = _readable(text, from_github="X-GitHub-Event" in request.headers)
    except ValueError:
        shown, is_json = text, False
    if not shown.strip():
        raise Invalid("The delivery is empty. Send JSON, a form or plain text as the body.")
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()
    return Payload(scrubbed(shown), is_json, event, digest, bool(delivery_id))


def _first_of(headers: Mapping[str, str], names: tuple[str, ...]) -> str:
    return next(filter(None, map(headers.get, names)), "")


def _text_of(request: HttpRequest) -> str:
    """A form comes back as JSON."""
    if request.content_type == "multipart/form-data":
        if request.FILES:
            raise Invalid("A delivery cannot hold files. Send the text as a field or as the body.")
        return _form_as_json([(k, v) for k, values in request.POST.lists() for v in values])
    try:
        text = request.body.decode(request.encoding or "utf-8").removeprefix("\ufeff").strip()
    except (ValueError, LookupError):
        raise Invalid("The body is not UTF-8 text. Name its charset in Content-Type.") from None
    # `curl -d` calls anything a form.
    if request.content_type == "application/x-www-form-urlencoded" and FORM.fullmatch(text):
        return _form_as_json(parse_qsl(text, keep_blank_values=True))
    return text


def _form_as_json(pairs: list[tuple[str, str]]) -> str:
    fields: dict[str, list[str]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    if not pairs or (len(pairs) == 1 and "payload" in fields):
        # GitHub and Slack send their JSON as this one field.
        return pairs[0][1] if pairs else ""
    flat = {name: values if values[1:] else values[0] for name, values in fields.items()}
    return json.dumps(flat, ensure_ascii=False)


def _readable(text: str, *, from_github: bool) -> tuple[str, bool]:
    match data := msgspec.json.decode(bounded(text.encode())):
        case {"text": str(message), **rest} if not rest:
            return message, False
        case dict() if from_github:
            text = msgspec.json.encode(_essentials(data)).decode()
    return (msgspec.json.format(text, indent=1) if len(text) <= MAX_FORMATTED else text), True


def _essentials(value: Any) -> Any:
    """Most of a GitHub event is API links and repeated accounts, which crowd out its text."""
    match value:
        case {"login": str(name)} | {"full_name": str(name)}:
            return name
        case list():
            return [_essentials(item) for item in value]
        case dict():
            return {
                key: _essentials(item)
                for key, item in value.items()
                if item not in (None, [], {})
                and key not in {"node_id", "_links", "reactions"}
                and not (key.endswith("url") and str(item).startswith("https://api.github.com/"))
            }
    return value


def fenced(payload: Payload, limit: int) -> tuple[str, bool]:
    """A code block of about `limit` characters that nothing inside can end, and if it is whole."""
    shown = payload.text[:limit]
    shown = shown[: max(0, limit - 2 * len(fence_for(shown)))]
    return code_block(shown, "json" if payload.is_json else ""), shown == payload.text
