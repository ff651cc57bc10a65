"""What to put on an executor's host, with this deployment's values filled in."""

from urllib.parse import urlsplit

from django.conf import settings

from artifactbridge.core.links import public_url
from delegations.executors.doctor.calls import RUNNER_PIN
from delegations.executors.fleet.transport import REPLY_PATH
from delegations.executors.models import Executor

PLUGIN = "omnim-ai/hermes-artifactbridge"
PLUGIN_PIN = "036c1cb1671673e6c81a987c56ca844453b9ef5f"
HERMES = "hermes -p ab-shared"
REPLY_TOKEN_VARIABLE = "ARTIFACTBRIDGE_REPLY_TOKEN"


def tools_url() -> str:
    return public_url("/mcp/agent-gateway")


def reply_url() -> str:
    return public_url(REPLY_PATH)


def hermes_profile_commands() -> str:
    return (
        f"hermes profile create ab-shared\n{HERMES} config set gateway.platforms.a2a.enabled true"
    )


def hermes_endpoint_lines(origin: str = "https://hermes.example.com") -> str:
    return (
        "A2A_PEER_TOKENS=artifactbridge:<the bearer token>\n"
        f"A2A_PUBLIC_URL={origin.rstrip('/')}\n"
        "A2A_REPLY_TIMEOUT=1800"
    )


def plugin_lines(credential: str) -> str:
    return f"ARTIFACTBRIDGE_SERVICE_CREDENTIAL={credential}\nARTIFACTBRIDGE_TOOLS_URL={tools_url()}"


def plugin_commands(pin: str = PLUGIN_PIN) -> str:
    return (
        f"{HERMES} plugins install {PLUGIN} --ref {pin} --no-enable\n"
        f"{HERMES} plugins enable hermes-artifactbridge\n"
        f"{HERMES} plugins doctor hermes-artifactbridge --ci"
    )


def runner_commands() -> str:
    return plugin_commands(RUNNER_PIN)


def runner_lines(runner: Executor) -> str:
    return (
        "ARTIFACTBRIDGE_POOL_ENABLED=1\n"
        f"ARTIFACTBRIDGE_POOL_EXECUTOR_ID={runner.pk}\n"
        f"ARTIFACTBRIDGE_POOL_CONNECTION_REVISION={runner.connection.revision}\n"
        f"ARTIFACTBRIDGE_TOOLS_URL={tools_url()}\n"
        "A2A_BEARER_TOKEN=<the bearer token>\n"
        "A2A_REPLY_TIMEOUT=1800"
    )


def receiver_settings() -> str:
    return f'"hermes_url": "{reply_url()}",\n"hermes_auth_token_env": "{REPLY_TOKEN_VARIABLE}"'


def way_back_problem(executor: Executor, *, needs_plugin: bool) -> tuple[str, str] | None:
    """Why the executor could not call this deployment, and the fix."""
    ours = urlsplit(settings.PUBLIC_URL)
    fix = (
        "Put HTTPS in front of ArtifactBridge, set ARTIFACTBRIDGE_PUBLIC_URL to that address and "
        "restart it."
    )
    if needs_plugin and ours.scheme != "https" and not settings.PUBLIC_URL_IS_LOOPBACK:
        text = (
            f"The plugin will refuse {tools_url()} and hide its tools: it takes plain HTTP only "
            "for 127.0.0.1, localhost and ::1."
        )
        return text, f"{fix} On the same host, use http://127.0.0.1 and this port in the URL."
    host = urlsplit(executor.connection.url).hostname or ""
    is_here = host in {"localhost", "::1"} or host.startswith("127.")
    if settings.PUBLIC_URL_IS_LOOPBACK and not is_here:
        text = f"{settings.PUBLIC_URL} works only on ArtifactBridge's own host, not from {host}."
        return text, fix
    return None
