"""For tests that start, stop and move an installation of their own."""

import json
import re
import subprocess
import sys

import httpx

from tests.processes import ROOT, clean_environment, eventually

PASSWORD = "a long enough password"


def command(*arguments, env, succeeds=True):
    """Runs `artifactbridge …`. Returns its output, or the one line with which it refused."""
    done = subprocess.run(
        [sys.executable, "-m", "artifactbridge", *map(str, arguments)],
        env=clean_environment() | {name: str(value) for name, value in env.items()},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == (0 if succeeds else 1), done.stdout + done.stderr
    if succeeds:
        return done.stdout
    assert re.fullmatch(r"Error: .*\n", done.stderr), done.stderr
    return done.stderr


def read_and_reply(turn):
    return f"Read {len(turn.call('read_room')['events'])} events."


def reaches(admin, task_id, state):
    def check():
        task = admin.get(f"/delegations/{task_id}")
        assert task["state"] == state, task
        return task

    return eventually(check, timeout=60, interval=0.1)


def runs_a_task(admin, agent="Hermes"):
    """The agent's behaviour is `read_and_reply`."""
    room = admin.post("/rooms", title="Proof")["id"]
    task = reaches(admin, admin.ask(room, f"@{agent} Read this"), "answered")
    assert re.fullmatch(r"Read \d+ events\.", task["result"])
    return task


def json_lines(process):
    return [json.loads(line) for line in process.log.read_text().splitlines() if line[:1] == "{"]


def setup_link(server):
    [link] = re.findall(r"http\S+/setup/\S+", server.log.read_text())
    return link


def submit(browser, path, origin, **fields):
    """Opens a form and posts it, as a browser at `origin` would."""
    page = browser.get(path).raise_for_status()
    fields["csrfmiddlewaretoken"] = re.search(r'data-csrf="(\w+)"', page.text)[1]
    return browser.post(path, data=fields, headers={"Origin": origin})


def become_first_admin(browser, server):
    link = httpx.URL(setup_link(server))
    fields = {"workspace_name": "Example", "name": "Admin", "email": "admin@example.com"}
    origin = f"{link.scheme}://{link.netloc.decode()}"
    response = submit(browser, link.path, origin, password=PASSWORD, **fields)
    assert response.status_code == 302, response.text
    return response


def hears_the_result(browser, admin):
    """A Room's stream, opened first, brings the result of a task."""
    room = admin.post("/rooms", title="Live")["id"]
    with browser.stream("GET", f"/live?room={room}:0", timeout=60) as stream:
        admin.ask(room, "@Hermes Read this")
        assert any(re.search(r"Read \d+ events", line) for line in stream.iter_lines())
