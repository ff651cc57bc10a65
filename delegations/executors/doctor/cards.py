"""Reads an Agent Card of either protocol version. Nothing in it is trusted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
from django.utils.text import Truncator

from artifactbridge.core.text import scrubbed
from delegations.executors.a2a.replies import as_dict, dicts_in
from delegations.executors.models import Connection

MAX_SKILLS = 50
HERMES_CAPABILITIES = {
    "streaming",
    "pushNotifications",
    "stateTransitionHistory",
    "extendedAgentCard",
}
FLEET_MODES = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
    "agy": "Antigravity",
}


@dataclass(frozen=True)
class Interface:
    url: httpx.URL
    binding: str
    version: str
    tenant: str


def interfaces_of(card: dict[str, Any]) -> list[Interface]:
    return list(_interfaces(card))


def _interfaces(card: dict[str, Any]) -> Iterator[Interface]:
    older = [card, *dicts_in(card.get("additionalInterfaces"))]
    for entry in dicts_in(card.get("supportedInterfaces")) or older:
        url, tenant = entry.get("url"), entry.get("tenant")
        names = ("protocolBinding", "preferredTransport", "transport")
        binding = next((entry[name] for name in names if entry.get(name)), "JSONRPC")
        version = entry.get("protocolVersion") or card.get("protocolVersion") or "0.3"
        if isinstance(url, str) and url:
            with suppress(httpx.InvalidURL, UnicodeError):
                yield Interface(
                    httpx.URL(url.strip()),
                    str(binding).upper().replace("-", ""),
                    str(version),
                    scrubbed(tenant)[:200] if isinstance(tenant, str) else "",
                )


def is_hermes(card: dict[str, Any]) -> bool:
    """A2A_PROVIDER_ORG changes the name, but not Hermes' own mix of the two versions' fields."""
    return as_dict(card.get("provider")).get("organization") == "Hermes Agent" or (
        card.keys() & {"url", "provider", "supportedInterfaces", "protocolVersion"}
        == {"url", "provider", "supportedInterfaces"}
        and as_dict(card.get("capabilities")).keys() == HERMES_CAPABILITIES
    )


def is_fleet(card: dict[str, Any]) -> bool:
    """Only Fleet claims version 1.0 in the older card's shape, at /jsonrpc."""
    return (
        "supportedInterfaces" not in card
        and str(card.get("protocolVersion")).startswith("1")
        and str(card.get("url")).endswith("/jsonrpc")
        and "bearerAuth" in as_dict(card.get("securitySchemes"))
        and not as_dict(card.get("capabilities")).get("streaming")
    ) or ("supportedInterfaces" not in card and str(card.get("name")) in FLEET_MODES)


def quoted(value: Any, connection: Connection, limit: int = 200) -> str:
    """A peer's words on one line, fit to store and show."""
    text = connection.without_bearer(value) if isinstance(value, str) else ""
    return Truncator(" ".join(scrubbed(text[: limit * 4]).split())).chars(limit)


def summary_of(card: dict[str, Any], connection: Connection) -> dict[str, Any]:
    """The form that `Connection.card` stores."""
    skills = [
        {
            "name": quoted(skill.get("name") or skill.get("id"), connection, 80),
            "description": quoted(skill.get("description"), connection, 300),
        }
        for skill in dicts_in(card.get("skills"))[:MAX_SKILLS]
    ]
    return {
        "name": quoted(card.get("name"), connection, 100),
        "description": quoted(card.get("description"), connection, 500),
        "skills": [skill for skill in skills if skill["name"]],
    }
