"""Who the demo agent is. Its secrets derive from the secret key, so a restart keeps them."""

from typing import Any

from django.conf import settings
from django.utils.crypto import salted_hmac

NAME = "Demo"
DESCRIPTION = "A scripted agent that shows how a task works. It uses no model."
PATH = "/demo-agent/"


def url() -> str:
    return f"{settings.LOCAL_URL}{PATH}"


def bearer() -> str:
    """What a caller of its A2A endpoint must present."""
    return _derived("bearer")


def credential() -> str:
    """What it presents to the tools URL."""
    return f"agw_{_derived('credential')}"


def _derived(purpose: str) -> str:
    return salted_hmac("demo-agent", purpose, algorithm="sha256").hexdigest()


def card() -> dict[str, Any]:
    skill = {
        "id": "tour",
        "name": "Tour",
        "description": "Sums up a Room, asks, draws, writes a document or proposes a change.",
        "tags": ["demo"],
    }
    return {
        "name": NAME,
        "description": DESCRIPTION,
        "version": "1",
        "supportedInterfaces": [
            {"url": url(), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": False},
        "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
        "securityRequirements": [{"schemes": {"bearer": {}}}],
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/markdown"],
        "skills": [skill],
    }
