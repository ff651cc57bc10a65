"""Backups, the move to PostgreSQL and key rotation. Each ends by running a task."""

import base64
import io
import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace
from zipfile import ZipFile

import httpx
import pytest
from PIL import Image

from tests.e2e.operating import (
    become_first_admin,
    command,
    reaches,
    read_and_reply,
    runs_a_task,
)
from tests.faults.client import Client
from tests.faults.installations import admin_of
from tests.faults.stores import Postgres, require
from tests.peers.hermes import Hermes
from tests.processes import Server

KEYS = "ARTIFACTBRIDGE_ENCRYPTION_KEYS"
TEXT = 'Zürich\'s 東京 plan\n\twith "quotes", a \\ and 🙂'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An installation that is backed up under load, and then goes on to run its queue."""
    folder = tmp_path_factory.mktemp("original")
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), "teal").save(picture, "PNG")
    with Hermes(read_and_reply) as hermes, Hermes() as slow, Server(folder) as server:
        browser = httpx.Client(base_url=server.url)
        become_first_admin(browser, server)
        admin = admin_of(server)
        agent = admin.add_agent("Hermes", hermes)
        admin.add_agent("Slow", slow, max_concurrency=1)
        room = admin.post("/rooms", title=TEXT)["id"]
        admin.post("/documents", title="Handbook", content=TEXT)
        data = base64.b64encode(picture.getvalue()).decode()
        image = admin.post(f"/rooms/{room}/images", data_base64=data)["id"]
        schedule = {"name": "Yearly", "instructions": "Sum up", "time_zone": "UTC"}
        admin.post(f"/rooms/{room}/schedules", agent_id=agent["id"], cron="0 0 1 7 *", **schedule)
        runs_a_task(admin)
        running, queued = admin.ask(room, "@Slow First"), admin.ask(room, "@Slow Second")
        reaches(admin, running, "running")

        done = threading.Event()
        busy = admin.post("/rooms", title="Busy")["id"]

        def keep_writing():
            while not done.wait(0.02):
                admin.post(f"/rooms/{busy}/messages", body="More")

        with ThreadPoolExecutor() as background:
            writing = background.submit(keep_writing)
            try:
                command("backup", folder / "backup.zip", env=server.env)
            finally:
                done.set()
            writing.result()
        refusal = command("rotate-keys", env=server.env, succeeds=False)
        assert "stop `serve`" in refusal

        slow.next_turn().finish("The first")
        slow.next_turn(30).finish("The second")
        reaches(admin, queued, "answered")
        facts = {"room": room, "busy": busy, "running": running, "queued": queued, "image": image}
        picture = admin.http.get(f"/files/{image}").content
        assert server.stop() == 0
        yield SimpleNamespace(
            **facts,
            folder=folder,
            backup=folder / "backup.zip",
            token=admin.token,
            cookies=dict(browser.cookies),
            hermes=hermes,
            slow=slow,
            picture=picture,
        )


def works_as_before(server, original):
    admin = Client(server.url, original.token)
    original.hermes.tools_url = server.tools_url
    runs_a_task(admin)
    assert admin.http.get(f"/files/{original.image}").content == original.picture
    [hit] = admin.get("/documents/search?q=zürich")["results"]
    assert admin.get(f"/documents/{hit['id']}")["content"] == TEXT
    admin.post("/documents", title="Another", content="Zürich again")
    assert len(admin.get("/documents/search?q=zürich")["results"]) == 2
    assert httpx.get(f"{server.url}/rooms", cookies=original.cookies).status_code == 200
    # A snapshot that was not consistent would give a number twice, or leave one out.
    admin.post(f"/rooms/{original.busy}/messages", body="After")
    numbers = [event["seq"] for event in admin.all(f"/rooms/{original.busy}/events")]
    assert numbers == list(range(1, len(numbers) + 1))
    return admin


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "artifactbridge.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def test_a_restore_brings_everything_back_and_sends_nothing_twice(original, tmp_path):
    server = Server(tmp_path)
    assert original.backup.stat().st_mode & 0o777 == 0o600
    command("restore", original.backup, env=server.env)

    with server:
        admin = works_as_before(server, original)
        assert reaches(admin, original.running, "answered")["result"] == "The first"
        assert reaches(admin, original.queued, "canceled")["note"] == "backup_restored"
    assert len(original.slow.turns) == 2

    names = {name for (name,) in sql(tmp_path, "SELECT name FROM sqlite_master WHERE type='table'")}
    derived = {name for name in names if "_terms_" in name or name.startswith("sqlite_")}
    with ZipFile(original.backup) as archive:
        copied = {name[7:-6] for name in archive.namelist() if name.startswith("tables/")}
    assert copied == names - derived - {"django_migrations"}


@pytest.mark.slow
def test_a_restore_that_is_refused_or_fails_changes_nothing(original, tmp_path):
    shutil.copytree(original.folder, tmp_path, dirs_exist_ok=True)
    server = Server(tmp_path)
    with ZipFile(original.backup) as whole, ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -5 if "rooms_event" in name else None])
    other_key = {KEYS: command("new-key", env={}).strip()}

    for arguments, env, words in [
        (["backup", original.backup], {}, "pass --overwrite"),
        (["backup", tmp_path / "missing/backup.zip"], {}, "Cannot write"),
        (["backup", tmp_path / "new.zip"], other_key, "other encryption keys"),
        (["restore", original.backup], {}, "pass --replace"),
        (["restore", "--replace", original.backup], other_key, "other encryption keys"),
        (["restore", "--replace", tmp_path / "secret-key"], {}, "is not a backup"),
        (["restore", "--replace", tmp_path / "damaged.zip"], {}, "is damaged"),
    ]:
        assert words in command(*arguments, env=server.env | env, succeeds=False)

    assert not list(tmp_path.glob("*new.zip*"))
    with server:
        reaches(works_as_before(server, original), original.queued, "answered")
    command("restore", "--replace", original.backup, env=server.env)
    with server:
        reaches(works_as_before(server, original), original.queued, "canceled")


@pytest.mark.slow
def test_a_schedule_does_not_make_up_a_run_after_a_restore(original, tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    shutil.copytree(original.folder, source)
    sql(source, "UPDATE triggers_schedule SET next_run_at = '2020-07-01 00:00:00'")
    command("backup", tmp_path / "due.zip", env=Server(source).env)
    command("restore", tmp_path / "due.zip", env=Server(target).env)

    [(next_run_at, last_task)] = sql(
        target, "SELECT next_run_at, last_task_id FROM triggers_schedule"
    )
    assert (next_run_at > "2021", last_task) == (True, None)


@pytest.mark.slow
def test_data_moves_to_postgresql_and_back_unchanged(original, tmp_path):
    require("postgres")
    with Postgres() as postgres:
        server = Server(tmp_path / "moved", DATABASE_URL=postgres.url)
        command("backup", tmp_path / "1.zip", env=Server(original.folder).env)
        command("restore", "--resume-queue", tmp_path / "1.zip", env=server.env)
        command("backup", tmp_path / "2.zip", env=server.env)
        assert rows_in(tmp_path / "2.zip") == rows_in(tmp_path / "1.zip")

        with server:
            admin = works_as_before(server, original)
            # A role on another machine has another data folder.
            afar = server.env | {"ARTIFACTBRIDGE_DATA_DIR": tmp_path / "afar"}
            assert "is running" in command("restore", original.backup, env=afar, succeeds=False)
            [agent] = [agent for agent in admin.all("/agents") if agent["name"] == "Hermes"]
            admin.post(f"/agents/{agent['id']}/pause")
            waiting = admin.ask(original.room, "@Hermes Wait for the move")
            command("backup", tmp_path / "3.zip", env=server.env)
        command("rotate-keys", env=server.env)
        with server:
            admin.post(f"/agents/{agent['id']}/resume")
            reaches(admin, waiting, "answered")

    server = Server(tmp_path / "back")
    command("restore", "--resume-queue", tmp_path / "3.zip", env=server.env)
    with server:
        admin, original.hermes.tools_url = Client(server.url, original.token), server.tools_url
        admin.post(f"/agents/{agent['id']}/resume")
        reaches(admin, waiting, "answered")


def rows_in(backup):
    """Each database has its own order of rows, of a JSON object's keys and of indexed words."""

    def plain(value, table):
        if isinstance(value, str) and table.endswith("_terms.jsonl"):
            return sorted(set(value.split()))
        with suppress(TypeError, ValueError):
            return json.loads(value)
        return value

    with ZipFile(backup) as archive:
        return {
            name: sorted(
                json.dumps([plain(value, name) for value in json.loads(line)], sort_keys=True)
                for line in archive.read(name).splitlines()
            )
            for name in archive.namelist()
            if name.startswith("tables/")
        }


def test_rotated_keys_replace_the_old_ones(original, tmp_path):
    shutil.copytree(original.folder, tmp_path, dirs_exist_ok=True)
    server, old_key = Server(tmp_path), (tmp_path / "encryption-keys").read_text()

    assert "Encrypted 2 secrets" in command("rotate-keys", env=server.env)

    assert old_key not in (tmp_path / "encryption-keys").read_text()
    refusal = command("serve", "--port", 0, env=server.env | {KEYS: old_key}, succeeds=False)
    assert f"an encryption key that is not in {KEYS}" in refusal
    with server:
        works_as_before(server, original)
