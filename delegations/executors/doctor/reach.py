"""The steps from a URL to its Agent Card: DNS, the address guard, TLS and the card itself."""

from typing import Any
from urllib.parse import urljoin

import httpx

from artifactbridge.core import outbound
from delegations.executors.a2a import rpc
from delegations.executors.doctor.cards import interfaces_of, quoted
from delegations.executors.doctor.findings import Examination, Fault
from delegations.executors.models import ExecutorKind

SECONDS = 12
OLD_CARD_PATH = ".well-known/agent.json"
NETWORK_STEPS = ["url", "dns", "guard", "connect", "tls"]
UNTRUSTED = "The certificate is not trusted"
NOT_LISTENING: dict[str, str] = {
    ExecutorKind.A2A: (
        "Check that the agent runs and that the port is right. For Hermes: enable "
        "gateway.platforms.a2a.enabled in the serving profile, set A2A_HOST if the proxy or "
        "ArtifactBridge is on another machine, and restart the gateway that serves the profile."
    ),
    ExecutorKind.FLEET: (
        "Deploy the receiver again: it exits after 30 idle minutes. It listens on loopback "
        "only, so from another machine it needs a proxy or a tunnel."
    ),
    ExecutorKind.RUNNER: (
        "Put the runner's settings in its .env and restart Hermes: the listener does not start "
        "without them. Its port is ARTIFACTBRIDGE_POOL_PORT (9901), not the stock A2A port."
    ),
}


async def fetch_card(exam: Examination) -> dict[str, Any]:
    url = exam.connection.url
    try:
        reply = await _get(exam, urljoin(url, rpc.CARD_PATH))
        _note_reached(exam, "card")
        if reply.status == 404:
            reply = await _look_elsewhere(exam) or reply
    except outbound.NotConnected as error:
        _note_reached(exam, error.stage)
        raise Fault(error.stage, f"{str(error).rstrip('.')}.", _fix(exam, error)) from None
    except outbound.CallFailed as error:
        _note_reached(exam, "card")
        fix = "Check that this is the agent's port, and whether it expects https:// or http://."
        raise Fault("card", f"The Agent Card did not load. {error}.", fix) from None
    return _card_in(exam, reply)


async def _get(exam: Examination, url: str) -> outbound.Reply:
    """The bearer goes only to a card that asks for it, and only on the registered origin."""
    reply = await outbound.fetch("GET", url, deadline=SECONDS)
    if reply.status in {401, 403}:
        headers = {"Authorization": f"Bearer {exam.connection.bearer}"}
        return await outbound.fetch("GET", url, headers=headers, deadline=SECONDS)
    return reply


async def _look_elsewhere(exam: Examination) -> outbound.Reply | None:
    url = exam.connection.url
    if (reply := await _get(exam, urljoin(url, OLD_CARD_PATH))).status == 200:
        return reply
    if (root := urljoin(url, "/")) == url:
        return None
    # People paste the JSON-RPC address. The root's card counts only if it names that address.
    reply = await _get(exam, urljoin(root, rpc.CARD_PATH))
    paths = {each.url.path.rstrip("/") for each in interfaces_of(rpc.json_object(reply.body) or {})}
    if httpx.URL(url).path.rstrip("/") not in paths:
        return None
    exam.connection.url = root
    return reply


def _note_reached(exam: Examination, stage: str) -> None:
    url = httpx.URL(exam.connection.url)
    texts = {
        "url": exam.connection.url,
        "dns": f"{url.host} resolves.",
        "guard": "ArtifactBridge may call this address.",
        "connect": "The port is open.",
        "tls": "The certificate is trusted."
        if url.scheme == "https"
        else "Plain HTTP, which is allowed only on loopback and listed private networks.",
    }
    reached = NETWORK_STEPS[: NETWORK_STEPS.index(stage)] if stage in texts else NETWORK_STEPS
    exam.findings.clear()
    for step in reached:
        exam.passed(step, texts[step])


def _fix(exam: Examination, error: outbound.NotConnected) -> str:
    match error.stage:
        case "dns":
            return "Check the spelling, and that ArtifactBridge's own host can resolve the name."
        case "guard":
            return "Or put the agent behind HTTPS on a public host name."
        case "tls" if UNTRUSTED in str(error):
            return (
                "Serve a current certificate for this host name, with its whole chain. For a "
                "private CA, set SSL_CERT_FILE to a bundle that holds it and restart "
                "ArtifactBridge."
            )
        case "tls":
            return (
                "The port may speak plain HTTP, as Hermes itself does. Put an HTTPS proxy in "
                "front of it, or use http:// on loopback or a listed private network."
            )
        case "connect":
            return NOT_LISTENING[exam.kind]
    return "Check the URL."


def _card_in(exam: Examination, reply: outbound.Reply) -> dict[str, Any]:
    where, status = urljoin(exam.connection.url, rpc.CARD_PATH), reply.status
    if 300 <= status < 400:
        target = quoted(reply.headers.get("location", "another address"), exam.connection)
        fix = "ArtifactBridge follows no redirect. Enter the final address, with no sign-in page."
        raise Fault("card", f"{where} redirects to {target}.", fix)
    if status in {401, 403}:
        fix = "Enter the token that it expects, and take away any other sign-in in front of it."
        raise Fault("bearer", f"The endpoint refused the bearer token (HTTP {status}).", fix)
    if status >= 500:
        fix = f"If a proxy answered, it cannot reach the agent. {NOT_LISTENING[exam.kind]}"
        raise Fault("card", f"{where} answered HTTP {status}.", fix)
    card = rpc.json_object(reply.body) if status == 200 else None
    if not card or not interfaces_of(card):
        found = "something that is not an Agent Card" if status == 200 else f"HTTP {status}"
        fix = (
            "Enter the agent's own origin, and check that the proxy routes it to the A2A port "
            "(9900 for Hermes), not to a dashboard."
        )
        raise Fault("card", f"{where} answered with {found}.", fix)
    return card
