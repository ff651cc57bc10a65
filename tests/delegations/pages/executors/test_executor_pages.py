import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from artifactbridge.workspaces.models import AuditEntry
from delegations.executors import actions
from delegations.executors.models import Executor
from delegations.lifecycle import starting
from delegations.lifecycle.models import Delegation, Step
from delegations.pages.executors import urls
from rooms.actions import create_room
from spaces.catalog.actions import create_space
from tests.peers.hermes import Hermes

HTMX = {"HX-Request": "true"}


@pytest.fixture
def make_task(member, room):
    def make(agent, *, room=room, text="Sum up", **columns):
        task = starting.delegate(member=member, room_id=room.pk, agent_id=agent.pk, task=text)
        if state := columns.get("state"):
            now, holds_slot = timezone.now(), state in {"running", "rechecking"}
            usual = {"queue_rank": None, "holds_slot": holds_slot, "context_id": uuid4().hex}
            usual |= {"sent_at": now, "finished_at": None if holds_slot else now}
            usual["connection"] = agent.executor.connection
            Delegation.objects.filter(pk=task.pk).update(**usual | columns)
        return task

    return make


def test_a_member_can_manage_nothing_by_page(make_agent, make_task, signed_in, member, outsider):
    agent, runner = make_agent(kind="fleet"), make_agent("Runner", kind="runner").executor
    ids = {"agent_id": agent.pk, "executor_id": runner.pk, "task_id": make_task(agent).pk}
    routes = [
        f"/{route.pattern}{getattr(inner, 'pattern', '')}"
        for route in urls.urlpatterns
        for inner in getattr(route, "url_patterns", [None])
    ]
    for_everyone = {"/agents", "/agents/<uuid:agent_id>", "/agents/conversations/<uuid:task_id>"}
    assert len(routes) == 22
    for route in set(routes) - for_everyone:
        path = re.sub(r"<uuid:(\w+)>", lambda name: str(ids[name[1]]), route)
        assert signed_in(member).post(path).status_code == 403, path
        assert signed_in(member).get(path).status_code in {403, 405}, path
        if path != route:
            assert signed_in(outsider).post(path).status_code == 404, path
    assert not AuditEntry.objects.filter(action__regex="^(agent|runner|executor|task)").exists()
    page = signed_in(member).get("/agents").text
    assert ("Hermes" in page, "Add agent" in page, ".invalid" in page) == (True, False, False)


def test_a_private_room_s_task_shows_only_its_outline(
    make_agent, make_task, signed_in, api, admin, member
):
    agent, room = make_agent(), create_room(member=member, title="Layoffs", private=True)
    task = make_task(agent, room=room, text="Whom?", state="running")
    Step.objects.create(delegation=task, kind="refusal", generation=1, code="space_unavailable")
    client, path = signed_in(admin), agent.executor.get_absolute_url()

    for page in (client.get("/settings/executors").text, client.get(path).text):
        assert (str(task.pk) in page, "In a private Room" in page) == (True, True)
        assert not re.search(f"Layoffs|Whom|{room.pk}|load a task", page)
    status = api(admin).get(f"/api/v1/executors/{agent.executor_id}/status").data
    assert [set(each) for each in status["holders"]["tasks"]] == [
        {"id", "sender", "state", "created_at"}
    ]

    client.post(f"/settings/executors/tasks/{task.pk}/cancel")
    assert "Release slot" in client.get(path).text
    actions.remove_agent(member=admin, agent_id=agent.pk)
    assert "Release slot" in client.get("/settings/executors").text
    client.post(f"/settings/executors/tasks/{task.pk}/release")
    assert "No agent is connected" in client.get("/settings/executors").text


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"state": "failed", "note": "reply_timeout"}, "Raise A2A_REPLY_TIMEOUT"),
        ({"state": "failed", "note": "unauthorized"}, "Change endpoint"),
        ({"state": "rechecking", "note": "task_not_found"}, "safe to cancel"),
        ({"state": "rechecking", "note": "no_reply"}, "Reconcile"),
        ({"state": "answered"}, "ARTIFACTBRIDGE_SERVICE_CREDENTIAL"),
        ({"state": "canceled", "refused": "credential_revoked"}, "should stop"),
        ({"state": "running", "refused": "space_unavailable"}, "Answer the agent's question"),
        ({"state": "answered", "with_space": True}, "Space tools"),
    ],
)
def test_what_tasks_reveal_becomes_a_diagnosis(make_agent, make_task, api, admin, columns, words):
    agent, columns = make_agent(), dict(columns)
    refused = columns.pop("refused", None)
    if columns.pop("with_space", None):
        columns |= {
            "space": create_space(owner=admin, name="S"),
            "last_activity_at": timezone.now(),
        }

    def fixes():
        status = api(admin).get(f"/api/v1/executors/{agent.executor_id}/status").data
        return " ".join(finding["fix"] for finding in status["findings"])

    assert words not in fixes()
    task = make_task(agent, **columns)
    if refused:
        Step.objects.create(delegation=task, kind="refusal", generation=1, code=refused)
    assert words in fixes()


def test_members_see_who_is_busy_or_paused(make_agent, make_task, signed_in, admin, member):
    make_task(make_agent("Alpha", slots=1), state="running")
    actions.set_paused(member=admin, agent_id=make_agent("Beta").pk, is_paused=True)
    make_agent("Gamma"), make_agent("Hidden", everyone=False)
    actions.add_pooled_agent(
        member=admin, name="Pool", space_id=create_space(owner=admin, name="Board papers").pk
    )

    response = signed_in(member).get("/agents")

    assert [(row["agent"].name, row["health"].label) for row in response.context["rows"]] == [
        ("Alpha", "Busy"),
        ("Beta", "Paused"),
        ("Gamma", "Ready"),
        ("Pool", "Unavailable"),
    ]
    assert "Board papers" not in response.text
    assert "1 member who may mention" in signed_in(admin).get("/agents").text


def test_the_credential_shows_once_and_the_bearer_never(signed_in, admin, running):
    hermes, client = running(Hermes()), signed_in(admin)
    form = {"name": "Hermes", "url": hermes.url, "bearer_token": hermes.token, "kind": ""}
    bad = client.post("/settings/executors/new", form | {"max_concurrency": "0"}, headers=HTMX)
    assert bad.json()["error"]["message"].startswith("Max concurrency: ")

    created = client.post("/settings/executors/new", form | {"max_concurrency": ""}, headers=HTMX)

    assert re.search(r"ARTIFACTBRIDGE_SERVICE_CREDENTIAL=agw_[\w-]{43}\n", created.text)
    assert "no-store" in created["Cache-Control"]
    later = client.get(created["HX-Push-Url"]).text
    assert "agw_" not in later
    assert hermes.token not in created.text + later + str(list(AuditEntry.objects.values()))


def test_editing_a_runner_leaves_it_draining(signed_in, admin):
    client = signed_in(admin)
    form = {"name": "GPU", "url": "runner.invalid", "bearer_token": "secret", "slots": "2"}
    path = client.post("/settings/executors/runners", form).url
    client.post(f"{path}/edit", {"is_draining": "true"})
    client.post(f"{path}/edit", {"name": "GPU 2", "slots": "3", "requests_per_minute": "50"})
    runner = Executor.objects.get()
    assert (runner.name, runner.slots, runner.is_draining) == ("GPU 2", 3, True)
    assert f"ARTIFACTBRIDGE_POOL_EXECUTOR_ID={runner.pk}" in client.get(path).text


def test_query_counts_stay_flat(make_agent, make_task, signed_in, api, admin):
    client, rest, first = signed_in(admin), api(admin), make_agent("First", kind="fleet")

    def grow(agent):
        for state in (None, "running", "answered", "failed"):
            make_task(agent, **({"state": state} if state else {}))
        space = create_space(owner=admin, name=f"Of {uuid4()}")
        actions.add_pooled_agent(member=admin, name=uuid4().hex, space_id=space.pk)

    def counts():
        pages = ["/settings/executors", first.executor.get_absolute_url(), "/agents"]
        calls = ["agents", "executors", f"executors/{first.executor_id}/status", "fleet/peers"]
        visits = [(client, path) for path in [*pages, first.get_absolute_url()]]
        visits += [(rest, f"/api/v1/{path}") for path in [*calls, "fleet/conversations"]]
        found = {}
        for visitor, path in visits:
            visitor.get(path)
            with CaptureQueriesContext(connection) as queries:
                assert visitor.get(path).status_code == 200
            found[path] = len(queries)
        return found

    grow(first), grow(make_agent("Other"))
    before = counts()
    for agent in (first, make_agent("Second"), make_agent("Third", kind="fleet")):
        grow(agent)
    assert counts() == before
    assert max(before.values()) <= 20


def test_recent_outcomes_are_the_newest(make_agent, make_task, api, admin):
    agent, now = make_agent(), timezone.now()
    tasks = [
        make_task(agent, state="answered", finished_at=now - timedelta(minutes=age))
        for age in range(10)
    ]
    status = api(admin).get(f"/api/v1/executors/{agent.executor_id}/status").data
    assert [each["id"] for each in status["recent"]] == [str(task.pk) for task in tasks[:8]]
