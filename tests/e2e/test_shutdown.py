import signal
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import trustme

from tests.e2e.operating import become_first_admin, reaches
from tests.faults.installations import admin_of
from tests.faults.stores import Postgres, Redis, require
from tests.peers.hermes import Hermes
from tests.processes import Server, eventually


def test_sigterm_with_tasks_and_a_stream_open_loses_nothing(tmp_path):
    with (
        Server(tmp_path) as server,
        Hermes() as hermes,
        httpx.Client(base_url=server.url) as browser,
    ):
        become_first_admin(browser, server)
        admin = admin_of(server)
        admin.add_agent("Hermes", hermes, max_concurrency=2)
        room = admin.post("/rooms", title="Launch")["id"]
        tasks = [admin.ask(room, f"@Hermes Do part {number}") for number in range(3)]
        first, second = hermes.next_turn(30), hermes.next_turn(30)

        with browser.stream("GET", f"/live?room={room}:0") as stream:
            assert stream.status_code == 200
            assert server.stop() == 0
        first.finish("Done while it was away")
        server.start()
        second.finish("Done after it came back")
        hermes.next_turn(30).finish("Done after its wait")

        assert {reaches(admin, task, "answered")["result"] for task in tasks} == {
            "Done while it was away",
            "Done after it came back",
            "Done after its wait",
        }
        assert len(hermes.turns) == 3
        assert server.stop(signal.SIGINT) == 0
        assert "ERROR" not in server.log.read_text()
        assert "WARNING" not in server.log.read_text()


@pytest.mark.slow
def test_one_of_several_web_processes_ends_its_streams_in_good_order(tmp_path):
    require("postgres", "redis-server")
    with Postgres() as postgres, Redis() as redis:
        stores = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        web = Server(tmp_path, "--workers", 2, role="web", **stores).start()
        try:
            with httpx.Client(base_url=web.url) as browser:
                become_first_admin(browser, web)
                with browser.stream("GET", "/live", timeout=30) as stream:
                    web.popen.terminate()
                    # A stream that was cut off would raise here.
                    assert "online" in stream.read().decode()
        finally:
            # Unlike a kill, this also waits for the children.
            exit_code = web.stop()
    assert exit_code == 0
    assert "ERROR" not in web.log.read_text()


def test_a_send_that_is_still_connecting_gets_out_and_no_other_starts(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    connecting, may_connect = threading.Event(), threading.Event()

    def stall_handshake(*_):
        connecting.set()
        may_connect.wait(60)

    server = Server(tmp_path, SSL_CERT_FILE=tmp_path / "ca.pem")
    with server, Hermes(ssl_context=tls) as hermes, ThreadPoolExecutor() as background:
        admin = admin_of(server)
        admin.add_agent("Hermes", hermes, url=f"https://localhost:{hermes.port}")
        room = admin.post("/rooms", title="Launch")["id"]
        tls.sni_callback = stall_handshake
        early = admin.ask(room, "@Hermes Do the early part")
        assert connecting.wait(30)

        stopped = background.submit(server.stop)
        eventually(lambda: httpx.get(f"{server.url}/readyz", verify=False).status_code == 503)
        late = admin.ask(room, "@Hermes Do the late part")
        may_connect.set()
        assert stopped.result() == 0

        hermes.next_turn().finish("Early")
        assert len(hermes.turns) == 1
        server.start()
        hermes.next_turn(30).finish("Late")
        assert reaches(admin, early, "answered")["result"] == "Early"
        assert reaches(admin, late, "answered")["result"] == "Late"
