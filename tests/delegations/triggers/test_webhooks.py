import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlencode, urlsplit

import httpx
import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from artifactbridge.core.models import Receipt
from artifactbridge.workspaces.members import remove_member
from artifactbridge.workspaces.models import Audience
from delegations.triggers import webhooks
from delegations.triggers.models import Delivery, InboundWebhook
from delegations.triggers.payloads import Payload, fenced
from rooms.actions import close_room, reopen_room, share_room
from rooms.events import MAX_MESSAGE_LENGTH
from tests.work import Task

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
ISSUE_OPENED = {
    "action": "opened",
    "issue": {
        "url": "https://api.github.com/repos/example/site/issues/7",
        "html_url": "https://github.com/example/site/issues/7",
        "node_id": "I_1",
        "title": "Café page is blank",
        "user": {"login": "reporter", "avatar_url": "https://avatars.example/1"},
        "milestone": None,
        "body": "@Hermes 1 + 1 & more",
    },
    "repository": {"full_name": "example/site", "forks_count": 3},
}


class Hook:
    def __init__(self, client, room, **fields):
        response = client.post(f"/api/v1/rooms/{room.pk}/webhooks", {"name": "CI", **fields})
        assert response.status_code == 201, response.content
        self.client, self.room, created = client, room, response.json()
        self.api = f"/api/v1/rooms/{room.pk}/webhooks/{created['id']}"
        self.path, self.secret = urlsplit(created["delivery_url"]).path, created["secret"]

    def send(self, body="Build failed", content_type="text/plain", **headers):
        client, url = Client(enforce_csrf_checks=True), f"{self.path}?secret={self.secret}"
        return client.generic("POST", url, body, content_type, headers=headers)

    def get(self):
        return self.client.get(self.api).json()

    def messages(self):
        events = self.room.events.filter(type="message").order_by("seq")
        return list(events.values_list("body", flat=True))


@pytest.fixture
def hook(api, member, room):
    return Hook(api(member), room)


@pytest.fixture
def agent(make_agent):
    return make_agent()


@pytest.fixture
def triage(api, member, room, agent):
    return Hook(api(member), room, agent_id=agent.pk, instructions="Triage this.")


@pytest.mark.parametrize(
    ("body", "content_type", "shown"),
    [
        ("Disk is full\n", "text/plain", "```\nDisk is full\n```"),
        ("Load is 100% & x=1", FORM, "```\nLoad is 100% & x=1\n```"),
        ('{"a":"é=1"}', FORM, '```json\n{\n "a": "é=1"\n}\n```'),
        ('\ufeff{"a":1.10}', JSON, '```json\n{\n "a": 1.10\n}\n```'),
        ('{"text":"One\\nTwo"}', JSON, "```\nOne\nTwo\n```"),
        ('{"cut":', JSON, '```\n{"cut":\n```'),
        ("a=x+y&b=1&b=2", FORM, '```json\n{\n "a": "x y",\n "b": [\n  "1",\n  "2"\n ]\n}\n```'),
        (b"Caf\xe9", "text/plain; charset=iso-8859-1", "```\nCafé\n```"),
        ("a\0b", "text/plain", "```\na\ufffdb\n```"),
        (
            '--x\r\nContent-Disposition: form-data; name="text"\r\n\r\nHello\r\n--x--\r\n',
            "multipart/form-data; boundary=x",
            "```\nHello\n```",
        ),
    ],
)
def test_a_delivery_is_posted_as_text(hook, room, member, body, content_type, shown):
    assert hook.send(body, content_type).status_code == 200
    event = room.events.get()
    assert event.body == shown
    assert (event.author_kind, event.author_name, event.member) == ("webhook", "CI", member)


@pytest.mark.parametrize(("body", "cause"), [(" \n", "is empty"), (b"\xff\xfe", "not UTF-8")])
def test_an_unreadable_delivery_is_refused_with_its_cause(hook, body, cause):
    response = hook.send(body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
    assert hook.messages() == []


def test_both_of_githubs_encodings_read_the_same_and_mentions_start_nothing(hook, room, agent):
    text, event = json.dumps(ISSUE_OPENED), {"X-GitHub-Event": "issues"}
    hook.send(text, JSON, **event, **{"X-GitHub-Delivery": "1"})
    hook.send(urlencode({"payload": text}), FORM, **event, **{"X-GitHub-Delivery": "2"})

    first, second = hook.messages()
    assert first == second
    heading, block = first.split("\n\n")
    assert heading == "Event: `issues`"
    assert json.loads(block.strip("`").removeprefix("json")) == {
        "action": "opened",
        "issue": {
            "html_url": "https://github.com/example/site/issues/7",
            "title": "Café page is blank",
            "user": "reporter",
            "body": "@Hermes 1 + 1 & more",
        },
        "repository": "example/site",
    }
    assert not room.delegations.exists()


@given(st.text("`~\n\r @a![]()", min_size=1, max_size=80))
def test_nothing_gets_out_of_the_code_block(text):
    block, _ = fenced(Payload(text, False, "", "", False), 60)
    tokens = MarkdownIt().parse(f"{block}\n\nAfter")
    assert [token.type for token in tokens][:2] == ["fence", "paragraph_open"]
    assert tokens[2].content == "After"
    assert len(block) <= 68


@pytest.mark.parametrize("text", ["word " * 50_000 + "end", "`" * 50_000, "[" * 50_000])
def test_a_long_delivery_is_cut_and_kept_whole_as_a_file(triage, room, text):
    assert triage.send(text).status_code == 200
    [message], file = triage.messages(), room.files.get()
    assert len(message) <= MAX_MESSAGE_LENGTH
    assert file.get_absolute_url() in message
    assert bytes(file.content).decode() == text


def test_the_secret_is_shown_once_hashed_and_replaceable(api, member, room, hook):
    client = api(member)
    client.credentials(HTTP_IDEMPOTENCY_KEY="k")
    new, replay = (client.post(f"{hook.api}/replace-secret").json()["secret"] for _ in "12")
    assert replay is None
    assert "secret" not in hook.get()
    assert new not in str([*InboundWebhook.objects.values(), *Receipt.objects.values()])

    assert hook.send().status_code == 401
    for headers, status in [
        ({}, 401),
        ({"Authorization": f"Bearer {new}"}, 200),
        ({"X-Gitlab-Token": new}, 200),
    ]:
        assert Client().post(hook.path, "x", "text/plain", headers=headers).status_code == status
    assert Client().get(f"{hook.path}?secret={new}").status_code == 405


def test_repeats_are_dropped_by_id_for_days_and_by_text_for_minutes(triage, room):
    by_id, by_text = triage.send("A", **{"Webhook-Id": "1"}).json(), triage.send("B").json()
    assert triage.send("A again", **{"Webhook-Id": "1"}).json() == by_id | {"duplicate": True}
    assert triage.send("B").json() == by_text | {"duplicate": True}
    assert not triage.send("A", **{"Webhook-Id": "2"}).json()["duplicate"]

    Delivery.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert triage.send("A", **{"Webhook-Id": "1"}).json()["duplicate"]
    assert not triage.send("B").json()["duplicate"]
    assert len(triage.messages()) == room.delegations.count() == 4


def test_a_ping_starts_no_task(triage, room):
    triage.send('{"zen": "Keep it simple"}', JSON, **{"X-GitHub-Event": "ping"})
    assert len(triage.messages()) == 1
    assert not room.delegations.exists()


def test_past_the_task_limit_a_delivery_is_refused_and_can_come_again(triage, settings):
    settings.TASKS_PER_WEBHOOK_HOUR = 1
    triage.send("One")
    refused = triage.send("Two")
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "task_limit_reached")
    assert len(triage.messages()) == 1
    assert "This webhook has started 1 tasks" in triage.get()["last_problem"]

    settings.TASKS_PER_WEBHOOK_HOUR = 2
    assert triage.send("Two").json()["delegation_id"]
    assert triage.get()["last_problem"] == ""


def test_a_webhook_that_only_posts_has_a_limit_too(hook, monkeypatch):
    monkeypatch.setattr(webhooks, "MAX_DELIVERIES_AN_HOUR", 1)
    assert [hook.send(text).status_code for text in "ab"] == [200, 429]


def test_without_its_agent_it_still_posts_and_says_why(triage, agent):
    Audience.objects.filter(pk=agent.audience_id).update(everyone=False)
    assert triage.send().json()["delegation_id"] is None
    assert triage.messages() == ["```\nBuild failed\n```"]
    assert "no longer shared" in triage.get()["last_problem"]


def test_closing_the_room_stops_it_until_its_owner_resumes(hook, member, room):
    close_room(member=member, room_id=room.pk)
    assert hook.get()["stop_reason"] == "The Room was closed."
    assert hook.client.post(f"{hook.api}/resume").status_code == 409
    reopen_room(member=member, room_id=room.pk)
    assert hook.send().json()["error"]["code"] == "webhook_stopped"
    assert hook.client.post(f"{hook.api}/resume").json()["active"]
    assert hook.send().status_code == 200


@pytest.mark.parametrize("how", ["removed", "unshared", "unannounced"])
def test_it_stops_when_its_owner_loses_the_room(api, admin, member, colleague, room, how):
    hook = Hook(api(colleague), room)
    if how == "removed":
        remove_member(actor=admin, member_id=colleague.pk)
    elif how == "unshared":
        share_room(member=member, room_id=room.pk, private=True)
    else:
        Audience.objects.filter(pk=room.audience_id).update(everyone=False)
        assert hook.send().status_code == 409
    assert api(member).get(hook.api).json()["stop_reason"] == "Its owner lost access to the Room."
    assert hook.send().status_code == 409
    assert hook.messages() == []


def test_only_the_owner_steers_it_and_managers_can_stop_it(api, admin, colleague, hook):
    for other in api(admin), api(colleague):
        assert other.patch(hook.api, {"name": "Mine"}).status_code == 403
        assert other.post(f"{hook.api}/replace-secret").status_code == 403
        assert other.post(f"{hook.api}/resume").status_code == 403
    assert api(colleague).post(f"{hook.api}/pause").status_code == 403
    assert api(colleague).delete(hook.api).status_code == 403
    assert api(admin).post(f"{hook.api}/pause").json()["stop_reason"] == "Admin paused it."
    assert api(admin).delete(hook.api).status_code == 204
    assert hook.send().status_code == 401


def test_setting_up_needs_the_right_to_delegate(api, member, colleague, room, make_agent):
    url, hidden = f"/api/v1/rooms/{room.pk}/webhooks", make_agent(everyone=False)
    fields = {"name": "CI", "instructions": "Go"}
    assert api(member).post(url, fields | {"agent_id": hidden.pk}).status_code == 404
    assert "need an agent" in api(member).post(url, fields).json()["error"]["message"]
    share_room(member=member, room_id=room.pk, private=True, member_ids=[colleague.pk])
    assert api(colleague).post(url, {"name": "CI"}).status_code == 403


def test_deliveries_that_arrive_at_once_start_one_task(server, rest, member, room, hermes):
    fields = {"name": "GitHub", "agent_id": hermes.agent_id, "instructions": "Triage this."}
    hook = rest(member).post(f"/rooms/{room.pk}/webhooks", json=fields).json()
    headers = {"X-GitHub-Event": "issues", "X-GitHub-Delivery": "72d3162e"}

    with httpx.Client(params={"secret": hook["secret"]}, headers=headers, timeout=30) as github:
        with ThreadPoolExecutor(6) as pool:
            replies = list(
                pool.map(
                    lambda _: github.post(hook["delivery_url"], json=ISSUE_OPENED).json(), range(6)
                )
            )
        assert github.post(hook["delivery_url"], content="").status_code == 400

    assert sorted(reply["duplicate"] for reply in replies) == [False] + [True] * 5
    task, turn = room.delegations.get(), hermes.next_turn()
    assert task.sender == member
    assert "Triage this." in turn.text
    assert "Café page is blank" in turn.text
    turn.finish("A duplicate of 3")
    Task(rest(member), {"id": str(task.pk), "room_id": room.pk}).reaches("answered")
    assert hook["secret"] not in server.log.read_text()
