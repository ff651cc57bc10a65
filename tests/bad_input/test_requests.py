"""Bad bytes at every door of a real server."""

import http.client
import json
import socket
from contextlib import suppress
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from artifactbridge.core.bodies import DOCUMENT_LIMIT, MIB
from delegations.executors.fleet.transport import REPLY_PATH
from tests.peers.fleet import FleetReceiver

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
POOL = [f"/api/agent-gateway/pool/{call}" for call in ("start", "bootstrap", "report")]
RENEW = "/api/agent-gateway/delegation-token/renew"
CHARSETS = ["utf-7", "utf-16", "unicode_escape", "hex", "rot13", "idna", "undefined", "none"]
ODD_HEADERS = [
    *["Host", "Cookie", "Authorization", "Accept", "Origin", "Referer", "Content-Type", "Range"],
    *["Idempotency-Key", "X-Request-Id", "X-Forwarded-For", "X-ArtifactBridge-Workspace"],
    *["X-ArtifactBridge-Delegation-Token", "HX-Request", "HX-Current-URL", "If-Modified-Since"],
]


def exchange(server, method, target, headers, chunks=()):
    """Sends what no HTTP client would. Returns the status and the body."""
    headers = {"Host": "127.0.0.1", "Connection": "close"} | headers
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        # A refusal may close the connection while we are still sending.
        with suppress(ConnectionError):
            for chunk in ["\r\n".join(lines).encode("latin-1"), *chunks]:
                connection.sendall(chunk)
        response = http.client.HTTPResponse(connection)
        response.begin()
        is_stream = "event-stream" in response.getheader("Content-Type", "")
        return response.status, b"" if is_stream else response.read()


def post(server, target, headers, body):
    return exchange(server, "POST", target, {"Content-Length": str(len(body))} | headers, [body])


@pytest.fixture
def doors(rest, member, room, browser, hermes, ask, connect):
    """An address of each kind, with headers that get in."""
    as_member = {"Authorization": rest(member).headers["Authorization"], "Content-Type": JSON}
    as_browser = {name: browser.headers[name] for name in ["Cookie", "X-CSRFToken"]}
    as_browser["Content-Type"] = FORM
    ask()
    as_agent = {
        "Authorization": f"Bearer {hermes.credential}",
        "X-ArtifactBridge-Delegation-Token": hermes.next_turn().token,
    }
    receiver = connect(FleetReceiver(), "Coder", kind="fleet")
    hook = rest(member).post(f"/rooms/{room.pk}/webhooks", json={"name": "CI"}).json()
    return {
        "/api/v1/rooms": as_member,
        "/api/v1/documents": as_member,
        f"/api/v1/rooms/{room.pk}/images": as_member,
        "/mcp": as_member,
        "/mcp/agent-gateway": as_agent,
        RENEW: as_agent,
        REPLY_PATH: {"Authorization": f"Bearer {receiver.credential}"},
        **{path: {"Authorization": "Bearer agx_unknown"} for path in POOL},
        urlsplit(hook["delivery_url"]).path: {"Authorization": f"Bearer {hook['secret']}"},
        "/rooms": as_browser,
        "/library/upload": as_browser,
        f"/rooms/{room.pk}/images": as_browser,
        "/accounts/login/": {**as_browser, "Cookie": f"csrftoken={'x' * 32}"},
    }


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server, doors):
    for path, headers in doors.items():
        declared = headers | {"Content-Length": str(DOCUMENT_LIMIT + 1)}
        status, body = exchange(server, "POST", path, declared)
        assert (status, json.loads(body)["error"]["code"]) == (413, "too_large"), path


@pytest.mark.parametrize(
    "claim", [{}, {"Authorization": "Bearer afb_made_up"}, {"Cookie": f"sessionid={'a' * 32}"}]
)
def test_strangers_cannot_make_the_server_hold_a_large_body(server, doors, claim):
    """Neither request is ever finished, so an answer proves that the server did not wait."""
    chunks = [b"%x\r\n%b\r\n" % (2 * MIB + 1, b" " * (2 * MIB + 1))]
    for path in doors:
        declared = exchange(server, "POST", path, claim | {"Content-Length": str(3 * MIB)})
        chunked = exchange(server, "POST", path, claim | {"Transfer-Encoding": "chunked"}, chunks)
        assert {declared[0], chunked[0]} <= {401, 413}, path


def test_members_can_send_large_documents(rest, member, browser):
    html = f"<title>Large</title>{'x' * 3 * MIB}"
    body = json.dumps({"title": "Large", "content": html, "format": "html"}).encode()
    chunked = rest(member).post("/documents", content=iter([body]), headers={"Content-Type": JSON})
    assert chunked.status_code == 201
    assert browser.post("/library/upload", files={"files": ("a.html", html)}).status_code == 302


def test_endless_headers_are_refused(server):
    for size in 70_000, MIB:
        status, body = exchange(server, "GET", "/healthz", {"X-Filler": "x" * size})
        assert (status, b"larger than 65,536" in body) == (400, True)
    assert exchange(server, "GET", "/healthz", {"X-Filler": "x" * 60_000})[0] == 200


def test_json_that_is_deep_or_dense_gets_an_answer(server, doors):
    def call(value):
        message = {"contextId": "c", "parts": [{"data": "<odd>"}]}
        params = {"name": "read_room", "arguments": {"x": "<odd>"}, "message": message}
        body = {"id": 1, "method": "SendMessage", "params": params, "format": "<odd>"}
        return json.dumps(body).replace('"<odd>"', value).encode()

    nested = [call("[" * depth + "]" * depth) for depth in (90, 940, 975, 30_000)]
    wide_and_deep = call(f"{'[' * 900}{'0,' * 1_000_000}0{']' * 900}")
    dense = b'{"a":[%b[]]}' % (b"[]," * 10_000_000)
    for path, headers in doors.items():
        for body in *nested, wide_and_deep, dense:
            assert post(server, path, headers | {"X-GitHub-Event": "push"}, body)[0] < 500, path


def test_no_header_is_a_server_error(server, doors):
    paths = [
        "/api/v1/rooms",
        "/rooms",
        "/accounts/login/",
        "/mcp",
        "/mcp/agent-gateway",
        REPLY_PATH,
    ]
    paths += ["/live", "/static/django_htmx/django-htmx.js", "/metrics"]
    values = ["\xed\xa0\x80\xff", "http://[", "a; b*=x''%ff", "text/html; q=nan; charset=\xff"]
    for path in paths:
        method, headers = "POST" if path in doors else "GET", doors.get(path, {})
        for value in values:
            for name in ODD_HEADERS:
                odd = headers | {name: value, "Content-Length": "2"}
                assert exchange(server, method, path, odd, [b"{}"])[0] < 500, (path, name, value)


def test_no_charset_smuggles_in_broken_text(server, doors, room):
    text = "+2AA-\\ud800"
    part = f'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n{text}\r\n'
    form = ("".join(part % name for name in ["title", "login", "password"]) + "--b--").encode()
    for charset in CHARSETS:
        for path, headers in doors.items():
            kind = {"Content-Type": f"multipart/form-data; boundary=b; charset={charset}"}
            assert post(server, path, headers | kind, form)[0] < 500, (path, charset)
        kind = {"Content-Type": f"text/plain; charset={charset}"}
        for path in "/rooms", "/api/v1/documents":
            target = f"{path}?q=%2B2AA-%5Cud800&external_id_prefix=%2B2AA-%5Cud800"
            assert exchange(server, "GET", target, doors[path] | kind)[0] < 500, (path, charset)


@pytest.mark.parametrize("odd", ["%00", "%ed%a0%80", "%ff", "\xff", "%0a", "9" * 5000], ids=len)
def test_no_address_is_a_server_error(server, browser, rest, member, room, odd):
    headers = {"Authorization": rest(member).headers["Authorization"]}
    headers["Cookie"] = browser.headers["Cookie"]
    for target in [
        *["/{}", "/static/{}", "/join/{}", "/api/v1/skills/{}", "/api/v1/fleet/conversations/{}"],
        *[
            "/live?room={}",
            f"/live?room={room.pk}:{{}}",
            "/rooms?{}={}",
            "/accounts/login/?next={}",
        ],
        f"/live?room={room.pk}:{'9' * 30}",
        f"/documents/{uuid4()}/versions/{{}}",
        f"/api/agent-gateway/images/{uuid4()}/{uuid4()}/{{}}",
        f"/api/hooks/{uuid4()}?secret={{}}",
    ]:
        assert exchange(server, "GET", target.replace("{}", odd), headers)[0] < 500, target


@pytest.mark.parametrize("path", ["/live", "/rooms"])
def test_a_nul_in_the_session_cookie_is_a_stranger(server, path):
    assert exchange(server, "GET", path, {"Cookie": 'sessionid="abcdefgh\\000"'})[0] in {
        200,
        302,
        400,
    }
