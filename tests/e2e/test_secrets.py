"""Uses every kind of secret on a real server, then looks for each wherever it could be left."""

import html
import re
from urllib.parse import urlsplit
from zipfile import ZipFile

import httpx
import pytest

from tests.e2e.operating import (
    PASSWORD,
    become_first_admin,
    command,
    reaches,
    setup_link,
    submit,
)
from tests.faults.installations import admin_of
from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner
from tests.processes import Server

WRONG_PASSWORD = "nearly the right password"
UUID = re.compile(r"[0-9a-f-]{36}")


def answer_with(secrets, admin, task_id, turn):
    """As a careless agent would, it repeats the credentials that we gave it."""
    careless = f"Proof {' '.join(secrets)}"
    assert turn.call("contribute", kind="message", body=careless, idempotency_key=secrets[0])["ok"]
    assert turn.call("read_document", document_id=secrets[0])["error"]
    turn.finish(careless)
    assert "[redacted]" in reaches(admin, task_id, "answered")["result"]


def run_dedicated_task(admin, room, hermes):
    admin.add_agent("Hermes", hermes)
    task_id, turn = admin.ask(room, "@Hermes Go"), hermes.next_turn(60)
    answer_with([turn.token, hermes.credential], admin, task_id, turn)
    return {"A2A bearer": hermes.token, "agw_": hermes.credential, "dlt_": turn.token}


def run_pooled_task(admin, room, runner, tools_url):
    saved = admin.post("/executors", name="Runner", url=runner.url, bearer_token=runner.token)
    runner.configure(saved["id"], saved["connection_revision"], tools_url)
    admin.post(f"/executors/{saved['id']}/check")
    admin.post(f"/executors/{saved['id']}/consent")
    space = admin.post("/spaces", name="Handbook", visibility="workspace")
    admin.post("/agents", name="Pooled", kind="pooled", space_id=space["id"])
    task_id, turn = admin.ask(room, "@Pooled Go"), runner.next_turn(60)
    record = runner.record_of(turn)
    given = {"agx_": record.control_credential, "dlc_": record.task_credential}
    answer_with(list(given.values()), admin, task_id, turn)
    return given | {"runner's bearer": runner.token}


def use_webhooks(admin, room, receiver_url):
    outbound = admin.post("/webhooks", url=receiver_url)
    admin.post(f"/webhooks/{outbound['id']}/test")
    inbound = admin.post(f"/rooms/{room}/webhooks", name="CI")
    address = inbound["delivery_url"].partition("?")[0]
    httpx.post(address, params={"secret": inbound["secret"]}, content="Built").raise_for_status()
    return {"signing secret": outbound["secret"], "whk_": inbound["secret"]}


def use_accounts(admin, browser, server):
    page = submit(browser, "/settings/tokens", server.url, name="Laptop", scopes="read").text
    invitation = admin.post("/invitations", email="new@example.com")["url"]
    with httpx.Client(base_url=server.url) as stranger:
        stranger.get(invitation).raise_for_status()
        login = {"login": "admin@example.com", "password": WRONG_PASSWORD}
        assert WRONG_PASSWORD not in submit(stranger, "/accounts/login/", server.url, **login).text
    return {
        "afb_ from a command": admin.token,
        "afb_ from a page": re.search(r"afb_[\w-]{43}", page)[0],
        "invitation": invitation.rpartition("/")[2],
        "password": PASSWORD,
        "wrong password": WRONG_PASSWORD,
    }


def every_page(browser, waiting):
    pages = {}
    while waiting:
        path = waiting.pop()
        if path not in pages and not path.startswith(("/static/", "/accounts/logout")):
            pages[path] = browser.get(path, follow_redirects=True).content
            links = re.findall(r'(?:href|hx-get)="(/[^"]*)"', pages[path].decode(errors="replace"))
            waiting += [urlsplit(html.unescape(link)).path for link in links]
    return pages


def every_list(admin, room):
    paths = ["/agents", "/executors", "/webhooks", "/tokens", "/invitations", "/audit-log"]
    paths += ["/inbox", "/delegations", f"/rooms/{room}/events", f"/rooms/{room}/webhooks"]
    paths += [f"/delegations/{task['id']}/timeline" for task in admin.all("/delegations")]
    return {f"REST {path}": str(admin.all(path)).encode() for path in paths}


@pytest.mark.timeout(600)
def test_no_secret_is_in_the_database_a_backup_a_log_or_a_page(tmp_path):
    with (
        Hermes() as hermes,
        PoolRunner() as runner,
        Server(tmp_path, ARTIFACTBRIDGE_LOG_LEVEL="debug") as server,
        httpx.Client(base_url=server.url, timeout=60) as browser,
    ):
        become_first_admin(browser, server)
        admin = admin_of(server)
        room = admin.post("/rooms", title="Proof")["id"]
        secrets = {
            **use_webhooks(admin, room, hermes.url),
            **run_dedicated_task(admin, room, hermes),
            **run_pooled_task(admin, room, runner, server.tools_url),
            **use_accounts(admin, browser, server),
            "set-up link": setup_link(server).rpartition("/")[2],
            "encryption key": (tmp_path / "encryption-keys").read_text().strip(),
        }
        shown = every_page(browser, ["/", "/tasks", "/settings/executors"]) | every_list(
            admin, room
        )
        stored = {file.name: file.read_bytes() for file in tmp_path.glob("artifactbridge.sqlite3*")}
        command("backup", tmp_path / "backup.zip", env=server.env)
        # Start-up prints the set-up link on purpose, once.
        log = server.log.read_bytes().replace(setup_link(server).encode(), b"", 1)

    with ZipFile(tmp_path / "backup.zip") as backup:
        tables = [name for name in backup.namelist() if name.endswith(".jsonl")]
        stored["backup"] = b"".join(map(backup.read, tables))
    # The places are the right ones: each holds what is no secret.
    assert (
        b"dlt_[redacted]" in stored["artifactbridge.sqlite3-wal"] + stored["artifactbridge.sqlite3"]
    )
    assert b"dlt_[redacted]" in stored["backup"]
    assert b"dlc_[redacted]" in shown[f"/rooms/{room}"]
    assert b"POST /api/hooks/" in log
    kinds = {UUID.sub("ID", path) for path in shown}
    assert kinds >= {"/tasks/ID", "/settings/executors/ID", "/settings/webhooks/ID", "/agents/ID"}

    places = shown | stored | {"log": log}
    leaks = [
        f"{kind} is in {place}"
        for kind, secret in secrets.items()
        for place, content in places.items()
        if secret[-20:].encode() in content
    ]
    assert leaks == []
