"""Runs the doctor's steps in order, up to the first that fails. It runs no query."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import httpx

from delegations.executors.a2a.replies import as_dict
from delegations.executors.doctor import calls, cards, pasted, reach
from delegations.executors.doctor.findings import Examination, Fault
from delegations.executors.models import Connection, Executor, ExecutorKind

MAX_RPC_URL = 1000


async def examine_agent(url: str, bearer: str, kind: str | None) -> Examination:
    """For a URL as it was typed. With no `kind`, the card tells."""
    exam = await _examine_agent(pasted.clean_url(url, scheme="https"), bearer, kind)
    failure = exam.failure
    if pasted.has_scheme(url) or failure is None or failure.step not in {"connect", "tls"}:
        return exam
    if reach.UNTRUSTED in failure.text:
        return exam
    # The address guard lets plain HTTP through only on networks that the operator trusts.
    plain = await _examine_agent(pasted.clean_url(url, scheme="http"), bearer, kind)
    return max(exam, plain, key=lambda each: len(each.findings))


async def _examine_agent(url: str, bearer: str, kind: str | None) -> Examination:
    exam = Examination(kind or ExecutorKind.A2A, Connection(url=url, bearer=bearer))
    with _until_fault(exam):
        card = await _read_card(exam)
        if kind is None and cards.is_fleet(card):
            exam.kind = ExecutorKind.FLEET
        if exam.kind == ExecutorKind.FLEET:
            _choose_fleet_address(exam, card)
        else:
            _choose_interface(exam, card)
        await calls.check_bearer(exam)
    return exam


async def examine_runner(runner: Executor) -> Examination:
    """`runner.connection` is loaded. Raises RpcError if the runner is rate limited."""
    saved = runner.connection
    connection = Connection(url=saved.url, bearer=saved.bearer, revision=saved.revision)
    exam = Examination(runner.kind, connection)
    with _until_fault(exam):
        card = await _read_card(exam)
        _choose_interface(exam, card)
        connection.url, connection.rpc_url, connection.protocol = saved.url, saved.url, "1.0"
        await calls.probe_runner(exam, card, runner.pk)
    return exam


@contextmanager
def _until_fault(exam: Examination) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        earlier = [each for each in exam.findings if each.step != fault.finding.step]
        exam.findings = [*earlier, fault.finding]


async def _read_card(exam: Examination) -> dict[str, Any]:
    card, connection = await reach.fetch_card(exam), exam.connection
    connection.card = cards.summary_of(card, connection)
    connection.can_subscribe = as_dict(card.get("capabilities")).get("streaming") is True
    connection.is_hermes = cards.is_hermes(card)
    exam.passed("card", f"It loads, and names {connection.card['name'] or 'no agent'}.")
    return card


def _choose_fleet_address(exam: Examination, card: dict[str, Any]) -> None:
    if "supportedInterfaces" in card and exam.connection.is_hermes:
        fix = "Add it as a Hermes or other A2A agent."
        raise Fault("protocol", "This is stock Hermes, not a Fleet receiver.", fix)
    exam.connection.url = exam.connection.url.removesuffix("jsonrpc/")
    exam.connection.rpc_url = urljoin(exam.connection.url, "jsonrpc")
    exam.passed("origin", "A receiver's card names its bind address, so calls go to this origin.")
    exam.passed("protocol", "A2A Fleet: a receipt at once, and the reply later.")


def _choose_interface(exam: Examination, card: dict[str, Any]) -> None:
    connection = exam.connection
    if cards.is_fleet(card):
        fix = "Add it as a Fleet receiver, or its receipts would pass for results."
        raise Fault("protocol", "This is an A2A Fleet receiver.", fix)
    base, offered = httpx.URL(connection.url), cards.interfaces_of(card)
    origin = pasted.origin_of(base)
    at_home = [each for each in offered if _is_on(origin, base.join(each.url))]
    if not at_home:
        named = cards.quoted(str(offered[0].url.copy_with(userinfo=b"")), connection)
        raise Fault(
            "origin",
            f"The Agent Card points to {named}, which is not on {origin}, so no call was made.",
            f"Register that address, or make the card name this one. For Hermes, set "
            f"A2A_PUBLIC_URL={origin} and restart the serving gateway.",
        )
    exam.passed("origin", "The card names the origin that is registered.")
    usable = [
        each
        for each in at_home
        if each.binding == "JSONRPC" and each.version.partition(".")[0] in {"0", "1"}
    ]
    if not usable:
        spoken = ", ".join(f"{each.binding} {each.version}" for each in at_home)
        raise Fault(
            "protocol",
            f"The agent offers only {cards.quoted(spoken, connection)}.",
            "Turn on its JSON-RPC interface, for A2A 1.0 or 0.3.",
        )
    chosen = max(usable, key=lambda each: each.version.startswith("1"))
    connection.rpc_url, connection.tenant = str(base.join(chosen.url)), chosen.tenant
    connection.protocol = "1.0" if chosen.version.startswith("1") else "0.3"
    exam.passed("protocol", f"A2A {connection.protocol} over JSON-RPC.")


def _is_on(origin: str, url: httpx.URL) -> bool:
    return pasted.origin_of(url) == origin and not url.userinfo and len(str(url)) <= MAX_RPC_URL
