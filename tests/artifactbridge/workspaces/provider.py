"""A small OpenID Connect provider: the authorization code flow, with PKCE."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from tests.peers.loopback import HttpPeer

CLIENT_ID = "artifactbridge"
CLIENT_SECRET = "a client secret of a decent length"


class Provider(HttpPeer):
    """Whoever visits is signed in as `claims`."""

    def __init__(self, **options):
        super().__init__(**options)
        self.claims = {}
        self.audience = CLIENT_ID
        self._grants = {}

    def handle_get(self, request):
        url = urlsplit(request.path)
        if url.path == "/.well-known/openid-configuration":
            endpoints = {
                f"{name}_endpoint": f"{self.url}/{name}"
                for name in ("authorization", "token", "userinfo")
            }
            request.send_json({"issuer": self.url, "jwks_uri": f"{self.url}/keys"} | endpoints)
        elif url.path == "/authorization":
            asked, code = dict(parse_qsl(url.query)), secrets.token_urlsafe()
            self._grants[code] = asked
            request.send_response(302)
            answer = urlencode({"code": code, "state": asked["state"]})
            request.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            request.end_headers()
        elif self.accepts(request.headers["Authorization"]):
            request.send_json(self.claims)
        else:
            request.send_json({"error": "invalid_token"}, 401)

    def handle_post(self, request):
        form = dict(parse_qsl(request.body.decode()))
        asked = self._grants.pop(form["code"], {})
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        expected = (CLIENT_SECRET, asked.get("redirect_uri"), asked.get("code_challenge"))
        if (form["client_secret"], form["redirect_uri"], challenge) != expected:
            request.send_json({"error": "invalid_grant"}, 400)
            return
        identity = self.claims | {"iss": self.url, "aud": self.audience, "exp": time.time() + 60}
        id_token = jwt.encode(identity, CLIENT_SECRET)
        request.send_json(
            {"access_token": self.token, "token_type": "Bearer", "id_token": id_token}
        )
