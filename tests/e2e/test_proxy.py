"""The shipped nginx example in front of `serve`, whose only setting for it is the public URL."""

import json
import signal
import socket
import sqlite3
import ssl
from contextlib import closing, suppress

import httpx
import trustme

from tests.e2e import operating
from tests.faults.installations import admin_of
from tests.faults.stores import Daemon, program, require
from tests.peers.hermes import Hermes
from tests.processes import ROOT, Server

NAME = "bridge.example.com"


class Nginx(Daemon):
    stop_signal = signal.SIGTERM

    def configure(self, upstream_port, authority):
        certificate = authority.issue_cert(NAME, "127.0.0.1")
        certificate.cert_chain_pems[0].write_to_path(self.folder / "certificate.pem")
        certificate.private_key_pem.write_to_path(self.folder / "key.pem")
        site = (ROOT / "deploy/nginx.conf").read_text()
        site = site.replace("listen 443", f"listen 127.0.0.1:{self.port}")
        site = site.replace("/etc/ssl/artifactbridge", str(self.folder))
        site = site.replace(":8000", f":{upstream_port}")
        kinds = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid pid; events {{}} http {{ {folders} {site} }}"
        (self.folder / "nginx.conf").write_text(main)
        return self

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


def test_behind_nginx_the_public_url_is_enough(tmp_path):
    require("nginx")
    nginx, authority, trust = Nginx(), trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    public, front = f"https://{NAME}:{nginx.port}", f"https://127.0.0.1:{nginx.port}"
    server = Server(
        tmp_path,
        ARTIFACTBRIDGE_PUBLIC_URL=public,
        # These are for the stand-in agent and for reading the log, not for the proxy.
        ARTIFACTBRIDGE_PRIVATE_NETWORKS="127.0.0.1",
        ARTIFACTBRIDGE_LOG_LEVEL="debug",
        ARTIFACTBRIDGE_LOG_FORMAT="json",
    )
    browser = httpx.Client(base_url=front, verify=trust, headers={"Host": f"{NAME}:{nginx.port}"})
    hermes = Hermes(operating.read_and_reply)
    with server, nginx.configure(server.port, authority), hermes, browser:
        link = operating.setup_link(server)
        assert link.startswith(f"{public}/setup/")
        refused = operating.submit(browser, "/accounts/login/", "https://elsewhere.example.com")
        assert refused.status_code == 403
        operating.submit(browser, "/accounts/login/", public, login="a@example.com", password="no")
        signed_in = operating.become_first_admin(browser, server)
        cookies = signed_in.headers.get_list("set-cookie")
        assert all("Secure" in cookie for cookie in cookies if cookie.startswith(("sess", "csrf")))
        page = browser.get("/rooms?q=private-words")
        assert page.status_code == 200
        # Django sends this only for a request that it knows to be HTTPS.
        assert "strict-transport-security" in page.headers

        admin = admin_of(server, url=front, verify=trust)
        admin.add_agent("Hermes", hermes)
        hermes.tools_ssl_context = trust
        task = operating.runs_a_task(admin)
        assert task["url"] == f"{public}/tasks/{task['id']}"
        operating.hears_the_result(browser, admin)
        admin.post(
            "/documents", title="Past nginx's own limit", format="html", content="x " * 600_000
        )
        for path in ["/mcp/agent-gateway", "/mcp/agent-gateway/"]:
            assert browser.post(path, json={}).status_code == 401
        assert httpx.get(f"{server.url}/accounts/login/").status_code == 200

        elsewhere = httpx.HTTPTransport(verify=trust, local_address="127.0.0.2")
        with httpx.Client(base_url=front, transport=elsewhere, headers=browser.headers) as other:
            other.headers["X-Forwarded-For"] = "203.0.113.9"
            operating.submit(
                other, "/accounts/login/", public, login="b@example.com", password="no"
            )

    with closing(sqlite3.connect(tmp_path / "artifactbridge.sqlite3")) as database:
        limits = str(database.execute("SELECT cache_key FROM workspaces_cacheentry").fetchall())
    assert "127.0.0.2" in limits
    assert "203.0.113.9" not in limits

    lines = operating.json_lines(server)
    [request] = [line for line in lines if line.get("request_id") == page.headers["x-request-id"]]
    assert (request["method"], request["path"], request["status"]) == ("GET", "/rooms", 200)
    assert any(line.get("delegation_id") == task["id"] for line in lines)
    secrets = [link.rpartition("/")[2], hermes.token, hermes.credential, hermes.turns[0].token]
    for secret in [*secrets, "private-words", operating.PASSWORD]:
        assert secret not in json.dumps(lines)


def test_djangos_deployment_check_is_clean(tmp_path):
    env = {"ARTIFACTBRIDGE_DATA_DIR": tmp_path, "ARTIFACTBRIDGE_PUBLIC_URL": f"https://{NAME}"}
    output = operating.command("manage", "check", "--deploy", "--fail-level=WARNING", env=env)
    assert "no issues" in output
