"""The scripted agent, inside a real `serve --demo`."""

import json
import re
from contextlib import contextmanager

import httpx
import pytest

from agent_gateway.demo import identity
from tests.processes import Server
from tests.work import Task


def create_first_admin(server):
    link = re.search(r"one-time link: (\S+)", server.log.read_text())[1]
    with httpx.Client(verify=False) as browser:
        browser.get(link)
        form = {
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
            "name": "Admin",
            "email": "admin@example.com",
            "password": "a long and unusual password",
            "workspace_name": "Demo",
        }
        return browser.post(link, data=form).headers["location"].removeprefix("/rooms/")


@contextmanager
def client_of(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, verify=False) as client:
        yield client
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Set up by one server and then served by another, on a new port."""
    folder = tmp_path_factory.mktemp("demo")
    with Server(folder, "--demo") as first:
        room_id = create_first_admin(first)
        added = first.run("add-member", "admin@example.com", "--workspace", "Demo", "--json")
        second = Server(folder, "--demo")
    with second, client_of(second, json.loads(added)["token"]) as second.api:
        second.room_id = room_id
        yield second


@pytest.fixture
def secrets(demo, settings):
    settings.SECRET_KEY = (demo.data_dir / "secret-key").read_text().strip()
    return identity.bearer(), identity.credential()


def ask(demo, body, room_id=None, **scope):
    path = f"/rooms/{room_id or demo.room_id}/messages"
    [created] = demo.api.post(path, json={"body": body, **scope}).json()["delegations"]
    return Task(demo.api, created)


def result_of(task):
    task.reaches("answered")
    [result] = task.events("task_result")
    return result["body"]


def test_the_suggested_task_works_after_a_restart_on_another_port(demo):
    welcome = demo.api.get(f"/rooms/{demo.room_id}/events").json()["results"][0]
    assert "scripted" in welcome["body"]

    task = ask(demo, welcome["data"]["suggested_task"])

    assert "This Room is for trying out how you hand work to an agent." in result_of(task)
    [acknowledgment] = task.events("message")
    assert acknowledgment["author"]["name"] == "Demo"


def test_it_asks_and_then_sums_up_what_it_read(demo):
    room_id = demo.api.post("/rooms", json={"title": "Q3 *budget*"}).json()["id"]
    demo.api.post(f"/rooms/{room_id}/messages", json={"body": "Travel is over by 4%. Ouch."})
    task = ask(demo, "@demo Ask me a question first", room_id)
    task.reaches("needs_input")

    task.post("answer", body="The board")

    assert result_of(task) == (
        "You answered: “The board”\n\nI read 5 messages from Admin and Demo in the Room "
        "**Q3 \\*budget\\***. The first sets its subject: “Travel is over by 4%.”"
    )


def test_it_draws(demo):
    task = ask(demo, "@Demo Draw a chart of this Room")
    result_of(task)
    image_id = re.search(r"/images/([\w-]+)", task.events("message")[-1]["body"])[1]
    assert demo.api.get(f"/files/{image_id}").content.startswith(b"\x89PNG")


def test_it_writes_a_document(demo):
    result = result_of(ask(demo, "@Demo Write a document about this Room"))
    document_id = re.search(r"/documents/([\w-]+)", result)[1]
    content = demo.api.get(f"/documents/{document_id}").json()["content"]
    assert "- **Admin**: @Demo Write a document about this Room" in content


def test_it_stops_to_ask_when_its_space_is_gone(demo):
    space_id = demo.api.post("/spaces", json={"name": "Gone"}).json()["id"]
    [agent] = demo.api.get("/agents").json()["results"]
    demo.api.post(f"/agents/{agent['id']}/pause")
    task = ask(demo, "@Demo Read the Space", space_id=space_id)
    demo.api.delete(f"/spaces/{space_id}")
    demo.api.post(f"/agents/{agent['id']}/resume")

    assert "I can't load the Space" in task.reaches("needs_input")["question"]
    task.post("answer", body="Yes")
    assert "I went on without it" in result_of(task)


def test_a_cancel_stops_it(demo):
    task = ask(demo, "@Demo Sum up")
    task.reaches("running")
    task.post("cancel")
    task.reaches("canceled", holds_slot=False)


def test_its_endpoint_has_a_card_and_checks_the_bearer(demo, secrets):
    url = demo.url + identity.PATH

    def call(method, bearer=secrets[0], **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return httpx.post(url, json=request, headers={"Authorization": f"Bearer {bearer}"})

    card = httpx.get(f"{url}.well-known/agent-card.json").json()
    assert card["supportedInterfaces"][0]["url"] == url
    assert call("ListTasks", bearer="wrong").status_code == 401
    message = {"contextId": "c", "parts": [{"text": "no token"}]}
    task = call("SendMessage", message=message).json()["result"]["task"]
    assert task["status"]["state"] == "TASK_STATE_REJECTED"
    assert call("GetTask", id=task["id"]).json()["result"] == task
    assert call("ListTasks", contextId="c").json()["result"]["tasks"] == [task]
    assert call("CancelTask", id=task["id"]).json()["error"]["code"] == -32002
    assert call("GetTask", id="unknown").json()["error"]["code"] == -32001


def test_its_secrets_are_nowhere_in_clear(demo, secrets):
    stored = b"".join(path.read_bytes() for path in demo.data_dir.iterdir() if path.is_file())
    assert b"Getting started" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_without_the_flag_there_is_no_demo_agent(server):
    assert httpx.get(f"{server.url}{identity.PATH}.well-known/agent-card.json").status_code == 404
