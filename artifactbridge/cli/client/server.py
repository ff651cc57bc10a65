"""Calls to /api/v1."""

import json
import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

from artifactbridge.cli.client.errors import Problem, Unreachable

if TYPE_CHECKING:
    import urllib3

Json = dict[str, Any]
URL, TOKEN = "ARTIFACTBRIDGE_URL", "ARTIFACTBRIDGE_TOKEN"
DEFAULT_URL = "http://127.0.0.1:8000"
PAUSES = (0.2, 0.5, 1, 2, 4, 8)
# A server that has not been heard from is most likely not there: say so soon.
PAUSES_AT_FIRST = PAUSES[:2]
FIXES = {
    "unauthorized": f"Set {TOKEN} to a token from {{url}}/settings/tokens.",
    "scope_insufficient": "Make a token with that scope at {url}/settings/tokens.",
}


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().strip("\"'")


class Server:
    def __init__(self) -> None:
        url = _setting(URL) or DEFAULT_URL
        if re.match(r"(localhost|127\.0\.0\.1|\[::1\])(:|/|$)", url):
            url = f"http://{url}"
        elif "://" not in url:
            url = f"https://{url}"
        self.url = url.rstrip("/").removesuffix("/api/v1").removesuffix("/mcp")
        self._may_be_there = False

    @property
    def token(self) -> str:
        token = _setting(TOKEN).removeprefix("Bearer ")
        if not re.fullmatch(r"afb_[\w-]+", token, re.ASCII):
            cause = "is not a personal token, which starts with afb_" if token else "is not set"
            fix = f"Make one at {self.url}/settings/tokens."
            raise Problem(f"{TOKEN} {cause}. {fix}", "no_token")
        return token

    def get(self, path: str, **query: object) -> Json:
        return self._patiently("GET", path, query)

    def get_once(self, path: str) -> Json:
        """For a caller that has its own patience."""
        return self._send("GET", path, None, {})

    def post(self, path: str, body: Json | None = None, *, key: str | None = None) -> Json:
        """Every attempt carries one Idempotency-Key, so that it takes effect at most once."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": key or str(uuid4())}
        return self._patiently("POST", path, {}, json.dumps(body or {}).encode(), headers)

    def upload(self, path: str, content: bytes, **query: object) -> Json:
        headers = {"Content-Type": "application/octet-stream", "Idempotency-Key": str(uuid4())}
        return self._patiently("POST", path, query, content, headers)

    def rows(self, path: str, **query: object) -> Iterator[Json]:
        page = self.get(path, **{"limit": 200} | query)
        yield from page["results"]
        while page["next"]:
            # Only its query: the link names the public address, which may not be ours.
            page = self.get(f"{path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def _patiently(
        self,
        method: str,
        path: str,
        query: dict[str, object],
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
    ) -> Json:
        if given := {name: value for name, value in query.items() if value is not None}:
            path = f"{path}?{urlencode(given, errors='replace')}"
        attempt = 0
        while True:
            try:
                return self._send(method, path, body, headers or {})
            except Unreachable as failure:
                if attempt >= len(PAUSES if self._may_be_there else PAUSES_AT_FIRST):
                    if method == "POST" and self._may_be_there:
                        failure.message += " It may have taken effect: look before you repeat it."
                    raise
            time.sleep(PAUSES[attempt])
            attempt += 1

    @cached_property
    def _pool(self) -> "urllib3.PoolManager":
        """urllib3 loads in a fraction of the time that httpx takes."""
        import urllib3

        timeout = urllib3.Timeout(connect=10, read=120)
        if any(name.lower() in {"https_proxy", "http_proxy"} for name in os.environ):
            from urllib.request import getproxies, proxy_bypass

            parts = urlsplit(self.url)
            if (proxy := getproxies().get(parts.scheme)) and not proxy_bypass(parts.netloc):
                login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
                return urllib3.ProxyManager(proxy, timeout=timeout, proxy_headers=login)
        return urllib3.PoolManager(timeout=timeout)

    def _send(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> Json:
        from urllib3 import exceptions

        headers = headers | {"Authorization": f"Bearer {self.token}"}
        try:
            url = f"{self.url}/api/v1{path}"
            reply = self._pool.request(method, url, body=body, headers=headers, retries=False)
        except ValueError:
            raise Problem(f"{URL} is not an http or https address.", "bad_url") from None
        except exceptions.HTTPError as error:
            if isinstance(error, exceptions.SSLError) and "EOF" not in str(error):
                fix = f"Check {URL}; to trust a private CA, set SSL_CERT_FILE."
                raise Problem(f"TLS with {self.url} failed: {error}. {fix}", "tls") from None
            self._may_be_there |= not isinstance(error, exceptions.ConnectTimeoutError)
            fix = f"Start it, or set {URL} to its address."
            raise Unreachable(f"No server answers at {self.url}. {fix}") from None
        self._may_be_there = True
        return self._read(reply)

    def _read(self, reply: "urllib3.BaseHTTPResponse") -> Json:
        status = reply.status
        if status >= 500:
            raise Unreachable(f"{self.url} answers with error {status}. Its log has the cause.")
        try:
            answer = dict(json.loads(reply.data))
            if status < 300:
                return answer
            code, message = answer["error"]["code"], answer["error"]["message"]
        except (ValueError, LookupError, TypeError):
            raise self._stranger(reply) from None
        fix = FIXES.get("unauthorized" if status == 401 else code, "").format(url=self.url)
        raise Problem(f"{message} {fix}".strip(), code, status)

    def _stranger(self, reply: "urllib3.BaseHTTPResponse") -> Problem:
        if reply.status == 413:
            return Problem("A proxy refuses this much data. Raise its limit.", "too_large", 413)
        location = reply.get_redirect_location()
        what = f"redirects to {location}" if location else f"answers {reply.status} in another form"
        fix = f"Set {URL} to the address at which you open ArtifactBridge."
        return Problem(f"{self.url} {what}. {fix}", "not_artifactbridge")
