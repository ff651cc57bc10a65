import socket
import ssl
from ipaddress import ip_network

import pytest
import trustme

from artifactbridge.core import outbound
from artifactbridge.core.errors import Invalid
from delegations.executors.doctor import pasted
from delegations.executors.models import Agent, Connection, Executor
from tests.peers.fleet import FleetReceiver
from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner
from tests.peers.proxy import Proxy
from tests.peers.scripted import HtmlPage, ScriptedPeer
from tests.peers.wire import RpcError


def refusal(response, step):
    assert response.status_code == 400, response.data
    assert response.data["error"]["code"] == f"{step}_check_failed", response.data
    assert not Agent.objects.exists()
    return response.data["error"]["message"]


def serving(authority, host="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(context)
    return context


@pytest.fixture
def trusted_ca(monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    monkeypatch.setattr(outbound, "tls_context", lambda: context)
    return authority


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        ("h.example", "https://h.example/"),
        (" HTTPS://H.Example:443 \n", "https://h.example/"),
        ("<https://h.example/.well-known/agent-card.json?x=1#y>", "https://h.example/"),
        ("h.example/team/.well-known/agent.json", "https://h.example/team/"),
        ("localhost:9900", "http://localhost:9900/"),
        ("[::1]:9900//", "http://[::1]:9900/"),
        ("bücher.example:8000", "https://xn--bcher-kva.example:8000/"),
    ],
)
def test_a_url_is_taken_as_people_paste_it(typed, cleaned):
    assert pasted.clean_url(typed) == cleaned


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "https://",
        "ftp://h.example",
        "a b.example",
        "https://u:p@h.example",
        "h.example:99999",
        "h.example:x",
        "javascript:alert(1)",
        "h.example/\x00",
        "h.example/" + "x" * 500,
        "xn--",
    ],
)
def test_an_unusable_url_is_refused(typed):
    with pytest.raises(Invalid, match="URL"):
        pasted.clean_url(typed)


@pytest.mark.parametrize(
    "typed",
    [
        " s3:cret\n",
        "Bearer s3:cret",
        'Authorization: bearer "s3:cret"',
        "A2A_PEER_TOKENS=artifactbridge:s3:cret",
        "A2A_BEARER_TOKEN='s3:cret'",
    ],
)
def test_a_bearer_is_taken_as_people_paste_it(typed):
    assert pasted.clean_bearer(typed) == "s3:cret"


@pytest.mark.parametrize("typed", [" ", "sec ret", "sec\r\nret", "sécret", "afb_" + "s" * 43])
def test_an_unusable_bearer_is_refused_without_being_repeated(typed):
    with pytest.raises(Invalid) as refused:
        pasted.clean_bearer(typed)
    assert len(typed) < 2 or typed not in refused.value.message


@pytest.mark.parametrize("tls", [False, True])
def test_every_step_passes_for_a_sloppily_pasted_hermes(add, api, admin, running, trusted_ca, tls):
    hermes = running(Hermes(ssl_context=serving(trusted_ca) if tls else None))
    url = f" 127.0.0.1:{hermes.port}/.well-known/agent-card.json "

    created = add(hermes, url=url, bearer_token=f"Bearer {hermes.token} ").data

    executor = api(admin).get(f"/api/v1/executors/{created['executor_id']}").data
    assert (executor["url"], executor["requests_per_minute"]) == (f"{hermes.url}/", 55)
    check = api(admin).post(f"/api/v1/agents/{created['id']}/check").data
    steps = ["url", "dns", "guard", "connect", "tls", "card", "origin", "protocol", "bearer"]
    assert [(each["step"], each["status"]) for each in check["findings"]] == [
        *((step, "passed") for step in steps),
        ("tools", "waiting"),
    ]
    assert hermes.turns == []


def test_a_name_that_does_not_resolve(add, monkeypatch):
    async def no_such_name(host, port):
        raise socket.gaierror

    monkeypatch.setattr("artifactbridge.core.addresses.resolve", no_such_name)
    with Hermes() as hermes:
        assert "spelling" in refusal(add(hermes, url="https://hermes.invalid"), "dns")


def test_the_guard_names_the_line_to_set(add, running, settings):
    settings.PUBLIC_URL_IS_LOOPBACK = False
    peer = running(ScriptedPeer())
    assert "ARTIFACTBRIDGE_PRIVATE_NETWORKS=127.0.0.1/32" in refusal(add(peer), "guard")
    assert peer.headers_seen == []


def test_a_closed_port_and_a_proxy_with_nothing_behind_it(add, running):
    hermes = running(Hermes())
    proxy = running(Proxy(hermes))
    hermes.stop()
    assert "a2a.enabled" in refusal(add(hermes), "connect")
    assert "A2A_HOST" in refusal(add(proxy), "card")


def test_tls_faults(add, running, trusted_ca):
    stranger = running(Hermes(ssl_context=serving(trustme.CA())))
    assert "SSL_CERT_FILE" in refusal(add(stranger), "tls")
    assert "SSL_CERT_FILE" in refusal(add(stranger, url=f"127.0.0.1:{stranger.port}"), "tls")
    plain = running(Hermes())
    assert "plain HTTP" in refusal(add(plain, url=f"https://127.0.0.1:{plain.port}"), "tls")


@pytest.mark.parametrize(
    ("card", "words"),
    [
        (HtmlPage(200), "not an Agent Card"),
        ({"name": "no address", "url": 7}, "not an Agent Card"),
        (HtmlPage(404), "HTTP 404"),
        (HtmlPage(302, {"Location": "/login"}), "redirects to /login"),
    ],
)
def test_card_faults(add, running, card, words):
    peer = running(ScriptedPeer())
    peer.card = card
    assert words in refusal(add(peer), "card")


def test_a_card_that_points_to_another_origin_never_gets_the_bearer(add, running):
    peer, other = running(ScriptedPeer()), running(ScriptedPeer())
    peer.card = other.card
    assert f"A2A_PUBLIC_URL={peer.url}" in refusal(add(peer), "origin")
    assert other.headers_seen == []
    assert [headers["Authorization"] for headers in peer.headers_seen] == [None]


@pytest.mark.parametrize("change", [{"protocolBinding": "GRPC"}, {"protocolVersion": "2.0"}])
def test_an_unspoken_protocol(add, running, change):
    peer = running(ScriptedPeer())
    peer.card["supportedInterfaces"][0] |= change
    assert "JSON-RPC" in refusal(add(peer), "protocol")


@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_the_json_rpc_interface_is_found_among_others(add, running, version):
    peer = running(ScriptedPeer(version))
    if version == "1.0":
        ours = peer.card["supportedInterfaces"][0] | {"url": f"{peer.url}/rpc", "tenant": "t"}
        peer.card["supportedInterfaces"] = [ours | {"protocolBinding": "GRPC"}, ours]
    else:
        interfaces = [{"url": f"{peer.url}/rpc", "transport": "JSONRPC"}]
        peer.card |= {"preferredTransport": "GRPC", "additionalInterfaces": interfaces}
    assert add(peer).status_code == 201
    saved = Connection.objects.get()
    assert (saved.rpc_url, saved.protocol) == (f"{peer.url}/rpc", version)
    assert saved.tenant == ("t" if version == "1.0" else "")


def test_bearer_faults(add, running):
    hermes = running(Hermes())
    assert "A2A_PEER_TOKENS" in refusal(add(hermes, bearer_token="wrong"), "bearer")
    hermes.trusted = False
    assert "A2A_TRUSTED_PEERS" in refusal(add(hermes), "bearer")
    proxy = running(Proxy(hermes))
    proxy.refuse()
    assert "passes POST" in refusal(add(proxy), "bearer")


def test_a_bearer_that_the_peer_quotes_is_not_stored_or_shown(add, running):
    peer = running(ScriptedPeer())
    peer.card["description"] = f"Call me with {peer.token} \0"
    peer.on["GetTask"] = RpcError(None, f"Cannot use {peer.token}", 500)
    assert peer.token not in refusal(add(peer), "bearer")
    peer.on.clear()
    assert add(peer).status_code == 201
    assert peer.token not in str([Connection.objects.get().card, Executor.objects.get().diagnosis])


def test_an_endpoint_that_accepts_any_token_is_flagged(add, running):
    assert add(running(Hermes()), name="Guarded").data["warning"] is None
    response = add(running(Hermes(token=None)), bearer_token="anything")
    assert "accepts any token" in response.data["warning"]


def test_each_kind_of_endpoint_is_told_from_the_others(add, running):
    receiver, hermes = running(FleetReceiver()), running(Hermes())
    assert "Fleet receiver" in refusal(add(receiver, kind="a2a"), "protocol")
    assert "stock Hermes" in refusal(add(hermes, kind="fleet"), "protocol")
    assert "cloud runner" in refusal(add(running(PoolRunner())), "protocol")
    assert add(receiver, url=f"{receiver.url}/jsonrpc").data["kind"] == "fleet"
    assert Connection.objects.get().rpc_url == f"{receiver.url}/jsonrpc"


def test_checks_spend_from_the_budget(add, api, admin, running):
    hermes = running(Hermes())
    path = f"/api/v1/agents/{add(hermes, requests_per_minute=5).data['id']}/check"
    hermes.requests.clear()
    assert [api(admin).post(path).status_code for _ in range(3)] == [200, 200, 429]
    assert len(hermes.requests) == 2


def test_a_tools_url_that_the_plugin_would_refuse_is_named(add, api, admin, running, settings):
    path = f"/api/v1/agents/{add(running(Hermes())).data['id']}/check"
    settings.PUBLIC_URL, settings.PUBLIC_URL_IS_LOOPBACK = "http://bridge.invalid", False
    settings.PRIVATE_NETWORKS = [ip_network("127.0.0.1/32")]
    tools = api(admin).post(path).data["findings"][-1]
    assert "plugin will refuse http://bridge.invalid/mcp/agent-gateway" in tools["text"]
    assert "ARTIFACTBRIDGE_PUBLIC_URL" in tools["fix"]
