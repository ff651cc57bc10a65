"""What to put on an executor's host, with this deployment's values filled in."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from artifactbridge.core.links import public_url
from delegations.executors.doctor.calls import RUNNER_PIN
from delegations.executors.doctor.pasted import origin_of
from delegations.executors.fleet.transport import REPLY_PATH
from delegations.executors.models import Executor, ExecutorKind

PLUGIN = "omnim-ai/hermes-artifactbridge"
PLUGIN_PIN = "036c1cb1671673e6c81a987c56ca844453b9ef5f"
HERMES = "hermes -p ab-shared"
REPLY_TOKEN_VARIABLE = "ARTIFACTBRIDGE_REPLY_TOKEN"
ENV_FILE = "~/.hermes/profiles/ab-shared/.env"
FIRST_TASK = (
    "Read the brief and this Room. Post a one-line acknowledgment in the Room, then finish with "
    "a two-sentence summary of what this Room is about."
)


@dataclass(frozen=True)
class Instruction:
    text: str
    code: str = ""


@dataclass(frozen=True)
class Panel:
    is_done: bool
    state: str
    steps: list[Instruction]
    # Why the executor could not call back, and the fix.
    problem: tuple[str, str] | None


RESTART = Instruction(
    "Restart the gateway that serves the profile. If a shared gateway does, this command refuses: "
    "run hermes gateway restart.",
    f"{HERMES} gateway restart",
)


def tools_url() -> str:
    return public_url("/mcp/agent-gateway")


def before_adding_hermes() -> list[Instruction]:
    return [
        Instruction(
            "Create a profile for shared work, and turn on A2A in it.",
            f"hermes profile create ab-shared\n"
            f"{HERMES} config set gateway.platforms.a2a.enabled true",
        ),
        Instruction(
            f"Add these to {ENV_FILE}. The URL is the origin that you enter below, and the timeout "
            "is your longest task in seconds.",
            "A2A_PEER_TOKENS=artifactbridge:<a long random token>\n"
            "A2A_PUBLIC_URL=https://hermes.example.com\n"
            "A2A_REPLY_TIMEOUT=1800",
        ),
        Instruction(
            "On this host, use http://127.0.0.1:9900 as the origin. Anywhere else, put an HTTPS "
            "proxy in front of port 9900."
        ),
        RESTART,
    ]


def panel_for(executor: Executor, credential: str = "") -> Panel:
    credential = credential or "<the agent credential>"
    needs_plugin = executor.kind == ExecutorKind.RUNNER or executor.connection.is_hermes
    problem = way_back_problem(executor, needs_plugin=needs_plugin)
    if executor.kind == ExecutorKind.RUNNER:
        state = "In the pool" if executor.has_consent else "Waiting for consent"
        state = state if executor.is_proven else "Waiting for a passed check"
        is_done = executor.is_proven and executor.has_consent
        return Panel(is_done, state, _runner_steps(executor), problem)
    if executor.kind == ExecutorKind.FLEET:
        is_done = bool(executor.handshake.get("ready"))
        state = "Handshake answered" if is_done else "Waiting for the handshake"
        return Panel(is_done, state, _receiver_steps(credential), problem)
    is_done = executor.agent.last_tool_call_at is not None
    state = "Tools connected" if is_done else "Waiting for the first tool call"
    steps = _hermes_steps(executor, credential) if needs_plugin else _other_steps(credential)
    first_task = Instruction("Send this in a Room.", f"@{executor.name} {FIRST_TASK}")
    return Panel(is_done, state, [*steps, first_task], None if is_done else problem)


def _install(pin: str) -> str:
    return (
        f"{HERMES} plugins install {PLUGIN} --ref {pin} --no-enable\n"
        f"{HERMES} plugins enable hermes-artifactbridge\n"
        f"{HERMES} plugins doctor hermes-artifactbridge --ci"
    )


def _hermes_steps(executor: Executor, credential: str) -> list[Instruction]:
    return [
        Instruction(
            f"Add these to {ENV_FILE}, or to the .env of the profile that you serve.",
            f"ARTIFACTBRIDGE_SERVICE_CREDENTIAL={credential}\n"
            f"ARTIFACTBRIDGE_TOOLS_URL={tools_url()}\n"
            f"A2A_PUBLIC_URL={origin_of(httpx.URL(executor.connection.url))}\n"
            "A2A_REPLY_TIMEOUT=1800",
        ),
        Instruction(
            "Install the plugin. If it is already installed, add --force.", _install(PLUGIN_PIN)
        ),
        RESTART,
    ]


def _other_steps(credential: str) -> list[Instruction]:
    return [
        Instruction(
            "The agent can already answer tasks. To let it read the Room and its documents, "
            "connect its MCP client like this.",
            f"{tools_url()}\n"
            f"Authorization: Bearer {credential}\n"
            "X-ArtifactBridge-Delegation-Token: <the dlt_ token in each task's text>",
        )
    ]


def _runner_steps(runner: Executor) -> list[Instruction]:
    return [
        Instruction(
            "On Hermes 0.22.2 or a later 0.22, install this commit of the plugin. Newer ones pass "
            "the check but cannot run tasks here.",
            _install(RUNNER_PIN),
        ),
        Instruction(
            f"Add these to {ENV_FILE}. The revision changes with the URL or the token.",
            "ARTIFACTBRIDGE_POOL_ENABLED=1\n"
            f"ARTIFACTBRIDGE_POOL_EXECUTOR_ID={runner.pk}\n"
            f"ARTIFACTBRIDGE_POOL_CONNECTION_REVISION={runner.connection.revision}\n"
            f"ARTIFACTBRIDGE_TOOLS_URL={tools_url()}\n"
            "A2A_BEARER_TOKEN=<the bearer token>\n"
            "A2A_REPLY_TIMEOUT=1800",
        ),
        RESTART,
        Instruction("Press Check. Once it passes, open the runner to the pool."),
    ]


def _receiver_steps(credential: str) -> list[Instruction]:
    return [
        Instruction(
            "Set the reply URL in the receiver's config file, in the repository's .hermes folder.",
            f'"hermes_url": "{public_url(REPLY_PATH)}",\n'
            f'"hermes_auth_token_env": "{REPLY_TOKEN_VARIABLE}"',
        ),
        Instruction(
            "Restart the receiver with the reply token in its environment.",
            f"{REPLY_TOKEN_VARIABLE}={credential}",
        ),
        Instruction("The handshake is repeated by itself, and tasks go out once it is answered."),
    ]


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
